package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// readyFlows holds the flows of one lane that may have something to send. The first
// goes to the back only when the next packet is chosen, as in a flowRing.
type readyFlows struct {
	ring.Ring[*flow]
	headServed bool
}

func (t *transport) readyFlowsOf(o *port, lane int) *readyFlows {
	return &t.ready[int(o.index)*t.shard.lanes+lane]
}

// enqueueFlow puts a flow into its lane's turns, if it may have something to send.
func (t *transport) enqueueFlow(f *flow) {
	if f.isReady || !t.maySendNow(f) {
		return
	}
	lane := t.laneOf(f)
	f.isReady = true
	t.readyFlowsOf(f.out, int(lane)).Push(f)
	f.out.waiting |= 1 << lane
	t.shard.addQueued(f.out, 0)
}

// maySendNow reports whether a flow can send now. One that only has to wait for its
// pace sets a timer.
func (t *transport) maySendNow(f *flow) bool {
	if !f.canSend(t.rules) {
		return false
	}
	nextSend := f.control.limits.NextSend
	if nextSend <= max(t.now, f.out.freeAt) {
		return true
	}
	if f.paceTimerAt != nextSend {
		f.paceTimerAt = nextSend
		t.setTimer(nextSend, paceTimer, f.slot)
	}
	return false
}

// laneOf returns the lane in which a flow is to send now. An isolated flow changes its lane only when its turn comes.
func (t *transport) laneOf(f *flow) uint8 {
	switch s := t.shard; {
	case s.dynamicVLs:
		return s.bindVL(t.node, f.out, 0, f.dst, topology.Course{ServiceLevel: f.serviceLevel})
	case t.isolator != nil:
		return t.isolator.laneOf(f)
	}
	return f.lane
}

// serve starts a packet on an idle link, as the plain adapter does. Replies have gone ahead.
func (t *transport) serve(o *port, now unit.Time) {
	u, s := t.node, t.shard
	t.now = now // credits come without the host's being told
	for untried := o.waiting; untried != 0; {
		lane := s.plan.next(untried, o.nextLane)
		before := o.waiting
		if f := t.nextFlow(o, lane); f != nil && !s.scheduled && t.send(f, lane) {
			break
		}
		untried = untried.without(lane) | o.waiting&^before
	}
	if s.scheduled { // each lane that still waits now has the flow whose turn it is at its head
		first := func(lane int) *flow { return *t.readyFlowsOf(o, lane).At(0) }
		lane := s.scheduleLane(o.extra.arbiter, o.waiting, func(lane int) unit.Size {
			m, seq := first(lane).nextPacket()
			return s.sizeIfCredited(u, o, lane, s.links.wireSize(m.payload(seq)))
		})
		if lane >= 0 {
			t.send(first(lane), lane)
		}
	}
	switch {
	case o.waiting == 0:
		o.endStall(now)
	case o.freeAt > now:
		u.wakeWhenFree(o)
	default:
		o.beginStall(now)
	}
}

// nextFlow returns the flow whose turn it is in a lane, or nil.
func (t *transport) nextFlow(o *port, lane int) *flow {
	ready := t.readyFlowsOf(o, lane)
	if ready.headServed && ready.Len() > 1 {
		f := *ready.At(0)
		ready.Pop()
		ready.Push(f)
		ready.headServed = false
	}
	for ready.Len() > 0 {
		f := *ready.At(0)
		if t.maySendNow(f) && (t.isolator == nil || int(t.laneOf(f)) == lane) {
			return f
		}
		t.dequeueFlow(o, lane)
		t.enqueueFlow(f)
	}
	o.waiting &^= 1 << lane
	return nil
}

// dequeueFlow takes the first flow of a lane out.
func (t *transport) dequeueFlow(o *port, lane int) {
	ready := t.readyFlowsOf(o, lane)
	(*ready.At(0)).isReady, ready.headServed = false, false
	ready.Pop()
	if ready.Len() == 0 {
		o.waiting &^= 1 << lane
	}
}
