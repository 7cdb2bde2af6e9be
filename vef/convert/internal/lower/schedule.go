package lower

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/clockheap"
)

// VEF cannot leave it to the replay which of two ready computations goes first, or which message a receive gets. Both
// are decided on a nominal network with this latency and time per byte. On a network without delay, a computation
// that needs a message would get ahead of one that could overlap with the transfer.
const (
	nominalLatencyPS = 1e6
	nominalBytePS    = 80 // 100 Gb/s
)

// A scheduler runs a graph's nodes in the order in which they become ready on the nominal network. A rank's own
// program does only the computation of CPU 0. The rank's agent sends and receives, so that each node waits only for
// its dependencies.
type scheduler struct {
	*lowering
	graph     *Graph
	edges     []Edge // by From
	states    []nodeState
	hosts     map[int32]*host
	ready     clockheap.Heap[int32]
	receivers map[*receive]int32 // the posted nodes without a message
	finished  int
}

type nodeState struct {
	milestones []*milestone // what it must wait for
	clock      int64        // when it is ready
	id         int64        // of a send
	firstEdge  int32
	unmet      int32 // dependencies
	queued     bool  // it has waited for its CPU
}

// Lower is [Lower] for a graph, whose messages are bare flows.
func (g *Graph) Lower(ctx context.Context, out *vef.Writer, progress func(float64)) (Report, error) {
	s := newScheduler(newLowering(ctx, g, vef.BareFlows, out), g)
	for steps := 0; len(s.ready) > 0; steps++ {
		if steps%(1<<14) == 0 {
			progress(float64(s.finished) / float64(len(g.Nodes)))
			if ctx.Err() != nil {
				return Report{}, ctx.Err()
			}
		}
		index := s.ready.Pop()
		if err := cmp.Or(s.start(index), s.err); err != nil {
			return Report{}, fmt.Errorf("%s: %w", g.place(index), err)
		}
	}
	if err := s.explainStall(); err != nil {
		return Report{}, err
	}
	for _, r := range s.ranks {
		for _, id := range s.hosts[int32(r.index)].endings {
			s.awaitMessage(&r.strand, id)
		}
		s.writeMarker(&r.strand)
	}
	if err := cmp.Or(s.err, g.labelAdapters(out)); err != nil {
		return Report{}, fmt.Errorf("%s: %w", g.Path, err)
	}
	return s.finish()
}

func newScheduler(l *lowering, g *Graph) *scheduler {
	s := &scheduler{
		lowering: l, graph: g, edges: g.Edges, states: make([]nodeState, len(g.Nodes)),
		hosts: map[int32]*host{}, receivers: map[*receive]int32{},
	}
	slices.SortFunc(s.edges, func(a, b Edge) int { return cmp.Compare(a.From, b.From) })
	for i, e := range slices.Backward(s.edges) {
		s.states[e.From].firstEdge = int32(i)
		s.states[e.To].unmet++
	}
	for i, n := range g.Nodes {
		s.addHost(n.Rank)
		if n.Kind == Send {
			s.addHost(n.Peer)
		}
		state := &s.states[i]
		if n.Kind == Send && !n.Aside {
			state.id = l.nextID
			l.nextID++
		}
		if state.unmet == 0 {
			state.clock = n.StartPS
			s.schedule(int32(i))
		}
	}
	return s
}

// addHost makes a rank at its first use, since a graph may declare far more than it uses.
func (s *scheduler) addHost(rank int32) {
	if s.hosts[rank] == nil {
		s.hosts[rank] = &host{rank: s.addRank(int(rank)), origin: &milestone{id: atStart}}
	}
}

func (s *scheduler) schedule(index int32) { s.ready.Push(s.states[index].clock, int64(index), index) }

