package replay

import (
	"cmp"
	"container/heap"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// An agent holds the state of a task that does asynchronous work for a rank, such as serving one-sided calls or
// running non-blocking collectives. Its records form chains, each of which follows the issue rule independently.
//
// A trace may have millions of chains, so a chain has a stepper only while it executes steps or is in a collective. A
// chain that waits for a message or for a time is parked: only the bookmark of its step is kept.
type agent struct {
	host       *hostProgram
	chains     *vef.Chains // reads the chains' steps; nil once all have ended
	unfinished int         // the number of chains that have not ended

	// parked holds the first chain that waits for each message, by the message's id. The rare further chains that wait
	// for the same message are in alsoParked, so the usual case allocates no slice.
	parked     map[int64]vef.Bookmark
	alsoParked map[int64][]vef.Bookmark
	// early holds the lineage of each message that has arrived before some chain that depends on it came to it.
	early map[int64]lineage
	// timed holds the chains whose step is due at a known time. Each has set a timer for the agent's slot, so every
	// expiry of that slot's timer is for the earliest chain here.
	timed timedChains
	// inCollective holds the steppers of the chains that are in a collective, by the collective's id.
	inCollective map[int64]*stepper
	// awaitingCore holds those steppers for which the agent's core is reducing or copying, first in, first out.
	awaitingCore []*stepper
}

// A timedChain is a parked chain whose step is due at a known time.
type timedChain struct {
	due unit.Time
	at  vef.Bookmark
	// These are saved from the stepper that the chain gave up.
	releasedBy int64
	lineage    lineage
}

// timedChains is a min-heap by due time. Steps that are due together go in the order of the trace file.
type timedChains []timedChain

func (h timedChains) Len() int      { return len(h) }
func (h timedChains) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h timedChains) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].due, h[j].due), cmp.Compare(h[i].at, h[j].at)) < 0
}

// Push does nothing and Pop returns nothing, because an element passed as an interface value would be allocated.
// Callers append before heap.Push, and read the first element before heap.Pop.
func (h *timedChains) Push(any) {}
func (h *timedChains) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// wakeAgent handles an agent's timer. The first timer starts all chains, and each later one issues the step that is
// due.
func (t *task) wakeAgent() {
	a := t.agent
	if t.main.state == unstarted {
		var starts []vef.Bookmark
		a.chains, starts = t.job.trace.Chains(t.index)
		a.unfinished, a.parked = len(starts), map[int64]vef.Bookmark{}
		t.main.enter(finished) // the agent as a whole is finished only when a.unfinished is 0 too
		if len(starts) == 0 {
			t.noteFinish()
		}
		for _, at := range starts {
			a.host.getStepper(t, at).run()
		}
		return
	}
	first := a.timed[0]
	heap.Pop(&a.timed)
	s := a.host.getStepper(t, first.at)
	s.releasedBy, s.lineage = first.releasedBy, first.lineage
	if s.nextInChain() && s.issue() {
		s.proceed()
	}
}

// nextInChain reads the chain's next step into s.step, and reports whether there was one. At the chain's end it notes
// the time in the agent's main stepper, and returns s to the host's pool.
func (s *stepper) nextInChain() bool {
	t, a := s.task, s.agent
	s.at = s.next
	if s.at == 0 {
		a.unfinished--
		if a.unfinished == 0 {
			a.chains, a.parked, a.timed = nil, nil, nil
			t.noteFinish()
		}
		t.main.enter(finished)
		t.main.releasedBy = s.releasedBy
		a.host.putStepper(s)
		return false
	}
	var err error
	s.next, err = a.chains.Read(s.at, s.step)
	if err != nil {
		t.thread.err = err
	}
	t.job.renumber(s.step)
	return err == nil
}

// parkUntil parks the chain of s until its step is due, and returns s to the host's pool.
func (a *agent) parkUntil(s *stepper, due unit.Time) {
	a.timed = append(a.timed, timedChain{min(due, unit.MaxTime), s.at, s.releasedBy, s.lineage})
	heap.Push(&a.timed, nil)
	s.net.WakeAt(due, s.main.slot)
	a.host.putStepper(s)
}

// park parks the chain of s until the message that its step depends on arrives, and returns s to the host's pool.
func (a *agent) park(s *stepper) {
	if id := s.step.DepID; a.parked[id] == 0 {
		a.parked[id] = s.at
	} else {
		if a.alsoParked == nil {
			a.alsoParked = map[int64][]vef.Bookmark{}
		}
		a.alsoParked[id] = append(a.alsoParked[id], s.at)
	}
	a.host.putStepper(s)
}

// wakeChains sets a timer for each parked chain that waits for the message with the given id, which has arrived. In
// all, waits steps depend on the message; the arrival is remembered for those that no chain has reached yet.
func (t *task) wakeChains(id int64, waits int, releasedBy int64, from *lineage) {
	a := t.agent
	wake := func(at vef.Bookmark) {
		waits--
		if s := a.host.getStepper(t, at); s.nextInChain() {
			s.lineage = *from
			s.releaseByTimer(releasedBy)
		}
	}
	if at := a.parked[id]; at != 0 {
		wake(at)
		for _, at := range a.alsoParked[id] {
			wake(at)
		}
		delete(a.parked, id)
		delete(a.alsoParked, id)
	}
	if waits > 0 {
		if a.early == nil {
			a.early = map[int64]lineage{}
		}
		a.early[id] = *from
		t.keepArrival(id, waits)
	}
}

// takeEarlyArrival is takeArrival for a chain, which also inherits the message's lineage.
func (s *stepper) takeEarlyArrival(id int64) bool {
	if !s.takeArrival(id) {
		return false
	}
	s.inherit(s.agent.early[id])
	if s.arrived[id] == 0 {
		delete(s.agent.early, id)
	}
	return true
}

// getStepper takes a stepper from the host's pool, and sets it up to read the step of agent t at a bookmark.
func (p *hostProgram) getStepper(t *task, at vef.Bookmark) *stepper {
	if len(p.spare) == 0 {
		p.spare = append(p.spare, &stepper{step: new(vef.Step)})
	}
	s := p.spare[len(p.spare)-1]
	p.spare = p.spare[:len(p.spare)-1]
	s.task, s.next, s.releasedBy = t, at, none
	s.lineage = lineage{cause: cause{none, none}, collective: none}
	return s
}

// putStepper returns a chain's stepper to the host's pool.
func (p *hostProgram) putStepper(s *stepper) { p.spare = append(p.spare, s) }

// workSlot returns the slot that the host wakes when the agent's core has finished a reduction or a copy. It lies past
// the slots of all tasks, because a wake of the agent's own slot means that a timed chain is due.
func (a *agent) workSlot(s *stepper) int { return len(a.host.steppers) + s.main.slot }

// popAwaitingCore removes and returns the stepper whose reduction or copy the agent's core has just finished.
func (a *agent) popAwaitingCore() *stepper {
	s := a.awaitingCore[0]
	a.awaitingCore = a.awaitingCore[1:]
	return s
}
