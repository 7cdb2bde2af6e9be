package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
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
