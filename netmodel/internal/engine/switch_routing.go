package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/entropy"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file gives a packet its output and lane in each switch. The paths come from package topology, the lanes from
// package queuing, and the choices by load from switch_adaptive.go.

// A treePolicy picks the port by which a packet leaves a switch of a whole tree, by arithmetic. It gives the same
// result as the router, and is much quicker.
type treePolicy func(u *node, dst int32, flowHash uint32) int

// A routingPolicy is the engine's part in a routing algorithm. The paths themselves come from package topology.
type routingPolicy struct {
	tree   treePolicy   // nil if the router must be asked even in a whole tree
	choose choosePolicy // nil unless the algorithm looks at the load
	// entropy is nil unless the sender chooses each packet's path, which the switches then find by its hash.
	entropy entropy.Scheme
	// spraysControl means that ACKs and other control packets take random paths, as data does.
	spraysControl bool
	// followsTables means that a cluster's own forwarding tables decide, so that nothing is known from a tree's shape.
	followsTables bool
}

var routingPolicies = schema.Table[routingPolicy]{Key: "routing.algorithm", Rows: map[string]routingPolicy{
	"dmodk":            {tree: routeDModK},
	"minimal":          {tree: routeDModK},
	"dimension-order":  {},
	"updown":           {},
	"table":            {followsTables: true},
	"ecmp":             {tree: routeECMP},
	"spray":            {tree: routeSpray, spraysControl: true},
	"spray-oblivious":  {tree: routeECMP, entropy: entropy.NewOblivious},
	"spray-bitmap":     {tree: routeECMP, entropy: entropy.NewBitmap},
	"spray-reps":       {tree: routeECMP, entropy: entropy.NewREPS},
	"spray-mixed":      {tree: routeECMP, entropy: entropy.NewMixed},
	"flowlet":          {tree: routeECMP, entropy: entropy.NewLetFlow},
	"flowlet-adaptive": {choose: chooseForFlowlet},
	"adaptive":         {choose: chooseRestricted},
	"port-groups":      {choose: chooseInGroup},
	"valiant":          {},
	"ugal":             {choose: chooseUGAL},
	"par":              {choose: chooseUGAL},
}}

// byPlace returns the policy for a tree whose switches know the hosts by the given places. Either may be nil.
func (policy treePolicy) byPlace(places []int32) treePolicy {
	if policy == nil || places == nil {
		return policy
	}
	return func(u *node, dst int32, flowHash uint32) int { return policy(u, places[dst], flowHash) }
}

func routeDModK(u *node, dst int32, _ uint32) int { return u.tree.DModK(int(dst)) }

// routeECMP picks one of the shortest paths by the flow's hash.
func routeECMP(u *node, dst int32, flowHash uint32) int {
	first, count := u.tree.Toward(int(dst))
	return first + u.hashBelow(flowHash, count)
}

// hashBelow maps a flow to a number from 0 to n-1. The node's number goes into the hash: otherwise flows that agreed at
// one level would agree at the next, and leave most of the top switches idle.
func (u *node) hashBelow(flowHash uint32, n int) int {
	return int(sim.Mix(uint64(flowHash)<<32|uint64(u.id)) >> 32 * uint64(n) >> 32)
}

// routeSpray draws one of the shortest paths for each packet.
func routeSpray(u *node, dst int32, _ uint32) int {
	first, count := u.tree.Toward(int(dst))
	if count == 1 {
		return first
	}
	return first + u.random.Below(count)
}

// A routeChooser is a shard's [topology.Chooser]. It answers the router's questions about the packet or flow that is
// being routed.
type routeChooser struct {
	shard     *shard
	node      *node
	packet    *packet // nil if the flow's hash decides
	flowHash  uint32
	hadChoice bool      // the router has asked something, while packet was nil
	now       unit.Time // only in a fabric with link events
}

// Draw returns a number from 0 to n-1: a random one for a packet, and a hashed one for a flow.
func (d *routeChooser) Draw(n int) int {
	if d.packet == nil {
		d.hadChoice = true
		return d.node.hashBelow(d.flowHash, n)
	}
	return d.node.random.Below(n)
}

