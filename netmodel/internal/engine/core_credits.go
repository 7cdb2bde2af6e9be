package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is credit-based flow control. A port takes credits when it starts a packet, in transmit, and the next
// switch returns them once the packet has left its buffer.

// creditBits is how many low bits of a creditEvent's argument hold its bytes. The cause is above them.
const creditBits = 29

func creditBytes(e sim.Event) unit.Size { return unit.Size(e.Key % (1 << creditBits)) }

// creditCause returns the downstream switch's output for which the lane's packets wait most. Only observers use it.
func creditCause(e sim.Event) int { return int(e.Arg() >> creditBits) }

// creditFor returns the event that gives back the buffer room of a packet, and the upstream node that gets the event.
// Its time is only the link's delay: the caller adds the time at which the packet will have left.
func (u *node) creditFor(p *packet, cause uint16) (*node, sim.Event) {
	in := &u.ports[p.in]
	return in.peer, sim.NewEvent(in.link.Delay, creditEvent, int(in.peerPort), int(p.inLane),
		uint64(cause)<<creditBits|uint64(p.wire))
}

// sendCredit delivers a creditEvent to a node of any shard.
func (s *shard) sendCredit(to *node, e sim.Event) {
	if to.shard == s {
		s.applyCredit(to, e, s.start)
	} else {
		s.sendToShard(&remoteEvent{to: to, event: e})
	}
}

// applyCredit gives credits to one of the shard's own nodes. No event anywhere is earlier than start.
//
// If the lane keeps room for a full packet from start until the credits are due, whatever it sends meanwhile, no
// decision can depend on when they come. They are then added at once, which spares an uncongested network its credit
// events. A mechanism that reads more than whether a full packet has credits must turn this off, in newWireRules.
func (s *shard) applyCredit(to *node, e sim.Event, start unit.Time) {
	l := &to.lanes[e.Port()*s.lanes+e.Lane()]
	if float64(l.credits-2*s.links.fullWire) > float64(e.At-start)*s.links.maxBytesPerPS {
		l.credits += creditBytes(e)
	} else {
		s.post(to, e)
	}
}

// creditsArrived handles a creditEvent at a host or a switch.
func (s *shard) creditsArrived(u *node, e sim.Event) {
	l := &u.lanes[e.Port()*s.lanes+e.Lane()]
	if s.dynamicVLs {
		s.bindingOf(u, &u.ports[e.Port()], uint8(e.Lane())).bytes -= creditBytes(e)
	}
	o, wasShort := &u.ports[e.Port()], l.credits < s.links.fullWire
	if s.hierarchical {
		wasShort = s.sizeIfCredited(u, o, e.Lane(), s.links.fullWire) == 0
	}
	l.credits += creditBytes(e)
	if wasShort || s.hierarchical {
		s.laneReopened(o, l, e.Lane(), uint16(creditCause(e)), wasShort, e.At)
	}
}

// sizeIfCredited returns wire if a port's lane has credits for a packet of that size, and otherwise 0. Unlike
// port.canSend, it knows that the lanes of a hierarchical switch's input share their buffer.
func (s *shard) sizeIfCredited(u *node, o *port, lane int, wire unit.Size) unit.Size {
	lanes := u.lanes[int(o.index)*s.lanes:]
	if s.hierarchical && !o.toHost {
		return s.net.sharedBuffers.input.admit(lanes, lane, wire)
	} else if o.canSend(&lanes[lane], wire) {
		return wire
	}
	return 0
}
