// Package graphfile reads the formats that hold a plain graph: edge lists, DOT, GraphML and Slurm's topology.conf.
//
// Each reader hands its nodes, edges and attributes to a builder. The builder alone decides which edges are one cable,
// which nodes are hosts, and what an attribute says of a rate or a delay, so that all formats agree on those.
package graphfile

import (
	"errors"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Graph has hosts, and every node has a cable.
type Graph struct {
	Format string
	Nodes  []Node
	Cables []Cable
}

// A Node is a host or a switch.
type Node struct {
	Name   string // unique
	IsHost bool
	Rank   int // orders the hosts, and the switches of one level; ties go by the order of Nodes
}

// A Cable joins two different nodes.
type Cable struct {
	Ends  [2]int
	Rate  unit.Rate // 0 if the file gives none
	Delay unit.Time // -1 if the file gives none
}

// Options are what a reader needs besides its file.
type Options struct {
	HostsPerSwitch int // if above 0, all nodes are switches, and get so many hosts
	// The limits are checked while reading, since a few bytes can stand for millions of cables.
	MaxHosts, MaxCables, MaxPorts int
	Formats                       string // lists all formats, for the message about a file that fits none
}

// A Reader reads one format.
type Reader func(*scan.File, Options) (*Graph, error)

// ErrHasHosts refuses [Options.HostsPerSwitch] for a file that has hosts of its own.
var ErrHasHosts = errors.New("topology.hosts_per_switch is for a graph of switches, " +
	"and this file says which nodes are hosts: leave the key out")

// ReaderOf returns the reader of the format that a file announces, or nil. head has its first lines.
func ReaderOf(f *scan.File, head []string) Reader {
	switch {
	case isDOT(f.Text):
		return readDOT
	case head[0][0] == '<' && slices.ContainsFunc(head, graphMLStart().MatchString):
		return readGraphML
	case hostsLine().MatchString(head[0]): // as in our own export, whose nodes may have any names
		return ReadEdges
	case slices.ContainsFunc(head, slurmSwitch().MatchString):
		return readSlurm
	}
	return nil
}

// A builder collects a file's graph.
type builder struct {
	*scan.File
	Options
	format string
	nodes  []node
	index  map[string]int // by id
	edges  []edge
	keys   map[string]edgeKey
	// isBareList means that nothing but the lines' shape says that the file is a graph.
	isBareList bool
}

type node struct {
	id string
	nodeTraits
	place  int // a host's position among those that the file lists, if it does
	degree int
}

type edge struct {
	ends  [2]int
	ports [2]string // empty unless the file names them
	line  int       // 0 if unknown
	edgeTraits
	isDirected bool
	parallels  int // how many more of the same the edge stands for
}

func newBuilder(f *scan.File, o Options, format string) *builder {
	return &builder{File: f, Options: o, format: format, index: map[string]int{}, keys: map[string]edgeKey{}}
}

// node returns the index of the node with an id, which it adds with the given traits if it is new.
func (b *builder) node(id string, traits nodeTraits) int {
	i, ok := b.index[id]
	if !ok {
		i = len(b.nodes)
		b.index[id], b.nodes = i, append(b.nodes, node{id: id, nodeTraits: traits})
	}
	return i
}

func (b *builder) quote(node int) string { return scan.Quote(b.nodes[node].id) }

// place names an edge as the example of a warning.
func (b *builder) place(e edge) string {
	if e.line > 0 {
		return scan.AtLine(e.line)
	}
	return b.quote(e.ends[0]) + " to " + b.quote(e.ends[1])
}

// add adds an edge and its parallels.
func (b *builder) add(e edge) error {
	if e.ends[0] == e.ends[1] {
		b.Warn("edges from a node to itself are left out", b.quote(e.ends[0]))
		return nil
	}
	if len(b.edges)+e.parallels >= b.MaxCables {
		return b.Errorf(e.line, "there are over %d edges, which is the limit: use fewer", b.MaxCables)
	}
	for _, end := range e.ends {
		b.nodes[end].degree += 1 + e.parallels
		if b.nodes[end].degree > 2*b.MaxPorts { // each cable may be listed from both ends
			return b.Errorf(e.line, "%s has over %d cables, which is the limit: split it", b.quote(end), b.MaxPorts)
		}
	}
	for range 1 + e.parallels {
		b.edges = append(b.edges, e)
	}
	return nil
}

func (b *builder) graph() (*Graph, error) {
	if len(b.edges) == 0 {
		return nil, b.Errorf(0, "the file, read as %s, has no cable: give a whole fabric", b.format)
	}
	b.joinDirections()
	if err := b.findHosts(); err != nil {
		return nil, err
	}
	g := &Graph{Format: b.format, Nodes: make([]Node, 0, len(b.nodes)), Cables: make([]Cable, len(b.edges))}
	number, hasHosts := make([]int, len(b.nodes)), false
	var roles []role // by node of g
	for i, name := range b.names() {
		switch n := b.nodes[i]; {
		case n.degree > 0:
			number[i], hasHosts, roles = len(g.Nodes), hasHosts || n.role == hostRole, append(roles, n.role)
			g.Nodes = append(g.Nodes, Node{name, n.role == hostRole, n.place})
		case n.role == hostRole:
			return nil, b.Errorf(0, "the host %s has no cable: connect it or remove it", scan.Quote(name))
		case n.role != groupRole:
			b.Warn("nodes without a cable are left out", scan.Quote(name))
		}
	}
	for i, e := range b.edges {
		g.Cables[i] = Cable{[2]int{number[e.ends[0]], number[e.ends[1]]}, e.rate(), e.delay()}
	}
	if hasHosts {
		return g, nil
	}
	return g, b.addHosts(g, roles)
}

// generatedID matches the ids that graph tools and ibtopotool make up.
var generatedID = scan.Pattern(`^(n?\d+(::n\d+)*|[SHR]-[0-9a-f]{16})$`)

// names returns the nodes' ids, or their labels if the ids are generated and the labels tell the nodes apart.
func (b *builder) names() []string {
	names, isTaken := make([]string, len(b.nodes)), map[string]bool{}
	byLabel := true
	for _, n := range b.nodes {
		if n.degree > 0 && byLabel {
			byLabel = n.label != "" && !isTaken[n.label] && generatedID().MatchString(n.id)
			isTaken[n.label] = true
		}
	}
	for i, n := range b.nodes {
		names[i] = n.id
		if byLabel && n.degree > 0 {
			names[i] = n.label
		}
	}
	return names
}

// checkID refuses an id that would leave a node without a name.
func (b *builder) checkID(line int, id string) error {
	if id == "" {
		return b.Errorf(line, "a node of this %s file has no name: give it one", b.format)
	}
	return nil
}
