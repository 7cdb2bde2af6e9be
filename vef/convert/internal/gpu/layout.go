package gpu

import (
	"fmt"
	"slices"
)

// A job is the ranks of the output. It is a series of copies of the recorded job, of which the last may be partial.
type job struct {
	*Trace
	world int // the ranks of the recorded job
	seats []seat
	// axes are the directions in which ranks send to each other. A rank's places along them are its pipeline stage.
	axes     []grid
	families []*family
	groups   []*jobGroup
}

// A seat is a rank of the output.
type seat struct {
	*Rank              // the file that stands for it
	groups []*jobGroup // for each of Rank.groups
	// partners holds, by the index in Ops, the other end of each send and receive.
	partners map[int32]partner
}

// A grid divides the ranks into groups of size members that are stride apart, as a device mesh does along one
// dimension. The zero grid is that of a group which is no part of one.
type grid struct{ stride, size int }

func (g grid) span() int             { return g.stride * g.size }
func (g grid) position(rank int) int { return rank / g.stride % g.size }

// gridOf returns the grid that a group is part of, in a job of world ranks.
func gridOf(group *Group, world int) grid {
	if group.Ranks == nil {
		return grid{1, world}
	}
	g := grid{1, len(group.Ranks)}
	if g.size > 1 {
		g.stride = group.Ranks[1] - group.Ranks[0]
	}
	if g.stride < 1 || world%g.span() != 0 || g.position(group.Ranks[0]) != 0 {
		return grid{}
	}
	for i, rank := range group.Ranks {
		if rank != group.Ranks[0]+i*g.stride {
			return grid{}
		}
	}
	return g
}

// A usedGroup is a group in which a file has collectives.
type usedGroup struct {
	*Group
	grid   grid
	twin   int // how many of the file's earlier groups have the same members
	family *family
	ops    []int32       // its collectives, as indexes in Rank.Ops
	byKey  map[Key]int32 // the same
}

// A jobGroup is a process group of the output.
type jobGroup struct {
	members []int
	// recorded has the members of the group in the recorded job, and positions each member's place among those.
	recorded, positions []int
	// users has one entry for each file that stands for a member, and seated counts the members that have the group.
	users  []user
	seated int
	// complete holds the collectives that every member has.
	complete map[Key]bool
	comm     int // its number in the output, or 0 before its first collective
}

type user struct {
	rank  *Rank
	group *usedGroup
}

// layOut gives each of so many ranks a file and its groups. grow is [Options.Grow].
func layOut(t *Trace, world, ranks int, grow []string) (*job, error) {
	j := &job{Trace: t, world: world}
	for _, r := range t.Ranks {
		if err := j.findGroups(r); err != nil {
			return nil, err
		}
	}
	j.findAxes()
	if err := j.chooseGrowth(ranks, grow); err != nil {
		return nil, err
	}
	if err := j.assignFiles(ranks); err != nil {
		return nil, err
	}
	return j, j.formGroups()
}

// findGroups checks a file's calls against the recorded job, and lists its groups.
func (j *job) findGroups(r *Rank) error {
	r.groups = nil
	indexes, checked := map[*Group]int{}, map[*Group]bool{}
	for i := range r.Ops {
		op := &r.Ops[i]
		if op.Kind != Collective && (op.Peer < 0 || op.Peer >= j.world) {
			return fmt.Errorf("%s: the peer is rank %d, but the job has ranks 0 to %d: record it again",
				r.place(op), op.Peer, j.world-1)
		}
		if !checked[op.Group] && !isGroup(op.Group.Ranks, r.Number, j.world) {
			return fmt.Errorf("%s: the members of process group %.40q must differ, lie within 0 to %d and include "+
				"rank %d: check that the files are those of one run", r.place(op), op.Group.Name, j.world-1, r.Number)
		}
		checked[op.Group] = true
		if op.Kind != Collective {
			continue
		}
		if _, known := indexes[op.Group]; !known {
			indexes[op.Group] = len(r.groups)
			r.groups = append(r.groups, j.newUsedGroup(r, op.Group))
		}
		op.group = indexes[op.Group]
		g := r.groups[op.group]
		if size := max(g.grid.size, len(g.Ranks)); op.Splits != nil && len(op.Splits) != size {
			return fmt.Errorf("%s: the alltoall has %d splits, but its group has %d members: record it again with "+
				"a PyTorch that names the process groups", r.place(op), len(op.Splits), size)
		}
		g.ops, g.byKey[op.Key] = append(g.ops, int32(i)), int32(i)
	}
	return nil
}

func isGroup(ranks []int, member, world int) bool {
	sorted := slices.Compact(slices.Sorted(slices.Values(ranks)))
	return ranks == nil ||
		len(sorted) == len(ranks) && slices.Contains(ranks, member) && sorted[0] >= 0 && sorted[len(sorted)-1] < world
}

func (j *job) newUsedGroup(r *Rank, group *Group) *usedGroup {
	g := &usedGroup{Group: group, grid: gridOf(group, j.world), byKey: map[Key]int32{}}
	for _, other := range r.groups {
		if slices.Equal(other.Ranks, g.Ranks) {
			g.twin++
		}
	}
	return g
}

