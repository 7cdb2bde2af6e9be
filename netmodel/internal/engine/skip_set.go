package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the set of flows that is frozen and skipped as one.

// A flowSet is some long messages, with every link or node that they use, where nothing else has a packet.
type flowSet struct {
	index      int32  // in skipper.sets
	generation uint32 // counts how often this entry has been frozen
	isFrozen   bool

	members   []member
	resources []int32 // as in skipper.owners
	// outputs and inputs are the ports whose sending and receiving sides belong to it. nodes is empty unless it owns
	// whole nodes.
	outputs, inputs []nodePort
	nodes           []*node

	// size is about how many events take as long as a picture of it: its ports and packets when it froze.
	size   int
	events []sim.Event // while it is frozen
	now    unit.Time   // all its events before this have been handled
	// horizon is a time before which no member starts its last packet or gives up, and so no program hears of it.
	horizon unit.Time
	// filledAt is when its members' first packets, and their ACKs, will have come through. period is the last period
	// that was found, or a guess.
	filledAt, period unit.Time
}

type nodePort struct {
	node *node
	port *port
}

// A member is a long message that a NIC is sending.
type member struct {
	host    *Host
	message *message
	out     *port
}

// unsent returns the payload that has never left the NIC.
func (m member) unsent() unit.Size {
	if f := m.message.flow; f != nil {
		return m.message.size - unit.Size(f.nextSeq-m.message.firstSeq)*m.message.mtu
	}
	return m.message.unsent
}

func (set *flowSet) reset() {
	clear(set.members)
	*set = flowSet{
		index: set.index, generation: set.generation, horizon: sim.Never,
		members: set.members[:0], resources: set.resources[:0], events: set.events[:0],
		outputs: set.outputs[:0], inputs: set.inputs[:0], nodes: set.nodes[:0],
	}
}

// nextEvent returns the time of a frozen set's earliest event, or its horizon if that is earlier.
func (set *flowSet) nextEvent() unit.Time {
	next := set.horizon
	for i := range set.events {
		next = min(next, set.events[i].At)
	}
	return next
}
