package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
)

// The kinds of an instant are applied in this order, and all before arbitration.
const (
	// Credits are back. The argument holds their bytes and, above those, the
	// port for which that lane's packets wait most in the next switch.
	creditEvent sim.Kind = iota
	// A signal has come from the next switch. The argument holds its kind and value.
	signalEvent
	// The port has finished its packet. It is queued only if something waits for that.
	sentEvent
	// A packet is ready in a switch, or has fully reached a host. The argument
	// is its place in the shard's pool. A link delivers one packet per instant,
	// and lost packets only add to counts, so that place never decides anything.
	arrivalEvent
	// A timer of a host is due. The port field holds its hostTimerOwner, who gives the lane and the argument a meaning.
	hostTimerEvent
	// A timer of a switch's isolator is due, with the port and the lane that the isolator gave it.
	isolationTimerEvent
	// Something happens between the stages of a hierarchical switch, as its lane field says.
	hierarchyEvent

	eventKinds // how many there are
)

// This fails to compile if there are more kinds than an event's key can hold. Timers of hosts need no new kind.
const _ = uint(sim.Kinds - eventKinds)

// A hostTimerOwner is the part of a host that has set a timer. Timers of one instant are handled in this order.
type hostTimerOwner int

const (
	coreOwner      hostTimerOwner = iota // the cores, the memory and the bus
	handoverOwner                        // the stages between a core and the NIC
	transportOwner                       // pacing, the RTO and the congestion control's receiver
	programOwner                         // the program's start and timers, and the cores' polling after those
)
