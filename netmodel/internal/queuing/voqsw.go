package queuing

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	Variants.Add("voqsw", Variant{
		build: buildVOQsw, derive: deriveVOQsw, check: checkVOQsw,
		needsUsualPath: true, perPair: true, picksLanes: true, FillsLaneTables: true,
	})
}

// A Mapping says how well SL-to-VL tables stand in for virtual output queues.
type Mapping struct {
	ServiceLevels int // how many are in use
	// Hops counts the hops of all routes whose lane should name the next output, and Mapped those where it does.
	Hops, Mapped int64
}

// deriveVOQsw asks for a lane for each port of the largest switch, up to the 8 that InfiniBand's switches have.
func deriveVOQsw(_ *config.Config, g *topology.Graph) (count int) {
	for sw := range g.Switches() {
		count = max(count, g.Ports(g.Hosts()+sw))
	}
	return min(count, 8)
}

func checkVOQsw(setup Setup, refuse schema.Report) {
	// A course holds the VL and its 16 service levels in one byte.
	refuse(setup.VLs > topology.ServiceLevels, "queues.scheme=voqsw works within up to %d classes, not %d: "+
		"merge some with qos.sl2sc", topology.ServiceLevels, setup.VLs)
	count := max(setup.Config.Queues.Count, setup.Config.Queues.EscapeCount)
	refuse(count > topology.DataLanes,
		"queues.count is %d, but InfiniBand has %d lanes for data: lower it, or use obqa", count, topology.DataLanes)
}

// buildVOQsw is our interpretation of switch-level virtual output queuing for InfiniBand (Gómez et al., 2003). Each
// route takes the first service level whose table entries are still open, or already right, at all its hops; failing
// that, the level with the fewest wrong entries.
func buildVOQsw(s *Scheme) error {
	q := &s.config.Queues
	tables, err := s.graph.NewLaneTables()
	if err != nil {
		return fmt.Errorf("queues.scheme=voqsw does not work here, since %w: use obqa", err)
	}
	s.Mapping = &Mapping{ServiceLevels: 1}
	var wanted []uint8 // by hop; like an entry of the tables, it holds the queue plus 1, so that 0 is open
	s.assignByRoute(func(route []hop) int {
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
		m.ServiceLevels = max(m.ServiceLevels, level+1)
		m.Hops += int64(len(route))
		m.Mapped += int64(len(route) - wrong[level])
		return level
	})
	s.queue = func(h hop) int {
		if entry := tables.At(h.node, h.in, h.Port)[h.course.ServiceLevel]; entry != 0 {
			return int(entry - 1)
		}
		return int(h.course.ServiceLevel) // what a subnet manager puts in a table by default
	}
	return nil
}
