package flows

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// In htsim a trigger reaches any host at once. Here it is an empty message, sent by the host at which the activating
// flow has arrived. If it goes to that flow's sender it stands for the ACK, and if it stays on the host it takes no
// time.

type trigger struct {
	multishot bool
	count     int // which activation starts the flows; unused if multishot, where each activation starts one

	// These are nodes of the graph: the arrivals that activate it, and the sends that it starts.
	arrivals, starts []int32
}

type graphBuilder struct {
	*lower.Graph
	tags int
}

func (m *matrix) buildGraph() error {
	m.Graph = &lower.Graph{
		Path: m.path, Size: m.Tasks, Signal: "trigger",
		Advice: "make sure that no flow waits for a trigger that only it leads to",
	}
	g, declared := graphBuilder{Graph: m.Graph}, m.triggers
	err := m.eachConnection(func(c *connection) error {
		for _, id := range [...]int64{c.trigger, c.done[0], c.done[1]} {
			if id != 0 && declared[id] == nil {
				return fmt.Errorf("trigger %d is not declared: add a line such as \"trigger id %[1]d oneshot\"", id)
			}
		}
		if len(g.Nodes) > lower.MaxNodes/16 {
			return fmt.Errorf("a matrix with triggers can have at most %d flows: split it", lower.MaxNodes/32)
		}
		sent, arrived := g.message(int32(c.src), int32(c.dst), c.line)
		n := &g.Nodes[sent]
		n.Aside, n.Amount = false, m.scaled(c.bytes)
		if c.trigger == 0 {
			n.StartPS = c.start.since(m.origin)
		} else {
			declared[c.trigger].starts = append(declared[c.trigger].starts, sent)
		}
		for _, id := range c.done {
			if id != 0 {
				declared[id].arrivals = append(declared[id].arrivals, arrived)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(declared)) {
		if err := g.wire(id, declared[id]); err != nil {
			return err
		}
	}
	return nil
}

func (g *graphBuilder) node(kind lower.Kind, rank, peer int32, line int64) int32 {
	g.Nodes = append(g.Nodes, lower.Node{Kind: kind, Aside: true, Rank: rank, Peer: peer, Tag: g.tags, Line: line})
	return int32(len(g.Nodes) - 1)
}

// message adds an empty message, and returns the nodes of its send and its receive.
func (g *graphBuilder) message(from, to int32, line int64) (sent, arrived int32) {
	g.tags++
	return g.node(lower.Send, from, to, line), g.node(lower.Post, to, from, line)
}

func (g *graphBuilder) require(node, before int32) {
	g.Edges = append(g.Edges, lower.Edge{From: before, To: node})
}

// wire lets a trigger's flows wait for its activations.
func (g *graphBuilder) wire(id int64, t *trigger) error {
	if len(t.starts) == 0 {
		return nil
	}
	type relay struct{ activation, host int32 }
	activations, relays := g.collect(t), map[relay]int32{}
	for i, start := range t.starts {
		needed, n := t.count, g.Nodes[start]
		if t.multishot {
			needed = i + 1
		}
		if needed > len(activations) {
			err := fmt.Errorf("the flow never starts, since it needs activation %d of trigger %d, which has %d: "+
				"let more flows activate it", needed, id, len(activations))
			return input.At(g.Path, n.Line, err)
		}
		cause := activations[needed-1]
		if hub, key := g.Nodes[cause].Rank, (relay{cause, n.Rank}); hub != n.Rank {
			if relays[key] == 0 {
				var sent int32
				sent, relays[key] = g.message(hub, n.Rank, n.Line)
				g.require(sent, cause)
			}
			cause = relays[key]
		}
		g.require(start, cause)
	}
	return nil
}

// collect returns a node for each activation, in the order in which they happen.
// Several are counted at the host of the trigger's first flow.
func (g *graphBuilder) collect(t *trigger) (activations []int32) {
	if len(t.arrivals) < 2 {
		return t.arrivals
	}
	first := g.Nodes[t.starts[0]]
	g.tags++
	for i, arrival := range t.arrivals {
		g.require(g.node(lower.Send, g.Nodes[arrival].Rank, first.Rank, first.Line), arrival)
		activations = append(activations, g.node(lower.Post, first.Rank, lower.Any, first.Line))
		if i > 0 {
			g.require(activations[i], activations[i-1])
		}
	}
	return activations
}
