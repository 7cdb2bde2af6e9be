package engine

import (
	"unsafe"

	"github.com/vefkit/vefkit/netmodel/internal/cache"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
)

// This file prefetches what the handlers will need. In a large fabric the packets have left the cache since their last
// hop, and the handlers would miss on one after another. The batch says which are next. Nothing here changes a result.

// prefetchStage is how many entries of a batch are prefetched for at once, while those before them are handled.
const prefetchStage = 64

func prefetch[T any](p *T) { cache.Prefetch(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// addressOf returns where an item is. The index need not be valid.
func addressOf[T any](items []T, i uint32) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(items))) + uintptr(i)*unsafe.Sizeof(items[0])
}

// runWithPrefetch runs the nodes of a long batch.
func (s *shard) runWithPrefetch(batch []sim.Event) {
	next := &batch[0]
	s.prefetchFor(batch[:prefetchStage])
	for done := prefetchStage; ; done += prefetchStage {
		if done < len(batch) {
			s.prefetchFor(batch[done:min(done+prefetchStage, len(batch))])
		}
		if last := &batch[min(done, len(batch))-1]; !last.LiesBefore(next) {
			endMark := s.runNodes(next, last)
			if endMark == &batch[len(batch)-1] {
				return
			}
			next = endMark.Following()
			s.handledEvents += s.ownEvents.Reset()
		}
	}
}

// prefetchFor prefetches for a stage. Hosts and switches lie apart in a long batch, so the first entry speaks for all.
func (s *shard) prefetchFor(events []sim.Event) {
	if events[0].At == sim.Never && len(events) > 1 {
		events = events[1:]
	}
	if events[0].Node < s.hosts {
		s.prefetchForHosts(events)
	} else {
		s.prefetchForSwitches(events)
	}
}

// prefetchForHosts prefetches the packets that arrive, and their headers. The loop has no branch to mispredict: it
// writes addresses for every event, and keeps those of an arrival.
func (s *shard) prefetchForHosts(events []sim.Event) {
	var addresses [2 * prefetchStage]uintptr
	packets, headers, kept := s.packets, s.headers, uint(0)
	for i := range events {
		e := &events[i]
		pair := addresses[kept%prefetchStage*2:]
		pair[0], pair[1] = addressOf(packets, uint32(e.Key)), addressOf(headers, uint32(e.Key))
		kept += 1 << arrivalEvent >> e.Kind() & 1
	}
	if headers == nil {
		for i := range kept {
			addresses[i] = addresses[2*i]
		}
		cache.PrefetchEach(addresses[:kept])
		return
	}
	cache.PrefetchEach(addresses[:2*kept])
}

// prefetchForSwitches prefetches the packets that arrive, unless they will surely pass unread, and the packet that a
// port will send after any other event.
func (s *shard) prefetchForSwitches(events []sim.Event) {
	var (
		addresses      [prefetchStage]uintptr
		others         [prefetchStage]uint8
		kept, forPorts uint
	)
	packets, unread := s.packets, uint64(0)
	if s.hasRoutes {
		unread = uint64(smallControl)
	}
	for i := range events {
		e := &events[i]
		addresses[kept%prefetchStage], others[forPorts%prefetchStage] = addressOf(packets, uint32(e.Key)), uint8(i)
		kept += uint(bit(e.Kind() == arrivalEvent) & bit(e.Key&unread == 0))
		forPorts += uint(bit(e.Kind() < arrivalEvent) & bit(e.At != sim.Never))
	}
	for _, i := range others[:forPorts] {
		e := &events[i]
		var head int32
		if u := &s.nodes[e.Node]; u.kind == outputQueuedNode {
			head = u.outputs[e.Port()*s.lanes].head
		} else if u.kind == inputQueuedNode {
			head = u.queues[u.ports[e.Port()].readingQueue].head
		}
		addresses[kept%prefetchStage] = addressOf(packets, uint32(head))
		kept++
	}
	cache.PrefetchEach(addresses[:min(kept, prefetchStage)])
}
