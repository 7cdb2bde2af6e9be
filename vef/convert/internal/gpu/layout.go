package gpu

import (
	"cmp"
	"fmt"
	"slices"
)

// A job is the ranks of the output. It is a series of copies of the recorded job, of which the last may be partial.
type job struct {
	*Trace
	world int // the ranks of the recorded job
	seats []seat
	// axes and rings are the directions in which ranks send to each other. A rank's places along the axes are its
	// pipeline stage, while all places in a ring are alike.
	axes, rings []axis
	families    []*family
	groups      []*jobGroup
}

// A seat is a rank of the output.
type seat struct {
	*Rank              // the file that stands for it
	groups []*jobGroup // for each of Rank.groups
	// partners holds, by the index in Ops, the other end of each send and receive.
	partners map[int32]partner
}

// A usedGroup is a group in which a file has collectives.
type usedGroup struct {
	*Group
	grid   grid
	size   int // its members in the recorded job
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
	j.findShards()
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
		if size := g.size; op.Splits != nil && len(op.Splits) != size {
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
	g.size = cmp.Or(len(group.Ranks), j.world)
	for _, other := range r.groups {
		if slices.Equal(other.Ranks, g.Ranks) {
			g.twin++
		}
	}
	return g
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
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
			if used.grid.count > 0 {
				key.first = used.grid.first(recorded)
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
	if recorded == nil {
		recorded = key.grid.members(key.first)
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
