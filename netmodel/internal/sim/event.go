package sim

import (
	"math"
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// Never is the time of an event that will not happen.
const Never unit.Time = math.MaxInt64

// An Event happens at one node. A node's events are ordered by time and then by key, never by when they were queued,
// which varies with the number of threads.
type Event struct {
	At unit.Time
	// Key holds, from the most significant bit: the kind (3 bits), a port (13), a lane (6) and an argument (42).
	// Events of one instant are therefore ordered by kind first.
	Key  uint64
	Node uint32
	// Cargo is for the simulator, and has no part in the order.
	Cargo uint32
}

// A Kind says what an event means. The simulator defines up to [Kinds] of them.
type Kind uint8

// A KindSet has a bit for each Kind.
type KindSet uint8

// AllKinds is the set of every Kind.
const AllKinds = ^KindSet(0)

// The layout of an event's key.
const (
	ArgBits   = 42
	portShift = ArgBits + 6
	KindShift = portShift + 13
	Kinds     = 1 << (64 - KindShift)
	// KindMask has the bits of the kind.
	KindMask uint64 = (Kinds - 1) << KindShift
)

// NewKey packs an event's key. It does not check that the fields fit, since the configuration's limits see to that.
func NewKey(kind Kind, port, lane int, arg uint64) uint64 {
	return uint64(kind)<<KindShift | uint64(port)<<portShift | uint64(lane)<<ArgBits | arg
}

// Kind returns the event's kind.
func (e *Event) Kind() Kind { return Kind(e.Key >> KindShift) }

// Port returns the event's port, numbered within its node.
func (e *Event) Port() int { return int(e.Key >> portShift % (1 << (KindShift - portShift))) }

// Lane returns the event's lane, numbered within its port.
func (e *Event) Lane() int { return int(e.Key >> ArgBits % (1 << (portShift - ArgBits))) }

// Arg returns the event's argument, whose meaning depends on the kind.
func (e *Event) Arg() uint64 { return e.Key % (1 << ArgBits) }

// LaneAndArg returns the event's key without its kind and port.
func (e *Event) LaneAndArg() uint64 { return e.Key % (1 << portShift) }

// Precedes reports whether e comes before f, regardless of their nodes.
func (e Event) Precedes(f Event) bool { return e.precedence(f) != 0 }

// precedence is Precedes as 1 or 0, which lets a caller avoid a branch.
func (e Event) precedence(f Event) uint64 {
	_, borrow := bits.Sub64(e.Key, f.Key, 0)
	_, borrow = bits.Sub64(uint64(e.At), uint64(f.At), borrow)
	return borrow
}

// Compare is the order of Precedes, for sorting.
func (e Event) Compare(f Event) int { return int(f.precedence(e)) - int(e.precedence(f)) }
