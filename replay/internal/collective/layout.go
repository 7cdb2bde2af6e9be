package collective

// A Layout says which ranks of a communicator share a host. It does not change once built. A nil Layout
// stands for one rank on each host.
type Layout struct {
	// A host's leader is its lowest rank. Hosts are numbered from 0 here, in the order of their leaders.
	hostOf    []int   // by rank
	localRank []int   // by rank: the rank's index in its host's ranksOn, which is 0 for a leader
	ranksOn   [][]int // by host: its ranks, in rising order
	leaders   []int   // by host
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
