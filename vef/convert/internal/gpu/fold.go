package gpu

import "slices"

// A moment with more terms than these is pinned: records are written for it, and their milestone takes its place. A
// node that other lanes wait for has the lower limit, so that those can add their own terms without being pinned at
// every node.
const (
	maxTerms       = 6
	maxSharedTerms = 2
)

// A folder turns a graph into records that keep its times exactly, on any network.
type folder struct {
	*program
	ops    []Op
	nextOp int32
	start  *milestone
	own    *milestone // the latest of the rank's own chain

	laneChains map[Lane]int32
	// relay is the chain that hands the rank's own whatever that waits for, in the same order. It is 0 until needed.
	relay int32
	// timers holds, for a milestone, the latest term that a chain has counted to from it.
	timers map[*milestone]timer
}

type timer struct {
	ps  int64
	end *milestone
}

// Fold gives the rank its graph, whose nodes must make all of r.Ops in their order. It uses the graph up.
func (r *Rank) Fold(g *Graph) {
	start := &milestone{chain: ownChain, index: startRecord}
	f := &folder{
		program: &r.program, ops: r.Ops, start: start, own: start,
		laneChains: map[Lane]int32{}, timers: map[*milestone]timer{},
	}
	f.add(f.newChain(), dependency{}, 0)
	uses := g.close()
	ends := map[NodeID]moment{} // of the nodes that later ones still wait for
	for id := NodeID(1); int(id) < len(g.nodes); id++ {
		n, ready := &g.nodes[id], moment{{start, 0}}
		for _, dep := range g.depsOf(id) {
			for _, t := range ends[dep] {
				ready = ready.with(t)
			}
			if len(ready) > 8*maxTerms { // a node with very many dependencies would take quadratic time
				ready = f.pin(NoLane, ready)
			}
		}
		for _, dep := range g.depsOf(id) {
			if uses[dep].last == id {
				delete(ends, dep)
			}
		}
		if n.Lane == Main {
			ends[id] = f.foldMain(n, ready, uses[id])
		} else {
			ends[id] = f.foldSide(n, ready, uses[id])
		}
	}
	f.records[startRecord].handOff = len(f.chains) > 1 // the agent's chains begin with it
}

// foldMain returns the end of a node of the Main lane.
func (f *folder) foldMain(n *Node, at moment, u use) moment {
	// The rank waits for a call where its stream does, and not after the computation that follows.
	endsCall := func(t term) bool { return !t.from.isOwn() && t.ps == 0 }
	if slices.ContainsFunc(at, endsCall) {
		at = f.pin(Main, at)
	}
	at.delay(n.DelayPS)
	if n.Calls {
		return f.pin(Main, f.call(Main, f.pin(Main, at), 0))
	}
	if n.Mark != noMark || u.last == 0 || u.call || len(at) > maxTerms || u.otherLane && len(at) > 1 {
		at = f.pin(Main, at)
	}
	if n.Mark != noMark {
		f.records[f.add(ownChain, dependency{}, 0)].mark = n.Mark
	}
	return at
}

// foldSide returns the end of a node of any other lane.
func (f *folder) foldSide(n *Node, at moment, u use) moment {
	if n.Calls {
		at = f.call(n.Lane, at, n.DelayPS)
	} else {
		at.delay(n.DelayPS)
	}
	if len(at) > maxTerms || u.otherLane && len(at) > maxSharedTerms {
		return f.pin(n.Lane, at)
	}
	return at
}

// call makes the rank's next call, delayPS after the moment, and returns its end.
func (f *folder) call(lane Lane, at moment, delayPS int64) moment {
	index := f.nextOp
	op := &f.ops[index]
	f.nextOp++
	if op.Kind == Receive { // there is no record for it: what follows waits for the message
		at.delay(delayPS)
		arrival := &milestone{chain: none, index: index, recordedPS: op.EndPS, floor: term{f.start, 0}}
		return at.with(term{arrival, 0})
	}
	chain := f.chainOf(lane)
	f.records[f.add(chain, f.await(chain, at), delayPS)].op = index
	at.delay(delayPS)
	end := at.milestone()
	end.chain, end.index, end.recordedPS = chain, f.add(chain, dependency{}, 0), op.EndPS
	return moment{{end, 0}}
}

