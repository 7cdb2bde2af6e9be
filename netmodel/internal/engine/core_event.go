package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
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
	// A host's core has done some work, or what its lane names.
	coreEvent
	// The oldest posted message has waited out host.latency, or what its lane names.
	postedEvent
	// A timer of a transport or of a switch's isolation is due, or something happens within a hierarchical switch.
	policyEvent
	// A program's timer is due, and the argument is the slot; or in startLane, it starts.
	timerEvent
)

// The lanes of a timerEvent that is not a program's timer. In pollLane, the argument is a core.
const startLane, pollLane = 1, 2

// creditBits is the width of a credit event's bytes within its argument.
const creditBits = 29

func creditBytes(e sim.Event) unit.Size { return unit.Size(e.Key % (1 << creditBits)) }
func creditCause(e sim.Event) int       { return int(e.Arg() >> creditBits) }
