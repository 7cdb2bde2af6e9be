package replay

import (
	"cmp"
	"container/heap"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// An agent is the state of a task that runs chains. A trace may have millions,
// so a chain has a strand only while it takes steps or is in a collective. While
// it waits for a message or a time, it is a bookmark.
type agent struct {
	host       *hostProgram
	chains     *vef.Chains // nil once all have ended
	unfinished int         // chains

	parked     map[int64]vef.Bookmark   // by the message awaited
	alsoParked map[int64][]vef.Bookmark // the further chains that await one
	// timed holds the chains whose step is due at a known time. Each has set the
	// agent's one timer for it.
	timed        timedChains
	inCollective map[int64]*stepper // by the collective that it is in
	awaitingCore []*stepper         // those of them that wait for the agent's core, in its order
}

type timedChain struct {
	due        unit.Time
	at         vef.Bookmark
	releasedBy int64
}

// timedChains is a heap. Steps that are due together go in the order of the file.
type timedChains []timedChain

func (h timedChains) Len() int      { return len(h) }
func (h timedChains) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h timedChains) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].due, h[j].due), cmp.Compare(h[i].at, h[j].at)) < 0
}

// Push and Pop only resize, so that no element is boxed.
func (h *timedChains) Push(any) {}
func (h *timedChains) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// wakeAgent starts the chains, or issues the step that is due.
func (t *task) wakeAgent() {
	a := t.agent
	if t.main.state == unstarted {
		var starts []vef.Bookmark
		a.chains, starts = t.job.trace.Chains(t.index)
		a.unfinished, a.parked = len(starts), map[int64]vef.Bookmark{}
		t.main.enter(finished)
		for _, at := range starts {
			a.host.getStepper(t, at).run()
		}
		return
	}
	first := a.timed[0]
	heap.Pop(&a.timed)
	s := a.host.getStepper(t, first.at)
	s.releasedBy = first.releasedBy
	if s.nextInChain() && s.issue() {
		s.proceed()
	}
}

// nextInChain reads the next step, and reports whether there is one.
func (s *stepper) nextInChain() bool {
	t, a := s.task, s.agent
	s.at = s.next
	if s.at == 0 {
		a.unfinished--
		if a.unfinished == 0 {
			a.chains, a.parked, a.timed = nil, nil, nil
		}
		t.main.enter(finished)
		t.main.releasedBy = s.releasedBy
		a.host.putStepper(s)
		return false
	}
	var err error
	s.next, err = a.chains.Read(s.at, &s.step)
	if err != nil {
		t.thread.err = err
	}
	return err == nil
}

// parkUntil gives up a strand whose step is due at a time.
func (a *agent) parkUntil(s *stepper, due unit.Time) {
	a.timed = append(a.timed, timedChain{min(due, unit.MaxTime), s.at, s.releasedBy})
	heap.Push(&a.timed, nil)
	s.net.WakeAt(due, s.main.slot)
	a.host.putStepper(s)
}

// park gives up a strand whose step waits for a message.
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

// wakeChains releases the chains that wait for a message that has come.
func (t *task) wakeChains(id int64, waits int, releasedBy int64) {
	a := t.agent
	wake := func(at vef.Bookmark) {
		waits--
		if s := a.host.getStepper(t, at); s.nextInChain() {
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
	t.keepArrival(id, waits)
}

// getStepper returns a strand that is about to read the step at a bookmark.
func (p *hostProgram) getStepper(t *task, at vef.Bookmark) *stepper {
	if len(p.spare) == 0 {
		p.spare = append(p.spare, new(stepper))
	}
	s := p.spare[len(p.spare)-1]
	p.spare = p.spare[:len(p.spare)-1]
	s.task, s.next, s.releasedBy = t, at, none
	return s
}

func (p *hostProgram) putStepper(s *stepper) { p.spare = append(p.spare, s) }

// workSlot returns the slot to wake when the agent's core has done a strand's work. Its own is for its timed chains.
func (a *agent) workSlot(s *stepper) int { return len(a.host.steppers) + s.main.slot }

func (a *agent) popAwaitingCore() *stepper {
	s := a.awaitingCore[0]
	a.awaitingCore = a.awaitingCore[1:]
	return s
}
