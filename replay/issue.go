package replay

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// run executes steps until one has to wait or none is left. Each step meets its dependency, computes, makes its MPI
// calls and issues its record.
func (s *stepper) run() {
	for ; s.nextStep(); s.finishStep() {
		s.event, s.mark = beforeEvents, 0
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

// proceed finishes the current step, which is over, and runs the steps that follow.
func (s *stepper) proceed() {
	s.finishStep()
	s.run()
}

// nextStep reads the next step into s.step, and reports whether there was one. A read error ends the run at the next
// checkpoint.
func (s *stepper) nextStep() bool {
	if s.agent != nil {
		return s.nextInChain()
	}
	err := s.program.Next(s.step)
	if err != nil {
		if !isEnd(err) {
			s.thread.err = err
		}
		s.enter(finished)
		s.leaveAllRegions()
		s.program, s.step = nil, nil
		s.noteFinish()
		return false
	}
	s.job.renumber(s.step)
	return true
}

// meetDependency applies the issue rule of docs/format.md. It is called when the previous step is over, and sets
// s.origin, from which the step's time counts:
//
//	AtTime                                  the start of the job, or of its current pass
//	AfterReceive                            now, or the message's arrival if that is later
//	after an earlier message or collective  when that record was over
//
// A record whose time has already passed is issued at once. The result is false if the step's message has not arrived;
// resume or releaseByTimer then sets the origin when it does.
func (s *stepper) meetDependency() bool {
	step, now := s.step, s.net.Now()
	from := pastRecord{releasedBy: none}
	s.origin = now
	s.noteTime(now)
	switch key := (recordKey{step.Dep == vef.AfterCollective, step.DepID}); {
	case step.Dep == vef.AtTime:
		from.at = s.timeZero()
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
	// If the dependency, and not the previous step, decides the issue time, the critical path runs through it.
	if s.origin+s.scaled(step.TimePS) > now {
		s.releasedBy = from.releasedBy
	}
	return true
}

// computeThenIssue goes through the rest of the step's computation and MPI calls, and then issues its record. It
// reports whether the step is over. If not, the stepper has set a timer or waits for a message.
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
	s.passMarks(s.net.Now())
	return s.issue()
}

// computeUntil suspends the stepper until the given time. A chain gives its stepper up meanwhile.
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

// issue enters the step's collective or sends its message, and reports whether the step is over at once.
func (s *stepper) issue() bool {
	step, j := s.step, s.job
	s.startLineage()
	switch {
	case step.Collective && s.isMeeting():
		return s.meet()
	case step.Collective:
		s.enterCollective()
		return s.advanceCollective()
	case step.Bytes == 0 && j.trace.Owner(step.Dst) == s.owner.index: // a marker or a hand-off
		s.handOff()
		return true
	}
	return s.leavesOut() || s.sendRecord()
}

// handOff passes the step's record to its receiver without a message.
func (s *stepper) handOff() {
	if step := s.step; step.Waits > 0 {
		s.job.tasks[step.Dst].receiveHandOff(step.ID, step.Waits, s.releasedBy, &s.lineage)
	}
}

// finishStep counts the current step as over, and keeps the time for the later steps whose dependency names its
// record.
func (s *stepper) finishStep() {
	if s.job.repetition == nil {
		s.thread.records++
	}
	s.previous = recordKey{s.step.Collective, s.step.ID}
	if s.step.Recalls > 0 {
		if s.pastRecords == nil {
			s.pastRecords = map[recordKey]pastRecord{}
		}
		s.pastRecords[s.previous] = pastRecord{s.net.Now(), s.releasedBy, s.step.Recalls}
	}
}

// A recordKey identifies one of a task's records. Messages and collectives are numbered separately.
type recordKey struct {
	collective bool
	id         int64
}

// A pastRecord is what later steps need to know of a record that is over.
type pastRecord struct {
	at         unit.Time // when the record was over
	releasedBy int64     // the stepper's releasedBy at that time
	usesLeft   int       // the steps still to come that depend on the record
}

// timeZero returns the time from which the task's absolute times count once they are scaled. Those include the job's
// delay, which is no computation and so must keep its length.
func (t *task) timeZero() unit.Time { return t.job.origin + t.job.delay - t.scaled(int64(t.job.delay)) }

// scaled converts a duration in the trace, in picoseconds, to the time that it takes on the task's host.
func (t *task) scaled(ps int64) unit.Time {
	if t.timeScale == 1 {
		return unit.Time(ps)
	}
	return unit.Time(min(math.Round(float64(ps)*t.timeScale), float64(unit.MaxTime)))
}