func (s *scheduler) start(index int32) error {
	n, state := &s.graph.Nodes[index], &s.states[index]
	h := s.hosts[n.Rank]
	cpu, computes := h.cpu(n.CPU), n.Kind == Compute && n.Amount > 0
	if n.StartPS > 0 && !state.queued {
		state.milestones = append(state.milestones, s.milestoneAt(h, n.StartPS))
	}
	if cpu.free > state.clock && !state.queued {
		state.milestones, state.clock, state.queued = append(state.milestones, cpu.last), cpu.free, true
		if !computes { // it must not match before its time
			s.schedule(index)
			return nil
		}
	}
	call := s.graph.call(index)
	if err := s.report.count(&call); err != nil {
		return err
	}
	state.milestones = distinct(state.milestones)
	if n.Kind == Send || len(state.milestones) > maxMilestones {
		state.milestones = append(state.milestones[:0], s.join(h, state.milestones))
	}
	s.notify(index, true)
	switch {
	case computes:
		state.clock = add(state.clock, n.Amount)
		cpu.free, cpu.last = state.clock, s.compute(h, cpu, state.milestones, n.Amount)
		state.milestones = append(state.milestones[:0], cpu.last)
	case n.Kind == Send:
		s.sendNode(index, &call)
	case n.Kind == Post:
		w, err := s.postReceive(h.rank, &call)
		s.receivers[w] = index
		if err == nil && w.message != nil {
			s.receiveNode(w)
		}
		return err
	}
	s.notify(index, false)
	return nil
}

func (s *scheduler) sendNode(index int32, c *Call) {
	n, state := &s.graph.Nodes[index], &s.states[index]
	to := s.hosts[n.Peer].rank
	if n.Aside {
		state.id = s.nextID
		s.nextID++
	}
	chain := s.gather(s.hosts[n.Rank], state.milestones)
	s.write(&chain.strand, vef.Record{ID: state.id, Dst: s.agentOf(to), Bytes: c.Bytes})
	m := &message{channel: channel{c.Comm, int(n.Rank), c.Tag}, id: state.id, clock: state.clock}
	if n.Peer != n.Rank {
		m.clock = add(m.clock, nominalLatencyPS+min(c.Bytes, 1<<54)*nominalBytePS)
	}
	if w := s.deliver(to, m); w != nil {
		s.receiveNode(w)
	}
}

// receiveNode finishes a posted node that has its message.
func (s *scheduler) receiveNode(w *receive) {
	index := s.receivers[w]
	delete(s.receivers, w)
	state := &s.states[index]
	state.milestones = append(state.milestones, &milestone{id: w.message.id})
	state.clock = max(state.clock, w.message.clock)
	s.notify(index, false)
}

func (s *scheduler) edgesFrom(index int32) []Edge {
	edges, count := s.edges[s.states[index].firstEdge:], 0
	for count < len(edges) && edges[count].From == index {
		count++
	}
	return edges[:count]
}

// isRequired reports whether some node waits for this one to finish.
func (s *scheduler) isRequired(index int32) bool {
	return slices.ContainsFunc(s.edgesFrom(index), func(e Edge) bool { return !e.OnStart })
}

// notify tells a node's successors that it has started or, if started is false, that it has finished.
func (s *scheduler) notify(index int32, started bool) {
	from := &s.states[index]
	for _, e := range s.edgesFrom(index) {
		if to := &s.states[e.To]; e.OnStart == started {
			to.milestones, to.clock = append(to.milestones, from.milestones...), max(to.clock, from.clock)
			to.unmet--
			if to.unmet == 0 {
				s.schedule(e.To)
			}
		}
	}
	if started {
		return
	}
	if n := &s.graph.Nodes[index]; !n.Aside && !s.isRequired(index) {
		s.endWith(s.hosts[n.Rank], from.milestones)
	}
	from.milestones = nil
	s.finished++
}

// explainStall names the first node that keeps others from starting, if there is one.
func (s *scheduler) explainStall() error {
	stuck := slices.IndexFunc(s.states, func(state nodeState) bool { return state.unmet > 0 })
	if stuck < 0 {
		return nil
	}
	first, awaited := int32(MaxNodes), (*receive)(nil)
	for w, index := range s.receivers {
		if index < first && s.isRequired(index) {
			first, awaited = index, w
		}
	}
	if awaited == nil {
		return fmt.Errorf("%s: this can never start, since its dependencies lead to a cycle: %s",
			s.graph.place(int32(stuck)), s.graph.Advice)
	}
	return fmt.Errorf("%s: rank %d %s, which is never sent, or only after this: %s",
		s.graph.place(first), s.graph.Nodes[first].Rank, awaited.describe(), s.graph.Advice)
}
