package topology

import "slices"

// This file is [Options.KeepsRails] for routes that come from a search. It only narrows the choice among equal-cost
// ports, so the routes' lengths and layers stay as they are.

// alongRail is [Router.Next] at a switch. As with [forwardingTables], the first switch notes the target in the course.
func (r *Router) alongRail(node, in, dst int, c *Course) Hop {
	g := r.graph
	if from := g.end(node, in); int(from.node) < g.hosts {
		c.via = int32(g.portID(dst, int(from.port)%g.Ports(dst))) + 1
	}
	r.ports = r.paths.equalCostPorts(r.ports[:0], node, dst)
	if c.via != 0 {
		r.ports = r.nearestTo(int(c.via)-1, node, r.ports)
	}
	switch {
	case len(r.ports) == 0:
		return Hop{Port: NoPort}
	case len(r.ports) == 1:
		return r.take(node, in, r.ports[0], dst, c)
	case r.options.Algorithm == Multipath:
		return r.take(node, in, r.ports[r.chooser.Draw(len(r.ports))], dst, c)
	}
	usual := r.Port(node, dst)
	if !slices.Contains(r.ports, usual) {
		usual = r.ports[(node+dst)%len(r.ports)]
	}
	if r.adapts(node, c) {
		return r.adaptAmong(node, in, usual, dst, c)
	}
	return r.take(node, in, usual, dst, c)
}

// nearestTo keeps those of a switch's ports that are the fewest links from a host's port, which is given by its ID.
func (r *Routing) nearestTo(target, node int, ports []int) []int {
	g, leaf := r.graph, r.graph.ends[target]
	if !g.leadsToSwitch(leaf) {
		return ports
	}
	bounds := r.boundsOf(int(leaf.node))
	distance := func(port int) int {
		switch peer := int(g.end(node, port).node); {
		case peer >= g.hosts:
			return 1 + bounds.to(peer-g.hosts).hops
		case node == int(leaf.node) && port == int(leaf.port):
			return 0
		}
		return 1 // another port of the host
	}
	least := g.nodes() + 1
	for _, port := range ports {
		least = min(least, distance(port))
	}
	return slices.DeleteFunc(ports, func(port int) bool { return distance(port) > least })
}
