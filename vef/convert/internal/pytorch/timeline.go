package pytorch

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
)

// cpuLane has the launches and the waits of all threads, in the order of time. The threads take turns: the forward
// pass runs on one, which then waits while the backward pass runs on another.
const cpuLane gpu.Lane = 1

// A timeline turns a profile into a graph. Each node keeps the time that it took after the last of its dependencies,
// so the graph repeats the recorded run if every call takes as long as it did there.
type timeline struct {
	*profile
	file    *file
	nodes   gpu.Graph
	startNS int64 // of the rank

	streams []stream
	main    *stream // the one that computes most
	cpu     point   // the CPU's latest node
	mainEnd point   // the latest node of the Main lane, which also has the steps and the CPU's waits for all of it
	// hasWaited means that some stream has been told to wait, but the profile does not say which, or for what.
	hasWaited bool
	awaits    bool // something waits for a call
	// justLaunched is the latest work to be launched if that is an NCCL kernel, and otherwise zero.
	justLaunched launchedCall
}

// A launchedCall is the end of an NCCL kernel.
type launchedCall struct {
	point
	isOnMain  bool // it is on the stream that computes most
	isAwaited bool // some stream has been told to wait since its launch
}

// A point is a node, and when it ended in the recorded run. The zero node is the rank's start.
type point struct {
	node gpu.NodeID
	ns   int64
}

// A stream holds what it has been given so far.
type stream struct {
	lane gpu.Lane
	all  []entry
	// computations and calls divide the work among all, which also has the stream's waits for others.
	computations, calls []point
}

type entry struct {
	point
	correlation int64
	kind        entryKind
}

type entryKind uint8

const (
	computation entryKind = iota
	communication
	waiting
)

// An action is something that the CPU does.
type action struct {
	ns    int64
	kind  actionKind
	index int32 // in the profile's steps, work or calls
}

// An actionKind also orders the actions of one moment, so a step's end must be moved before the next one's beginning.
type actionKind uint8

const (
	crossStep actionKind = iota // index is twice the step's, and one more for its end
	makeCall
	giveWork
)

// graph returns the rank's graph, and fills in the file's times, steps and calls.
func (p *profile) graph(f *file) *gpu.Graph {
	span := p.span()
	f.StartNS, f.DurationPS = p.baseNS+span.start, (span.end-span.start)*1000
	for _, s := range p.steps {
		f.steps = append(f.steps, s.number)
	}
	t := &timeline{profile: p, file: f, startNS: span.start, cpu: point{ns: span.start}, mainEnd: point{ns: span.start}}
	t.makeStreams()
	var keys keyMaker
	for _, a := range p.actions(span) {
		switch a.kind {
		case crossStep:
			t.advanceCPU(a.ns)
			mark := []gpu.Mark{gpu.EnterStep, gpu.LeaveStep}[a.index%2]
			t.add(gpu.Node{Lane: gpu.Main, Mark: mark}, a.ns, t.cpu)
		case makeCall:
			t.addCUDACall(&p.calls[a.index])
		case giveWork:
			t.addWork(&p.work[a.index], a.ns, &keys)
		}
	}
	keys.finish(f.Ops)
	if len(f.Ops) > 0 && !t.awaits {
		f.doubts.unawaited++
	}
	return &t.nodes
}

func (t *timeline) makeStreams() {
	t.streams = make([]stream, len(t.profile.streams))
	busyNS := make([]int64, len(t.streams))
	for _, w := range t.work {
		if w.kernel == nil {
			busyNS[w.stream] = min(busyNS[w.stream]+w.end-w.start+1, maxClockNS)
		}
	}
	for i := range t.streams {
		t.streams[i].lane = cpuLane + 1 + gpu.Lane(i)
	}
	t.main = &stream{}
	if most := slices.Max(busyNS); most > 0 {
		t.main = &t.streams[slices.Index(busyNS, most)]
	}
	t.main.lane = gpu.Main
}

