package topology

import "slices"

// intermediates are the switches that a detour may go by, which are those with hosts. Routes lead only to hosts, so one
// of its hosts stands for each switch.
type intermediates struct {
	hosts []int32 // one host for each intermediate
	at    []int32 // by node: the host that stands for it, or -1
}

func newIntermediates(g *Graph) intermediates {
	s := intermediates{at: slices.Repeat([]int32{-1}, g.nodes())}
	var own []int32
	for node := g.hosts; node < g.nodes(); node++ {
		own = own[:0]
		for _, e := range g.endsOf(node) {
			if int(e.node) < g.hosts && g.works(e) {
				own = append(own, e.node)
			}
		}
		if len(own) > 0 { // vary the host, since its number decides among parallel links
			s.at[node] = own[node%len(own)]
			s.hosts = append(s.hosts, s.at[node])
		}
	}
	return s
}

// isAttached reports whether a node has a working link to a host.
func (g *Graph) isAttached(node, host int) bool {
	return slices.ContainsFunc(g.endsOf(host), func(e end) bool { return int(e.node) == node && g.works(e) })
}

// isNear reports whether a switch is a host's own, or in a dragonfly or megafly is in the host's group. A path makes no
// detour if it starts near its destination, and an intermediate is near neither end.
func (g *Graph) isNear(node, host int) bool {
	switch s := g.regular.(type) {
	case *dragonfly:
		return s.group(node) == s.group(int(g.end(host, 0).node))
	case *megafly:
		return s.group(node) == s.group(int(g.end(host, 0).node))
	case *planes:
		return s.one.isNear(s.inOne(node), host)
	}
	return g.isAttached(node, host)
}

// reached reports whether the first leg of a detour ends at a switch.
func (r *Routing) reached(node int, c Course) bool {
	if r.byGroups {
		return r.graph.isNear(node, int(c.via))
	}
	return r.graph.isAttached(node, int(c.via))
}

// detour is [Router.Next] at a switch under Valiant, UGAL and PAR.
func (r *Router) detour(node, in, dst int, c *Course) Hop {
	if c.leg == toIntermediate && r.reached(node, *c) {
		*c = Course{leg: toHost, ServiceLevel: c.ServiceLevel}
	}
	if c.leg == toIntermediate {
		return r.take(node, in, r.Port(node, int(c.via)), int(c.via), c)
	}
	via := -1
	if c.leg != toHost && r.intermediates.at[node] >= 0 && !r.graph.isNear(node, dst) {
		via = r.drawIntermediate(node, in, dst)
	}
	if via >= 0 && c.leg == fresh && r.options.Algorithm == PAR {
		c.leg = undecided
	} else {
		c.leg = toHost
	}
	direct := r.take(node, in, r.Port(node, dst), dst, c)
	if via < 0 {
		return direct
	}
	detour := Course{via: int32(via), leg: toIntermediate, ServiceLevel: c.ServiceLevel}
	r.hops = append(r.hops[:0], direct, r.take(node, in, r.Port(node, via), via, &detour))
	bothRouted := direct.Port != NoPort && r.hops[1].Port != NoPort
	if !bothRouted || r.options.Algorithm != Valiant && r.chooser.Choose(r.hops) == 0 {
		return direct
	}
	*c = detour
	return r.hops[1]
}

// drawIntermediate returns the host that stands for a random intermediate, or -1 if 64 draws find none that is allowed.
// One in another part of the fabric is not, nor one that would slow the path.
func (r *Router) drawIntermediate(node, in, dst int) int {
	const tries = 64
	g := r.graph
	for range tries {
		var via int
		if r.options.Detour != Neighbour {
			via = int(r.intermediates.hosts[r.chooser.Draw(len(r.intermediates.hosts))])
		} else if e := *g.end(node, r.chooser.Draw(g.Ports(node))); g.works(e) && r.intermediates.at[e.node] >= 0 {
			via = int(r.intermediates.at[e.node])
		} else {
			continue
		}
		farFromEnds := !g.isNear(node, via) && !g.isNear(int(g.end(via, 0).node), dst)
		if !farFromEnds || r.Port(node, via) == NoPort || !r.isAsWide(node, via, dst) {
			continue
		}
		if r.options.Detour != NoTurnaround || !r.turnsAround(node, in, via, dst) {
			return via
		}
	}
	return -1
}

// turnsAround reports whether a detour would come back over a link that the packet has crossed.
func (r *Router) turnsAround(node, in, via, dst int) bool {
	g := r.graph
	r.ports = append(r.ports[:0], g.portID(node, in)) // the IDs of the ports that lead back along the path
	for target := via; node != dst; {
		if target == via && r.reached(node, Course{via: int32(via)}) {
			target = dst
		}
		port := r.Port(node, target)
		if port == NoPort || slices.Contains(r.ports, g.portID(node, port)) {
			return true
		}
		r.ports = append(r.ports, g.portID(g.Peer(node, port)))
		node, _ = g.Peer(node, port)
	}
	return false
}
