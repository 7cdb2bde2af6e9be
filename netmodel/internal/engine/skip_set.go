package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the set of flows that is frozen and skipped as one.

// mostDeferredEvents is about the most work that a frozen set may put off, so that checkpoints keep coming even if it
// never repeats.
const mostDeferredEvents = 1 << 22

// A flowSet is some long messages, with every link or node that they use, where nothing else has a packet.
type flowSet struct {
	index      int32  // in skipper.sets
	generation uint32 // counts the horizons that this entry has had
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
	// steadyUntil is another such time, which follows from the last period that was found.
	steadyUntil unit.Time
	// filledAt is when its members' first packets, and their ACKs, will have come through. period is the last period
	// that was found, or a guess.
	filledAt, period unit.Time
	// failedSpan is the time in which the last search for a period failed, or 0. See findPeriod.
	failedSpan, searchAgainAt unit.Time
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

// isEnding reports whether the member's next packet is its last.
func (m member) isEnding() bool { return m.unsent() <= m.message.mtu }

// horizon returns a time before which the member does not start its last packet, and its flow does not give up.
func (m member) horizon(now unit.Time) unit.Time {
	s, mtu := m.host.node.shard, m.message.mtu
	packets, t := packetsOf(m.unsent(), mtu)-1, m.host.transport
	spacing := m.out.link.PacketTime(mtu)
	if t == nil && len(s.net.config.QoS.MTUs) == 0 { // the others in its ring take their turns, until one of them ends
		spacing = spacing.Times(int64(m.host.flows[int(m.out.index)*s.lanes+int(m.message.lane)].inFront))
	}
	horizon := max(m.out.freeAt, now).Plus(spacing.Times(packets))
	if t != nil && t.rules.minRTO != 0 { // each further timeout takes at least the least RTO
		retriesLeft := int64(t.rules.retries) - int64(m.message.flow.timeouts)
		horizon = min(horizon, now.Plus(t.rules.minRTO.Times(retriesLeft)))
	}
	return horizon
}

// findHorizon returns the horizon that the set has now.
func (set *flowSet) findHorizon() unit.Time {
	packets := int64(mostDeferredEvents/len(set.outputs) + leastPackets)
	horizon := set.now.Plus(set.members[0].out.link.FullTime.Times(packets))
	for _, m := range set.members {
		horizon = min(horizon, m.horizon(set.now))
	}
	return max(horizon, set.steadyUntil)
}

func (set *flowSet) reset() {
	clear(set.members)
	*set = flowSet{
		index: set.index, generation: set.generation,
		members: set.members[:0], resources: set.resources[:0], events: set.events[:0],
		outputs: set.outputs[:0], inputs: set.inputs[:0], nodes: set.nodes[:0],
	}
}

// nextEvent returns the time of a frozen set's earliest event, or sim.Never.
func (set *flowSet) nextEvent() unit.Time {
	next := sim.Never
	for i := range set.events {
		next = min(next, set.events[i].At)
	}
	return next
}
