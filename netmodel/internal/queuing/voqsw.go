package queuing

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// A Mapping says how well SL-to-VL tables stand in for virtual output queues.
type Mapping struct {
	ServiceLevels int // used
	// Hops counts those of all routes whose lane should name the next output, and Mapped those where it does.
	Hops, Mapped int64
}

// mapOutputs is our interpretation of VOQsw for InfiniBand (Gómez et al., 2003). Each route takes the first
// service level whose entries are still open, or already right, at all its hops; failing that, the one with
// the fewest that are wrong.
func (s *Scheme) mapOutputs(q *config.Queues) error {
	tables, err := s.graph.NewLaneTables()
	if err != nil {
		return fmt.Errorf("queues.scheme=voqsw does not work here, since %w: use obqa", err)
	}
	// An entry holds its queue plus 1, so that 0 is open.
	s.Mapping = &Mapping{ServiceLevels: 1}
	var wanted []uint8
	s.eachRoute(func(route []hop) int {
		if !q.MapInjection {
			route = route[1:]
		}
		var wrong [topology.ServiceLevels]int
		wanted = wanted[:0]
		for _, h := range route {
			entry := uint8(h.next%s.count + 1)
			wanted = append(wanted, entry)
			for level, held := range tables.At(h.node, h.in, h.Port) {
				wrong[level] += int(min(held, held^entry, 1)) // 1 unless it is open or right
			}
		}
		level := slices.Index(wrong[:], slices.Min(wrong[:q.ServiceLevels]))
		for i, h := range route {
			if entry := &tables.At(h.node, h.in, h.Port)[level]; *entry == 0 {
				*entry = wanted[i]
			}
		}
		m := s.Mapping
		m.ServiceLevels, m.Hops, m.Mapped = max(m.ServiceLevels, level+1), m.Hops+int64(len(route)), m.Mapped+int64(len(route)-wrong[level])
		return level
	})
	s.queue = func(h hop) int {
		if entry := tables.At(h.node, h.in, h.Port)[h.course.ServiceLevel]; entry != 0 {
			return int(entry - 1)
		}
		return int(h.course.ServiceLevel) // as a subnet manager fills a table unasked
	}
	return nil
}
