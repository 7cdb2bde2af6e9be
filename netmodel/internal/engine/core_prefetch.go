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

// prefetchFor prefetches the packets that the events of a stage name, and at hosts their headers. Hosts and switches
// lie apart in a long batch, so one event speaks for the stage.
func (s *shard) prefetchFor(events []sim.Event) {
	if events[0].At == sim.Never && len(events) > 1 { // an end mark
		events = events[1:]
	}
	switch {
	case events[0].Node < s.hosts:
		s.prefetchPackets(events, 0, true)
	case s.hasRoutes: // a switch reads a control packet only if that has to queue
		s.prefetchPackets(events, smallControl, false)
	default:
		s.prefetchPackets(events, 0, false)
	}
}

// These fail to compile unless the two kinds of events that name a packet differ only in their lowest bit.
const _, _ = uint(sentEvent^arrivalEvent) - 1, 1 - uint(sentEvent^arrivalEvent)

// prefetchPackets prefetches the packets that some events name, unless they have a summary that is to be left out.
func (s *shard) prefetchPackets(events []sim.Event, leftOut packetSummary, withHeaders bool) {
	const (
		namesPacket = sim.KindMask &^ (1 << sim.KindShift) // the bits in which sentEvent and arrivalEvent agree
		wanted      = uint64(sentEvent) << sim.KindShift
	)
	keys, stride, count := &events[0].Key, unsafe.Sizeof(events[0]), uintptr(len(events))
	cache.PrefetchNamed(unsafe.Pointer(&s.packets[0]), keys, stride, count, namesPacket|uint64(leftOut), wanted)
	if withHeaders && s.headers != nil {
		cache.PrefetchNamed(unsafe.Pointer(&s.headers[0]), keys, stride, count, namesPacket|uint64(leftOut), wanted)
	}
}
