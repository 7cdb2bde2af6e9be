package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is credit-based flow control. A port takes credits when it starts a packet, and the next switch returns
// them once the packet has left its buffer.

// creditBits is how many low bits of a creditEvent's argument hold its bytes. The cause is above them.
const creditBits = 29

func creditBytes(e *sim.Event) unit.Size { return unit.Size(e.Key % (1 << creditBits)) }

// creditCause returns the downstream switch's output for which the lane's packets wait most. Only observers use it.
func creditCause(e *sim.Event) int { return int(e.Arg() >> creditBits) }

// takeCredits takes the credits for a data packet that starts on lane l of a port. A link to a host needs
// none, since a host takes packets at the link's rate and returns no credits.
func (o *port) takeCredits(l *lane, wire unit.Size) {
	if o.link.TakesCredits {
		l.credits -= wire
	}
}

// returnCredits gives back, to the port upstream of an input, the room that a packet had in a lane until a time. cause
// is as for creditCause.
func (s *shard) returnCredits(in *port, lane uint8, wire unit.Size, cause uint16, until unit.Time) {
	key := sim.NewKey(creditEvent, int(in.peerPort), int(lane), uint64(cause)<<creditBits|uint64(wire))
	if e := (sim.Event{At: until + in.link.Delay, Key: key, Node: in.peerID}); in.leavesShard {
		s.sendToShard(e)
	} else {
		s.applyCredit(e, s.start)
	}
}

// applyCredit gives credits to one of the shard's own nodes. No event anywhere is earlier than start.
//
// If the lane keeps room for a full packet from start until the credits are due, whatever it sends meanwhile, no
// decision can depend on when they come. They are then added at once, which spares an uncongested network its credit
// events. A mechanism that reads more than whether a full packet has credits must turn this off, in newWireRules.
func (s *shard) applyCredit(e sim.Event, start unit.Time) {
	l := &s.allLanes[(int(s.firstPort[e.Node])+e.Port())*s.lanes+e.Lane()]
	if float64(l.credits-2*s.links.fullWire) > float64(e.At-start)*s.links.maxBytesPerPS {
		l.credits += creditBytes(&e)
	} else {
		s.calendar.Add(e)
	}
}

// creditsArrived handles a creditEvent at a host or a switch.
func (s *shard) creditsArrived(u *node, e *sim.Event) {
	l := &u.lanes[e.Port()*s.lanes+e.Lane()]
	if s.dynamicVLs {
		s.bindingOf(u, &u.ports[e.Port()], uint8(e.Lane())).bytes -= creditBytes(e)
	}
	o := &u.ports[e.Port()]
	wasShort := l.credits < o.link.FullWire
	if s.hierarchical {
		wasShort = s.sizeIfCredited(u, o, e.Lane(), o.link.FullWire) == 0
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
	if o.link.SharesCredits {
		return s.net.sharedBuffers.input.admit(lanes, lane, wire)
	} else if o.canSend(&lanes[lane], wire) {
		return wire
	}
	return 0
}
