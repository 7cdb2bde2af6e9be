package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Program is what runs on one host. Its methods are called in the order of
// that host's time. Programs of different hosts run at the same time and at
// different simulated times, so they must share nothing that changes, except
// what they keep by [Host.Thread].
type Program interface {
	// Start is called once, at time 0.
	Start(h *Host)
	// Wake is called when a slot's timer is due, a message no longer holds it, or its core has done what it asked.
	Wake(h *Host, slot int)
	// Receive is called when a message has arrived. d is reused afterwards.
	Receive(h *Host, d *model.Delivery)
}

// A Host is a Program's view of the network. It may be used only inside that
// Program's methods.
type Host struct {
	node    *node
	now     unit.Time
	program Program
	// lastProgramCall is when the program was last called, other than for a handshake, and active when anything last came.
	lastProgramCall, lastArrival unit.Time

	transport *transport           // or else the plain adapter, with flows and pairs
	throttle  *throttle            // nil unless messages in flight are counted
	flows     []flowRing           // by port and lane
	pairs     map[pairKey]*message // the newest unsent message of each pair's flow
	bus       *bus                 // nil unless the costs cap the host's rate

	delayed      messageList // waiting out host.latency, without costs
	serviceQueue messageList // waiting for the adapter's service, which the first has
	cores        []core
	memory       memory
}

// Now returns the host's time.
func (h *Host) Now() unit.Time { return h.now }

// Thread returns a number under [Options.Threads] that is fixed for the run.
// Hosts with the same number never run at the same time.
func (h *Host) Thread() int { return h.node.shard.index }

// WakeAt sets a timer for a slot. A time in the past means now.
func (h *Host) WakeAt(t unit.Time, slot int) {
	h.node.shard.pending++
	h.setHostTimer(min(max(t, h.now), unit.MaxTime), programOwner, slotTimer, int32(slot))
}

// setHostTimer queues an event for one part of the host. The meanings of timer and arg are that owner's.
func (h *Host) setHostTimer(at unit.Time, owner hostTimerOwner, timer int, arg int32) {
	h.node.events.Push(sim.NewEvent(at, hostTimerEvent, int(owner), timer, uint64(arg)))
}

// handleEvent takes any event of a host but a credit.
func (h *Host) handleEvent(e sim.Event) {
	h.now = e.At
	switch e.Kind() {
	case arrivalEvent:
		h.lastArrival = e.At
		h.receivePacket(int32(e.Arg()), e.Port() == lostPort)
	case sentEvent:
		h.node.ports[e.Port()].sentEventQueued = false
	case signalEvent:
		h.node.shard.signalArrived(h.node, e)
	case hostTimerEvent:
		h.timerDue(hostTimerOwner(e.Port()), e.Lane(), int32(e.Arg()))
	default:
		panic("a host got an event that is for a switch")
	}
}

func (h *Host) timerDue(owner hostTimerOwner, timer int, arg int32) {
	switch owner {
	case coreOwner:
		h.coreTimerDue(timer, arg)
	case handoverOwner:
		h.handoverTimerDue(timer)
	case transportOwner:
		h.transport.timerDue(timer, arg)
	case programOwner:
		h.programTimerDue(timer, arg)
	default:
		panic("unknown owner of a host's timer")
	}
}

// The timers of programOwner.
const (
	slotTimer  = iota // the argument is the slot to wake
	startTimer        // the program starts
	pollTimer         // the argument is a core, which looks at what has arrived once its task has had its turn
)

func (h *Host) programTimerDue(timer int, arg int32) {
	switch timer {
	case slotTimer:
		h.lastProgramCall = h.now
		h.node.shard.pending--
		h.program.Wake(h, int(arg))
	case startTimer:
		h.lastProgramCall = h.now
		h.program.Start(h)
	case pollTimer:
		h.poll(arg)
	default:
		panic("unknown timer of a program")
	}
}

func (h *Host) receivePacket(id int32, lost bool) {
	s := h.node.shard
	p := &s.packets[id]
	m := p.message
	if lost {
		if p.kind <= trimmedPacket {
			m.countCopy(p, true)
		}
		s.freePacket(id)
		return
	}
	if h.transport != nil {
		h.transport.receive(id)
		return
	}
	if p.blame != 0 {
		m.blameTally.add(p)
	}
	payload := min(m.size-m.arrived, m.mtu)
	m.arrived += payload
	s.totals.AddBytes(payload)
	if h.bus != nil && m.charged {
		h.bus.absorb(payload, h.now)
	}
	m.packetsDue--
	if m.packetsDue > 0 {
		s.freePacket(id)
		return
	}
	m.splitDelay(p, m.lateness(h.now), m.lastPacketLateBy)
	s.freePacket(id)
	h.arrive(m)
}
