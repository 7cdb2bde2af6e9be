package topology

import (
	"cmp"
	"errors"
	"slices"
	"sync"
)

// rerouted is the paths of a regular topology in which links between switches have failed.
//
// A switch is cut off from a site if none of the topology's own paths from it still works. The others
// keep to those that do, so a route that crossed no failed link stays as it was. From a switch that is
// cut off, a bypass leads to one that has hosts and is not, so that the whole is as short as can be.
// Bypasses have layers of their own, which are numbered after the topology's but are left for them.
type rerouted struct {
	order
	perSite                           int      // hosts
	bypasses                          [][]exit // by site, in order of switch
	ownLayers, bypassLayers, mostHops int
	unreachable                       *[2]int   // some source whose route does not reach a destination
	scratch                           sync.Pool // of *[]int
}

// An exit is a port that starts a bypass, or NoPort. A switch that is cut off has at least one.
type exit struct{ node, port int32 }

// canReroute reports whether mend will do for a graph with failed links.
func (g *Graph) canReroute() bool {
	return g.regular != nil && !slices.ContainsFunc(g.ends[:g.hosts], func(e end) bool { return !g.works(e) })
}

func reroute(g *Graph) (*rerouted, error) {
	m := &rerouted{order: newOrder(g, nil), ownLayers: g.regular.layers(), mostHops: g.regular.longest()}
	m.scratch.New = func() any { return new([]int) }
	for m.perSite < g.hosts && g.ends[m.perSite].node == g.ends[0].node {
		m.perSite++
	}
	s := rerouter{rerouted: m, cut: make([]bool, g.nodes()), costs: make([]routeCost, g.nodes()), knownFor: make([]int, g.nodes())}
	for node := g.hosts; node < g.nodes(); node++ {
		if slices.ContainsFunc(g.endsOf(node), func(e end) bool { return !g.works(e) }) {
			s.damaged = append(s.damaged, node)
		}
	}
	entries := 0
	for s.dst = 0; s.dst < g.hosts; s.dst += m.perSite {
		exits := s.bypass(s.findCut())
		m.bypasses, entries = append(m.bypasses, exits), entries+len(exits)
		if entries > maxEntries/4 {
			return nil, errors.New("too many of its routes cross a failed link")
		}
	}
	return m, nil
}

func (m *rerouted) hasHosts(node int) bool { return node-m.hosts < m.hosts/m.perSite }
func (m *rerouted) layers() int            { return m.ownLayers + m.bypassLayers }
func (m *rerouted) longest() int           { return m.mostHops }

// exits returns those of a switch, which has none unless it is cut off from dst.
func (m *rerouted) exits(node, dst int) []exit {
	all := m.bypasses[dst/m.perSite]
	first, _ := slices.BinarySearchFunc(all, int32(node), func(e exit, node int32) int { return cmp.Compare(e.node, node) })
	last := first
	for last < len(all) && all[last].node == int32(node) {
		last++
	}
	return all[first:last]
}

// stillLeadsTo reports whether one of the topology's own ways still leads to dst.
func (m *rerouted) stillLeadsTo(node, port, dst int) bool {
	e := *m.end(node, port)
	return m.works(e) && len(m.exits(int(e.node), dst)) == 0
}

// ways takes a host too.
func (m *rerouted) equalCostPorts(ports []int, node, dst int) []int {
	if node < m.hosts {
		return append(ports, m.port(node, dst))
	}
	first := len(ports)
	if exits := m.exits(node, dst); len(exits) > 0 {
		for _, e := range exits {
			ports = append(ports, int(e.port))
		}
		return ports
	}
	ports = m.regular.equalCostPorts(ports, node, dst)
	return ports[:first+len(slices.DeleteFunc(ports[first:], func(port int) bool { return !m.stillLeadsTo(node, port, dst) }))]
}

func (m *rerouted) port(node, dst int) int {
	if node < m.hosts { // its one port, unless its switch has no way on
		return min(m.port(int(m.ends[node].node), dst), 0)
	}
	if exits := m.exits(node, dst); len(exits) > 0 {
		return int(exits[(node+dst)%len(exits)].port)
	}
	if port := m.regular.port(node, dst); m.stillLeadsTo(node, port, dst) {
		return port
	}
	ways := m.scratch.Get().(*[]int)
	defer m.scratch.Put(ways)
	*ways = m.equalCostPorts((*ways)[:0], node, dst)
	return (*ways)[(node+dst)%len(*ways)]
}

