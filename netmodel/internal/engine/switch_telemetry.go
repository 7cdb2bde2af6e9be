package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is in-band telemetry: each switch adds the state of its output to a data packet, and the ACK, which takes
// over the packet's entry in the pool, brings those records to the sender.

// telemetryRoom returns a packet's room for records in a shard's pool. The first record without a rate ends them.
func (s *shard) telemetryRoom(id int32) []cc.Hop {
	return s.telemetry[int(id)*s.telemetryHops:][:s.telemetryHops]
}

// telemetryOf returns the records that a packet carries.
func (s *shard) telemetryOf(id int32) []cc.Hop {
	room := s.telemetryRoom(id)
	for i := range room {
		if room[i].Rate == 0 {
			return room[:i]
		}
	}
	return room
}

// recordTelemetry counts any packet that starts on a port. Data from a host starts without records, and gets one from
// each switch.
func (s *shard) recordTelemetry(o *port, id int32, now unit.Time) {
	p := &s.packets[id]
	switch {
	case p.kind != dataPacket:
	case s.inHost(o):
		clear(s.telemetryRoom(id))
	default:
		if room, used := s.telemetryRoom(id), len(s.telemetryOf(id)); used < len(room) {
			room[used] = cc.Hop{Time: now, Sent: o.extra.bytesSent, Queue: o.queued, Rate: o.rateAt(now), Port: o.id}
		}
	}
	o.extra.bytesSent += unit.Size(p.wire)
}
