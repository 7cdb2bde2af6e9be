package dumpi

import (
	"fmt"
	"slices"
)

// groups holds a rank's groups by handle, each as ranks of the world. A handle
// that is absent stands for a group whose members are unknown. A freed group
// stays: the library may have handed out its handle several times.
type groups map[int][]int

// define applies a call that makes a group, from others or from one of comms.
func (g groups) define(call *record, comms map[int]*membership) error {
	if call.position("newgroup") >= 0 {
		return g.derive(call)
	}
	switch handle, m := call.number("group"), comms[call.number("comm")]; {
	case m == nil:
		delete(g, handle)
	case call.name == "MPI_Comm_group":
		g[handle] = m.group
	default:
		g[handle] = m.peers
	}
	return nil
}

// derive applies a call that makes a group from others.
func (g groups) derive(call *record) error {
	handle := call.number("newgroup")
	first, known := g[call.number("group", "group1")]
	var second []int
	if call.position("group2") >= 0 && known {
		second, known = g[call.number("group2")]
	}
	if !known {
		delete(g, handle)
		return nil
	}
	if call.position("ranks", "ranges") >= 0 {
		var err error
		second, err = chosen(first, call)
		if err != nil {
			return err
		}
	}
	switch call.name {
	case "MPI_Group_incl", "MPI_Group_range_incl":
		g[handle] = second
	case "MPI_Group_union":
		g[handle] = slices.Concat(first, filter(second, first, false))
	case "MPI_Group_intersection":
		g[handle] = filter(first, second, true)
	default: // the difference and the exclusions
		g[handle] = filter(first, second, false)
	}
	return nil
}

// filter returns the members of group that are in other, or those that are not.
func filter(group, other []int, in bool) []int {
	sorted := slices.Sorted(slices.Values(other))
	return slices.DeleteFunc(slices.Clone(group), func(rank int) bool {
		_, found := slices.BinarySearch(sorted, rank)
		return found != in
	})
}

// chosen returns the members that a call lists, singly or as ranges of first,
// last and stride.
func chosen(group []int, call *record) ([]int, error) {
	var members []int
	add := func(rank int) error {
		if rank < 0 || rank >= len(group) || len(members) == len(group) {
			return fmt.Errorf("it takes rank %d from a group of %d: ranks are missing, or the file is damaged",
				rank, len(group))
		}
		members = append(members, group[rank])
		return nil
	}
	list, width := call.array("ranks", "ranges"), 1
	if call.position("ranges") >= 0 {
		width = 3
	}
	for ; len(list) >= width; list = list[width:] {
		first, last, stride := int(list[0]), int(list[0]), 1
		if width == 3 {
			last, stride = int(list[1]), int(list[2])
		}
		for rank := first; stride > 0 && rank <= last || stride < 0 && rank >= last; rank += stride {
			if err := add(rank); err != nil {
				return nil, err
			}
		}
	}
	return members, nil
}