// layer stays in a bypass up to a switch with hosts, since only from such do the topology's own paths start.
func (m *rerouted) layer(h hop) int {
	fromCut := h.underway && len(m.exits(int(m.end(h.node, h.in).node), h.dst)) > 0
	if len(m.exits(h.node, h.dst)) > 0 || (fromCut || h.layer >= m.ownLayers) && !m.hasHosts(h.node) {
		h.layer = max(h.layer, m.ownLayers)
		return m.order.layer(h)
	}
	h.underway = h.underway && !fromCut
	return min(m.regular.layer(h), m.ownLayers-1)
}

// A rerouter finds the bypasses to one site after another. It visits only what the failures touch.
type rerouter struct {
	*rerouted
	damaged []int // the switches with a failed link
	dst     int

	// By node:
	cut      []bool
	costs    []routeCost
	knownFor []int // the dst, plus 1, for which reaches holds the topology's own path
	ports    []int // scratch
}

// firstOwnHop returns what the first of the topology's own ways that still works leads to.
func (s *rerouter) firstOwnHop(node int) (e end, found bool) {
	s.ports = s.regular.equalCostPorts(s.ports[:0], node, s.dst)
	for _, port := range s.ports {
		e = *s.end(node, port)
		if s.works(e) && !s.cut[e.node] {
			return e, true
		}
	}
	return e, false
}

// findCut returns the switches that are cut off, in order.
func (s *rerouter) findCut() (cut []int) {
	try := func(node int) {
		if node >= s.hosts && !s.cut[node] {
			if _, found := s.firstOwnHop(node); !found {
				s.cut[node], s.costs[node], cut = true, routeCost{hops: unreached}, append(cut, node)
			}
		}
	}
	for _, node := range s.damaged {
		try(node)
	}
	for i := 0; i < len(cut); i++ {
		for _, e := range s.endsOf(cut[i]) {
			try(int(e.node))
		}
	}
	slices.Sort(cut)
	return cut
}

// cost returns the best way known from a switch. Its bends are those of a bypass that passes it.
func (s *rerouter) cost(node int) routeCost {
	if !s.cut[node] && s.knownFor[node] != s.dst+1 {
		var r routeCost
		if e, _ := s.firstOwnHop(node); int(e.node) != s.dst {
			r = s.extend(node, e, s.cost(int(e.node)))
		}
		if s.hasHosts(node) {
			r.turnCode = 0
		}
		s.costs[node], s.knownFor[node] = r, s.dst+1
	}
	return s.costs[node]
}

// costVia returns the reach of a switch that leaves by e.
func (s *rerouter) costVia(node int, e end) routeCost {
	if !s.leadsToSwitch(e) || s.cost(int(e.node)).hops == unreached {
		return routeCost{hops: unreached}
	}
	return s.extend(node, e, s.cost(int(e.node)))
}

// bypass returns the exits of the switches that are cut off: those of the shortest ways, and among them of
// the ones with the fewest turns.
func (s *rerouter) bypass(cut []int) (exits []exit) {
	improve := func(node int, e end) bool {
		found, known := s.costVia(node, e), &s.costs[node]
		better := found.hops < known.hops || found.hops == known.hops && found.turnCode < known.turnCode
		if better {
			*known = found
		}
		return better
	}
	for _, node := range cut {
		for _, e := range s.endsOf(node) {
			improve(node, e)
		}
	}
	queue := slices.SortedStableFunc(slices.Values(cut), func(a, b int) int { return cmp.Compare(s.costs[a].hops, s.costs[b].hops) })
	for ; len(queue) > 0; queue = queue[1:] {
		for _, e := range s.endsOf(queue[0]) {
			if s.cut[e.node] && improve(int(e.node), *s.end(int(e.node), int(e.port))) {
				queue = append(queue, int(e.node))
			}
		}
	}
	for _, node := range cut {
		exits = s.appendExits(exits, node)
	}
	for _, node := range cut {
		s.cut[node] = false
	}
	return slices.Clone(exits) // without its spare room
}

func (s *rerouter) appendExits(exits []exit, node int) []exit {
	best := s.costs[node]
	if best.hops == unreached {
		if s.hasHosts(node) && s.unreachable == nil {
			s.unreachable = &[2]int{(node - s.hosts) * s.perSite, s.dst}
		}
		return append(exits, exit{int32(node), NoPort})
	}
	if s.hasHosts(node) {
		s.bypassLayers, s.mostHops = max(s.bypassLayers, int(best.turnCode/2)+1), max(s.mostHops, int(best.hops))
	}
	for port, e := range s.endsOf(node) {
		if s.costVia(node, e) == best {
			exits = append(exits, exit{int32(node), int32(port)})
		}
	}
	return exits
}
