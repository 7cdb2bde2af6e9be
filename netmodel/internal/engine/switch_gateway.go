package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the gateway: a switch whose links are in several regions. It is our own design; docs/gateways.md gives
// the rules.
//
// A gateway is a switch with input queues, in which each input keeps its buffer by the flow control of its own link.
// That is all that back-pressure needs: an output that is paused or lacks credits leaves packets at their inputs, which
// then pause, withhold credits or drop. A packet that changes its region gets its new size as it is routed, so only an
// input's accounts must ask for the size that it came with.

// A packet that changes its region has a second arrivalEvent, for when the gateway has it ready. That may fall in the
// same picosecond as the arrival of a later packet by the same link. changedRegion is a bit in the second event's key,
// which gives the two a fixed order.
const changedRegion = uint64(1) << 35

// changeRegion gives a packet the header of its output's region, and returns its route as shard.routePacket does. The
// packet can leave once it has been stored whole and has passed the gateway's latency.
func (s *shard) changeRegion(u *node, p *packet, e *sim.Event, out int) route {
	in, next := u.ports[p.in].link.Inbound, u.ports[out].link
	readyAt := e.At + in.Crossing(in.Serialization(unit.Size(p.wire)))
	p.wire = int32(p.sizeOn(next, in))
	if readyAt == e.At {
		return s.routeVia(out)
	}
	if s.logsHops {
		s.headers[packetOf(e)].readyAtPlusOne = readyAt + 1
	}
	s.queueOwn(sim.Event{At: readyAt, Key: e.Key | changedRegion, Node: e.Node, Cargo: s.routeVia(out)})
	return emptyRoute
}

// sizeOn returns the size on a link of a packet that now has the header of another.
func (p *packet) sizeOn(link, current *fabric.LinkTiming) unit.Size {
	if p.kind != dataPacket {
		return link.ControlWire
	}
	// An empty packet without a header has a byte that is no payload.
	return link.WireSize(min(unit.Size(p.wire)-current.Header, p.message.size))
}

// heldSize returns how much of its input's buffer a routed packet takes.
func (u *node) heldSize(p *packet) unit.Size {
	if u.buffer.gatewayInputs == nil {
		return unit.Size(p.wire)
	}
	return p.sizeOn(u.ports[p.in].link, u.ports[p.out].link)
}
