package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is iSLIP's matching: the iterations of request, grant and accept. The requests are the crossbar's.

// An islipGrant is an output's offer to take the first packet of a requester.
type islipGrant struct {
	outputClaim
	input, lane int // the requester's input, and the output's lane that it requests
	requester   int32
	load        int64 // that the packet puts on its input
	iteration   int   // counted from 0
	isOverdue   bool  // the output will take no other; see watch
	isAccepted  bool
}

// match pairs the unmatched outputs with free inputs, and moves the pointers. It sends nothing.
func (s *shard) match(u *node, now unit.Time) {
	m := u.allocator.islip
	m.pairs = m.pairs[:0]
	// An iteration with a grant matches at least one output, and an output without one will have none later.
	for iteration := 0; iteration < m.iterations && len(m.unmatched) > 0; iteration++ {
		m.grants = m.grants[:0]
		for _, c := range m.unmatched {
			g, found := s.grantOf(u, c)
			if found && (m.slotEnd == sim.Never || s.mayStartWithinSlot(u, g, now)) {
				g.iteration, g.load = iteration, s.loadOf(&u.ports[g.input], &u.ports[g.out], now)
				m.grants = append(m.grants, g)
			}
		}
		for s.acceptGrants(u) {
		}
		m.unmatched = m.unmatched[:0]
		for _, g := range m.grants {
			if !g.isAccepted {
				m.unmatched = append(m.unmatched, g.outputClaim)
			}
		}
	}
}

// grantOf returns an output's grant. It takes its lanes round robin, and in the first that a free input requests, the
// first such requester at or after the lane's pointer.
func (s *shard) grantOf(u *node, c outputClaim) (g islipGrant, found bool) {
	m, o := u.allocator.islip, &u.ports[c.out]
	if overdue := m.outputs[c.out].overdue & c.lanes; overdue != 0 {
		l := overdue.from(c.start)
		requester := m.watches[c.out*s.lanes+l].requester
		g = islipGrant{outputClaim: c, input: int(requester) / s.lanes, lane: l, requester: requester, isOverdue: true}
		return g, m.isFree(requester)
	}
	for untried := c.lanes; untried != 0; {
		l := untried.from(c.start)
		untried = untried.without(l)
		requester := m.nextFree(u.requesters(c.out*s.lanes+l), u.lanes[c.out*s.lanes+l].nextRequester)
		if requester >= 0 && s.hasCredits(u, o, l, requester) {
			return islipGrant{outputClaim: c, input: int(requester) / s.lanes, lane: l, requester: requester}, true
		}
	}
	return g, false
}

// acceptGrants has each free input accept one open grant, and reports whether any did. An input that is still free
// then, as with a speedup, accepts another in the next call.
func (s *shard) acceptGrants(u *node) bool {
	m := u.allocator.islip
	for i := range m.grants {
		m.inputs[m.grants[i].input].choice = -1
	}
	for i := range m.grants {
		g := &m.grants[i]
		in := &m.inputs[g.input]
		if !g.isAccepted && m.isFree(g.requester) && (in.choice < 0 || m.rank(g) < m.rank(&m.grants[in.choice])) {
			in.choice = i
		}
	}
	before := len(m.pairs)
	for i := range m.grants {
		g := &m.grants[i]
		in := &m.inputs[g.input]
		if in.choice != i {
			continue
		}
		g.isAccepted = true
		m.pairs = append(m.pairs, *g)
		m.addLoad(g.input, g.load, s.lanes)
		if g.iteration == 0 {
			in.acceptPointer = g.out + 1
			u.lanes[g.out*s.lanes+g.lane].nextRequester = g.requester + 1
		}
	}
	return len(m.pairs) > before
}

// rank orders an input's grants, the lowest first: the overdue ones before the others, and each from its pointer on.
func (m *islip) rank(g *islipGrant) int {
	ports := len(m.inputs)
	rank := (g.out - m.inputs[g.input].acceptPointer + ports) % ports
	if !g.isOverdue {
		rank += ports
	}
	return rank
}
