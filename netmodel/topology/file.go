package topology

import (
	"cmp"
	"io"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/dump"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Read builds the graph of a file, whose format it detects: the output of ibnetdiscover or iblinkinfo, a topology of
// Slurm, ibsim, ns-3 or htsim, DOT, GraphML, or an edge list. The warnings say what was left out or guessed.
func Read(path string) (g *Graph, warnings []string, err error) { return ReadWith(path, ReadOptions{}) }

// ReadOptions say what the hosts of a file are. The zero value leaves that to the file.
type ReadOptions struct {
	// HostsPerSwitch, unless it is 0, means that all nodes are switches, which get so many hosts each.
	HostsPerSwitch int
	// JoinAdapters makes one host of the ports that a machine has in an InfiniBand dump.
	JoinAdapters bool
	// ServerGPUs, if it is over 1, is how many consecutive hosts each machine becomes, in the order of the rails.
	ServerGPUs int
}

// ReadWith is [Read] with options.
func ReadWith(path string, o ReadOptions) (g *Graph, warnings []string, err error) {
	file, err := dump.Read(path, o.HostsPerSwitch)
	if err == nil {
		file, err = file.Group(path, dump.Grouping{JoinAdapters: o.JoinAdapters, ServerGPUs: o.ServerGPUs})
	}
	if err != nil {
		return nil, nil, err
	}
	g = &Graph{hosts: file.Hosts, file: file, firstPort: make([]int32, len(file.Nodes)+1)}
	// A plug is one side of a cable. Sorted by node and by the file's port number, the plugs are the graph's ports.
	type plug struct {
		dump.End
		cable, side int
	}
	plugs := make([]plug, 0, 2*len(file.Cables))
	for i, cable := range file.Cables {
		plugs = append(plugs, plug{cable.Ends[0], i, 0}, plug{cable.Ends[1], i, 1})
	}
	slices.SortFunc(plugs, func(a, b plug) int { return cmp.Or(a.Node-b.Node, a.Port-b.Port) })
	ports := make([][2]int32, len(file.Cables)) // by cable and side: the port's index at its node
	for _, p := range plugs {
		ports[p.cable][p.side] = g.firstPort[p.Node+1]
		g.firstPort[p.Node+1]++
	}
	for node, n := range file.Nodes {
		g.firstPort[node+1] += g.firstPort[node]
		g.levels = append(g.levels, int32(n.Level))
	}
	kinds, instant := map[Link]int32{}, false // instant: some delay was raised to 1 ns
	for _, p := range plugs {
		cable := &file.Cables[p.cable]
		other := cable.Ends[1-p.side].Node
		link := Link{Level: min(g.Level(p.Node), g.Level(other)), Rate: cable.Rate, ErrorRate: cable.ErrorRate}
		if cable.Delay >= 0 {
			link.Delay, instant = max(cable.Delay, unit.Nanosecond), instant || cable.Delay < unit.Nanosecond
		}
		if _, ok := kinds[link]; !ok {
			kinds[link], g.linkKinds = int32(len(g.linkKinds)), append(g.linkKinds, link)
		}
		g.ends = append(g.ends, end{node: int32(other), port: uint16(ports[p.cable][1-p.side]), kind: kinds[link]})
		g.filePorts = append(g.filePorts, int32(p.Port))
	}
	warnings = file.Warnings
	if instant {
		warnings = append(warnings, path+": delays under 1ns are taken as 1ns")
	}
	return g, warnings, nil
}

// Servers returns the GPU servers and the scale-up network that the graph's file describes, or else the zero value.
// It is exported only for netmodel.
func (g *Graph) Servers() (s dump.Servers) {
	if g.file != nil && g.file.Servers != nil {
		s = *g.file.Servers
	}
	return s
}

// asDump returns the graph as the package dump holds a file. It leaves out the failed links unless all is set.
func (g *Graph) asDump(all bool) *dump.Fabric {
	f := &dump.Fabric{Hosts: g.hosts}
	if g.file != nil {
		f.Format, f.Nodes = g.file.Format, slices.Clone(g.file.Nodes)
	}
	for node := range g.nodes() {
		if g.file == nil {
			f.Nodes = append(f.Nodes, dump.Node{Name: g.Name(node), Level: g.Level(node), Latency: -1})
		}
		for port, e := range g.endsOf(node) {
			if link := g.linkKinds[e.kind]; int(e.node) > node && (all || !link.Failed) {
				here := dump.End{Node: node, Port: g.PortNumber(node, port)}
				there := dump.End{Node: int(e.node), Port: g.PortNumber(g.Peer(node, port))}
				f.Cables = append(f.Cables, dump.Cable{
					Ends: [2]dump.End{here, there},
					Rate: link.Rate, Delay: cmp.Or(link.Delay, -1), ErrorRate: link.ErrorRate,
				})
			}
		}
	}
	return f
}

// asInfiniBand returns the graph with InfiniBand addresses, which are made up if it has none. number gives a port's
// number in that fabric, where ports count from 1.
func (g *Graph) asInfiniBand() (f *dump.Fabric, number func(node, port int) int, err error) {
	f = g.asDump(true)
	before := f.Cables[0].Ends[0].Port
	err = f.Address()
	shift := f.Cables[0].Ends[0].Port - before
	return f, func(node, port int) int { return g.PortNumber(node, port) + shift }, err
}

// A subnet is a graph as its subnet manager's tables speak of it, with a host for each port of an adapter.
type subnet struct {
	*dump.Fabric
	number  func(node, port int) int // as in [Graph.asInfiniBand]
	origins [][]int                  // as in [dump.Fabric]; nil if the nodes are the graph's
}

// nodeOf returns the subnet's node for a switch, or for a port of a host.
func (s *subnet) nodeOf(node, port int) int {
	if s.origins == nil {
		return node
	}
	return s.origins[node][port%len(s.origins[node])]
}

// asSubnet is [Graph.asInfiniBand] for reading a subnet manager's tables. A file whose ports count from 1 may have
// been given to the manager as it is. Made-up addresses would then name the wrong nodes, so nodes without an address
// are matched by name.
func (g *Graph) asSubnet() (*subnet, error) {
	switch {
	case g.file != nil && g.file.Subnet != nil:
		return &subnet{g.file.Subnet, g.PortNumber, g.file.Origins}, nil
	case g.file != nil && !slices.Contains(g.filePorts, 0):
		return &subnet{Fabric: g.file, number: g.PortNumber}, nil
	}
	f, number, err := g.asInfiniBand()
	if err != nil {
		return nil, err
	}
	failed := map[dump.End]bool{} // the export leaves failed links out, so they need no table entries
	for node := range g.nodes() {
		for port, e := range g.endsOf(node) {
			if !g.works(e) {
				failed[dump.End{Node: node, Port: number(node, port)}] = true
			}
		}
	}
	f.Cables = slices.DeleteFunc(f.Cables, func(c dump.Cable) bool { return failed[c.Ends[0]] })
	return &subnet{Fabric: f, number: number}, nil
}

// WriteEdges writes the links that work as an edge list, which [Read] reads.
func (g *Graph) WriteEdges(w io.Writer) error { return g.asDump(false).WriteEdges(w) }

// WriteDOT writes the links that work for Graphviz.
func (g *Graph) WriteDOT(w io.Writer) error { return g.asDump(false).WriteDOT(w) }

// WriteIBSim writes the links that work as ibnetdiscover would, which ibsim and [Read] read.
func (g *Graph) WriteIBSim(w io.Writer) error {
	f := g.asDump(false)
	if err := f.Address(); err != nil {
		return err
	}
	return f.WriteIBSim(w)
}

// WriteTables writes the ports of [Routing.Port] as OpenSM's opensm-lfts.dump, for the fabric that
// [Graph.WriteIBSim] writes.
func (r *Routing) WriteTables(w io.Writer) error {
	_, number, err := r.graph.asInfiniBand()
	f := r.graph.asDump(false)
	err = cmp.Or(err, f.Address())
	if err != nil {
		return err
	}
	return f.WriteRoutes(w, func(node, dst int) int {
		if port := r.Port(node, dst); port != NoPort {
			return number(node, port)
		}
		return dump.NoRoute
	})
}
