package netmodel

import (
	"unsafe"

	"github.com/vefkit/vefkit/netmodel/internal/cache"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// In a large fabric, a node's state and packets have left the cache since its last
// window. Handlers would miss on one line after another, so it is asked for ahead.

// packetsAhead is how many events of a batch pass while a packet is fetched.
const packetsAhead = 6

func prefetch[T any](p *T) { cache.Prefetch(unsafe.Pointer(p)) }

func (s *shard) prefetchPacket(e event) {
	if e.kind() == arrivalEvent {
		prefetch(&s.packets[e.arg()])
	}
}

// prefetchPorts loads a switch's ports, and asks for what they will write to in their peers.
func (s *shard) prefetchPorts(u *node) {
	var sum int32
	for i := range u.ports {
		o := &u.ports[i]
		sum += int32(o.counters.PeakQueue) + u.lanes[i*s.lanes].requests
		if u.buffer.inputs != nil {
			sum += int32(u.buffer.inputs[i*s.lanes].held)
		}
		peer := o.peer
		if peer.shard != s {
			continue
		}
		if n := len(peer.events); n < cap(peer.events) {
			prefetch(&peer.events[:n+1][n])
		}
		if s.flowControl == credits {
			prefetch(&peer.lanes[int(o.peerPort)*s.lanes])
		}
	}
	s.prefetched += sum
}

// prefetchQueues asks for the first packet of each queue that is being read.
func (s *shard) prefetchQueues(u *node) {
	for i := range u.ports {
		var head int32
		if u.outputs != nil {
			head = u.outputs[i*s.lanes].head
		} else {
			head = u.queues[u.ports[i].source].head
		}
		if head != 0 {
			prefetch(&s.packets[head])
		}
	}
}

// prefetchHosts works ahead for the hosts with a transport that follow one: what
// each step asks for, the step before it has found, one host earlier.
func (s *shard) prefetchHosts(after *node, end unit.Time) {
	nodes := s.nodes[after.place:]
	if len(nodes) < 5 || nodes[4].host == nil {
		return
	}
	arrivals := func(u *node) []event { return u.events[:min(len(u.events), 12)] }
	if u := nodes[4]; u.next < end {
		prefetch(&u.events[0])
		prefetch(&u.events[min(len(u.events)-1, 4)])
		prefetch(&u.events[len(u.events)-1])
	}
	for _, e := range arrivals(nodes[3]) {
		if e.kind() == arrivalEvent && e.at < end {
			prefetch(&s.packets[e.arg()])
			prefetch(&s.headers[e.arg()])
		}
	}
	for ahead := 2; ahead > 0; ahead-- {
		var last *message
		for _, e := range arrivals(nodes[ahead]) {
			if e.kind() != arrivalEvent || e.at >= end || s.packets[e.arg()].message == last {
				continue
			}
			switch last = s.packets[e.arg()].message; {
			case ahead == 2:
				prefetch(last)
			case s.packets[e.arg()].kind <= trimmedPacket:
				prefetch(&last.flow.receiver)
			default:
				f := last.flow
				prefetch(&f.slot)
				prefetch(&f.recovery)
				prefetch(&f.flight)
				prefetch(&f.deadline)
				prefetch(&f.counted)
			}
		}
	}
}
