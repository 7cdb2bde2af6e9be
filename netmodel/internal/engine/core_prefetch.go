package engine

import (
	"unsafe"

	"github.com/vefkit/vefkit/netmodel/internal/cache"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file prefetches what the handlers will need. In a large fabric, a node's state and packets have left the cache
// since its last window, and the handlers would miss on one line after another. Nothing here changes a result.

// packetsAhead is how many events of a batch pass while a packet is fetched.
const packetsAhead = 6

func prefetch[T any](p *T) { cache.Prefetch(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

func prefetchAll[T any](items []T) {
	if len(items) > 0 {
		cache.Prefetch(unsafe.Pointer(&items[0]), uintptr(len(items))*unsafe.Sizeof(items[0]))
	}
}

// prefetchLine prefetches only the first cache line of a larger object.
func prefetchLine[T any](p *T) { cache.Prefetch(unsafe.Pointer(p), 1) }

func (s *shard) prefetchPacket(e sim.Event) {
	if e.Kind() == arrivalEvent {
		prefetch(&s.packets[e.Arg()])
	}
}

// prefetchNext prefetches the state of the switch that follows a busy one in the shard, if it is busy too.
func (s *shard) prefetchNext(after *node, end unit.Time) {
	nodes := s.nodes[after.place:]
	if len(nodes) < 3 {
		return
	}
	prefetch(nodes[2])
	if u := nodes[1]; u.unordered && u.next < end {
		prefetchAll(u.events)
		prefetchAll(u.ports)
		prefetchAll(u.lanes)
		prefetchAll(u.outputs)
		prefetchAll(u.buffer.inputs)
		if u.stride == 0 {
			prefetchAll(u.queues)
		}
	}
}

// prefetchPeers prefetches what a switch will write in its neighbours: their events and their credits.
func (s *shard) prefetchPeers(u *node) {
	for i := range u.ports {
		o := &u.ports[i]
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
}

// prefetchQueues prefetches, for each output, the head of the queue that it is likely to send from.
func (s *shard) prefetchQueues(u *node) {
	for i := range u.ports {
		var head int32
		if u.kind != inputQueuedNode {
			head = u.outputs[i*s.lanes].head
		} else {
			head = u.queues[u.ports[i].readingQueue].head
		}
		if head != 0 {
			prefetch(&s.packets[head])
		}
	}
}

// prefetchHosts prefetches for the hosts that follow the current one in the shard. It is a pipeline along the pointers:
// the node six ahead, the host and events four ahead, then packets, messages and flows. Each stage follows pointers in
// what the stage before it fetched, one host earlier.
func (s *shard) prefetchHosts(after *node, end unit.Time) {
	nodes := s.nodes[after.place:]
	if len(nodes) < 7 {
		return
	}
	prefetch(nodes[6])
	if nodes[4].host == nil || nodes[1].next >= end && nodes[2].next >= end && nodes[4].next >= end {
		return
	}
	if u := nodes[4]; u.next < end {
		prefetchAll(firstEvents(u))
		prefetch(u.host)
		prefetchAll(u.ports)
		prefetchAll(u.lanes)
	}
	if after.host.transport == nil {
		s.prefetchBasicNICs(nodes, end)
		return
	}
	prefetch(nodes[3].host.transport)
	prefetchAll(nodes[2].host.transport.ready)
	if ready := &nodes[1].host.transport.ready[0]; ready.Len() > 0 {
		prefetch(ready.At(0))
	}
	for _, e := range firstEvents(nodes[3]) {
		if e.Kind() == arrivalEvent && e.At < end {
			prefetch(&s.packets[e.Arg()])
			prefetch(&s.headers[e.Arg()])
		}
	}
	if ready := &after.host.transport.ready[0]; ready.Len() > 0 {
		if f := *ready.At(0); f.sent.Len() > 0 {
			prefetch(f.sent.At(0))
			prefetch(f.sent.At(f.sent.Len()))
		}
	}
	for ahead := 2; ahead > 0; ahead-- {
		var last *message
		for _, e := range firstEvents(nodes[ahead]) {
			if e.Kind() != arrivalEvent || e.At >= end || s.packets[e.Arg()].message == last {
				continue
			}
			last = s.packets[e.Arg()].message
			switch {
			case ahead == 2:
				prefetchLine(last)
			case s.packets[e.Arg()].kind <= trimmedPacket:
				prefetch(&last.flow.receiver)
			default:
				prefetch(&last.flow.sender)
			}
		}
	}
}

// firstEvents returns the top of a host's heap, where most of this window's events are.
func firstEvents(u *node) []sim.Event { return u.events[:min(len(u.events), 12)] }

// prefetchBasicNICs is the rest of prefetchHosts for hosts without a transport.
func (s *shard) prefetchBasicNICs(nodes []*node, end unit.Time) {
	prefetchLine(&nodes[2].host.flows[0])
	for _, e := range firstEvents(nodes[2]) {
		if e.At < end {
			s.prefetchPacket(e)
		}
	}
	if m := nodes[1].host.flows[0].front.head; m != nil {
		prefetch(m)
	}
	for _, e := range firstEvents(nodes[1]) {
		if e.Kind() == arrivalEvent && e.At < end {
			prefetchLine(s.packets[e.Arg()].message)
			break
		}
	}
}
