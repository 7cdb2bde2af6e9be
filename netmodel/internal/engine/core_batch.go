package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A switch with many events in each window keeps them unordered, and sorts a
// window's worth at once. That takes fewer instructions than a heap, and shows
// which packets to load ahead.
const (
	leastBatch = 24 // events in a window, which repay the passes over the buckets and ports
	buckets    = 128
	// maxBatchPorts bounds the events of one instant, which share a bucket and are
	// sorted by insertion.
	maxBatchPorts = 128
)

// runBatch is runNode for a switch whose events are unordered. What the switch
// queues for itself meanwhile goes into a small heap, and is merged in.
func (s *shard) runBatch(u *node, end unit.Time) unit.Time {
	batch, later, next := s.splitDue(u.events, end)
	s.prefetchPeers(u)
	batch = s.sortBatch(batch, u.next, end)
	for _, e := range batch[:min(len(batch), packetsAhead)] {
		s.prefetchPacket(e)
	}
	s.prefetchQueues(u)
	s.prefetchNext(u, end)
	u.events = s.ownEvents[:0]
	before := s.events
	for now := u.next; now < end; {
		var e event
		if len(batch) > 0 && (len(u.events) == 0 || batch[0].precedes(u.events[0]) != 0) {
			e, batch = batch[0], batch[1:]
			if len(batch) >= packetsAhead {
				s.prefetchPacket(batch[packetsAhead-1])
			}
		} else {
			e = u.events.pop()
		}
		s.events++
		nextInBatch := eventHeap(batch).next()
		if min(nextInBatch, u.events.next()) == now { // more follow in this instant
			s.apply(u, e, false)
			continue
		}
		// A switch queues nothing for the instant that it is in.
		s.apply(u, e, len(s.changed) == 0)
		if len(s.changed) > 0 {
			s.settle(u, now)
		}
		now = min(nextInBatch, u.events.next())
	}
	s.ownEvents = u.events
	u.events, u.next = append(later, s.ownEvents...), min(next, s.ownEvents.next())
	if s.events-before < s.leastBatch/2 {
		u.events.restore()
		u.unordered = false
	}
	return u.next
}

// splitDue moves the events before end into scratch space, and closes up the
// others. next is the earliest of those. It has no branch to mispredict.
func (s *shard) splitDue(events []event, end unit.Time) (due, later []event, next unit.Time) {
	s.due = slices.Grow(s.due[:0], len(events))
	due, next = s.due[:len(events)], never
	dueN, laterN := 0, 0
	for _, e := range events {
		isDue := (e.at - end) >> 63 // all ones, or 0
		due[dueN], events[laterN] = e, e
		dueN, laterN = dueN-int(isDue), laterN+1+int(isDue)
		next = min(next, e.at|isDue&never)
	}
	return due[:dueN], events[:laterN], next
}

// sortBatch sorts events from start up to end into scratch space: by counting
// into buckets of time, and then by insertion, which has little left to do.
func (s *shard) sortBatch(events []event, start, end unit.Time) []event {
	s.sorted = slices.Grow(s.sorted[:0], len(events))
	sorted, scale := s.sorted[:len(events)], (buckets<<32-1)/uint64(end-start)
	var places [buckets]int32
	for _, e := range events {
		places[uint64(e.at-start)*scale>>32%buckets]++
	}
	var sum int32
	for i, count := range &places {
		places[i], sum = sum, sum+count
	}
	for _, e := range events {
		place := &places[uint64(e.at-start)*scale>>32%buckets]
		sorted[*place] = e
		*place++
	}
	for i := 1; i < len(sorted); i++ {
		for j := i; j > 0 && sorted[j].precedes(sorted[j-1]) != 0; j-- {
			sorted[j], sorted[j-1] = sorted[j-1], sorted[j]
		}
	}
	return sorted
}
