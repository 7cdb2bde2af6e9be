// Package dump reads and writes the files that describe fabrics. It has the formats of InfiniBand's tools, ns-3 and
// htsim itself. Package graphfile reads the formats that hold a plain graph, and package foreign names the others.
//
// Letter case of keywords, the kind and number of blanks, and empty lines never
// matter. A line that is not understood is an error. Errors and warnings name their file.
package dump

import (
	"fmt"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Fabric is a network as a file describes it. It may be disconnected, hosts may be cabled straight to
// each other, and there may be no switch.
type Fabric struct {
	Format   string // such as "ibnetdiscover", "ns-3", "DOT" or "edge list"
	Hosts    int
	Nodes    []Node   // hosts, then switches by rising Level, then the switches that no host can reach
	Cables   []Cable  // each once
	Warnings []string // all that was left out or guessed
	Servers  *Servers // nil unless the file describes a scale-up network

	// After [Fabric.Group], Subnet is the fabric as the subnet manager knows it, in which each port of an adapter is a
	// host. Origins then gives, for each node, the nodes that it was there: one for a switch, and one for each port of
	// a host.
	Subnet  *Fabric
	Origins [][]int

	adapters map[string]sighting // by the name of a host; nil unless the file is from InfiniBand
}

// A Node is a host or a switch.
type Node struct {
	Name    string    // unique in the fabric, without control characters
	Level   int       // links to the nearest host; 1 for a switch that none can reach
	GUID    uint64    // a switch's, or a host's port GUID; 0 if unknown
	LID     int       // 0 if unknown
	Latency unit.Time // of a switch; -1 if the file gives none
}

// A Cable is a link in both directions.
type Cable struct {
	Ends      [2]End
	Rate      unit.Rate // of data; 0 if the file gives none
	Delay     unit.Time // -1 if the file gives none
	ErrorRate float64
}

// An End is a port of a node, numbered as in the file. In formats without port
// numbers they count from 0 in order of appearance, with a switch's hosts first.
type End struct{ Node, Port int }

// The limits of any fabric, whether or not it is from a file.
const (
	MaxHosts  = 1 << 22
	MaxCables = 1 << 24
	MaxPorts  = 1 << 13 // of one node
	// MaxRoutes bounds hosts times switches in a fabric that is routed by tables, as every fabric from a file is.
	MaxRoutes = 1 << 28
)

const (
	maxIBPort = 254
	maxLID    = 0xbfff // the rest are multicast addresses
)

// A link is a cable as seen from one of its nodes.
type link struct {
	port int
	far  End
	rate unit.Rate
}

// links lists the cables of each node, in the order of Cables.
func (f *Fabric) links() [][]link {
	links := make([][]link, len(f.Nodes))
	for _, c := range f.Cables {
		for i, end := range c.Ends {
			links[end.Node] = append(links[end.Node], link{end.Port, c.Ends[1-i], c.Rate})
		}
	}
	return links
}

// countsFromZero reports whether the port numbers are made up. In InfiniBand port 0 has no cable.
func (f *Fabric) countsFromZero() bool {
	for _, c := range f.Cables {
		if c.Ends[0].Port == 0 || c.Ends[1].Port == 0 {
			return true
		}
	}
	return false
}

func guidText(guid uint64) string { return fmt.Sprintf("0x%016x", guid) }
