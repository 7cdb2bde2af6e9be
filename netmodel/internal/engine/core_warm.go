package engine

import (
	"unsafe"

	"github.com/vefkit/vefkit/netmodel/internal/cache"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
)

const leastToWarm = 32
const stage = 64

func prefetch[T any](p *T) { cache.Prefetch(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

func addressOf[T any](items []T, i int) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(items))) + uintptr(i)*unsafe.Sizeof(items[0])
}

// warm
func (s *shard) warm(batch []sim.Event, i int) int {
	if i == 0 {
		s.warmedTo = 0
	}
	for to := min(i+2*stage, len(batch)); s.warmedTo < to; {
		events := batch[s.warmedTo:min(s.warmedTo+stage, len(batch))]
		s.warmedTo += len(events)
		if s.nodes[events[0].Node].kind == hostNode {
			s.warmHosts(events)
		} else {
			s.warmSwitches(events)
		}
	}
	return s.warmedTo - stage + 1
}

func (s *shard) warmHosts(events []sim.Event) {
	var a [2 * stage]uintptr
	packets, headers := addressOf(s.packets, 0), addressOf(s.headers, 0)
	if s.headers == nil {
		headers = packets
	}
	n := 0
	for i := range events {
		e := &events[i]
		offset := uintptr(uint32(e.Key)) * 64
		a[n%stage*2], a[n%stage*2+1] = packets+offset, headers+offset
		n += int(1 << arrivalEvent >> e.Kind() & 1)
	}
	cache.PrefetchEach(a[:2*n])
}

func (s *shard) warmSwitches(events []sim.Event) {
	var a [stage]uintptr
	var sent [stage]uint8
	packets := addressOf(s.packets, 0)
	var n, m uint
	wanted := uint(1<<0 | 1<<1 | 1<<2 | 1<<3)
	if !s.hasRoutes {
		wanted = 31
	}
	for i := range events {
		e := &events[i]
		a[n%stage], sent[m%stage] = packets+uintptr(uint32(e.Key))*64, uint8(i)
		n += 1 << arrivalEvent >> e.Kind() & (wanted >> (e.Key >> 32 & 7)) & 1
		m += 7 >> e.Kind() & uint(uint64(e.At-sim.Never)>>63)
	}
	for _, i := range sent[:m] {
		e := &events[i]
		u := &s.nodes[e.Node]
		var head int32
		if u.kind == outputQueuedNode {
			head = u.outputs[e.Port()*s.lanes].head
		} else if u.kind == inputQueuedNode {
			head = u.queues[u.ports[e.Port()].readingQueue].head
		}
		a[n%stage] = packets + uintptr(head)*64
		n++
	}
	cache.PrefetchEach(a[:min(n, stage)])
}
