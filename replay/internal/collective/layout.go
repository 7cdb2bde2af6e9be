package collective

import "slices"

// A Layout says which ranks of a communicator share a host. It does not change once built. A nil Layout
// stands for one rank on each host.
type Layout struct {
	// A host's leader is its lowest rank. Hosts are numbered from 0 here, in the order of their leaders.
	hostOf    []int   // by rank
	localRank []int   // by rank: the rank's index in its host's ranksOn, which is 0 for a leader
	ranksOn   [][]int // by host: its ranks, in rising order
	leaders   []int   // by host
	next      []int   // by host: the next on a tour of the fabric's leaves, or nil to go by their numbers
}

// NewLayout returns the layout of a communicator, given the host of each of its ranks. It does not keep the slice.
func NewLayout(hostOfRank []int) *Layout {
	l := &Layout{hostOf: make([]int, len(hostOfRank)), localRank: make([]int, len(hostOfRank))}
	numbers := map[int]int{}
	for rank, name := range hostOfRank {
		host, seen := numbers[name]
		if !seen {
			host = len(numbers)
			numbers[name] = host
			l.ranksOn, l.leaders = append(l.ranksOn, nil), append(l.leaders, rank)
		}
		l.hostOf[rank], l.localRank[rank] = host, len(l.ranksOn[host])
		l.ranksOn[host] = append(l.ranksOn[host], rank)
	}
	return l
}

// hasLevels reports whether a two-level algorithm applies: there are several hosts, and some host has several ranks.
func (l *Layout) hasLevels() bool {
	return l != nil && len(l.leaders) > 1 && len(l.leaders) < len(l.hostOf)
}

// PlanTour orders the hosts leaf by leaf, for the reductions in the switches. leafOf returns the switch that a rank's
// host is joined to. It may be called only before the layout is used.
func (l *Layout) PlanTour(leafOf func(rank int) int) {
	tour := slices.Clone(l.leaders)
	slices.SortStableFunc(tour, func(a, b int) int { return leafOf(a) - leafOf(b) })
	l.next = make([]int, len(tour))
	for i, leader := range tour {
		l.next[l.hostOf[leader]] = l.hostOf[tour[(i+1)%len(tour)]]
	}
}

// nextOnTour returns the host after the given one, which must be taken modulo the number of hosts.
func (l *Layout) nextOnTour(host int) int {
	if l == nil || l.next == nil {
		return host + 1
	}
	return l.next[host]
}
