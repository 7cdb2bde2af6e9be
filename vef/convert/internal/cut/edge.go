package cut

import (
	"errors"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/clockheap"
)

// anchors are the points of an edge that the selection fixes.
type anchors struct {
	everywhere *point        // if set, it is the point of all strands
	points     map[int]point // by strand
	// handOffs holds the ids of those that come just before their chains' points, and tell of passing them.
	handOffs map[int64]bool
}

func newAnchors() anchors { return anchors{points: map[int]point{}, handOffs: map[int64]bool{}} }

// An edge is the start or the end of a part. Its times are those on a network without delay.
type edge struct {
	points []point // by strand
	// elapsedPS says, by strand, how long before the point the time of its step began to count.
	elapsedPS []int64
	clocksPS  []int64 // by strand: when it passes its point
	// recalls holds, by strand, when those records before the point were over from which later steps count their time.
	recalls map[int]map[recordKey]recall
	clockPS int64  // when the last anchor is passed
	byClock []bool // by strand: nothing ties it to the anchors, so its point is where it is at clockPS
}

// A recall is a record that is over, and from which some later steps of its strand count their time.
type recall struct {
	clockPS int64
	uses    int
}

// endOfTime is where the clocks saturate. Adding a record's time to it does not overflow.
const endOfTime = 1 << 62

// findEdge completes an edge. A strand without an anchor passes it when it is told to by a message from one that has:
//
//   - A chain that starts by waiting is a server, and any message that sets it to work tells it.
//   - Any other strand is told only by a hand-off, as is a rank when it waits for a non-blocking collective.
//   - A strand of the second kind that is never told, such as an open loop in a mix, is cut by the clock.
//   - So is a server of an NCCL trace that is never told but goes on, since it stands for the CPU or for a stream.
func (p *part) findEdge(a anchors) (edge, error) {
	w := newWalk(&p.source, a, make([]bool, len(p.strands)), 0)
	if a.everywhere != nil {
		for strand := range w.points {
			w.points[strand] = *a.everywhere
		}
		if *a.everywhere == never {
			w.clockPS = endOfTime
		}
		return w.edge, nil
	}
	if err := w.run(); err != nil {
		return edge{}, err
	}
	for strand := range w.walkers {
		r := &w.walkers[strand]
		goesOn := !r.serves && r.clockPS >= w.clockPS || p.trace.Library() == vef.NCCL && r.clockPS > w.clockPS
		w.byClock[strand] = !r.passed && !r.anchored && w.index(strand) > 0 && goesOn
	}
	if !slices.Contains(w.byClock, true) {
		return w.edge, nil
	}
	w = newWalk(&p.source, a, w.byClock, w.clockPS)
	err := w.run()
	return w.edge, err
}

// A walk runs the trace on a network without delay, until every strand has passed an edge or ended. A strand waits in
// a collective only for those whose data it needs. The strand with the earliest clock goes next, so only what is in
// flight is held in memory.
type walk struct {
	*reader
	edge
	anchors   anchors
	walkers   []walker // by strand
	undecided int      // the strands that have neither passed nor ended

	ready       clockheap.Heap[int] // strands
	turnsTaken  int64
	arrivals    map[int64]arrival // by id: the issued messages that some step has yet to wait for
	awaiting    map[int64][]int   // by id: the strands that wait for a message
	collectives map[int64]*openCollective
}

// A walker is the state of one strand in a walk.
type walker struct {
	clockPS  int64 // when its previous step was over
	previous recordKey
	recalls  map[recordKey]recall

	anchored, passed bool
	serves           bool // it is a chain whose first step waits for a message
	afterMarker      bool // its previous record is a marker
}

// An arrival is an issued message.
type arrival struct {
	clockPS int64
	waits   int  // the steps that have yet to wait for it
	tells   bool // its sender had passed the edge
	handOff bool
}

// An openCollective is one that some members have not entered yet.
type openCollective struct {
	entered         int
	clockPS, rootPS int64 // when the latest member entered, and the root; rootPS is -1 until then
	waiting         []int // strands
}

