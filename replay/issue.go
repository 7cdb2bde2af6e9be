package replay

import (
	"errors"
	"io"
	"math"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// run takes steps until one has to wait.
func (s *stepper) run() {
	for ; s.nextStep(); s.finishStep() {
		s.event = beforeEvents
		switch met := s.meetDependency(); {
		case !met && s.agent != nil:
			s.agent.park(s)
			return
		case !met:
			s.awaitMessage(s.step.DepID)
			return
		}
		s.event = 0
		if !s.computeThenIssue() {
			return
		}
	}
}

// proceed runs on from a step that is over.
func (s *stepper) proceed() {
	s.finishStep()
	s.run()
}

// nextStep reads a step, and reports whether there is one.
func (s *stepper) nextStep() bool {
	if s.agent != nil {
		return s.nextInChain()
	}
	err := s.program.Next(&s.step)
	if err != nil {
		if !errors.Is(err, io.EOF) {
			s.thread.err = err
		}
		s.program = nil
		s.enter(finished)
	}
	return err == nil
}

// meetDependency applies the issue rule, at the moment the previous step is over. It sets the step's
// origin, which may have passed, and reports false while the step's message has not arrived.
func (s *stepper) meetDependency() bool {
	step, now := &s.step, s.net.Now()
	from := pastRecord{at: s.job.start, releasedBy: none}
	s.origin = now
	switch key := (recordKey{step.Dep == vef.AfterCollective, step.DepID}); {
	case step.Dep == vef.AtTime:
	case step.Dep == vef.AfterReceive:
		return s.takeDependency()
	case key == s.previous:
		return true
	default:
		from = s.pastRecords[key]
		from.usesLeft--
		if from.usesLeft > 0 {
			s.pastRecords[key] = from
		} else {
			delete(s.pastRecords, key)
		}
	}
	s.origin = from.at
	if s.origin+s.scaled(step.TimePS) > now {
		s.releasedBy = from.releasedBy
	}
	return true
}

// computeThenIssue goes through the rest of the step's time and its events, issues the step,
// and reports whether it is over. If not, the strand has set a timer or waits.
func (s *stepper) computeThenIssue() bool {
	for ; s.event < len(s.step.Events); s.event++ {
		if !s.makeMPICall(&s.step.Events[s.event]) {
			return false
		}
	}
	if due := s.origin + s.scaled(s.step.TimePS); due > s.net.Now() {
		s.computeUntil(due)
		return false
	}
	return s.issue()
}

func (s *stepper) computeUntil(due unit.Time) {
	if s.agent != nil {
		s.agent.parkUntil(s, due)
		return
	}
	if s.job.paysHostCosts {
		s.coreBusyBefore = s.net.Worked(s.core())
	}
	s.enter(computing)
	s.net.WakeAt(due, s.slot)
}

// issue starts the step and reports whether it is over.
func (s *stepper) issue() bool {
	step, j := &s.step, s.job
	switch {
	case step.Collective:
		s.enterCollective()
		return s.advanceCollective()
	case step.Bytes == 0 && j.trace.Owner(step.Dst) == s.owner.index:
		if step.Waits > 0 {
			j.tasks[step.Dst].receiveHandOff(step.ID, step.Waits, s.releasedBy)
		}
		return true
	}
	return s.sendRecord()
}

// finishStep notes that the current step is over, for those that count from it.
func (s *stepper) finishStep() {
	s.thread.records++
	s.previous = recordKey{s.step.Collective, s.step.ID}
	if s.step.Recalls > 0 {
		if s.pastRecords == nil {
			s.pastRecords = map[recordKey]pastRecord{}
		}
		s.pastRecords[s.previous] = pastRecord{s.net.Now(), s.releasedBy, s.step.Recalls}
	}
}

type recordKey struct {
	collective bool
	id         int64
}

// A pastRecord is when a record was over.
type pastRecord struct {
	at         unit.Time
	releasedBy int64
	usesLeft   int // left
}

// scaled returns how long one of the trace's times takes on the task's host.
func (t *task) scaled(ps int64) unit.Time {
	if t.timeScale == 1 {
		return unit.Time(ps)
	}
	return unit.Time(min(math.Round(float64(ps)*t.timeScale), float64(unit.MaxTime)))
}
