package replay

import (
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
	if !s.job.paysHostCosts || s.job.role == background {
		return false
	}
	lost := s.net.Worked(s.core()) - s.coreBusyBefore
	if lost > 0 {
		s.enter(progressing)
		s.net.Occupy(s.core(), s.slot, lost)
	}
	return lost > 0
}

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
