package topology

import (
	"slices"
	"sync/atomic"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A lowerBound holds the fewest links and the least delay between two switches. The two may come from different paths.
type lowerBound struct {
	hops  int
	delay unit.Time
}

// A boundCache holds, by switch, the bounds from that switch, which are computed when first needed. It is nil if no
// path can beat the usual one.
type boundCache []atomic.Pointer[boundTable]

// A boundTable holds the bounds from one switch to all others. Few of them differ, so it stores each once.
type boundTable struct {
	distinct []lowerBound
	of       []uint16 // by switch: an index in distinct
}

func newBoundCache(r *Routing) boundCache {
	if r.graph.hasRegions {
		return make(boundCache, r.graph.Switches())
	}
	own := r.paths
	if r.isRegular() {
		own = r.graph.onePlane()
	}
	switch own.(type) {
	case *searched, *rerouted, *forwardingTables, *dragonfly, *megafly:
		return make(boundCache, r.graph.Switches())
	case *slimFly: // if its two levels of links differ in delay, another path may be quicker than the usual one
		if k := r.graph.linkKinds; k[1].Delay != k[2].Delay {
			return make(boundCache, r.graph.Switches())
		}
	}
	return nil
}

// Least returns lower bounds on the links between switches, and on the sum of their delays, of any path from a switch
// to host dst. A route must exist. It is exported only for netmodel's engine.
func (r *Routing) Least(node, dst int) (hops int, delay unit.Time) {
	g := r.graph
	// In a megafly only a spine can have a better path, over two global links.
	if m, ok := r.paths.(*megafly); r.bounds == nil || ok && !g.hasRegions && node < m.firstSpine {
		for e := g.end(node, r.Port(node, dst)); int(e.node) != dst; e = g.end(int(e.node), r.Port(int(e.node), dst)) {
			hops, delay = hops+1, delay+g.linkKinds[e.kind].Delay
		}
		return hops, delay
	}
	d, isDragonfly := r.paths.(*dragonfly)
	if isDragonfly && !g.hasRegions && len(g.linkKinds) > 2 && g.linkKinds[1].Delay <= g.linkKinds[2].Delay {
		s := d.lowerBound(g, node, int(g.end(dst, 0).node))
		return s.hops, s.delay
	}
	from := r.boundsOf(node)
	hops, delay = g.nodes(), unit.MaxTime
	for _, e := range g.endsOf(dst) {
		if g.leadsToSwitch(e) {
			s := from.to(int(e.node) - g.hosts)
			hops, delay = min(hops, s.hops), min(delay, s.delay)
		}
	}
	return hops, delay
}

// boundsOf returns the bounds between a switch and all others.
func (r *Routing) boundsOf(node int) *boundTable {
	cached := &r.bounds[node-r.graph.hosts]
	if cached.Load() == nil {
		cached.Store(r.graph.boundsFrom(node))
	}
	return cached.Load()
}

func (t *boundTable) to(sw int) lowerBound { return t.distinct[t.of[sw]] }

// lowerBound needs no search, provided that no global link has less delay than a local one: only a path of one or two
// links can then beat local, global, local.
func (d *dragonfly) lowerBound(g *Graph, from, to int) lowerBound {
	local, global := g.linkKinds[1].Delay, g.linkKinds[2].Delay
	globals := func(node int) []end { return g.endsOf(node)[d.perSwitch+d.size-1:] }
	leads := func(ends []end, node int) bool {
		return slices.ContainsFunc(ends, func(e end) bool { return int(e.node) == node })
	}
	leadsNear := func(ends []end, node int) bool {
		return slices.ContainsFunc(ends, func(e end) bool { return d.group(int(e.node)) == d.group(node) })
	}
	switch out, in := globals(from), globals(to); {
	case from == to:
		return lowerBound{}
	case d.group(from) == d.group(to):
		return lowerBound{1, local}
	case leads(out, to):
		return lowerBound{1, global}
	case leadsNear(out, to) || leadsNear(in, from):
		return lowerBound{2, local + global}
	case slices.ContainsFunc(out, func(e end) bool { return leads(in, int(e.node)) }):
		return lowerBound{2, global + min(global, 2*local)}
	}
	return lowerBound{3, global + 2*local}
}

// boundsFrom runs the Bellman-Ford search from a switch. In a fabric, that seldom visits a switch twice.
func (g *Graph) boundsFrom(source int) *boundTable {
	found, queued := slices.Repeat([]lowerBound{{g.nodes(), unit.MaxTime}}, g.Switches()), make([]bool, g.Switches())
	found[source-g.hosts] = lowerBound{}
	for queue := []int{source - g.hosts}; len(queue) > 0; queue = queue[1:] {
		here := found[queue[0]]
		queued[queue[0]] = false
		for _, e := range g.endsOf(g.hosts + queue[0]) {
			if !g.leadsToSwitch(e) {
				continue
			}
			next := int(e.node) - g.hosts
			delay := here.delay + g.linkKinds[e.kind].Delay
			better := lowerBound{min(found[next].hops, here.hops+1), min(found[next].delay, delay)}
			if better != found[next] && !queued[next] {
				queued[next], queue = true, append(queue, next)
			}
			found[next] = better
		}
	}
	s, index := &boundTable{distinct: []lowerBound{{}}, of: make([]uint16, len(found))}, map[lowerBound]uint16{{}: 0}
	for sw, bound := range found {
		i, ok := index[bound]
		if !ok && len(s.distinct) < 1<<16 { // beyond that, index 0 gives the bound of zero, which is still true
			i, s.distinct = uint16(len(s.distinct)), append(s.distinct, bound)
			index[bound] = i
		}
		s.of[sw] = i
	}
	return s
}
