// Package topology builds the graphs of fabrics, reads those of real ones, and routes through them. It knows nothing of
// packets or queues, so any simulator can use it: a [Graph] says what is at a port, and a [Routing] which port leads to
// a host.
//
// A graph is regular if it comes from a constructor such as [FatTree] or [Torus], and its minimal paths are then
// computed by arithmetic. A graph from [Read] or [New] is irregular, and is routed by search.
//
// Nodes are numbered with the hosts first, switch by switch or on rails server by server, and then the switches,
// starting with those that have hosts. A node's ports are numbered from 0, and all have a link.
package topology

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/dump"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// The limits of a graph.
const (
	MaxHosts       = dump.MaxHosts // 4,194,304
	MaxSwitchPorts = dump.MaxPorts // 8,192
)

const maxPorts = 2 * dump.MaxCables // of all nodes together

// A Graph is the hosts, switches and links of a fabric. Change it only before it is routed.
type Graph struct {
	hosts     int
	firstPort []int32 // by node: the index in ends of its port 0; one more item holds the number of all ports
	ends      []end   // by port, node after node
	linkKinds []Link  // the distinct links; in a regular topology, item n starts as the link of level n
	levels    []int32 // by node: see [Graph.Level]
	failed    int     // how many links have failed
	// hasRegions means that some links are in regions. Their delays then do not follow from their levels, so only a
	// search finds the quickest path.
	hasRegions bool

	regular   paths        // its own, by arithmetic; nil if the graph is irregular
	file      *dump.Fabric // nil unless the graph was read from a file
	filePorts []int32      // by port, as in ends: its number in the file
}

// An end is what a port leads to.
type end struct {
	node int32  // the peer
	kind int32  // the link's index in linkKinds
	port uint16 // the peer's port that leads back
}

// A Link is a cable, which is the same in both directions.
type Link struct {
	// Level is 0 for a host's link. In a tree or an irregular graph it counts upwards from there. In a grid it is the
	// dimension, from 1, and in a topology with groups it is 1 within a group and 2 between groups.
	Level int
	// Rate and Delay are 0 unless a file, [Graph.SetLinks] or [Graph.SetRate] has given them.
	Rate      unit.Rate
	Delay     unit.Time
	ErrorRate float64 // the share of packets that it loses
	Failed    bool    // see [Graph.Fail]
	// Region numbers, from 1, the part of the fabric with a technology of its own to which it belongs, or is 0.
	Region int
}

func (g *Graph) nodes() int                { return len(g.firstPort) - 1 }
func (g *Graph) portID(node, port int) int { return int(g.firstPort[node]) + port }
func (g *Graph) end(node, port int) *end   { return &g.ends[g.portID(node, port)] }
func (g *Graph) endsOf(node int) []end     { return g.ends[g.firstPort[node]:g.firstPort[node+1]] }

// works reports whether a port's link has not failed.
func (g *Graph) works(e end) bool { return g.failed == 0 || !g.linkKinds[e.kind].Failed }

// leadsToSwitch reports whether a port leads to a switch over a link that works.
func (g *Graph) leadsToSwitch(e end) bool { return int(e.node) >= g.hosts && g.works(e) }

// Hosts returns the number of hosts.
func (g *Graph) Hosts() int { return g.hosts }

// Switches returns the number of switches.
func (g *Graph) Switches() int { return g.nodes() - g.hosts }

// Links returns the number of links, with those of the hosts and those that have failed.
func (g *Graph) Links() int { return len(g.ends) / 2 }

// FailedLinks returns the number of links that have failed.
func (g *Graph) FailedLinks() int { return g.failed }

// Ports returns the number of a node's ports. Only a file or [Graph.InPlanes] can give a host more than one.
func (g *Graph) Ports(node int) int { return int(g.firstPort[node+1] - g.firstPort[node]) }

// Peer returns the other end of the link at a node's port.
func (g *Graph) Peer(node, port int) (peer, peerPort int) {
	e := g.end(node, port)
	return int(e.node), int(e.port)
}

// Link returns the link at a node's port.
func (g *Graph) Link(node, port int) Link { return g.linkKinds[g.end(node, port).kind] }

// SetLinks replaces each link by what set returns for it, but never changes whether it has failed. set is called only
// once for all the links that are equal.
func (g *Graph) SetLinks(set func(Link) Link) {
	for i, l := range g.linkKinds {
		g.linkKinds[i] = set(l)
		g.linkKinds[i].Failed = l.Failed
	}
}

// SetRate changes the rate of the link at one port, in both directions.
func (g *Graph) SetRate(node, port int, rate unit.Rate) {
	link := g.Link(node, port)
	link.Rate = rate
	g.SetLink(node, port, link)
}

// SetLink replaces the link at one port, in both directions. Only [Graph.Fail] may change whether it has failed.
func (g *Graph) SetLink(node, port int, link Link) {
	kind := slices.Index(g.linkKinds, link)
	if kind < 0 {
		kind, g.linkKinds = len(g.linkKinds), append(g.linkKinds, link)
	}
	g.end(node, port).kind, g.end(g.Peer(node, port)).kind = int32(kind), int32(kind)
	g.hasRegions = g.hasRegions || link.Region > 0
}

// Level returns a node's height: 0 for a host, 1 for a leaf switch, and one more for each link further from the hosts.
func (g *Graph) Level(node int) int { return int(g.levels[node]) }

// Latency returns a switch's latency, if its file gives one.
func (g *Graph) Latency(node int) (latency unit.Time, given bool) {
	if g.file == nil || g.file.Nodes[node].Latency < 0 {
		return 0, false
	}
	return g.file.Nodes[node].Latency, true
}

// Group returns the group of a switch in a dragonfly, a megafly or a Slim Fly, and otherwise -1.
func (g *Graph) Group(node int) int {
	if s, ok := g.regular.(interface{ group(node int) int }); ok {
		return s.group(node)
	}
	return -1
}

// Dimensions returns the sizes of a torus, a mesh, a HyperX or a KNS of one plane, and otherwise nil. In the numbering
// of the switches that have hosts, the first dimension varies fastest.
func (g *Graph) Dimensions() []int {
	if s, ok := g.regular.(interface{ dimensions() []int }); ok {
		return slices.Clone(s.dimensions())
	}
	return nil
}