func newWalk(s *source, a anchors, byClock []bool, clockPS int64) *walk {
	n := len(s.strands)
	w := &walk{
		reader: s.newReader(), anchors: a, walkers: make([]walker, n), undecided: n,
		edge: edge{
			points: slices.Repeat([]point{never}, n), elapsedPS: make([]int64, n), clocksPS: make([]int64, n),
			recalls: map[int]map[recordKey]recall{}, clockPS: clockPS, byClock: byClock,
		},
		arrivals: map[int64]arrival{}, awaiting: map[int64][]int{}, collectives: map[int64]*openCollective{},
	}
	for strand := range a.points {
		w.walkers[strand].anchored = true
	}
	return w
}

func (w *walk) run() error {
	for strand := range w.walkers {
		w.schedule(strand)
	}
	for w.undecided > 0 && len(w.ready) > 0 && w.err == nil {
		w.takeTurn(w.ready.Pop())
	}
	if w.err == nil && w.undecided > 0 {
		return errors.New("its tasks wait for each other for ever: vef-analyze check says where")
	}
	return w.err
}

// schedule gives a strand a turn. Those with equal clocks take theirs in rotation.
func (w *walk) schedule(strand int) {
	w.turnsTaken++
	w.ready.Push(w.walkers[strand].clockPS, w.turnsTaken, strand)
}

// takeTurn runs a strand's current step, unless that has to wait for a message.
func (w *walk) takeTurn(strand int) {
	r, step := &w.walkers[strand], w.current(strand)
	if step == nil {
		if !r.passed && r.anchored {
			w.pass(strand, w.anchors.points[strand], r.clockPS, r.clockPS)
		} else if !r.passed {
			w.undecided--
		}
		return
	}
	originPS, message, met := w.meetDependency(strand, step)
	if !met {
		w.awaiting[step.DepID] = append(w.awaiting[step.DepID], strand)
		return
	}
	duePS := min(max(r.clockPS, originPS+step.TimePS), endOfTime)
	if !r.passed {
		w.considerPassing(strand, step, message, originPS, duePS)
	}
	r.clockPS = duePS
	if step.Collective {
		w.enter(strand, step)
		return
	}
	if step.Waits > 0 {
		tells := r.passed || w.anchors.handOffs[step.ID]
		w.arrivals[step.ID] = arrival{duePS, step.Waits, tells, w.staysOnHost(&step.Record)}
		for _, receiver := range w.awaiting[step.ID] {
			w.schedule(receiver)
		}
		delete(w.awaiting, step.ID)
	}
	w.finishStep(strand, duePS)
}

// meetDependency returns the time from which a step's time counts, and the message that it has waited for, if any.
func (w *walk) meetDependency(strand int, step *vef.Step) (originPS int64, message arrival, met bool) {
	switch r, key := &w.walkers[strand], dependencyOf(step); {
	case step.Dep == vef.AtTime:
		return 0, message, true
	case step.Dep == vef.AfterReceive:
		message, met = w.arrivals[step.DepID]
		message.waits--
		if message.waits > 0 {
			w.arrivals[step.DepID] = message
		} else {
			delete(w.arrivals, step.DepID)
		}
		return max(r.clockPS, message.clockPS), message, met
	case key == r.previous:
		return r.clockPS, message, true
	default:
		past := r.recalls[key]
		past.uses--
		if past.uses > 0 {
			r.recalls[key] = past
		} else {
			delete(r.recalls, key)
		}
		return past.clockPS, message, true
	}
}

