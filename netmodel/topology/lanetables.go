package topology

import (
	"errors"
	"io"

	"github.com/vefkit/vefkit/netmodel/internal/dump"
)

// InfiniBand has 16 service levels (SLs), and 15 virtual lanes (VLs) for data. A table that names lane 15 drops the
// packet.
const (
	ServiceLevels = 16
	DataLanes     = 15
)

// LaneTables are InfiniBand's SL-to-VL tables: for each input and output of a node, the lane of each
// service level. A host has only input 0.
type LaneTables struct {
	graph *Graph
	first []int // by node: the index of its first row
	rows  [][ServiceLevels]uint8
}

// NewLaneTables returns tables that put everything in lane 0.
func (g *Graph) NewLaneTables() (*LaneTables, error) {
	t, rows := &LaneTables{graph: g}, 0
	for node := range g.nodes() {
		t.first, rows = append(t.first, rows), rows+t.inputs(node)*g.Ports(node)
	}
	if rows*ServiceLevels > 2*maxEntries {
		return nil, errors.New("the fabric is too large for SL-to-VL tables")
	}
	t.rows = make([][ServiceLevels]uint8, rows)
	return t, nil
}

func (t *LaneTables) inputs(node int) int {
	if node < t.graph.hosts {
		return 1
	}
	return t.graph.Ports(node)
}

// At returns the lane of each service level for a node's input and output. The caller may change the row.
func (t *LaneTables) At(node, in, out int) *[ServiceLevels]uint8 {
	return &t.rows[t.first[node]+in*t.graph.Ports(node)+out]
}

// ReadLaneTables reads opensm-sl2vl.dump, the output of smpquery sl2vl, or opensm.conf. The warnings say
// what was left out; rows that are missing put everything in lane 0.
func (g *Graph) ReadLaneTables(path string) (t *LaneTables, warnings []string, err error) {
	s, err := g.asSubnet()
	if err != nil {
		return nil, nil, err
	}
	rows, warnings, err := s.ReadLanes(path)
	if err == nil {
		t, err = g.NewLaneTables()
	}
	if err != nil {
		return nil, nil, err
	}
	nodes, ports := map[int]int{}, map[dump.End]int{} // the graph's, by the subnet's
	for node := range g.nodes() {
		for port := range g.Ports(node) {
			at := dump.End{Node: s.nodeOf(node, port)} // a host's row is for port 0
			if node >= g.hosts {
				at.Port = s.number(node, port)
			}
			nodes[at.Node], ports[at] = node, port
		}
	}
	for _, row := range rows {
		in, hasIn := ports[dump.End{Node: row.Node, Port: row.In}]
		out, hasOut := ports[dump.End{Node: row.Node, Port: row.Out}]
		if node := nodes[row.Node]; hasIn && hasOut { // or else the port is that of a machine that was left out
			*t.At(node, in%t.inputs(node), out) = row.Lanes
		}
	}
	return t, warnings, nil
}

// Write writes the tables as OpenSM's opensm-sl2vl.dump, for the fabric that [Graph.WriteIBSim] writes.
func (t *LaneTables) Write(w io.Writer) error {
	g := t.graph
	file, number, err := g.asInfiniBand()
	if err != nil {
		return err
	}
	var rows []dump.LaneTable
	for node := range g.nodes() {
		if node < g.hosts {
			rows = append(rows, dump.LaneTable{Node: node, Lanes: *t.At(node, 0, 0)})
			continue
		}
		for out, to := range g.endsOf(node) {
			for in, from := range g.endsOf(node) {
				if g.works(from) && g.works(to) {
					rows = append(rows, dump.LaneTable{
						Node: node, In: number(node, in), Out: number(node, out), Lanes: *t.At(node, in, out),
					})
				}
			}
		}
	}
	return file.WriteLanes(w, rows)
}
