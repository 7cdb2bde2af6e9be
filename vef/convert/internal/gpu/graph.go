package gpu

// A Lane is something that does one thing at a time, such as a CUDA stream or the CPU. Readers number theirs from 1.
type Lane int32

// The special lanes.
const (
	// Main is the lane that the rank's own program follows. It should be the stream that computes most.
	Main Lane = 0
	// NoLane is for a node that follows no other unless it says so.
	NoLane Lane = -1
)

// A Mark says that a step begins or ends.
type Mark uint8

// The marks. Only nodes of the Main lane can have one.
const (
	noMark Mark = iota
	EnterStep
	LeaveStep
)

// A NodeID is a node's place in its graph, from 1. The zero NodeID is the rank's start.
type NodeID int32

// A Node waits for its dependencies and for the previous node of its lane. It then takes DelayPS, and makes its call
// if it has one.
type Node struct {
	DelayPS int64
	Lane    Lane
	Mark    Mark
	// Calls means that the node makes the next of the rank's Ops.
	Calls bool

	endOfDeps int32 // in Graph.deps
}

// A Graph is what one rank does. The zero value is empty.
type Graph struct {
	nodes []Node
	deps  []NodeID
	tails map[Lane]NodeID
}

// Add adds a node that waits for the given earlier ones.
func (g *Graph) Add(n Node, after ...NodeID) NodeID {
	if g.nodes == nil {
		g.nodes, g.tails = make([]Node, 1), map[Lane]NodeID{}
	}
	id := NodeID(len(g.nodes))
	if tail := g.tails[n.Lane]; tail != 0 {
		g.deps = append(g.deps, tail)
	}
	if n.Lane != NoLane {
		g.tails[n.Lane] = id
	}
	g.deps = append(g.deps, after...)
	n.endOfDeps = int32(len(g.deps))
	g.nodes = append(g.nodes, n)
	return id
}

func (g *Graph) depsOf(id NodeID) []NodeID {
	return g.deps[g.nodes[id-1].endOfDeps:g.nodes[id].endOfDeps]
}

// A use says what waits for a node.
type use struct {
	last      NodeID // the last node that does, or 0 if none does
	otherLane bool
	call      bool
}

// close adds a last node to the Main lane that waits for all that nothing else waits for, and returns each node's use.
func (g *Graph) close() []use {
	g.Add(Node{Lane: Main})
	uses := make([]use, len(g.nodes)+1)
	note := func(id NodeID) {
		n := &g.nodes[id]
		for _, dep := range g.depsOf(id) {
			u := &uses[dep]
			u.last, u.call = id, u.call || n.Calls
			u.otherLane = u.otherLane || n.Lane != g.nodes[dep].Lane
		}
	}
	var loose []NodeID
	for id := NodeID(len(g.nodes) - 1); id > 0; id-- {
		if uses[id].last == 0 {
			loose = append(loose, id)
		}
		for _, dep := range g.depsOf(id) {
			uses[dep].last = id
		}
	}
	g.Add(Node{Lane: Main}, loose...)
	for id := range g.nodes[1:] {
		note(NodeID(id + 1))
	}
	return uses
}
