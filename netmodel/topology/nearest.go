package topology

import (
	"slices"
	"sync/atomic"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A span is the fewest links, and by itself the least delay, between two switches.
type span struct {
	hops  int
	delay unit.Time
}

// nearest holds the spans from each switch that has been asked about. It is nil where no path beats the usual one.
type nearest []atomic.Pointer[spans]

// spans are few, so each switch has only the index of its own.
type spans struct {
	distinct []span
	of       []uint16
}

func newNearest(r *Routing) nearest {
	switch r.paths.(type) {
	case *searched, *tables, *dragonfly, *megafly:
		return make(nearest, r.graph.Switches())
	case *slimFly: // its paths of two links are not alike
		if k := r.graph.kinds; k[1].Delay != k[2].Delay {
			return make(nearest, r.graph.Switches())
		}
	}
	return nil
}

// Least returns lower bounds on the links between switches, and on the sum of their delays, of any path
// from a switch to host dst. There must be one.
func (r *Routing) Least(node, dst int) (hops int, delay unit.Time) {
	g := r.graph
	// In a megafly only a spine can have a better path, over two global links.
	if m, ok := r.paths.(*megafly); r.nearest == nil || ok && node < m.firstSpine {
		for e := g.end(node, r.Port(node, dst)); int(e.node) != dst; e = g.end(int(e.node), r.Port(int(e.node), dst)) {
			hops, delay = hops+1, delay+g.kinds[e.kind].Delay
		}
		return hops, delay
	}
	from := r.nearest[node-g.hosts].Load()
	if from == nil {
		from = g.spansFrom(node)
		r.nearest[node-g.hosts].Store(from)
	}
	hops, delay = g.nodes(), unit.MaxTime
	for _, e := range g.endsOf(dst) {
		if s := from.distinct[from.of[int(e.node)-g.hosts]]; g.works(e) {
			hops, delay = min(hops, s.hops), min(delay, s.delay)
		}
	}
	return hops, delay
}

// spansFrom is the search of Bellman and Ford, which in a fabric seldom visits a switch twice.
func (g *Graph) spansFrom(source int) *spans {
	found, queued := slices.Repeat([]span{{g.nodes(), unit.MaxTime}}, g.Switches()), make([]bool, g.Switches())
	found[source-g.hosts] = span{}
	for queue := []int{source - g.hosts}; len(queue) > 0; queue = queue[1:] {
		here := found[queue[0]]
		queued[queue[0]] = false
		for _, e := range g.endsOf(g.hosts + queue[0]) {
			if !g.leadsOn(e) {
				continue
			}
			next := int(e.node) - g.hosts
			better := span{min(found[next].hops, here.hops+1), min(found[next].delay, here.delay+g.kinds[e.kind].Delay)}
			if better != found[next] && !queued[next] {
				queued[next], queue = true, append(queue, next)
			}
			found[next] = better
		}
	}
	s, index := &spans{distinct: []span{{}}, of: make([]uint16, len(found))}, map[span]uint16{{}: 0}
	for sw, span := range found {
		i, ok := index[span]
		if !ok && len(s.distinct) < 1<<16 { // beyond that, nothing is a bound too
			i, s.distinct = uint16(len(s.distinct)), append(s.distinct, span)
			index[span] = i
		}
		s.of[sw] = i
	}
	return s
}
