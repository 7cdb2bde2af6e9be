package topology

// A Hop is how a packet leaves a node: by which port, and in which layer of lanes.
type Hop struct{ Port, Layer int }

// A Course is the routing state that a packet carries from hop to hop. It starts as the zero value.
type Course struct {
	// via is a host at the detour's intermediate switch, which the first leg is routed towards. Without detours it is
	// the ID of the destination's port that the packet aims at, plus 1, or 0.
	via      int32
	leg      leg
	layer    uint8 // counts from the leg's first layer
	underway bool  // the leg has had a hop between switches
	// ServiceLevel belongs to the queuing scheme, and the routing leaves it alone. It lies here to keep packets small,
	// and is exported only for netmodel's engine.
	ServiceLevel uint8
}

// Adapted reports whether the packet has left Minimal's port under [Options.IsolateAdapted]. It is exported only for
// netmodel's engine.
func (c *Course) Adapted() bool { return c.leg == adapted }

// A leg is a part of a path that is minimal by itself. A detour has two.
type leg uint8

const (
	fresh          leg = iota // no detour has been considered yet, as in every path of an algorithm without detours
	undecided                 // PAR has stayed minimal, and will consider a detour again
	toIntermediate            // the first leg of a detour
	toHost                    // the second leg of a detour, or a path that stays minimal for good
	adapted                   // the rest of a path that [Options.IsolateAdapted] has set apart
	legs                      // the number of legs
)

// A Chooser makes a [Router]'s choices at one node.
type Chooser interface {
	// Draw returns a random number from 0 to n-1.
	Draw(n int) int
	// Choose returns the index of one of the hops, of which the first is Minimal's. It must not keep the slice.
	Choose(hops []Hop) int
}

// A Router routes packets hop by hop. Each thread needs its own.
type Router struct {
	*Routing
	chooser  Chooser
	repairer Repairer // nil unless links fail during a run

	// These buffers are reused from call to call, so that routing does not allocate.
	ports, spare []int
	hops         []Hop
}

// NewRouter returns a router for one thread. Under Minimal, UpDown and Table, c may be nil.
func (r *Routing) NewRouter(c Chooser) *Router { return &Router{Routing: r, chooser: c} }

// Next returns how a packet for host dst leaves the node that it entered by port in, and updates its
// course. The port is [NoPort] if there is no route.
func (r *Router) Next(node, in, dst int, c *Course) Hop {
	algorithm := r.options.Algorithm
	switch {
	case r.keepsRails && node >= r.graph.hosts:
		return r.alongRail(node, in, dst, c)
	case algorithm == Multipath && (node >= r.graph.hosts || r.graph.Ports(node) > 1):
		r.ports = r.paths.equalCostPorts(r.ports[:0], node, dst)
		if len(r.ports) > 1 {
			return r.take(node, in, r.ports[r.chooser.Draw(len(r.ports))], dst, c)
		} else if len(r.ports) == 1 { // asking for the usual port could have the routes balanced for nothing
			return r.take(node, in, r.ports[0], dst, c)
		}
	case node < r.graph.hosts:
	case r.adapts(node, c):
		usual := r.Port(node, dst)
		r.ports = r.paths.equalCostPorts(r.ports[:0], node, dst)
		return r.adaptAmong(node, in, usual, dst, c)
	case r.byTarget != nil:
		return r.take(node, in, r.byTarget.next(node, in, dst, c), dst, c)
	case r.detours():
		return r.detour(node, in, dst, c)
	}
	return r.take(node, in, r.Port(node, dst), dst, c)
}

// HostPorts returns the ports by which a host with several has its best paths to host dst. The result is valid until
// the router's next call. It is exported only for netmodel's engine.
func (r *Router) HostPorts(host, dst int) []int {
	r.ports = r.paths.equalCostPorts(r.ports[:0], host, dst)
	return r.ports
}

// Leads reports whether a host's port starts a route to host dst, however slow. It is exported only for netmodel's
// engine.
func (r *Router) Leads(host, port, dst int) bool {
	e := *r.graph.end(host, port)
	switch {
	case r.byTarget != nil:
		return r.byTarget.leadsTo(e, dst)
	case !r.graph.leadsToSwitch(e):
		return int(e.node) == dst && r.graph.works(e)
	}
	r.ports = r.paths.equalCostPorts(r.ports[:0], int(e.node), dst)
	return len(r.ports) > 0
}

// Expect returns the port that a packet will take at a switch, unless a choice there changes it.
// It is exported only for netmodel's engine.
func (r *Routing) Expect(node, dst int, c Course) int {
	if r.byTarget != nil {
		return r.byTarget.expect(node, dst, c)
	}
	if c.leg == toIntermediate && !r.reached(node, c) {
		dst = int(c.via)
	}
	return r.Port(node, dst)
}

// take returns the hop through a port, in the layer that the course's leg needs, and updates the course. dst is the
// host that the leg is routed towards. A host's links are in layer 0.
func (r *Router) take(node, in, port, dst int, c *Course) Hop {
	if r.repairer != nil {
		port = r.Repaired(node, port, dst)
	}
	if port == NoPort || node < r.graph.hosts {
		return Hop{Port: port}
	}
	peer := int(r.graph.end(node, port).node)
	if peer < r.graph.hosts {
		return Hop{Port: port}
	}
	if most := r.paths.layers() - 1; most > 0 && c.leg != undecided {
		c.layer = uint8(min(r.paths.layer(hop{node, in, peer, dst, c.underway, int(c.layer)}), most))
	}
	layer := int(c.layer)
	c.underway = true
	if c.leg == toIntermediate {
		layer = max(layer-r.skippedLayers, 0)
	}
	return Hop{port, min(r.firstLayer[c.leg]+layer, r.layers-1)}
}

// adapts reports whether a switch chooses a packet's port by load.
func (r *Routing) adapts(node int, c *Course) bool {
	o := &r.options
	return o.Algorithm == Adaptive && c.leg != adapted && (o.Stage == 0 || o.Stage == r.graph.Level(node))
}

// adaptAmong offers the chooser the usual port and those of r.ports that [Options.Subset] allows.
func (r *Router) adaptAmong(node, in, usual, dst int, c *Course) Hop {
	if len(r.ports) < 2 {
		return r.take(node, in, usual, dst, c)
	}
	stay, leave := *c, *c
	if r.options.IsolateAdapted {
		leave.leg = adapted
	}
	r.hops = append(r.hops[:0], r.take(node, in, usual, dst, &stay))
	at := 0
	for r.ports[at] != usual {
		at++
	}
	for i, port := range r.ports {
		if trial := leave; i != at && (i-at)%max(r.options.Subset, 1) == 0 {
			r.hops = append(r.hops, r.take(node, in, port, dst, &trial))
		}
	}
	choice := 0
	if len(r.hops) > 1 {
		choice = r.chooser.Choose(r.hops)
	}
	if choice > 0 {
		*c = leave
	}
	return r.take(node, in, r.hops[choice].Port, dst, c)
}
