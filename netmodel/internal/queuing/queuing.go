// Package queuing has the static queuing schemes, which say what lane a packet takes
// on each link. docs/queuing.md gives their rules and sources.
//
// A packet's class names a virtual lane (VL), which is a set of lanes. The routing names a layer of
// those for each hop, and the scheme a queue within it.
package queuing

import (
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// A Scheme is safe for concurrent use.
type Scheme struct {
	graph         *topology.Graph
	routes        *topology.Routing
	count, escape int // queues in the first layer, and in each other
	// Each VL has so many lanes, and so many service levels.
	lanes, levels int

	// level gives a route its service level. queue may be larger than the layer.
	level func(src, dst int) int
	queue func(h hop) int
	given *topology.LaneTables // of the fabric, which then decide alone

	// Mapping is nil unless the scheme is voqsw.
	Mapping *Mapping
}

// A hop is a packet's step from a node to the switch peer.
type hop struct {
	topology.Hop
	node, in, peer, dst int
	course              topology.Course
	next                int // the port after, only in a usual route
}

// New computes the scheme's tables, if it has any.
func New(c *resolve.Config) (*Scheme, error) {
	g := c.Routes.Graph()
	s := &Scheme{
		graph: g, routes: c.Routes, count: c.Queues.Count, escape: c.Queues.EscapeCount, given: c.LaneTables,
		level: func(int, int) int { return 0 }, queue: func(h hop) int { return int(h.course.ServiceLevel) },
	}
	s.lanes, s.levels = c.OrdinaryLanes()/c.VLs(), s.count
	if c.Queues.Scheme == "voqsw" {
		s.levels = topology.ServiceLevels
	}
	q := s.count
	band := func(host int) int { return host * q / g.Hosts() }
	leaf := func(host int) int {
		node, _ := g.Peer(host, 0)
		return node - g.Hosts()
	}
	// hierarchical goes by a part of the fabric in the first layer, and then by the host.
	hierarchical := func(part func(host int) int) func(hop) int {
		return func(h hop) int {
			if h.Layer == 0 {
				return part(h.dst)
			}
			return h.dst
		}
	}
	switch c.Queues.Scheme {
	case "dbbm", "voqnet":
		s.level, s.queue = func(_, dst int) int { return dst % q }, func(h hop) int { return h.dst }
	case "obqa":
		s.queue = s.nextOutput
	case "vftree":
		s.level = func(src, dst int) int { return ((leaf(dst)-leaf(src))%q + q) % q }
	case "flow2sl":
		s.level = func(src, dst int) int { return (band(dst) - band(src) + q) % q }
	case "bbq":
		s.level = func(_, dst int) int { return band(dst) }
	case "virtual-networks":
		s.level = func(src, dst int) int { return (src + dst) % q }
	case "h2lq":
		s.queue = hierarchical(func(host int) int { return g.Group(g.Hosts() + leaf(host)) })
	case "sf2lq":
		s.queue = hierarchical(leaf)
	case "path2sl":
		s.spreadPaths()
	case "voqsw":
		return s, s.mapOutputs(&c.Queues)
	}
	return s, nil
}

func (s *Scheme) nextOutput(h hop) int { return max(s.routes.Expect(h.peer, h.dst, h.course), 0) }

// Start returns the course with which a packet of a VL leaves its source.
func (s *Scheme) Start(src, dst, vl int) topology.Course {
	return topology.Course{ServiceLevel: uint8(vl*s.levels + s.level(src, dst))}
}

// Layer returns the first of a layer's lanes in a course's VL, and how many it has.
func (s *Scheme) Layer(layer int, c topology.Course) (first, count int) {
	if int(c.ServiceLevel) >= s.levels {
		first = int(c.ServiceLevel) / s.levels * s.lanes
	}
	if layer == 0 {
		return first, s.count
	}
	return first + s.count + (layer-1)*s.escape, s.escape
}

// Lane returns that of a packet for host dst, which entered a node by port in (0 at a host) and
// leaves it by h. A host takes all that comes, so the link to it needs only the first lane of each VL.
func (s *Scheme) Lane(node, in int, h topology.Hop, dst int, c topology.Course) int {
	if s.given != nil {
		return int(s.given.At(node, in, h.Port)[c.ServiceLevel])
	}
	first, count := s.Layer(h.Layer, c)
	if count == 1 {
		return first
	}
	peer, _ := s.graph.Peer(node, h.Port)
	if peer < s.graph.Hosts() {
		first, _ = s.Layer(0, c)
		return first
	}
	if int(c.ServiceLevel) >= s.levels {
		c.ServiceLevel %= uint8(s.levels)
	}
	return first + s.queue(hop{Hop: h, node: node, in: in, peer: peer, dst: dst, course: c})%count
}

// eachRoute visits the usual route of every pair of hosts, destination by destination, without its
// last link. The level that visit returns becomes the route's.
func (s *Scheme) eachRoute(visit func(route []hop) (level int)) {
	hosts := s.graph.Hosts()
	levels := make([]uint8, hosts*hosts)
	var route []hop
	for dst := range hosts {
		for src := range hosts {
			route = s.usualRoute(route[:0], src, dst)
			if len(route) > 0 {
				levels[dst*hosts+src] = uint8(visit(route))
			}
		}
	}
	s.level = func(src, dst int) int { return int(levels[dst*hosts+src]) }
}

// usualRoute is empty if the route does not arrive.
func (s *Scheme) usualRoute(route []hop, src, dst int) []hop {
	for node, in := src, 0; src != dst && len(route) <= s.graph.Switches(); {
		port := s.routes.Port(node, dst)
		if port == topology.NoPort {
			break
		}
		peer, peerPort := s.graph.Peer(node, port)
		if len(route) > 0 {
			route[len(route)-1].next = port
		}
		if peer == dst {
			return route
		} else if peer < s.graph.Hosts() {
			break
		}
		route = append(route, hop{Hop: topology.Hop{Port: port}, node: node, in: in, peer: peer, dst: dst})
		node, in = peer, peerPort
	}
	return route[:0]
}
