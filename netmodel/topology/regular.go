package topology

import "slices"

// A regularTopology knows its wiring and its minimal paths by arithmetic, without tables.
type regularTopology interface {
	paths
	// neighbours calls add for each port of a switch, in order, with the node that it leads to and the link's level.
	neighbours(node int, add func(peer, level int))
}

// attached says where the hosts of a regular topology are: perSwitch of them at the first ports of each of the first
// switches.
type attached struct{ hosts, perSwitch int }

// addHosts adds the hosts of switch sw, which counts from 0, for [regularTopology.neighbours].
func (a attached) addHosts(sw int, add func(peer, level int)) {
	for i := range a.perSwitch {
		add(sw*a.perSwitch+i, 0)
	}
}

// indexAmongOthers returns the index of other in the list 0, 1, 2, ... from which self is left out. In a fully
// connected group, that orders the ports of switch self.
func indexAmongOthers(self, other int) int {
	if other > self {
		return other - 1
	}
	return other
}

// product returns a float, so that it cannot overflow.
func product(sizes []int) float64 {
	all := 1.0
	for _, size := range sizes {
		all *= float64(size)
	}
	return all
}

func repeated(size, count int) []int { return slices.Repeat([]int{size}, count) }