// considerPassing decides whether a strand's point lies in its current step.
func (w *walk) considerPassing(strand int, step *vef.Step, message arrival, originPS, duePS int64) {
	r, at := &w.walkers[strand], point{step: w.index(strand)}
	if at.step == 0 {
		r.serves = strand >= w.trace.Ranks() && step.Dep == vef.AfterReceive
	}
	// In a trace of MPI or UPC, a chain's second wait in a row is not for a request. It is for the release of a lock by
	// another rank, which may be on the other side of the edge.
	hasNoLocks := w.trace.Library() == vef.BareFlows || w.trace.Library() == vef.NCCL
	setsToWork := r.serves && (!r.afterMarker || hasNoLocks)
	switch {
	case r.anchored:
		if anchor := w.anchors.points[strand]; anchor.step == at.step && anchor.afterDependency {
			w.pass(strand, anchor, originPS, max(r.clockPS, originPS+anchor.offsetPS))
		} else if anchor.step == at.step {
			w.pass(strand, anchor, originPS, r.clockPS)
		}
	case w.byClock[strand]:
		if duePS >= w.clockPS {
			w.pass(strand, pointAt(at.step, step, w.clockPS-originPS), originPS, w.clockPS)
		}
	case message.tells && (setsToWork || !r.serves && message.handOff):
		w.pass(strand, at, originPS, originPS)
	}
}

// pointAt returns the point at an offset into a step's time, or the step's beginning if that is not above 0.
func pointAt(index int64, step *vef.Step, offsetPS int64) point {
	if offsetPS <= 0 {
		return point{step: index}
	}
	p := point{step: index, afterDependency: true, offsetPS: min(offsetPS, step.TimePS)}
	for p.events < len(step.Events) && step.Events[p.events].OffsetPS < offsetPS {
		p.events++
	}
	for p.marks < len(step.Marks) && step.Marks[p.marks].OffsetPS < offsetPS {
		p.marks++
	}
	return p
}

// pass notes that a strand passes its point at clockPS, in a step whose time counts from originPS.
func (w *walk) pass(strand int, at point, originPS, clockPS int64) {
	r := &w.walkers[strand]
	r.passed = true
	w.undecided--
	w.points[strand], w.elapsedPS[strand], w.clocksPS[strand] = at, max(clockPS-originPS, 0), min(clockPS, endOfTime)
	if len(r.recalls) > 0 {
		w.recalls[strand] = maps.Clone(r.recalls)
	}
	if r.anchored {
		w.clockPS = max(w.clockPS, w.clocksPS[strand])
	}
}

// enter has a strand enter the collective of its current step, and lets those members leave who then can.
func (w *walk) enter(strand int, step *vef.Step) {
	c, clockPS := w.collectives[step.ID], w.walkers[strand].clockPS
	if c == nil {
		c = &openCollective{rootPS: -1}
		w.collectives[step.ID] = c
	}
	c.entered, c.clockPS = c.entered+1, max(c.clockPS, clockPS)
	isRoot, isLast := step.Call.Rank == step.Call.Root, c.entered == len(step.Call.Tasks)
	if isRoot {
		c.rootPS = clockPS
	}
	if isLast {
		delete(w.collectives, step.ID)
	}
	// Without bytes the trace does not show the root, so nobody is made to wait for it.
	fromRoot := step.Op == vef.Broadcast || step.Op == vef.Scatter
	onlySends := step.Op.HasRoot() && (step.Call.Bytes == 0 || !fromRoot && !isRoot)
	if onlySends {
		w.finishStep(strand, clockPS)
	} else {
		c.waiting = append(c.waiting, strand)
	}
	overPS := c.clockPS
	if fromRoot && c.rootPS >= 0 {
		overPS = c.rootPS
	} else if !isLast {
		return
	}
	for _, member := range c.waiting {
		w.finishStep(member, overPS)
	}
	c.waiting = c.waiting[:0]
}

// finishStep ends a strand's current step, no earlier than at clockPS, and gives the strand its next turn.
func (w *walk) finishStep(strand int, clockPS int64) {
	r, step := &w.walkers[strand], w.current(strand)
	if step == nil { // reading has failed
		return
	}
	r.clockPS, r.previous, r.afterMarker = max(r.clockPS, clockPS), keyOf(step), step.IsMarker()
	if step.Recalls > 0 {
		if r.recalls == nil {
			r.recalls = map[recordKey]recall{}
		}
		r.recalls[r.previous] = recall{r.clockPS, step.Recalls}
	}
	w.advance(strand)
	w.schedule(strand)
}
