package topology

import "slices"

// A regularTopology is a regular topology.
type regularTopology interface {
	paths
	// neighbours names what a switch's ports lead to, in their order, with each link's level.
	neighbours(node int, add func(peer, level int))
}

// attached is the hosts of a shape: so many at the first ports of each of its first switches.
type attached struct{ hosts, perSwitch int }

func (a attached) addHosts(sw int, add func(peer, level int)) {
	for i := range a.perSwitch {
		add(sw*a.perSwitch+i, 0)
	}
}

// indexAmongOthers numbers other among all but self.
func indexAmongOthers(self, other int) int {
	if other > self {
		return other - 1
	}
	return other
}

func product(sizes []int) float64 {
	all := 1.0
	for _, size := range sizes {
		all *= float64(size)
	}
	return all
}

func repeated(size, count int) []int { return slices.Repeat([]int{size}, count) }