// actions returns what the CPU does, in order. Work whose launch is missing, or is recorded too late, is given to its
// stream when it starts, or before the work that follows it there.
func (p *profile) actions(span interval) []action {
	actions := make([]action, 0, len(p.work)+2*len(p.steps))
	launching, nextNS := map[int32]bool{}, slices.Repeat([]int64{math.MaxInt64}, len(p.streams))
	for i, w := range slices.Backward(p.work) {
		if w.kernel != nil && w.kernel.isMerged {
			continue
		}
		nextNS[w.stream] = min(nextNS[w.stream], w.start)
		if w.launch >= 0 {
			launching[p.calls[w.launch].thread] = true
			nextNS[w.stream] = min(nextNS[w.stream], p.calls[w.launch].start)
		}
		actions = append(actions, action{nextNS[w.stream], giveWork, int32(i)})
	}
	for i, c := range p.calls {
		// A thread that launches nothing, such as NCCL's watchdog, holds up no other.
		if c.kind >= streamWait && launching[c.thread] && c.start >= span.start && c.end <= span.end {
			actions = append(actions, action{c.start, makeCall, int32(i)})
		}
	}
	for i, s := range p.steps {
		actions = append(actions, action{s.start, crossStep, int32(2 * i)}, action{s.end, crossStep, int32(2*i + 1)})
	}
	slices.SortFunc(actions, func(a, b action) int {
		return cmp.Or(cmp.Compare(a.ns, b.ns), cmp.Compare(a.kind, b.kind), cmp.Compare(a.index, b.index))
	})
	return actions
}

// add adds a node that ended at endNS, or with its last dependency if that is later. The caller passes the previous
// node of its lane among those, unless that is the Main lane.
func (t *timeline) add(n gpu.Node, endNS int64, after ...point) point {
	readyNS, nodes := t.startNS, make([]gpu.NodeID, 0, 4)
	for _, p := range after {
		if p.node != 0 {
			readyNS, nodes = max(readyNS, p.ns), append(nodes, p.node)
		}
	}
	if n.Lane == gpu.Main {
		readyNS = max(readyNS, t.mainEnd.ns)
	}
	n.DelayPS = max(endNS-readyNS, 0) * 1000
	end := point{t.nodes.Add(n, nodes...), max(endNS, readyNS)}
	if n.Lane == gpu.Main {
		t.mainEnd = end
	}
	return end
}

func (t *timeline) advanceCPU(ns int64) {
	if ns > t.cpu.ns {
		t.cpu = t.add(gpu.Node{Lane: cpuLane}, ns, t.cpu)
	}
}

// last returns what the stream was given last, or the zero entry.
func (s *stream) last() entry {
	if len(s.all) == 0 {
		return entry{}
	}
	return s.all[len(s.all)-1]
}

// addWork adds the work that its stream is given at givenNS.
func (t *timeline) addWork(w *work, givenNS int64, keys *keyMaker) {
	s := &t.streams[w.stream]
	after := []point{s.last().point}
	if w.launch >= 0 {
		t.advanceCPU(givenNS)
		after = append(after, t.cpu)
	}
	after = t.inferWaits(w, after)
	if w.kernel != nil {
		end := t.addKernel(w, after, givenNS, keys)
		s.all, s.calls = append(s.all, entry{end, w.correlation, communication}), append(s.calls, end)
		t.justLaunched = launchedCall{point: end, isOnMain: s == t.main}
		return
	}
	t.justLaunched = launchedCall{}
	end := t.add(gpu.Node{Lane: s.lane}, w.end, after...)
	t.awaits = t.awaits || s.last().kind == communication
	s.all, s.computations = append(s.all, entry{end, w.correlation, computation}), append(s.computations, end)
	if w.launch >= 0 {
		if c := &t.calls[w.launch]; (c.kind == blockingCopy || w.toPageable) && c.end >= w.end {
			t.blockCPU(c.end, end)
		}
	}
}

// addKernel adds the calls of an NCCL kernel, and returns its end. Its duration is left to the replay: most of it is
// the wait for the last rank.
func (t *timeline) addKernel(w *work, after []point, givenNS int64, keys *keyMaker) (end point) {
	lane := t.streams[w.stream].lane
	step := sort.Search(len(t.steps), func(i int) bool { return t.steps[i].start > givenNS }) - 1
	for _, c := range w.kernel.calls {
		end = t.add(gpu.Node{Lane: lane, Calls: true}, w.start, after...)
		after = []point{end}
		c.StartPS, c.EndPS = (w.start-t.startNS)*1000, (max(w.end, end.ns)-t.startNS)*1000
		c.Step, c.Place = step, fmt.Sprint("event ", w.kernel.event)
		if step >= 0 && givenNS > t.steps[step].end {
			c.Step = -1
		}
		if c.Kind == gpu.Collective {
			c.Key = keys.next(t.profile, &c, step, w.launch >= 0)
		}
		t.file.Ops = append(t.file.Ops, c.Op)
	}
	end.ns = max(end.ns, w.end)
	if lane == gpu.Main {
		t.mainEnd = end
	}
	return end
}
