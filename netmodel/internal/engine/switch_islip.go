package engine

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is switch.allocator=islip: its state, and when it matches which ports. switch_islipmatch.go has the
// matching, and switch_islipwatch.go keeps packets of unequal lengths from starving a queue.

// An islip is McKeown's iSLIP (1999), which was made for cells of one size that start together. How it takes packets of
// any size, at any time, is our interpretation; docs/model.md has the rules.
//
// A matched pair keeps its input and output for one packet. A slot begins with a matching, and ends as soon as a packet
// that was started at the beginning of a slot has left. Equal packets thus keep in step, whatever their size, and
// unequal ones get packet-mode iSLIP with cells so small that none is padded. Within a slot a packet may start only if
// that keeps no other out of the next matching: if it has no rival, or will have left by then.
type islip struct {
	freeInputs
	iterations int
	capacity   int64 // the load at which an input is full
	inputs     []islipInput
	outputs    []islipOutput
	watches    []watch // for each lane of each output

	// slotEnd is when the present slot ends, or sim.Never if one is beginning.
	slotEnd unit.Time

	unmatched []outputClaim // the idle outputs that may still be matched at this instant
	grants    []islipGrant  // those of one iteration
	pairs     []islipGrant  // those accepted at this instant
}

// wholePacket is the load that a packet puts on its input, unless it leaves by a slower link than it came by.
const wholePacket = 1 << 20

type islipInput struct {
	acceptPointer int
	choice        int       // scratch for acceptGrants: the best of its grants so far, or -1
	load          int64     // of the packets that are leaving it
	releaseAt     unit.Time // when the first of those will have left, or sim.Never
}

// An islipOutput has no grant pointer, since each of its lanes has one: lane.nextRequester.
type islipOutput struct {
	// input is where its present packet comes from, and load is that packet's load on it. A control packet has none.
	input    int
	load     int64
	endsSlot bool    // the end of its present packet ends the slot
	overdue  laneSet // the lanes whose watched requester it waits for
}

func newISLIP(c *resolve.Config, size switchSize, _ unit.Time) *allocator {
	return &allocator{islip: &islip{
		freeInputs: newFreeInputs(size), iterations: c.ISLIP.Iterations,
		capacity: int64(c.InputSpeedup()) * wholePacket,
		inputs:   make([]islipInput, size.ports), outputs: make([]islipOutput, size.ports),
		watches: make([]watch, size.requestWords/max(size.setWords, 1)), // one for each set of requesters
	}}
}

// allocateISLIP starts the packets that may cross the switch now.
func (s *shard) allocateISLIP(u *node, now unit.Time) {
	m := u.allocator.islip
	s.surveyBusyOutputs(u, now)
	s.surveyIdleOutputs(u, now)
	s.match(u, now)
	for _, g := range m.pairs {
		s.startPair(u, g, now)
	}
	for _, g := range m.pairs {
		s.watchPassedOver(u, g, now)
	}
}

// surveyBusyOutputs works out the inputs' loads, and whether a slot is under way.
func (s *shard) surveyBusyOutputs(u *node, now unit.Time) {
	m := u.allocator.islip
	for i := range m.free {
		m.free[i] = ^uint64(0)
	}
	for i := range m.inputs {
		m.inputs[i].load, m.inputs[i].releaseAt = 0, sim.Never
	}
	m.slotEnd = sim.Never
	for i := range m.outputs {
		out, freeAt := &m.outputs[i], u.ports[i].freeAt
		if out.endsSlot {
			m.slotEnd = min(m.slotEnd, freeAt)
		}
		if freeAt <= now {
			out.load, out.endsSlot = 0, false
		} else if out.load > 0 {
			m.addLoad(out.input, out.load, s.lanes)
			m.inputs[out.input].releaseAt = min(m.inputs[out.input].releaseAt, freeAt)
		}
	}
	if m.slotEnd <= now {
		m.slotEnd = sim.Never
	}
}