// findAxes takes the axis of a send or a receive from its group. Those on the default group, or on an irregular one,
// share the smallest grid that holds their ends.
func (j *job) findAxes() {
	var stride, highest int
	for _, r := range j.Ranks {
		grids := map[*Group]grid{}
		for i := range r.Ops {
			op := &r.Ops[i]
			if op.Kind == Collective || op.Peer == r.Number {
				continue
			}
			if _, known := grids[op.Group]; !known {
				grids[op.Group] = gridOf(op.Group, j.world)
			}
			if g := grids[op.Group]; g.size < 2 || g.size == j.world {
				stride, highest = gcd(stride, max(op.Peer-r.Number, r.Number-op.Peer)), max(highest, op.Peer, r.Number)
			} else if !slices.Contains(j.axes, g) {
				j.axes = append(j.axes, g)
			}
		}
	}
	if stride > 0 {
		g := grid{stride: gcd(stride, j.world)}
		g.size = highest/g.stride + 1
		for j.world%g.span() != 0 {
			g.size++
		}
		j.axes = append(j.axes, g)
	}
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// stage returns the lowest rank that has the same places along all axes as the given one.
func (j *job) stage(rank int) (lowest int) {
	for _, axis := range j.axes {
		lowest += axis.position(rank) * axis.stride
	}
	return lowest
}

// assignFiles gives a rank its own file, or else one of those of its stage, in turns.
func (j *job) assignFiles(ranks int) error {
	own, byStage, turns := map[int]*Rank{}, map[int][]*Rank{}, map[int]int{}
	for _, r := range j.Ranks {
		own[r.Number], byStage[j.stage(r.Number)] = r, append(byStage[j.stage(r.Number)], r)
	}
	j.seats = make([]seat, ranks)
	for rank := range j.seats {
		stage := j.stage(rank)
		switch files := byStage[stage]; {
		case rank >= j.world:
			j.seats[rank].Rank = j.seats[rank-j.world].Rank
		case own[rank] != nil:
			j.seats[rank].Rank = own[rank]
		case files == nil:
			return fmt.Errorf("%s: the ranks send to each other, as in a pipeline, so no other can stand for rank %d: "+
				"put its file and one of every other stage in one folder, and convert that", j.Path, rank)
		default:
			j.seats[rank].Rank = files[turns[stage]%len(files)]
		}
		turns[stage]++
	}
	return nil
}

// A groupKey identifies a group of the output. The groups' names cannot, since a file names only its own.
type groupKey struct {
	grid      grid
	first     int    // its first member in the recorded job
	irregular string // all its members there, if it is no part of a grid
	isDefault bool
	twin      int
	copy      int // of the recorded job; 0 for a group that grows, and so spans them all
}

// formGroups finds, for each rank, the counterparts of its file's groups.
func (j *job) formGroups() error {
	groups, users := map[groupKey]*jobGroup{}, map[*jobGroup]map[*Rank]bool{}
	for rank := range j.seats {
		s, recorded := &j.seats[rank], rank%j.world
		for _, used := range s.Rank.groups {
			key := groupKey{grid: used.grid, isDefault: used.Ranks == nil, twin: used.twin}
			var members []int
			if used.grid.size > 0 {
				key.first = recorded - used.grid.position(recorded)*used.grid.stride
			} else {
				members = shifted(used.Ranks, s.Number, recorded)
				key.irregular = fmt.Sprint(members)
			}
			if !isGroup(members, recorded, j.world) {
				return fmt.Errorf("%s: its process group %.40q has no counterpart for rank %d: "+
					"put that rank's file in the same folder, and convert that", s.Path, used.Name, recorded)
			}
			if !used.family.grows {
				key.copy = rank / j.world
			}
			g := groups[key]
			if g == nil {
				g = j.newGroup(key, members, used.family.grows)
				groups[key], users[g], j.groups = g, map[*Rank]bool{}, append(j.groups, g)
			}
			if !users[g][s.Rank] {
				users[g][s.Rank], g.users = true, append(g.users, user{s.Rank, used})
			}
			g.seated++
			s.groups = append(s.groups, g)
		}
	}
	return nil
}

// shifted returns the counterpart for the rank to of a group of the rank from.
func shifted(members []int, from, to int) []int {
	if slices.Contains(members, to) {
		return members
	}
	moved := make([]int, len(members))
	for i, member := range members {
		moved[i] = member + to - from
	}
	return moved
}

// newGroup lists a group's members. recorded has those in the recorded job, or is nil if the key's grid gives them.
func (j *job) newGroup(key groupKey, recorded []int, grows bool) *jobGroup {
	for i := range key.grid.size {
		recorded = append(recorded, key.first+i*key.grid.stride)
	}
	g := &jobGroup{recorded: recorded}
	for base := key.copy * j.world; base < len(j.seats); base += j.world {
		for position, member := range recorded {
			if base+member < len(j.seats) {
				g.members, g.positions = append(g.members, base+member), append(g.positions, position)
			}
		}
		if !grows {
			break
		}
	}
	return g
}