// Choose picks a hop by load for a packet, and the minimal hop for a flow.
func (d *routeChooser) Choose(hops []topology.Hop) int {
	if d.packet == nil {
		d.hadChoice = true
		return 0
	}
	return d.shard.net.routing.choose(d.shard, d.node, d.packet, hops)
}

// hashedHop routes a flow by its hash: at a host, or at a switch if all its packets take one path. It reads nothing
// that changes during the run, so the node may belong to another shard.
func (s *shard) hashedHop(u *node, in, dst int, flowHash uint32, c *topology.Course) topology.Hop {
	s.chooser = routeChooser{shard: s, node: u, flowHash: flowHash}
	return s.router.Next(int(u.id), in, dst, c)
}

// fixedOutput returns the port by which a flow leaves a switch, in a fabric where all its packets take one path.
func (s *shard) fixedOutput(u *node, in, dst int, flowHash uint32, c *topology.Course) int {
	if s.net.route != nil {
		return s.net.route(u, int32(dst), flowHash)
	}
	return s.hashedHop(u, in, dst, flowHash, c).Port
}

// routePacket chooses the output and the lane of a packet that has reached a switch without a route, and returns the
// route with that output. It returns emptyRoute if the packet would underrun a faster output, or changes its region:
// the arrivalEvent is then queued again, with its route, for the time when the packet can leave.
func (s *shard) routePacket(u *node, e *sim.Event) route {
	p := &s.packets[packetOf(e)]
	if s.treeFastPath {
		return s.routeVia(s.net.route(u, p.dst, p.flowHash))
	}
	return s.routeInGeneral(u, p, e)
}

// routeInGeneral is routePacket for a fabric without the treeFastPath.
func (s *shard) routeInGeneral(u *node, p *packet, e *sim.Event) route {
	p.in, p.inLane, p.ready = uint16(e.Port()), p.lane, e.At
	if s.logsHops {
		s.headers[packetOf(e)].readyAtPlusOne = e.At + 1
	}
	var hop topology.Hop
	if s.hasLinkEvents {
		hop = s.nextHopAroundFailures(u, packetOf(e))
	} else {
		hop = s.nextHop(u, p)
	}
	o, wire := &u.ports[hop.Port], unit.Size(p.wire)
	switch {
	case p.kind != dataPacket:
	case s.dynamicVLs && !o.toHost:
		p.lane = s.bindVL(u, o, hop.Layer, p.dst, p.course)
		s.bindingOf(u, o, p.lane).bytes += wire
	default:
		p.lane = uint8(s.net.queues.Lane(int(u.id), e.Port(), hop, int(p.dst), p.course))
	}
	if s.hasRegions && u.ports[p.in].link.Region != o.link.Region {
		return s.changeRegion(u, p, e, hop.Port)
	}
	if in := u.ports[p.in].link; s.links.underruns && in.Rate < o.link.Rate {
		if lead := in.Inbound.Lead(in.Serialization(wire), o.link.Serialization(wire)); lead > 0 {
			s.queueOwn(sim.Event{At: e.At + lead, Key: e.Key, Node: e.Node, Cargo: s.routeVia(hop.Port)})
			return emptyRoute
		}
	}
	return s.routeVia(hop.Port)
}

// nextHop routes a packet by the quickest means that its fabric allows.
func (s *shard) nextHop(u *node, p *packet) topology.Hop {
	switch n := s.net; {
	case n.route != nil:
		return topology.Hop{Port: n.route(u, p.dst, p.flowHash)}
	case !n.switchesChoose:
		return s.hashedHop(u, int(p.in), int(p.dst), p.flowHash, &p.course)
	case p.kind != dataPacket && !n.routing.spraysControl: // the control lane never fills, so there is no load to avoid
		return topology.Hop{Port: s.router.Port(int(u.id), int(p.dst))}
	}
	s.chooser.node, s.chooser.packet = u, p
	hop := s.router.Next(int(u.id), int(p.in), int(p.dst), &p.course)
	if p.course.Adapted() {
		p.flags |= isolatedFlag
	}
	return hop
}
