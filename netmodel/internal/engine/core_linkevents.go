package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the link that goes down, slows or turns lossy during a run. switch_reroute.go has what the routing does
// about it.
//
// Such a link takes no events. Its whole history is known before the run, and each packet looks up its own fate as it
// starts. Credits and pauses still pass over a link that is down, outside the model, and a lost packet takes no
// credits. When the link returns, each end therefore has just what a fresh exchange of credits and pauses would give
// it.

// attachLinkHistories gives both ports of each link that has events its history.
func (n *Network) attachLinkHistories() {
	for _, h := range n.config.LinkHistories() {
		o := &n.nodes[h.Node].ports[h.Port]
		o.extra.history, o.peer.ports[o.peerPort].extra.history = h, h
	}
}

// isKnownDown reports whether the node of a port knows that its link is down. The fabric must have link events.
func (o *port) isKnownDown(now unit.Time) bool {
	return o.extra.history != nil && o.extra.history.At(now).IsKnownDown(now)
}

// rateAt returns the rate of a port's link at a time. The port must have its portExtra.
func (o *port) rateAt(now unit.Time) unit.Rate {
	if o.extra.history == nil {
		return o.link.Rate
	}
	return o.extra.history.At(now).Rate
}

// discard loses a packet at a port whose node knows that the link is down. That takes only a picosecond, so the port's
// queue empties at once, and holds up nothing else. Like any packet that a link loses, it counts among the port's
// packets, but it has no bytes.
func (s *shard) discard(u *node, o *port, id int32, now unit.Time) {
	o.freeAt, o.counters.Busy = now+1, o.counters.Busy+1
	o.counters.Packets++
	o.endStall(now)
	if p := &s.packets[id]; !s.inHost(o) { // the run must last until the tail of a packet that cuts through has come
		s.lastIncident = max(s.lastIncident, now+u.ports[p.in].link.Serialization(unit.Size(p.wire)))
	}
	s.loseToLinkEvent(u, o, id, model.DropDown, now)
}

// transmitOnChangingLink is shard.transmit for a link with a history, whose node takes it to be up. The packet is lost
// if the link is down at any time before its last byte has arrived.
func (s *shard) transmitOnChangingLink(u *node, o *port, l *lane, id int32, now unit.Time) {
	p, state := &s.packets[id], o.extra.history.At(now)
	wire := unit.Size(p.wire)
	length, slowerBy := s.occupy(o, wire, now), unit.Time(0)
	if state.Rate != o.link.Rate {
		slowerBy = max(state.Rate.TimeFor(wire)-length, 0)
		o.freeAt, o.counters.Busy = o.freeAt+slowerBy, o.counters.Busy+slowerBy
		p.blameSlowLink(o, length, slowerBy)
	}
	if p.kind == dataPacket {
		o.nextLane = p.lane + 1
	}
	switch isCorrupt := state.ErrorRate > 0 && u.lossRandom.Float() < state.ErrorRate; {
	case state.NextDownAt < o.freeAt+o.link.Delay:
		s.loseToLinkEvent(u, o, id, model.DropDown, now)
	case isCorrupt && state.ErrorRate == o.link.ErrorRate:
		s.loseToLinkError(u, o, id, now)
	case isCorrupt:
		s.loseToLinkEvent(u, o, id, model.DropError, now)
	default:
		if s.logsHops {
			s.logStart(o, id, now)
		}
		if p.kind == dataPacket {
			o.takeCredits(l, wire)
		}
		// A switch that cuts through must also wait for slowerBy, or its output would run out of bytes.
		s.launch(o, now+o.link.Arrival(length)+slowerBy, sim.NewKey(0, 0, int(p.lane), uint64(id)), p.route)
	}
}

// loseToLinkEvent loses the packet that a port has just started, and has it blame that port. A lost reply holds up its
// message too, so it is handed to the message's receiver, which keeps the blame.
func (s *shard) loseToLinkEvent(u *node, o *port, id int32, cause model.DropCause, now unit.Time) {
	p := &s.packets[id]
	s.unbindLost(u, o, p)
	p.blameLinkEvent(o)
	if p.kind > trimmedPacket {
		p.dst = int32(p.message.DstHost)
	}
	s.countLoss(o, id, cause, now)
	s.handOverLost(o, id, o.freeAt)
}

// awaitsLink reports whether a host knows that a link with a history is down, and if so sets a timer for its return.
// A NIC keeps its data meanwhile, where a switch discards it. That is no stall.
func (h *Host) awaitsLink(o *port, now unit.Time) bool {
	if !o.isKnownDown(now) {
		h.node.shard.addQueued(o, 0) // collect has left the port out during an outage
		return false
	}
	if upAt := o.extra.history.At(now).UpAt; upAt != unit.MaxTime && upAt != o.extra.linkTimerAt {
		o.extra.linkTimerAt = upAt
		h.setHostTimer(upAt, linkOwner, 0, int32(o.index))
	}
	return true
}

// wasKnownDown reports whether a host has held back a port's data at any time from since until now.
func wasKnownDown(h *resolve.LinkHistory, since, now unit.Time) bool {
	for i, state := range h.States {
		end := now
		if i+1 < len(h.States) {
			end = min(end, h.States[i+1].From)
		}
		if state.IsDown && max(state.DetectedAt, state.From, since) < end {
			return true
		}
	}
	return false
}
