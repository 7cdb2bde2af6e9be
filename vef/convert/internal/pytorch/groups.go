package pytorch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

const defaultGroup = "default_pg"

type distributedInfo struct {
	Rank   *int `json:"rank"`
	World  int  `json:"world_size"`
	Groups []struct {
		Name        scalar `json:"pg_name"`
		Description scalar `json:"pg_desc"`
		Size        int    `json:"pg_size"`
		Ranks       []int  `json:"ranks"`
	} `json:"pg_config"`
}

// world returns the size of the job, or 0. The default group's comes first, since world_size can be a subgroup's.
func (info *distributedInfo) world() int {
	for _, g := range info.Groups {
		if size := max(g.Size, len(g.Ranks)); g.Description == defaultGroup && size > 0 {
			return size
		}
	}
	return max(info.World, 0)
}

// onlyGroup returns the name of the group for a call that names none. That is known only if all groups of several ranks
// have the same members. A group that the program has made comes before the default one, which grows with the job.
func (info *distributedInfo) onlyGroup() (name scalar, ok bool) {
	var members []int
	isDefault := true
	for _, g := range info.Groups {
		ranks := g.Ranks
		if len(ranks) == info.world() { // some versions list no members for a group of all ranks
			ranks = nil
		}
		switch {
		case max(g.Size, len(g.Ranks)) < 2:
			continue
		case len(ranks) == 0 && max(g.Size, len(g.Ranks)) != info.world(), ok && !slices.Equal(ranks, members):
			return "", false
		case isDefault:
			name, isDefault = g.Name, g.Description == defaultGroup
		}
		members, ok = ranks, true
	}
	return name, ok
}

// A groupTable holds the process groups of one file.
type groupTable struct {
	info   *distributedInfo
	byName map[[2]scalar]*gpu.Group
	world  int // the size of the job, which a call of the default group also tells
	// leastWorld is the smallest size that has room for the groups so far.
	leastWorld int
}

// of returns the group of a call.
func (t *groupTable) of(a *arguments) (*gpu.Group, error) {
	name := [2]scalar{a.Group}
	if a.Group == "" { // some versions have no names
		name = [2]scalar{a.Members, a.Size}
	}
	if t.byName[name] != nil {
		return t.byName[name], nil
	}
	g, size := &gpu.Group{Name: string(a.Group), Description: string(a.Description)}, int(a.Size.integer())
	for _, listed := range t.info.Groups {
		if listed.Name == a.Group && a.Group != "" {
			g.Description = cmp.Or(g.Description, string(listed.Description))
			g.Ranks = append(g.Ranks, listed.Ranks...)
		}
	}
	if g.Description == "undefined" {
		g.Description = ""
	}
	if g.Ranks == nil {
		g.Ranks = a.members()
	}
	switch isUnnamed := g.Name == "" || g.Name == "0"; {
	case g.Description == defaultGroup:
		g.Ranks, t.world = nil, max(t.world, size, len(g.Ranks))
	case g.Ranks == nil && size > 0 && t.world > 0 && size != t.world:
		return nil, fmt.Errorf("the file does not list the %d members of process group %s: record with a PyTorch that "+
			"writes pg_config, and start the profiler after the groups are made", size, input.Quote(g.Name))
	case g.Ranks == nil, isUnnamed && len(g.Ranks) >= t.world:
		g.Ranks, t.world = nil, max(t.world, size, len(g.Ranks))
	}
	for _, rank := range g.Ranks {
		t.leastWorld = max(t.leastWorld, rank+1)
	}
	t.byName[name] = g
	return g, nil
}

// members returns the ranks of a call's group, or nil if its arguments do not tell them all.
func (a *arguments) members() (ranks []int) {
	listed, cut, _ := a.Members.list()
	first, stride, size := a.First.integer(), a.Stride.integer(), a.Size.integer()
	if (cut || listed == nil) && (first < 0 || stride < 1 || max(first, stride, size) > gpu.MaxRanks) {
		return nil
	} else if cut || listed == nil {
		listed = nil
		for i := range size {
			listed = append(listed, first+i*stride)
		}
	}
	for _, rank := range listed {
		ranks = append(ranks, int(rank))
	}
	return ranks
}

// size returns the number of a group's members, or 0 if that is not known.
func (t *groupTable) size(g *gpu.Group) int { return cmp.Or(len(g.Ranks), min(t.world, gpu.MaxRanks)) }
