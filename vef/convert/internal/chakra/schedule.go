package chakra

import (
	"fmt"
	"math"
	"slices"

	"github.com/vefkit/vefkit/vef/convert/internal/clockheap"
	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// VEF cannot leave it to the replay which of two ready nodes goes first. That is decided on a nominal network, where a
// call takes this latency and this time for each byte of its input.
const (
	nominalLatencyPS = 10e6
	nominalBytePS    = 20 // 400 Gb/s
)

// A scheduler runs the graphs of all files together, and adds each node to its rank's [gpu.Graph] as it starts. A
// collective starts when it is ready on all members, so they issue those of a group in one order, which respects the
// dependencies of each.
type scheduler struct {
	runs   []*run
	byRank map[int]*run
	nowPS  int64
	events clockheap.Heap[event]
	count  int64 // of the events so far, which orders those of one moment

	members  map[string]int           // by a group's name: the files that have collectives in it
	entered  map[collectiveKey][]item // the members on which a collective is ready
	sent     map[channel][]int64      // when the messages arrive that no receive has taken yet
	awaiting map[channel][]item       // the receives that have no message yet
}

// A run is the state of one file.
type run struct {
	*file
	graph      gpu.Graph
	unmet      []int32      // by node: its dependencies that have not ended
	added      []gpu.NodeID // by node: its place in graph, or 0 until it starts
	successors [][]int32
	main       gpu.Lane // the lane that becomes gpu.Main
	queues     []queue  // by lane
}

// A queue holds the computations that are ready for a resource. The one with the lowest id goes first.
type queue struct {
	busy  bool
	ready clockheap.Heap[int32]
}

type item struct {
	*run
	index int32
}

func (it item) node() *node { return &it.nodes[it.index] }

// An event is the end of a node, or else the moment for its lane to start one. That comes after all ends of the moment.
type event struct {
	item
	isEnd bool
}

type collectiveKey struct {
	group string
	key   gpu.Key
}

type channel struct{ source, destination, tag int }

// schedule folds each file's graph into its rank.
func schedule(in *input.Input, files []*file) error {
	s := &scheduler{
		byRank: map[int]*run{}, members: map[string]int{}, entered: map[collectiveKey][]item{},
		sent: map[channel][]int64{}, awaiting: map[channel][]item{},
	}
	for _, f := range files {
		r := newRun(f)
		s.runs, s.byRank[f.Number] = append(s.runs, r), r
		for g := range f.counts {
			s.members[g.Name]++
		}
	}
	for _, r := range s.runs {
		for index := range r.nodes {
			if r.unmet[index] == 0 {
				s.ready(item{r, int32(index)})
			}
		}
	}
	for steps := 0; len(s.events) > 0; steps++ {
		if steps%(1<<14) == 0 && in.Interrupted() != nil {
			return in.Interrupted()
		}
		s.nowPS = s.events[0].Clock
		if e := s.events.Pop(); e.isEnd {
			s.end(e.item)
		} else {
			s.dispatch(e.run, e.node().lane)
		}
	}
	if err := s.explainStall(); err != nil {
		return err
	}
	for _, r := range s.runs {
		r.Fold(&r.graph)
		r.graph = gpu.Graph{}
	}
	return nil
}

func newRun(f *file) *run {
	r := &run{
		file: f, unmet: make([]int32, len(f.nodes)), added: make([]gpu.NodeID, len(f.nodes)),
		successors: make([][]int32, len(f.nodes)), queues: make([]queue, len(f.lanes)+1),
	}
	busyPS := make([]int64, len(r.queues))
	for i, n := range f.nodes {
		for _, dep := range f.depsOf(i) {
			r.successors[dep] = append(r.successors[dep], int32(i))
			r.unmet[i]++
		}
		if n.durationPS > 0 {
			busyPS[n.lane] += n.durationPS
		}
	}
	r.main = gpu.Lane(slices.Index(busyPS, slices.Max(busyPS)))
	// The whole trace is one step, which stays open until the rank ends.
	r.graph.Add(gpu.Node{Lane: gpu.Main, Mark: gpu.EnterStep})
	return r
}

func (s *scheduler) endAt(ps int64, it item) {
	s.count++
	s.events.Push(min(ps, math.MaxInt64/2), s.count, event{it, true})
}

// wake has the lane of a node look for work.
func (s *scheduler) wake(it item) {
	s.count++
	s.events.Push(s.nowPS, math.MaxInt64/2+s.count, event{it, false})
}

func nominalPS(op *gpu.Op) int64 { return nominalLatencyPS + op.Bytes*nominalBytePS }

// start adds a node to its rank's graph.
func (it item) start() {
	n := it.node()
	added := gpu.Node{Lane: n.lane, DelayPS: n.durationPS, Calls: n.op != nil}
	if n.op != nil {
		it.Ops = append(it.Ops, *n.op)
	} else if n.durationPS == 0 { // it takes no turn
		added.Lane = gpu.NoLane
	}
	if added.Lane == it.main {
		added.Lane = gpu.Main
	}
	var after []gpu.NodeID
	for _, dep := range it.depsOf(int(it.index)) {
		after = append(after, it.added[dep])
	}
	it.added[it.index] = it.graph.Add(added, after...)
}

// ready handles a node whose dependencies have ended.
func (s *scheduler) ready(it item) {
	switch n := it.node(); {
	case n.op == nil && n.durationPS > 0:
		it.queues[n.lane].ready.Push(int64(n.id>>1), int64(n.id&1), it.index)
		s.wake(it)
	case n.op == nil:
		it.start()
		s.endAt(s.nowPS, it)
	case n.op.Kind == gpu.Collective:
		s.enter(it)
	case n.op.Kind == gpu.Send:
		it.start()
		s.endAt(s.nowPS, it)
		c := channel{it.Number, n.op.Peer, n.op.Tag}
		s.sent[c] = append(s.sent[c], s.nowPS+nominalPS(n.op))
		s.deliver(c)
	case s.byRank[n.op.Peer] == nil: // a receive from a rank without a file
		it.start()
		s.endAt(s.nowPS+nominalPS(n.op), it)
	default:
		it.start()
		c := channel{n.op.Peer, it.Number, n.op.Tag}
		s.awaiting[c] = append(s.awaiting[c], it)
		s.deliver(c)
	}
}

func (s *scheduler) enter(it item) {
	op := it.node().op
	key := collectiveKey{op.Group.Name, op.Key}
	s.entered[key] = append(s.entered[key], it)
	if len(s.entered[key]) < s.members[key.group] {
		return
	}
	for _, member := range s.entered[key] {
		member.start()
		s.endAt(s.nowPS+nominalPS(op), member)
	}
	delete(s.entered, key)
}

// deliver gives a channel's oldest message to its oldest receive, if it has both.
func (s *scheduler) deliver(c channel) {
	if len(s.sent[c]) > 0 && len(s.awaiting[c]) > 0 {
		s.endAt(max(s.nowPS, s.sent[c][0]), s.awaiting[c][0])
		s.sent[c], s.awaiting[c] = s.sent[c][1:], s.awaiting[c][1:]
	}
}

func (s *scheduler) dispatch(r *run, index gpu.Lane) {
	if l := &r.queues[index]; !l.busy && len(l.ready) > 0 {
		it := item{r, l.ready.Pop()}
		l.busy = true
		it.start()
		s.endAt(s.nowPS+it.node().durationPS, it)
	}
}

func (s *scheduler) end(it item) {
	if n := it.node(); n.durationPS > 0 {
		it.queues[n.lane].busy = false
		s.wake(it)
	}
	for _, next := range it.successors[it.index] {
		it.unmet[next]--
		if it.unmet[next] == 0 {
			s.ready(item{it.run, next})
		}
	}
}

// explainStall names a node that keeps others from starting, if there is one.
func (s *scheduler) explainStall() error {
	const remedy = "check that the files are those of one trace, and that they are whole"
	unanswered := map[item]bool{}
	for _, receives := range s.awaiting {
		for _, it := range receives {
			unanswered[it] = len(it.successors[it.index]) > 0
		}
	}
	var cycle error
	for _, r := range s.runs {
		for i, n := range r.nodes {
			switch {
			case unanswered[item{r, int32(i)}]:
				return fmt.Errorf("%s, node %d: rank %d never sends this message with tag %d, or only after it: %s",
					r.Path, n.id, n.op.Peer, n.op.Tag, remedy)
			case r.added[i] == 0 && r.unmet[i] == 0:
				return fmt.Errorf("%s, node %d: some member never comes to this %s, or only after it: %s",
					r.Path, n.id, n.op.Name(), remedy)
			case r.added[i] == 0 && cycle == nil:
				cycle = fmt.Errorf("%s, node %d: this can never start, since its dependencies lead to a cycle: "+
					"correct its data_deps", r.Path, n.id)
			}
		}
	}
	return cycle
}
