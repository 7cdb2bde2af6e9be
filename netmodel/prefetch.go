package netmodel

import "github.com/vefkit/vefkit/netmodel/unit"

// worthPrefetching guesses, from the third level of its heap, whether a switch
// has enough to do before end to repay a pass over its ports.
func (u *node) worthPrefetching(end unit.Time) bool {
	return len(u.events) >= 8 && u.host == nil && len(u.ports) <= 64 && min(u.events[3].at, u.events[6].at) < end
}

// prefetch loads what a busy switch is about to need. In a large fabric that has
// left the cache since the last window. Handlers would miss on one line after
// another, whereas these loads are independent and overlap.
func (s *shard) prefetch(u *node) {
	var sum int32
	for _, e := range u.events {
		id := int32(e.arg())
		if e.kind() != arrivalEvent {
			id = 0
		}
		sum += s.packets[id].dst
	}
	for i := range u.ports {
		o := &u.ports[i]
		sum += int32(o.counters.PeakQueue) + u.lanes[i*s.lanes].requests + s.packets[u.queues[o.source].head].next
		if peer := o.peer; peer.shard == s {
			sum += peer.lanes[int(o.peerPort)*s.lanes].requests + int32(peer.events.next())
		}
	}
	s.prefetched += sum
}
