package collective

import "github.com/vefkit/vefkit/vef"

// This file is the reduction in the switches, such as SHARP's. It is our interpretation, and docs/collectives.md gives
// its rules.

// reduceInNetwork reduces to each host's leader, has the switches reduce among the leaders, and broadcasts within each
// host. A barrier is the same without data.
func reduceInNetwork(s *Schedule, c shape, g group, _ int) {
	// The switches read the caller's own buffer. As a part, they are therefore a broadcast, which begins with no copy.
	among := func(n int) shape { return s.partShape(c, vef.Broadcast, n, c.bytes) }
	if s.layout == nil {
		s.planVariant(inSwitches, among(c.n), g, amongLeaders)
		return
	}
	l := s.layout
	s.planInHost(vef.Reduce, c, s.hostGroup(g.rank), firstInHost)
	if l.localRank[g.rank] == 0 {
		leaders := group{members: l.leaders, rank: l.hostOf[g.rank]}
		s.planVariant(inSwitches, among(len(l.leaders)), leaders, amongLeaders)
	}
	s.planInHost(vef.Broadcast, c, s.hostGroup(g.rank), lastInHost)
}

var inSwitches = inPhases(passSwitches).inRankOrder()

// The rounds of passSwitches. Signals go to a coordinator and back, both before the vectors and after them.
const (
	reportEntry = iota
	releaseStart
	sendVector
	reportArrival
	releaseEnd
)

// passSwitches stands for a tree of switches that combines the members' vectors and copies the result down. Each member
// sends the vector to the next on a tour of the leaves, which loads every link of that tree once in each direction, as
// the switches would. The signals before it keep every member from starting until the last has entered. Those after it
// keep every member from ending until the slowest vector has arrived.
func passSwitches(s *Schedule, k int) bool {
	const coordinator = 0
	switch gathers := k == reportEntry || k == reportArrival; {
	case k == sendVector:
		s.sendrecv(s.layout.nextOnTour(s.me), k, s.bytes)
		s.Sends[0].ToSwitches = true
	case gathers && s.me == coordinator:
		s.post(k, s.n-1)
	case gathers:
		s.signal(coordinator, k)
	case s.me == coordinator:
		for member := 1; member < s.n; member++ {
			s.signal(member, k)
		}
	default:
		s.post(k, 1)
	}
	return k < releaseEnd
}

// signal sends a signal of the switches to a relative rank.
func (s *Schedule) signal(to, label int) {
	s.isend(to, label, 0)
	s.Sends[len(s.Sends)-1].Signal = true
}
