package topology

import (
	"cmp"
	"errors"
	"slices"
	"sync"
)

// rerouted holds the [paths] of a regular topology in which links between switches have failed.
//
// A switch is cut off from a site if none of the topology's own paths from it still works. The other switches keep to
// the paths that do, so a route that crossed no failed link stays as it was. From a switch that is cut off, a bypass
// leads to a switch that has hosts and is not cut off, such that the whole route is as short as possible. Bypasses have
// layers of their own. Those are numbered after the topology's, although a packet takes them first.
type rerouted struct {
	order
	sites                             int      // the switches that have hosts, which come first
	bypasses                          [][]exit // by destination site, sorted by node
	ownLayers, bypassLayers, mostHops int
	unreachable                       *[2]int   // a source and a destination between which there is no route, or nil
	scratch                           sync.Pool // of *[]int, since port may be called from any thread
}

// An exit is a port that starts a bypass. Each switch that is cut off has at least one, whose port is NoPort if there
// is no bypass.
type exit struct{ node, port int32 }

// canReroute reports whether [reroute] can handle the failed links: the graph must be regular and in one part, and
// every host's link must work.
func (g *Graph) canReroute() bool {
	return g.regular != nil && !g.hasSeparateRails() && !g.HasMultihomedHosts() &&
		!slices.ContainsFunc(g.ends[:g.hosts], func(e end) bool { return !g.works(e) })
}

// reroute finds the bypasses to every site. It fails if they would take too much memory.
func reroute(g *Graph) (*rerouted, error) {
	m := &rerouted{order: newOrder(g, nil), ownLayers: g.regular.layers(), mostHops: g.regular.longest()}
	m.scratch.New = func() any { return new([]int) }
	for _, e := range g.ends[:g.hosts] {
		m.sites = max(m.sites, int(e.node)-g.hosts+1)
	}
	s := rerouter{
		rerouted: m,
		cut:      make([]bool, g.nodes()), costs: make([]routeCost, g.nodes()), knownFor: make([]int, g.nodes()),
	}
	for node := g.hosts; node < g.nodes(); node++ {
		if slices.ContainsFunc(g.endsOf(node), func(e end) bool { return !g.works(e) }) {
			s.damaged = append(s.damaged, node)
		}
	}
	entries := 0
	for site := range m.sites {
		s.dst = int(g.end(g.hosts+site, 0).node)
		exits := s.bypass(s.findCut())
		m.bypasses, entries = append(m.bypasses, exits), entries+len(exits)
		if entries > maxEntries/4 {
			return nil, errors.New("too many of its routes cross a failed link")
		}
	}
	return m, nil
}

func (m *rerouted) hasHosts(node int) bool { return node-m.hosts < m.sites }
func (m *rerouted) layers() int            { return m.ownLayers + m.bypassLayers }
func (m *rerouted) longest() int           { return m.mostHops }

// exits returns a switch's exits towards host dst. It has none unless it is cut off from dst.
func (m *rerouted) exits(node, dst int) []exit {
	all := m.bypasses[int(m.ends[dst].node)-m.hosts]
	first, _ := slices.BinarySearchFunc(all, int32(node), func(e exit, node int32) int {
		return cmp.Compare(e.node, node)
	})
	last := first
	for last < len(all) && all[last].node == int32(node) {
		last++
	}
	return all[first:last]
}

// stillLeadsTo reports whether a port, which the topology itself would take towards dst, still starts a path that
// works.
func (m *rerouted) stillLeadsTo(node, port, dst int) bool {
	e := *m.end(node, port)
	return m.works(e) && len(m.exits(int(e.node), dst)) == 0
}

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
	working := slices.DeleteFunc(ports[first:], func(port int) bool { return !m.stillLeadsTo(node, port, dst) })
	return ports[:first+len(working)]
}

func (m *rerouted) port(node, dst int) int {
	if node < m.hosts { // port 0, or NoPort if the host's switch has no route
		return min(m.port(int(m.ends[node].node), dst), 0)
	}
	if exits := m.exits(node, dst); len(exits) > 0 {
		return int(exits[(node+dst)%len(exits)].port)
	}
	if port := m.regular.port(node, dst); m.stillLeadsTo(node, port, dst) {
		return port
	}
	ports := m.scratch.Get().(*[]int)
	defer m.scratch.Put(ports)
	*ports = m.equalCostPorts((*ports)[:0], node, dst)
	return (*ports)[(node+dst)%len(*ports)]
}

// layer keeps a packet in the layers of bypasses until it reaches a switch with hosts. The topology's own layers are
// free of deadlock only for paths that start at such a switch.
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
	dst     int   // the first host of the current site

	cut      []bool      // by node: it is cut off from dst
	costs    []routeCost // by node: see [rerouter.cost]
	knownFor []int       // by node: the dst, plus 1, for which costs holds the topology's own path
	ports    []int       // scratch
}

// firstOwnHop returns the far end of the first of the topology's own ports towards dst that works and leads to a node
// which is not cut off.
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

// findCut marks the switches that are cut off from dst, and returns their nodes in rising order. It spreads outwards
// from the damaged switches.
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

// cost returns the cost of the best route known from a switch. Turns count only up to the first switch with hosts that
// is not cut off, since a bypass ends there.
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

// costVia returns the cost of the best route known that leaves a switch by e.
func (s *rerouter) costVia(node int, e end) routeCost {
	if !s.leadsToSwitch(e) || s.cost(int(e.node)).hops == unreached {
		return routeCost{hops: unreached}
	}
	return s.extend(node, e, s.cost(int(e.node)))
}

// bypass returns the exits of the switches that are cut off: the ports that start the shortest routes, and among those
// the routes with the fewest turns. It clears the marks of [rerouter.findCut].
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
	byHops := func(a, b int) int { return cmp.Compare(s.costs[a].hops, s.costs[b].hops) }
	queue := slices.SortedStableFunc(slices.Values(cut), byHops)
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
	return slices.Clone(exits) // the copy has no spare capacity
}

// appendExits appends the exits of one switch, and updates bypassLayers, mostHops and unreachable.
func (s *rerouter) appendExits(exits []exit, node int) []exit {
	best := s.costs[node]
	if best.hops == unreached {
		if s.hasHosts(node) && s.unreachable == nil {
			s.unreachable = &[2]int{int(s.end(node, 0).node), s.dst}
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
