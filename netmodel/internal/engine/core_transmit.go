package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file puts a packet on a link, from a port of a host or a switch.

// transmit starts packet id on lane l of a port that is idle at now. It takes the credits and queues the arrival, or
// loses the packet to a link error. The packet then belongs to the next node, so the caller must not touch it again.
func (s *shard) transmit(u *node, o *port, l *lane, id int32, now unit.Time) {
	if s.startsSpecially {
		var isDone bool
		now, isDone = s.startSpecially(u, o, l, id, now)
		if isDone {
			return
		}
	}
	p := &s.packets[id]
	wire := unit.Size(p.wire)
	length := s.occupy(o, wire, now)
	if p.kind == dataPacket {
		o.nextLane = p.lane + 1
	}
	summary := noSummary
	if s.singleLane {
		summary = s.summarize(p)
	} else if s.isLostOnLink(u, o, id, now) {
		return
	}
	if p.kind == dataPacket {
		o.takeCredits(l, wire)
	}
	s.launch(o, now+o.link.Arrival(length), sim.NewKey(0, 0, int(p.lane), uint64(summary)|uint64(id)), p.route)
}

// startSpecially is the part of transmit for sleeping links, telemetry and link events. It returns when the packet
// starts, and whether it has dealt with the packet altogether.
func (s *shard) startSpecially(u *node, o *port, l *lane, id int32, now unit.Time) (start unit.Time, isDone bool) {
	if o.isKnownDown(now) {
		s.discard(u, o, id, now)
		return now, true
	}
	if s.linksSleep && !s.inHost(o) { // a host has woken its link itself
		now = s.wake(o, now)
		s.packets[id].noteWait(o, now)
	}
	if s.telemetryHops > 0 {
		s.recordTelemetry(o, id, now)
	}
	if s.hasLinkEvents && s.inHost(o) {
		s.noteRouting(u, o, id, now)
	}
	if o.extra.history != nil {
		s.transmitOnChangingLink(u, o, l, id, now)
	}
	return now, o.extra.history != nil
}

// transmitData is transmit for data in a singleLane fabric, except that it does not call takeCredits.
func (s *shard) transmitData(o *port, p *packet, id int32, now unit.Time) {
	length, summary := o.link.FullTime, fullData
	if unit.Size(p.wire) == s.links.fullWire {
		o.occupyWithFull(now)
	} else {
		length, summary = s.occupy(o, unit.Size(p.wire), now), shortData
	}
	if p.blame < 0 {
		summary = victimData
	}
	at, key := now+o.link.Arrival(length), sim.NewKey(arrivalEvent, int(o.peerPort), 0, uint64(summary)|uint64(id))
	if o.leavesShard || !s.calendar.TryAdd(at, key, o.peerID, p.route) { // shard.launch, written out
		s.sendOver(o, sim.Event{At: at, Key: key, Node: o.peerID, Cargo: p.route})
	}
}

// summarize returns the summary of a packet in a singleLane fabric.
func (s *shard) summarize(p *packet) packetSummary {
	switch wire := unit.Size(p.wire); {
	case p.kind != dataPacket && wire == s.links.controlWire:
		return smallControl
	case p.kind != dataPacket:
		return noSummary
	case p.blame < 0:
		return victimData
	case wire == s.links.fullWire:
		return fullData
	}
	return shortData
}

// launch queues the arrival of a packet at the far end of a port's link, which then owns the packet.
func (s *shard) launch(o *port, at unit.Time, laneAndArg uint64, rest route) {
	key := sim.NewKey(arrivalEvent, int(o.peerPort), 0, laneAndArg)
	if o.leavesShard || !s.calendar.TryAdd(at, key, o.peerID, rest) {
		s.sendOver(o, sim.Event{At: at, Key: key, Node: o.peerID, Cargo: rest})
	}
}

// occupy has an idle port send so many bytes from now on, and returns for how long that keeps it busy.
func (s *shard) occupy(o *port, wire unit.Size, now unit.Time) (length unit.Time) {
	switch wire {
	case o.link.FullWire:
		length = o.link.FullTime
		o.fullPackets++
	case o.link.ControlWire:
		length = o.link.ControlTime
		o.smallControlPackets++
	default:
		length = o.link.Serialization(wire)
		o.counters.Bytes += wire
		o.counters.Packets++
		o.counters.Busy += length
	}
	o.freeAt = now + length
	o.endStall(now)
	return length
}

// occupyWithFull is shard.occupy for a packet of the full wire size. It is small enough to be inlined.
func (o *port) occupyWithFull(now unit.Time) {
	o.freeAt = now + o.link.FullTime
	o.fullPackets++
	o.endStall(now)
}

// isLostOnLink decides whether a link error destroys the packet that port o has just started, and if so drops it. It
// also writes the log of hops.
func (s *shard) isLostOnLink(u *node, o *port, id int32, now unit.Time) bool {
	if o.link.ErrorRate == 0 || u.lossRandom.Float() >= o.link.ErrorRate {
		if s.logsHops {
			s.logStart(o, id, now)
		}
		return false
	}
	s.loseToLinkError(u, o, id, now)
	return true
}

// loseToLinkError loses the packet that port o has just started, and blames no port for it. A link resynchronizes its
// credits, so a lost packet takes none.
func (s *shard) loseToLinkError(u *node, o *port, id int32, now unit.Time) {
	s.unbindLost(u, o, &s.packets[id])
	s.countLoss(o, id, model.DropError, now)
	s.packets[id].blame = 0
	s.handOverLost(o, id, o.freeAt)
}

// unbindLost takes a packet that its link has lost out of its dynamic VL, for which no credits will come.
func (s *shard) unbindLost(u *node, o *port, p *packet) {
	if s.dynamicVLs && p.kind == dataPacket && !o.toHost {
		s.bindingOf(u, o, p.lane).bytes -= unit.Size(p.wire)
	}
}

// sendControl starts a control packet now or, if the port is busy, schedules it right behind the current packet.
// Control packets have priority and never lack credits, so no arbitration is needed.
func (s *shard) sendControl(u *node, o *port, id int32, now unit.Time) {
	s.activate(o)
	if s.linksSleep {
		now = s.wake(o, now)
	}
	s.transmit(u, o, &u.lanes[int(o.index)*s.lanes+s.plan.control], id, max(now, o.freeAt))
}
