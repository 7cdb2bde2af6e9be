package replay

import (
	"errors"
	"io"
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// A stepper takes steps one after another: those of a rank's program, or of one
// of an agent's chains.
type stepper struct {
	*task
	slot int // of a task's main strand: its place on the host, which names its timer

	step     vef.Step     // the current one
	at, next vef.Bookmark // in a chain: of that step, and of the one after
	state    stepperState
	since    unit.Time // when the state began
	compute  unit.Time // in the computations that have ended
	// coreBusyBefore is for how long its core had been busy when the current computation began.
	coreBusyBefore unit.Time
	// releasedBy is the last message that the strand had to wait for.
	releasedBy int64
	awaited    int64 // the message, while it is receiving or completing

	// origin is the moment from which the step's time counts. A wait at one of its events puts that off.
	origin unit.Time
	event  int // the index of the step's next event, or beforeEvents

	previous recordKey
	coll     *collectiveState // made at the first use
}

type stepperState uint8

const (
	unstarted      stepperState = iota
	receiving                   // waiting for a message to arrive, or in a probe to be announced
	computing                   // waiting until its step, or the step's next event, is due
	sending                     // held by its core's work on a message, by a throttle, or by a bare flow until that has left
	progressing                 // computing for as long as its core was busy with messages during a computation
	doingLocalWork              // waiting for its core to reduce or copy for a collective
	awaitingAck                 // waiting for the acknowledgement of a rendezvous
	awaitingPeers               // waiting for the sends and receives of a collective
	finished
)

// beforeEvents is a strand's event while its step's dependency is not met.
const beforeEvents = -1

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

func (s *stepper) enter(state stepperState) {
	s.state, s.since = state, s.net.Now()
	if s.agent == nil && s.job.replay.opts.Waits != nil {
		s.recordWait(state)
	}
}

// await starts a wait for a message.
func (s *stepper) await(state stepperState, id int64) {
	s.awaited = id
	s.enter(state)
}

func (s *stepper) awaits(id int64) bool { return s.state == receiving && s.awaited == id }

// wake continues after a timer, a send that held it, or its core's work.
func (s *stepper) wake() {
	over := true
	switch {
	case s.agent != nil:
		s.wakeAgent()
		return
	case s.state == unstarted:
		s.program = s.job.trace.Program(s.index)
		s.run()
		return
	case s.state == computing:
		s.compute += s.net.Now() - s.since
		over = !s.startProgressWork() && s.computeThenIssue()
	case s.state == progressing:
		s.origin += s.net.Now() - s.since
		over = s.computeThenIssue()
	case s.step.Collective:
		over = s.advanceCollective()
	}
	if over {
		s.proceed()
	}
}

// startProgressWork makes up for the time that the rank's core has spent on messages during the computation
// that has just ended, since a core does one thing at a time. It reports whether there was any.
func (s *stepper) startProgressWork() bool {
	if !s.job.paysHostCosts || s.job.Role == config.Background {
		return false
	}
	lost := s.net.Worked(s.core()) - s.coreBusyBefore
	if lost > 0 {
		s.enter(progressing)
		s.net.Occupy(s.core(), s.slot, lost)
	}
	return lost > 0
}

func (t *task) core() int32 { return t.job.coreOf[t.index] }

// resume goes on after a rank's wait for a message, which ends that wait.
func (s *stepper) resume(by int64) {
	s.releasedBy = by
	s.enter(computing) // at once, or its own markers could be taken for what it awaits
	switch events := s.step.Events; {
	case s.event == beforeEvents:
		s.origin = s.net.Now()
	case s.event < len(events):
		s.origin = s.net.Now() - s.scaled(events[s.event].OffsetPS)
	default: // it was the record's own blocking send
		s.proceed()
		return
	}
	s.event++
	if s.computeThenIssue() {
		s.proceed()
	}
}

// releaseByTimer is resume for the step's dependency where only a timer may be set.
func (s *stepper) releaseByTimer(by int64) {
	s.releasedBy, s.origin, s.event = by, s.net.Now(), 0
	first := s.step.TimePS
	if len(s.step.Events) > 0 {
		first = s.step.Events[0].OffsetPS
	}
	s.computeUntil(s.origin + s.scaled(first))
}

// proceed runs on from a step that is over.
func (s *stepper) proceed() {
	s.finishStep()
	s.run()
}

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

// meetDependency applies the issue rule, at the moment the previous step is over. It sets the step's
// origin, which may have passed, and reports false while the step's message has not arrived.
func (s *stepper) meetDependency() bool {
	step, now := &s.step, s.net.Now()
	from := pastRecord{at: s.job.Start, releasedBy: none}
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

// scaled returns how long one of the trace's times takes on the task's host.
func (t *task) scaled(ps int64) unit.Time {
	if t.timeScale == 1 {
		return unit.Time(ps)
	}
	return unit.Time(min(math.Round(float64(ps)*t.timeScale), float64(unit.MaxTime)))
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
