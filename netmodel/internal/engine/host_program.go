package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the interface between a host and the program that runs on it.

// A Program is what runs on one host. Its methods are called in the order of that host's simulated time. Programs of
// different hosts run concurrently and at different simulated times, so they must share nothing that changes, except
// state that they keep apart by [Host.Thread].
//
// A slot is a number from 0 that the program gives to each of its tasks, to tell their wake-ups apart.
type Program interface {
	// Start is called once, at time 0.
	Start(h *Host)
	// Wake is called when a slot's timer is due, when a message no longer holds the slot, or when a core has done
	// the work that was asked for with Occupy or Process.
	Wake(h *Host, slot int)
	// Receive is called when a message has been delivered to the host. It must not keep d, which is reused.
	Receive(h *Host, d *model.Delivery)
}

// A Host is a Program's view of the network. It may be used only inside that
// Program's methods.
type Host struct {
	// What each packet needs comes first, in one cache line.
	node      *node
	now       unit.Time  // the time of the event that is being handled
	onlyPort  *port      // nil if it has several
	transport *transport // nil in a basic NIC, which uses flows and pairs instead
	bus       *bus       // nil unless the costs cap the host's rate
	// lastArrival is when a packet last came or a message was last delivered.
	lastArrival unit.Time
	flows       []flowRing // by port and lane

	pairs    *pairs    // nil until a message joins a connection
	program  Program   // nil if the host only receives
	throttle *throttle // nil unless messages in flight are counted
	// lastProgramCall is when the program was last called, other than for a handshake.
	lastProgramCall unit.Time

	delayed      messageList // messages without costs that are waiting out host.latency
	serviceQueue messageList // messages that wait for the NIC's service; the first is being served
	cores        []core      // grows on demand; see Host.core
	memory       *memory     // nil until the first copy
	offFabric    *offFabric  // nil until it is needed
	coreCount    int32       // as given to SetCores

	isCandidate bool  // it is in shard.candidates
	retryShift  uint8 // one census in 2^retryShift tries it
}

// Now returns the host's simulated time.
func (h *Host) Now() unit.Time { return h.now }

// Thread returns a number from 0 to one less than [Options.Threads], which is fixed for the run. Hosts with the same
// number never run at the same time.
func (h *Host) Thread() int { return h.node.shard.index }

// WakeAt has [Program.Wake] called for a slot at time t. A time in the past means now. The timer cannot be withdrawn.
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
