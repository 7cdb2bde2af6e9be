package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file carries events, and the packets of arrivals, from one shard to another.

// A mailbag holds what one shard sends another during a window in which both run.
type mailbag struct {
	events []sim.Event
	pools  // a copy of each arrival's packet, in the order of events
	_      sim.CacheLinePad
}

// sendToShard passes an event to a node of another shard: through the outbox while shards run in parallel, and else
// directly. An arrival's packet goes with it.
func (s *shard) sendToShard(e sim.Event) {
	to := s.net.shardOf[e.Node]
	if s.outbox != nil {
		s.outbox[to].events, s.earliestOut = append(s.outbox[to].events, e), min(s.earliestOut, e.At)
		return
	}
	s.net.shards[to].accept(e, &s.pools, packetOf(&e), s.start)
	if e.Kind() == arrivalEvent {
		s.freePacket(packetOf(&e))
	}
}

// packOutbox moves the packets of the window's arrivals from the pools into the outbox. Many of them have passed this
// shard's switches unread, so it pays to fetch them all at once.
func (s *shard) packOutbox() {
	for to := range s.outbox {
		bag := &s.outbox[to]
		for i := range bag.events {
			if i%prefetchStage == 0 {
				s.prefetchPackets(bag.events[i:min(i+prefetchStage, len(bag.events))], 0, true)
			}
			if e := &bag.events[i]; e.Kind() == arrivalEvent {
				bag.packets = append(bag.packets, s.packets[packetOf(e)])
				if s.headers != nil {
					bag.headers = append(bag.headers, s.headers[packetOf(e)])
				}
				if s.telemetryHops > 0 {
					bag.telemetry = append(bag.telemetry, s.telemetryRoom(packetOf(e))...)
				}
				s.freePacket(packetOf(e))
			}
		}
	}
}

// acceptAll empties a mailbag into the shard for which it is. No event anywhere is earlier than start.
func (s *shard) acceptAll(bag *mailbag, start unit.Time) {
	var arrivals int32
	for _, e := range bag.events {
		s.accept(e, &bag.pools, arrivals, start)
		if e.Kind() == arrivalEvent {
			arrivals++
		}
	}
	bag.events, bag.packets, bag.headers = bag.events[:0], bag.packets[:0], bag.headers[:0]
	bag.telemetry = bag.telemetry[:0]
}

// accept queues an event that has come from another shard. An arrival's packet is copied from index from of the given
// pools into the shard's own.
func (s *shard) accept(e sim.Event, source *pools, from int32, start unit.Time) {
	switch e.Kind() {
	case creditEvent:
		s.applyCredit(e, start)
	case signalEvent:
		s.calendar.Add(e)
	case arrivalEvent:
		id := s.newPacket()
		s.packets[id] = source.packets[from]
		if s.headers != nil {
			s.headers[id] = source.headers[from]
		}
		if s.telemetryHops > 0 {
			copy(s.telemetryRoom(id), source.telemetry[int(from)*s.telemetryHops:])
		}
		s.calendar.Add(withPacket(e, id))
	default:
		panic("an event that belongs to one node has crossed to another shard")
	}
}

// sendToHost passes an arrivalEvent to any host, without a link. It must be at least a lookahead ahead.
func (s *shard) sendToHost(e sim.Event) {
	if int(s.net.shardOf[e.Node]) == s.index {
		s.calendar.Add(e)
	} else {
		s.sendToShard(e)
	}
}

// sendOver passes an event to the node at the far end of a port's link. That node then owns an arrival's packet.
func (s *shard) sendOver(o *port, e sim.Event) {
	if o.leavesShard {
		s.sendToShard(e)
	} else {
		s.calendar.Add(e)
	}
}
