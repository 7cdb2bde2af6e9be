package engine

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A transport is the adapter of a host that keeps state for each flow: to recover
// from loss, to control its rate, to isolate it, or to put its packets back in order.
type transport struct {
	*Host
	shard *shard
	rules *transportRules

	sending     []*flow // by slot: all that are not done
	freeSlots   []int32
	connections map[pairKey]*connection
	ready       []readyFlows // by port and lane

	// outOfOrder holds the messages that have arrived whole before an earlier one of their connection.
	outOfOrder map[messageKey]*message

	// What the switch has asked to be isolated: under DVL, and under FBICM.
	hashes       map[uint32]int
	destinations map[*port]destinationLanes

	// The receivers that are owed pulls, in turn, and when the next may go.
	pullers   ring.Ring[*flow]
	pullAt    unit.Time
	pullTimer bool
}

// transportRules is the configuration as the transport's handlers need it.
type transportRules struct {
	*config.Config
	linksLose           bool
	recovers, selective bool
	ndp, dctcp, paced   bool
	// reorderWindow is how much later a packet must have been sent for its ACK to show
	// that an earlier one is lost.
	reorderWindow unit.Time
}

// newTransportRules returns nil if the plain adapter will do.
func newTransportRules(c *resolve.Config) *transportRules {
	reorders := c.Reorders() || c.LendsLanes()
	if !c.HasControlLane() && c.Isolation.Scheme == "none" && !reorders {
		return nil
	}
	control := c.Rate.Control
	r := &transportRules{
		Config: &c.Config, linksLose: c.LinksLose(), recovers: c.Transport.Recovery != "none", selective: c.Transport.Recovery == "selective",
		ndp: control == "ndp", dctcp: control == "dctcp", paced: control == "dcqcn" || control == "ib-cc",
	}
	if reorders {
		r.reorderWindow = c.Transport.Timeout / 2
		if c.Transport.Timeout == config.Off {
			r.reorderWindow = unit.MaxTime
		}
	}
	return r
}

// The timers of a transport, which an event names in its lane. Its argument is a flow's slot.
const (
	paceTimer = iota
	rtoTimer
	pullTimer
)

// readyFlows holds the flows of one lane that may have something to send. The first
// goes to the back only when the next packet is chosen, as in a flowRing.
type readyFlows struct {
	ring.Ring[*flow]
	headServed bool
}

// admit gives a message to its flow.
func (t *transport) admit(m *message) {
	f := t.flowOf(m)
	f.append(m, t.now)
	if !f.failed {
		t.shard.addQueued(f.out, m.Bytes)
	} else if t.throttle != nil {
		t.throttle.complete(m)
	}
	if t.rules.ndp {
		f.renewFirstWindow(t.rules)
	}
	t.enqueueFlow(f)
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

func (t *transport) readyFlowsOf(o *port, lane int) *readyFlows {
	return &t.ready[int(o.index)*t.shard.lanes+lane]
}

// maySendNow reports whether a flow can send now. One that only has to wait for its
// pace sets a timer.
func (t *transport) maySendNow(f *flow) bool {
	if !f.canSend(t.rules) {
		return false
	}
	if f.notBefore <= max(t.now, f.out.freeAt) {
		return true
	}
	if f.paceTimerAt != f.notBefore {
		f.paceTimerAt = f.notBefore
		t.setTimer(f.notBefore, paceTimer, f.slot)
	}
	return false
}

func (t *transport) setTimer(at unit.Time, timer int, slot int32) {
	t.node.events.Push(sim.NewEvent(min(at, unit.MaxTime), policyEvent, 0, timer, uint64(slot)))
}

// timerDue ignores the timers that a flow no longer wants, or that an earlier flow set in its slot.
func (t *transport) timerDue(timer int, slot int32) {
	if timer == pullTimer {
		t.pullTimer = false
		t.pullNext()
		return
	}
	switch f := t.sending[slot]; {
	case f == nil:
	case timer == paceTimer:
		t.enqueueFlow(f)
	case f.rtoTimerAt == t.now:
		t.rtoTimerDue(f)
	}
}

func (t *transport) laneOf(f *flow) uint8 {
	switch s := t.shard; {
	case s.dynamicVLs:
		return s.bindVL(t.node, f.out, 0, f.dst, topology.Course{ServiceLevel: f.serviceLevel})
	case s.plan.congesting == 0:
		return f.lane
	case t.hashes[f.hash] > 0:
		return uint8(s.plan.ordinary)
	}
	return max(t.destinations[f.out].of(f.dst), f.lane)
}

// isolate takes a signal from the switch. A flow changes its lane when its turn comes.
func (t *transport) isolate(o *port, kind signal, lane uint8, value uint32) {
	switch {
	case t.rules.Isolation.Scheme != "dvl":
		if t.destinations == nil {
			t.destinations = map[*port]destinationLanes{}
		}
		lanes := t.destinations[o]
		lanes.take(kind, lane, int32(value))
		t.destinations[o] = lanes
	case kind == isolateSignal: // a sprayed flow can be isolated at several outputs
		if t.hashes == nil {
			t.hashes = map[uint32]int{}
		}
		t.hashes[value]++
	default:
		t.hashes[value]--
		if t.hashes[value] == 0 {
			delete(t.hashes, value)
		}
	}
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
	turns := t.readyFlowsOf(o, lane)
	if turns.headServed && turns.Len() > 1 {
		f := *turns.At(0)
		turns.Pop()
		turns.Push(f)
		turns.headServed = false
	}
	for turns.Len() > 0 {
		f := *turns.At(0)
		if t.maySendNow(f) && (t.shard.plan.congesting == 0 || int(t.laneOf(f)) == lane) {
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
	turns := t.readyFlowsOf(o, lane)
	(*turns.At(0)).isReady, turns.headServed = false, false
	turns.Pop()
	if turns.Len() == 0 {
		o.waiting &^= 1 << lane
	}
}