// surveyIdleOutputs lists the outputs that take part in the matching. One that has a control packet sends that instead:
// the control lane has a buffer of its own, so it needs no turn at the input.
func (s *shard) surveyIdleOutputs(u *node, now unit.Time) {
	m := u.allocator.islip
	m.unmatched = m.unmatched[:0]
	for i := range u.ports {
		o := &u.ports[i]
		if !u.mayStart(o, now) {
			continue
		}
		if o.waiting&s.plan.servedFirst != 0 {
			s.startAllocated(u, o, s.nextRequester(u, o, s.plan.control), now)
			m.outputs[i].endsSlot = true // or so short a packet could cost its output a whole slot
			continue
		}
		s.findOverdue(u, o, now)
		c := s.claimOf(u, o)
		c.lanes = s.creditedLanes(u, o, c.lanes)
		if c.lanes == 0 {
			o.beginStall(now)
			continue
		}
		o.endStall(now)
		m.unmatched = append(m.unmatched, c)
	}
}

// creditedLanes returns those of an output's waiting lanes that can send. As in serveFromInputs, the packet whose turn
// it is holds up its lane if it lacks credits.
func (s *shard) creditedLanes(u *node, o *port, lanes laneSet) laneSet {
	for rest := lanes; rest != 0; rest &= rest - 1 {
		if l := rest.from(0); !s.hasCredits(u, o, l, s.nextRequester(u, o, l)) {
			lanes = lanes.without(l)
		}
	}
	return lanes
}

// addLoad adds a packet to those that are leaving an input. lanes is the number of lanes per link.
func (m *islip) addLoad(input int, load int64, lanes int) {
	in := &m.inputs[input]
	if in.load < m.capacity && in.load+load >= m.capacity {
		m.flipInput(input, lanes)
	}
	in.load += load
}

// loadOf returns the load on an input of a packet that starts on output o now. An input of four times o's rate can feed
// four such outputs, or the switch would hold a fast link to the rate of the slow ones. A packet that must wake its
// link waits at the output: if it held its input meanwhile, other outputs would idle and fall asleep.
func (s *shard) loadOf(input, o *port, now unit.Time) int64 {
	switch {
	case s.linksSleep && now-o.freeAt > s.net.config.Energy.Idle:
		return 0
	case input.link.FullTime >= o.link.FullTime:
		return wholePacket
	}
	return int64(math.Ceil(wholePacket * float64(input.link.FullTime) / float64(o.link.FullTime)))
}

// mayStartWithinSlot reports whether a granted packet would keep no other out of the next matching.
func (s *shard) mayStartWithinSlot(u *node, g islipGrant, now unit.Time) bool {
	wire := unit.Size(s.headPacket(u, g.out, g.requester).wire)
	return now+u.ports[g.out].link.Serialization(wire) <= u.allocator.islip.slotEnd || !s.hasRival(u, g)
}

// hasRival reports whether another input requests a grant's output, or its input another output. Only data in lanes
// that can send counts.
func (s *shard) hasRival(u *node, g islipGrant) bool {
	first, end := int32(g.input*s.lanes), int32((g.input+1)*s.lanes) // the input's requesters
	for i := range u.ports {
		out := (g.out + i) % len(u.ports) // its own first, where a rival is likeliest
		o := &u.ports[out]
		for rest := o.waiting &^ s.plan.servedFirst; rest != 0; rest &= rest - 1 {
			l := rest.from(0)
			start := first
			if out == g.out {
				start = end
			}
			requester := nextInSet(u.requesters(out*s.lanes+l), start)
			isOwn := first <= requester && requester < end
			if isOwn != (out == g.out) && s.creditedLanes(u, o, 1<<l) != 0 {
				return true
			}
		}
	}
	return false
}

// startPair sends the packet of an accepted grant.
func (s *shard) startPair(u *node, g islipGrant, now unit.Time) {
	m, o, lane := u.allocator.islip, &u.ports[g.out], &u.lanes[g.out*s.lanes+g.lane]
	// Sending moves the round robins among requesters and among lanes, but only the first iteration may move either.
	nextLane := &o.nextLane
	if s.scheduled {
		nextLane = &o.extra.arbiter.nextLane[g.vl]
	}
	grantPointer, lanePointer := lane.nextRequester, *nextLane
	s.startAllocated(u, o, g.requester, now)
	lane.nextRequester = grantPointer
	if g.iteration > 0 {
		*nextLane = lanePointer
	}
	out, in := &m.outputs[g.out], &m.inputs[g.input]
	out.input, out.load, out.endsSlot = g.input, g.load, m.slotEnd == sim.Never
	if g.load > 0 {
		in.releaseAt = min(in.releaseAt, o.freeAt)
	}
}
