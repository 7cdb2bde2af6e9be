package collective

// A Layout says which ranks of a communicator share a host. It does not change once built. A nil Layout
// stands for one rank on each host.
type Layout struct {
	// Hosts are numbered here in the order of their lowest ranks, which are their leaders.
	hostOf    []int   // by rank
	localRank []int   // by rank: its index in ranksOn
	ranksOn   [][]int // by host, in rank order
	leaders   []int   // by host
}

// NewLayout takes each rank's host, and does not keep the slice.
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

// hasLevels reports whether there are several hosts, and some host has several ranks.
func (l *Layout) hasLevels() bool {
	return l != nil && len(l.leaders) > 1 && len(l.leaders) < len(l.hostOf)
}
