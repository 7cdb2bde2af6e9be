package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file chooses the flow that sends next on a port of a host with a transport.

// readyFlows is the round robin of the flows in one lane that may have something to send.
type readyFlows struct {
	// A flow is nil while its message is packed in the backlog, which the first never is.
	ring.Ring[*flow]
	backlog *backlog
	// headServed means that the first flow sent the last packet. It goes to the back only when the next packet is
	// chosen, as in a flowRing.
	headServed bool
}

func (t *transport) readyFlowsOf(o *port, lane int) *readyFlows {
	return &t.ready[int(o.index)*t.shard.lanes+lane]
}

// enqueueFlow puts a flow into its lane's round robin, if it may send now and is not there yet. It must be called after
// anything that may have let a flow send. It returns the round robin that the flow has joined, or nil.
func (t *transport) enqueueFlow(f *flow) (joined *readyFlows) {
	if f.isReady || !t.maySendNow(f) {
		return nil
	}
	lane := t.laneOf(f)
	f.isReady, joined = true, t.readyFlowsOf(f.out, int(lane))
	joined.Push(f)
	f.out.waiting |= 1 << lane
	t.shard.activate(f.out)
	return joined
}

// packNewFlow dissolves the flow of a single message, which has just been made and is last in a round robin. It keeps
// its slot and its place there, and popReady makes it again when its turn is near.
func (t *transport) packNewFlow(ready *readyFlows, f *flow) {
	m := f.oldest
	m.flow, *ready.At(ready.Len() - 1), t.flowsBySlot[f.slot] = nil, nil, nil
	item := backlogItem{workItem{message: m, slot: f.slot, submittedAt: t.now}, f.rto.jitter}
	t.shard.pushBacklog(&ready.backlog, item, true)
	t.shard.freeFlow(f, true)
}

// popReady removes the first flow of a round robin, and unpacks the next if need be.
func (t *transport) popReady(ready *readyFlows) {
	ready.Pop()
	if ready.backlog == nil || *ready.At(0) != nil {
		return
	}
	item, _ := t.popBacklog(&ready.backlog)
	f := t.flowInSlot(item.message, item.slot)
	t.startRateControl(f, item.message.mtu)
	f.append(item.message, item.submittedAt)
	t.reportBacklog(f)
	f.rto.jitter, f.isReady, *ready.At(0) = item.jitter, true, f
}

// maySendNow reports whether a flow may send as soon as its port is free. A flow that only has to wait for its pacing
// sets a timer.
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

// serve starts a data packet on an idle port, in the order of Host.serveRings. Replies do not come through here:
// sendControl has already put them on the link.
func (t *transport) serve(o *port, now unit.Time) {
	u, s := t.node, t.shard
	if !s.floorIsDue(o) || !t.serveCongesting(o) {
		t.serveInOrder(o)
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

// serveCongesting starts a packet of the congesting lane, and reports whether that could send one.
func (t *transport) serveCongesting(o *port) bool {
	lane := t.shard.plan.ordinary
	f := t.nextFlow(o, lane)
	return f != nil && t.send(f, lane)
}

// serveInOrder starts a packet of the first lane that can send, by the lanes' priorities or by the port's arbiter.
func (t *transport) serveInOrder(o *port) {
	u, s := t.node, t.shard
	for untried := o.waiting; untried != 0; {
		lane := s.plan.next(untried, o.nextLane)
		before := o.waiting
		if f := t.nextFlow(o, lane); f != nil && !s.scheduled && t.send(f, lane) {
			break
		}
		untried = untried.without(lane) | o.waiting&^before // nextFlow may have moved a flow to another lane
	}
	if s.scheduled { // each lane that still waits now has the flow whose turn it is at its head
		first := func(lane int) *flow { return *t.readyFlowsOf(o, lane).At(0) }
		lane := s.scheduleLane(o.extra.arbiter, o.waiting, func(lane int) unit.Size {
			m, seq := first(lane).nextPacket()
			return s.sizeIfCredited(u, o, lane, o.link.WireSize(m.payload(seq)))
		})
		if lane >= 0 {
			t.send(first(lane), lane)
		}
	}
}

// nextFlow brings the flow whose turn it is to the head of a lane and returns it, or returns nil. On the way it removes
// the flows that may no longer send, and moves those whose lane has changed.
func (t *transport) nextFlow(o *port, lane int) *flow {
	ready := t.readyFlowsOf(o, lane)
	if ready.headServed && ready.Len() > 1 {
		t.rotate(ready)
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

// rotate moves the first flow of a round robin to the back.
func (t *transport) rotate(ready *readyFlows) {
	f := *ready.At(0)
	t.popReady(ready)
	ready.Push(f)
	ready.headServed = false
}

// dequeueFlow removes the first flow from a lane's round robin.
func (t *transport) dequeueFlow(o *port, lane int) {
	ready := t.readyFlowsOf(o, lane)
	(*ready.At(0)).isReady, ready.headServed = false, false
	t.popReady(ready)
	if ready.Len() == 0 {
		o.waiting &^= 1 << lane
	}
}
