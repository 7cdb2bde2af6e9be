package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
)

// This file lists the kinds of events and the owners of a host's timers. Their order decides ties, so it is part of
// every result.

// The events of one instant are handled in the order of their kinds, and all of them before arbitration.
const (
	// Credits are back. The argument holds their bytes and their cause; see creditBytes and creditCause.
	creditEvent sim.Kind = iota
	// A signal has come from the next switch. The argument holds its kind and value.
	signalEvent
	// A port has finished sending its packet. The event is queued only if something waits for the port. Its argument
	// may name the packet that will probably be needed next, which serves only to prefetch that.
	sentEvent
	// A packet is ready in a switch, or has fully reached a host. The cargo is its route, and the argument holds its
	// packetSummary above its index in the shard's pool. That index depends on the threads, but never decides anything:
	// a link delivers one packet per instant, and lost packets only add to counts.
	arrivalEvent
	// A timer of a host is due. The port field holds its hostTimerOwner, which defines the lane and the argument.
	hostTimerEvent
	// A timer of a switch's isolator is due, with the port and the lane that the isolator gave it.
	isolationTimerEvent
	// Something happens between the stages of a hierarchical switch, as its lane field says.
	hierarchyEvent

	eventKinds // how many there are
)

// This fails to compile if there are more kinds than an event's key can hold. Timers of hosts need no new kind.
const _ = uint(sim.Kinds - eventKinds)

// A packetSummary tells a switch all that it needs to know of a packet that will not have to wait.
type packetSummary uint64

const (
	noSummary  packetSummary = iota << 32 // the switch must read the packet
	fullData                              // data of the full wire size, which is no port's victim
	shortData                             // the same with any other size
	victimData                            // data that is a victim of some port, and may have to pass the blame on
	// Of all summaries, only smallControl has its bit.
	smallControl // a control packet of the size of an ACK

	summaryMask packetSummary = 7 << 32
)

func summaryOf(arrival *sim.Event) packetSummary { return packetSummary(arrival.Key) & summaryMask }

// packetOf returns the index of an arrivalEvent's packet.
func packetOf(arrival *sim.Event) int32 { return int32(arrival.Key) }

// withPacket returns an arrivalEvent or a sentEvent with another index for its packet.
func withPacket(arrival sim.Event, id int32) sim.Event {
	arrival.Key = arrival.Key>>32<<32 | uint64(id)
	return arrival
}

// A hostTimerOwner is the part of a host that has set a timer. Timers of one instant are handled in this order.
type hostTimerOwner int

const (
	coreOwner      hostTimerOwner = iota // the cores, the memory and the bus
	handoverOwner                        // the stages between a core and the NIC
	transportOwner                       // pacing, the RTO and the congestion control's receiver
	programOwner                         // the program's start and timers, and the cores' polling after those
	linkOwner                            // a port whose link returns; its argument is the port
)
