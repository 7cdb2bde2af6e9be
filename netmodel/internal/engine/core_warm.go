package engine

import (
	"unsafe"

	"github.com/vefkit/vefkit/netmodel/internal/cache"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
)

const leastToWarm = 32
const stage = 32

func prefetch[T any](p *T) { cache.Prefetch(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

func addressOf[T any](items []T, i int) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(items))) + uintptr(i)*unsafe.Sizeof(items[0])
}

func (s *shard) warm(batch []sim.Event, i int) int {
	last := len(batch) - 1
	from := max(s.warmedTo, i)
	if i == 0 {
		from = 0
	}
	to := min(i+3*stage, last)
	s.warmedTo = to
	var list [1024]uintptr
	_ = list
	a := s.addresses[:0]
	hosts := uint32(len(s.net.measured.hostBusy))
	for _, e := range batch[from:to] {
		if e.Node < hosts {
			if e.Kind() == arrivalEvent {
				a = append(a, addressOf(s.packets, int(packetOf(e))), addressOf(s.headers, int(packetOf(e))))
			}
		} else if e.Kind() == arrivalEvent {
			if summaryOf(e) != smallControl || e.Cargo <= emptyRoute {
				a = append(a, addressOf(s.packets, int(packetOf(e))))
			}
		} else {
			u := &s.nodes[e.Node]
			if u.kind == outputQueuedNode {
				a = append(a, addressOf(s.packets, int(u.outputs[e.Port()*s.lanes].head)))
			} else {
				a = append(a, addressOf(s.packets, int(u.queues[u.ports[e.Port()].readingQueue].head)))
			}
		}
	}
	cache.PrefetchEach(a)
	s.addresses = a
	return i + stage
}
