package lower

import (
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/vefkit/vefkit/vef"
)

// A Graph is a program whose operations have dependencies instead of an order.
// Those that become ready together start in the order of Nodes.
type Graph struct {
	Path   string // of the file
	Size   int    // ranks
	Nodes  []Node
	Edges  []Edge
	Advice string // what [Graph.Remedy] returns
	// Signal is the name under which the nodes marked Aside are counted.
	Signal string

	byRank map[int32][]int32
	comm   Comm
}

// MaxNodes is the most nodes, and the most edges, that a graph can have.
const MaxNodes = math.MaxInt32

// A Node is a Compute, a Send or a Post. The sends that are not Aside get the
// message ids from 0, in order.
type Node struct {
	Kind       Kind
	Aside      bool   // the node is a signal that the reader has added, not one of the program's messages
	Adapter    uint8  // by which a Send leaves its host
	CPU        uint32 // a rank's nodes on one CPU take turns
	Rank, Peer int32
	Tag        int
	Amount     int64 // bytes, or picoseconds
	StartPS    int64 // of a node without dependencies
	Line       int64
}

// An Edge lets node To start once node From, of the same rank, has finished.
type Edge struct {
	From, To int32
	OnStart  bool // or once it has started
}

// Ranks implements Source.
func (g *Graph) Ranks() int { return g.Size }

// Races implements Source.
func (g *Graph) Races() Races { return ByTime }

// Remedy implements Source.
func (g *Graph) Remedy() string { return g.Advice }

// Read implements Source. The calls' order means nothing, so only counting can use them.
func (g *Graph) Read(rank int) Reader {
	if g.byRank == nil {
		g.byRank = map[int32][]int32{}
		for i := range g.Nodes {
			g.byRank[g.Nodes[i].Rank] = append(g.byRank[g.Nodes[i].Rank], int32(i))
		}
	}
	return &nodeReader{graph: g, unread: g.byRank[int32(rank)]}
}

func (g *Graph) call(index int32) Call {
	n := &g.Nodes[index]
	c := Call{Kind: n.Kind, Comm: &g.comm, Peer: int(n.Peer), Tag: n.Tag, Bytes: n.Amount}
	if n.Aside {
		c.Aside = g.Signal
	}
	return c
}

func (g *Graph) place(index int32) string {
	return g.Path + ":" + strconv.FormatInt(g.Nodes[index].Line, 10)
}

// labelAdapters labels every send with its adapter, unless they all use adapter 0.
func (g *Graph) labelAdapters(out *vef.Writer) error {
	isSend := func(n Node) bool { return n.Kind == Send && !n.Aside }
	if !slices.ContainsFunc(g.Nodes, func(n Node) bool { return isSend(n) && n.Adapter > 0 }) {
		return nil
	}
	run := vef.LabelRange{Last: -1, Label: vef.Label{Class: -1, Group: -1}}
	for _, n := range g.Nodes {
		if !isSend(n) {
			continue
		}
		if int(n.Adapter) != run.Adapter && run.Last >= run.First {
			if err := out.AddLabels(run); err != nil {
				return err
			}
			run.First = run.Last + 1
		}
		run.Adapter = int(n.Adapter)
		run.Last++
	}
	return out.AddLabels(run)
}

type nodeReader struct {
	graph  *Graph
	unread []int32
	call   Call
}

func (r *nodeReader) Next() (*Call, error) {
	if len(r.unread) == 0 {
		return nil, io.EOF
	}
	r.call, r.unread = r.graph.call(r.unread[0]), r.unread[1:]
	return &r.call, nil
}

func (r *nodeReader) Place() string     { return r.graph.Path }
func (r *nodeReader) Fraction() float64 { return 0 }
