package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A switch with many events in each window keeps them unordered, and sorts a
// window's worth at once. That takes fewer instructions than a heap, and shows
// which packets to load ahead.
const (
	minBatchEvents = 24 // events in a window, which repay the passes over the buckets and ports
	// maxBatchPorts bounds the events of one instant, which share a bucket and are
	// sorted by insertion.
	maxBatchPorts = 128
)

// runBatch is runNode for a switch whose events are unordered. What the switch
// queues for itself meanwhile goes into a small heap, and is merged in.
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
		// A switch queues nothing for the instant that it is in.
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
