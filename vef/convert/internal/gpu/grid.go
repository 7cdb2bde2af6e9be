package gpu

import "slices"

// An axis divides the ranks into lines of size members that are stride apart, as a device mesh does along one
// dimension.
type axis struct{ stride, size int }

func (a axis) span() int             { return a.stride * a.size }
func (a axis) position(rank int) int { return rank / a.stride % a.size }

// A grid divides the ranks into groups that extend along some axes, such as Megatron's model-parallel groups do along
// the tensors' and the pipeline's. The zero grid is that of a group which is no part of one.
type grid struct {
	// axes has the innermost first. It is an array so that grids compare. Neighbouring dimensions of a device mesh
	// merge into one axis, so four axes hold any group of a mesh of up to 8 dimensions.
	axes  [4]axis
	count int
}

// gridOf returns the grid that a group is part of, in a job of world ranks.
func gridOf(group *Group, world int) (g grid) {
	ranks := group.Ranks
	if ranks == nil {
		return grid{[4]axis{{1, world}}, 1}
	} else if len(ranks) == 1 {
		return grid{[4]axis{{1, 1}}, 1}
	}
	// The next axis leads from the first member to the first one that the axes so far do not reach.
	for reached, span := 1, 1; reached < len(ranks); g.count++ {
		a := axis{ranks[reached] - ranks[0], 2}
		for a.size*reached < len(ranks) && ranks[a.size*reached] == ranks[0]+a.span() {
			a.size++
		}
		if g.count == len(g.axes) || a.stride < 1 || a.stride%span != 0 || world%a.span() != 0 {
			return grid{}
		}
		g.axes[g.count], reached, span = a, reached*a.size, a.span()
	}
	if !slices.Equal(g.members(g.first(ranks[0])), ranks) {
		return grid{}
	}
	return g
}

// outermost returns the last axis, after whose span the groups repeat. It is zero for the zero grid.
func (g grid) outermost() axis { return g.axes[max(g.count-1, 0)] }

// first returns the first member of a rank's group.
func (g grid) first(rank int) int {
	for _, a := range g.axes[:g.count] {
		rank -= a.position(rank) * a.stride
	}
	return rank
}

// members returns the group that begins with the given rank.
func (g grid) members(first int) []int {
	members := []int{first}
	for _, a := range g.axes[:g.count] {
		inner := members
		for i := 1; i < a.size; i++ {
			for _, member := range inner {
				members = append(members, member+i*a.stride)
			}
		}
	}
	return members
}
