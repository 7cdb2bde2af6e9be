package replay

import "github.com/vefkit/vefkit/vef"

// An agent is the state of a task that runs chains. A trace may have millions,
// nearly all waiting for a message, so a chain has a strand only while it
// computes or is in a collective. Otherwise it is parked as a bookmark.
type agent struct {
	host       *hostProgram
	chains     *vef.Chains
	unfinished int // chains

	parked     map[int64]vef.Bookmark   // by the message awaited
	alsoParked map[int64][]vef.Bookmark // the further chains that await one
	exchanging map[int64]*strand        // by the collective that it is in
}

// startChains runs each chain up to its first wait.
func (t *task) startChains() {
	a := t.agent
	var starts []vef.Bookmark
	a.chains, starts = t.job.trace.Chains(t.index)
	a.unfinished, a.parked = len(starts), map[int64]vef.Bookmark{}
	t.main.enter(finished)
	for _, at := range starts {
		a.host.lendStrand(t, at).run()
	}
}

// nextInChain reads the next step, and reports whether there is one.
func (s *strand) nextInChain() bool {
	t := s.task
	if s.at = s.next; s.at == 0 {
		t.agent.unfinished--
		t.main.enter(finished)
		t.agent.host.takeBack(s)
		return false
	}
	var err error
	if s.next, err = t.agent.chains.Read(s.at, &s.step); err != nil {
		t.thread.err = err
	}
	return err == nil
}

// park gives up a strand whose step waits for a message.
func (a *agent) park(s *strand) {
	if id := s.step.DepID; a.parked[id] == 0 {
		a.parked[id] = s.at
	} else {
		if a.alsoParked == nil {
			a.alsoParked = map[int64][]vef.Bookmark{}
		}
		a.alsoParked[id] = append(a.alsoParked[id], s.at)
	}
	a.host.takeBack(s)
}

// wakeChains releases the chains that wait for a message that has come.
func (t *task) wakeChains(id int64, waits int, releasedBy int64) {
	a := t.agent
	wake := func(at vef.Bookmark) {
		waits--
		if s := a.host.lendStrand(t, at); s.nextInChain() {
			s.release(releasedBy)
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

// lendStrand returns a strand that is about to read the step at a bookmark.
func (p *hostProgram) lendStrand(t *task, at vef.Bookmark) *strand {
	var s *strand
	if n := len(p.spare); n > 0 {
		s, p.spare = p.spare[n-1], p.spare[:n-1]
	} else {
		s = &strand{slot: len(p.strands)}
		p.strands = append(p.strands, s)
	}
	s.task, s.next, s.releasedBy = t, at, none
	return s
}

func (p *hostProgram) takeBack(s *strand) {
	s.state = finished
	p.spare = append(p.spare, s)
}
