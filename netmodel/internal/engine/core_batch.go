package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file runs a busy switch through one window. Such a switch keeps its events unordered, and sorts a window's worth
// at once. That takes fewer instructions than a heap, and shows which packets to prefetch.

const (
	// minBatchEvents is how many events in one window repay the passes over the sorter's buckets and the ports. A
	// switch returns to a heap when it has fewer than half as many.
	minBatchEvents = 24
	// maxBatchPorts is the largest switch that may use batches. It bounds the events of one instant, which share a
	// bucket and are sorted by insertion.
	maxBatchPorts = 128
)

// runBatch is runNode for a switch whose events are unordered. The events that the switch queues for itself during the
// window go into a small heap, and are merged with the batch.
func (s *shard) runBatch(u *node, end unit.Time) unit.Time {
	batch, later, next := s.sorter.SplitDue(u.events, end)
	s.prefetchPeers(u)
	batch = s.sorter.Sort(batch, u.next, end)
	for _, e := range batch[:min(len(batch), packetsAhead)] {
		s.prefetchPacket(e)
	}
	s.prefetchQueues(u)
	s.prefetchNext(u, end)
	u.events = s.ownEvents[:0]
	before := s.handledEvents
	for now := u.next; now < end; {
		var e sim.Event
		if len(batch) > 0 && (len(u.events) == 0 || batch[0].Precedes(u.events[0]) != 0) {
			e, batch = batch[0], batch[1:]
			if len(batch) >= packetsAhead {
				s.prefetchPacket(batch[packetsAhead-1])
			}
		} else {
			e = u.events.Pop()
		}
		s.handledEvents++
		nextInBatch := sim.Heap(batch).Next()
		if min(nextInBatch, u.events.Next()) == now { // more follow in this instant
			s.handleEvent(u, e, false)
			continue
		}
		// This is the instant's last event, since a switch never queues one for the current instant.
		s.handleEvent(u, e, len(s.portsToArbitrate) == 0)
		if len(s.portsToArbitrate) > 0 {
			s.arbitrateNode(u, now)
		}
		now = min(nextInBatch, u.events.Next())
	}
	s.ownEvents = u.events
	u.events, u.next = append(later, s.ownEvents...), min(next, s.ownEvents.Next())
	if s.handledEvents-before < s.minBatchEvents/2 {
		u.events.Restore()
		u.unordered = false
	}
	return u.next
}
