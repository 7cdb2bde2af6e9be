// Package queuing has the static queuing schemes, which say what lane a packet takes on each link, so that fewer flows
// suffer head-of-line blocking behind a hot spot. docs/queuing.md gives their rules and sources.
//
// A packet's class names a virtual lane (VL), which here is a set of lanes. The routing names a layer of those for
// each hop, and the scheme a queue within the layer.
//
// A new scheme is one file here, whose init adds a [Variant] to [Variants], and its name and keys in config/queues.go.
package queuing

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// A Scheme is a [Variant] that has been built for one fabric. It is safe for concurrent use.
type Scheme struct {
	variant    Variant
	config     *config.Config
	graph      *topology.Graph
	routes     *topology.Routing
	laneTables *topology.LaneTables // those of topology.sl2vl, which then give the lanes in place of queue

	count, escapeCount      int // the queues in the first layer, and in each other
	lanesPerVL, levelsPerVL int

	// serviceLevel gives a pair of hosts its service level (SL) within a VL, from 0 to levelsPerVL-1. That is
	// count-1 unless the variant fills lane tables. By default the SL is 0.
	serviceLevel func(src, dst int) int
	// queue picks a hop's queue, and by default takes the SL. The result must not be negative, and is taken modulo
	// the layer's queues. It is called for each packet and hop, from any thread, and must not allocate.
	queue func(h hop) int

	// Mapping is nil unless the variant fills lane tables.
	Mapping *Mapping
}

// A hop is a packet's step from a node, which it entered by port in, to the switch peer.
type hop struct {
	topology.Hop
	node, in, peer, dst int
	course              topology.Course // its service level counts within the VL
	next                int             // the output port at peer; set only by [Scheme.usualRoute]
}

// New builds the scheme for a fabric that [Variant.Check] has accepted.
func (v Variant) New(setup Setup) (*Scheme, error) {
	q := &setup.Config.Queues
	s := &Scheme{
		variant: v, config: setup.Config,
		graph: setup.Routes.Graph(), routes: setup.Routes, laneTables: setup.LaneTables,
		count: q.Count, escapeCount: q.EscapeCount, lanesPerVL: setup.Lanes / setup.VLs, levelsPerVL: q.Count,
		serviceLevel: func(int, int) int { return 0 },
		queue:        func(h hop) int { return int(h.course.ServiceLevel) },
	}
	if v.FillsLaneTables {
		s.levelsPerVL = topology.ServiceLevels
	}
	return s, v.build(s)
}

// Start returns the course, with its service level, on which a packet of a VL leaves host src for host dst.
func (s *Scheme) Start(src, dst, vl int) topology.Course {
	return topology.Course{ServiceLevel: uint8(vl*s.levelsPerVL + s.serviceLevel(src, dst))}
}

// Layer returns the first lane of a layer in a course's VL, and how many lanes the layer has.
func (s *Scheme) Layer(layer int, c topology.Course) (first, count int) {
	if int(c.ServiceLevel) >= s.levelsPerVL {
		first = int(c.ServiceLevel) / s.levelsPerVL * s.lanesPerVL
	}
	if layer == 0 {
		return first, s.count
	}
	return first + s.count + (layer-1)*s.escapeCount, s.escapeCount
}

// Lane returns the lane of a packet for host dst, which entered a node by port in (0 at a host) and leaves it by h.
// A host takes all that comes, so the link to a host needs only the first lane of each VL.
func (s *Scheme) Lane(node, in int, h topology.Hop, dst int, c topology.Course) int {
	if s.laneTables != nil {
		return int(s.laneTables.At(node, in, h.Port)[c.ServiceLevel])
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
	if int(c.ServiceLevel) >= s.levelsPerVL {
		c.ServiceLevel %= uint8(s.levelsPerVL)
	}
	return first + s.queue(hop{Hop: h, node: node, in: in, peer: peer, dst: dst, course: c})%count
}

// leafOf returns the number, from 0 and within its plane, of the first switch at a host's ports, or 0 if it is cabled
// only to hosts.
func (s *Scheme) leafOf(host int) int {
	for port := range s.graph.Ports(host) {
		if node, _ := s.graph.Peer(host, port); node >= s.graph.Hosts() {
			return (node - s.graph.Hosts()) / max(s.config.Topology.Planes, 1)
		}
	}
	return 0
}

// bandOf divides the hosts into count runs of consecutive numbers, and returns the run that a host is in.
func (s *Scheme) bandOf(host int) int { return host * s.count / s.graph.Hosts() }
