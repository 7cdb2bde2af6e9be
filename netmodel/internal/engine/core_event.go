package engine

import (
	"math"
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/unit"
)

const never unit.Time = math.MaxInt64

// An event happens at one node. Events are ordered by time and then by key,
// never by when they were queued, which varies with the number of threads.
//
// From the top, the key holds the kind (3 bits), the port (13), the lane (6) and
// an argument (42).
type event struct {
	at  unit.Time
	key uint64
}

// The kinds of an instant are applied in this order, and all before arbitration.
type eventKind uint8

const (
	// Credits are back. The argument holds their bytes and, above those, the
	// port for which that lane's packets wait most in the next switch.
	creditEvent eventKind = iota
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

const (
	creditBits = 29
	argBits    = creditBits + 13
	portShift  = argBits + 6
	kindShift  = portShift + 13
)

func newEvent(at unit.Time, kind eventKind, port, lane int, arg uint64) event {
	return event{at, uint64(kind)<<kindShift | uint64(port)<<portShift | uint64(lane)<<argBits | arg}
}

func (e event) kind() eventKind { return eventKind(e.key >> kindShift) }
func (e event) port() int       { return int(e.key >> portShift % (1 << (kindShift - portShift))) }
func (e event) lane() int       { return int(e.key >> argBits % (1 << (portShift - argBits))) }
func (e event) arg() uint64     { return e.key % (1 << argBits) }

func (e event) credits() unit.Size { return unit.Size(e.key % (1 << creditBits)) }
func (e event) creditCause() int   { return int(e.arg() >> creditBits) }

// withArg fills in an argument that was left 0.
func (e event) withArg(arg uint64) event { return event{e.at, e.key | arg} }

// precedes returns 1 if e comes before f, and otherwise 0, without a branch.
func (e event) precedes(f event) uint64 {
	_, borrow := bits.Sub64(e.key, f.key, 0)
	_, borrow = bits.Sub64(uint64(e.at), uint64(f.at), borrow)
	return borrow
}

// An eventHeap is a binary heap with the earliest event first.
type eventHeap []event

// next returns the time of the earliest event.
func (h eventHeap) next() unit.Time {
	if len(h) == 0 {
		return never
	}
	return h[0].at
}

func (h *eventHeap) push(e event) {
	*h = append(*h, e)
	h.raise(len(*h)-1, e)
}

// restore makes a heap of events in any order.
func (h eventHeap) restore() {
	for i, e := range h {
		h.raise(i, e)
	}
}

// raise puts e into the hole at i, or above it.
func (h eventHeap) raise(i int, e event) {
	for i > 0 && e.precedes(h[(i-1)>>1]) != 0 {
		h[i] = h[(i-1)>>1]
		i = (i - 1) >> 1
	}
	h[i] = e
}

// pop moves the hole at the top down to a leaf before it refills it: the last
// event usually belongs there, and the way down has no branch to mispredict.
func (h *eventHeap) pop() event {
	all := *h
	first, last := all[0], all[len(all)-1]
	hole := 0
	// The last event still stands in its old place, so child+1 exists.
	for child := 1; child < len(all)-1; child = 2*hole + 1 {
		pair := (*[2]event)(all[child : child+2])
		second := pair[1].precedes(pair[0]) & 1
		all[hole], hole = pair[second], child+int(second)
	}
	all.raise(hole, last)
	*h = all[:len(all)-1]
	return first
}