// pin writes records that reach a moment in a lane, and returns the same moment as one term.
func (f *folder) pin(lane Lane, at moment) moment {
	if lane == Main {
		f.advanceRank(at)
		return moment{{f.own, 0}}
	}
	end := at.milestone()
	end.chain = f.chainOf(lane)
	end.index = f.add(end.chain, f.await(end.chain, at), 0)
	return moment{{end, 0}}
}

// advanceRank takes the rank's own chain to a moment. The chain computes for as long as it would if no call took any
// time, whether the CPU or another stream is what holds it up, and only then waits. Its waits can still exceed the
// exposed communication, since the CPU works on during one, and later holds the chain up for that much less.
func (f *folder) advanceRank(at moment) {
	now := term{f.own, 0}
	work := moment{now}
	for _, t := range at {
		work = work.with(t.floor())
	}
	end, basePS, written := work.milestone(), f.own.basePS, len(f.records)
	for _, t := range work {
		if t != now {
			f.add(ownChain, dependency{afterOwn, t.from.index}, t.ps)
		}
		if t.from == f.own {
			basePS += t.ps
		}
	}
	for _, t := range at {
		if t.from.isOwn() || slices.ContainsFunc(work, func(u term) bool { return u.covers(t) }) {
			continue
		}
		if f.relay == 0 {
			f.relay = f.newChain()
		}
		handOff := f.add(f.relay, f.after(f.reach(t)), 0)
		f.records[handOff].handOff = true
		f.add(ownChain, dependency{afterHandOff, handOff}, 0)
		f.waitPS += max(t.from.recordedPS+t.ps-end.recordedPS, 0)
		end.recordedPS = max(end.recordedPS, t.from.recordedPS+t.ps)
		end.earliestPS = max(end.earliestPS, t.earliestPS())
		t.from.passed = term{end, -t.ps}
	}
	if len(f.records) > written {
		end.chain, end.index, end.basePS = ownChain, f.chains[ownChain].last, basePS
		f.own = end
	}
}

// chainOf returns the agent's chain for a lane.
func (f *folder) chainOf(lane Lane) int32 {
	if lane == NoLane || f.laneChains[lane] == 0 {
		f.laneChains[lane] = f.newChain()
	}
	return f.laneChains[lane]
}

// await makes one of the agent's chains wait for a moment. It leaves the last wait to the caller's record, and returns
// the dependency for that.
func (f *folder) await(chain int32, at moment) (pending dependency) {
	for _, t := range at {
		if t.ps == 0 && (t.from.isStart() || t.from.chain == chain) {
			continue
		}
		if pending.kind != afterPrevious {
			f.add(chain, pending, 0)
		}
		pending = f.after(f.reach(t))
	}
	return pending
}

// reach returns a milestone at the time of a term. A chain of the agent cannot count from an event that is
// past, so a timer does that: a chain of its own, which serves for all later terms too.
func (f *folder) reach(t term) *milestone {
	last, running := f.timers[t.from]
	switch {
	case t.ps == 0:
		return t.from
	case running && last.ps == t.ps:
		return last.end
	}
	end := moment{t}.milestone()
	if running && last.ps < t.ps {
		end.chain, end.index = last.end.chain, f.add(last.end.chain, dependency{}, t.ps-last.ps)
	} else {
		end.chain = f.newChain()
		end.index = f.add(end.chain, f.after(t.from), t.ps)
	}
	f.timers[t.from] = timer{t.ps, end}
	return end
}

// after returns the dependency with which a chain of the agent waits for a milestone.
func (f *folder) after(m *milestone) dependency {
	if m.chain == none {
		return dependency{afterArrival, m.index}
	}
	if m.isOwn() {
		f.records[m.index].handOff = true
	}
	return dependency{afterHandOff, m.index}
}
