package replay

import (
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// A stepper executes steps in order: those of a rank's program, or those of one of an agent's chains. It is a state
// machine that runs until it has to wait, and is resumed by a timer or a message. issue.go has its main loop.
type stepper struct {
	*task
	slot int // identifies the task's timers to the host; set only in a task's main stepper

	// step is the current step. A main stepper has one only while its rank runs, since it is half the size of a task.
	step     *vef.Step
	at, next vef.Bookmark // in a chain: where the current step is, and the next
	state    stepperState
	since    unit.Time // when the current state began
	compute  unit.Time // the total time of the computations that have ended
	// coreBusyBefore is the total busy time of the task's core when the current computation began.
	coreBusyBefore unit.Time
	// releasedBy is the id of the last message that the stepper had to wait for, or none. It becomes the released_by
	// column of the next message, which the critical path follows.
	releasedBy int64
	// The lineage is what the stepper's next record will pass on. A rank's place is its innermost open region.
	lineage
	awaited int64 // the id of the message waited for, in the states receiving and awaitingAck

	// origin is the time from which the step's computation counts: the record is due at origin plus the step's time. A
	// wait in one of the step's MPI calls moves origin later by the length of the wait.
	origin unit.Time
	event  int // the index in step.Events of the next MPI call, or beforeEvents
	mark   int // the index in step.Marks of the next one to pass

	previous recordKey        // the record before the current step
	coll     *collectiveState // made at the first collective, and reused
}

// A stepperState says what a stepper is waiting for.
type stepperState uint8

const (
	unstarted      stepperState = iota // the start of its job
	receiving                          // the arrival of a message or, in a probe, of its RTS
	computing                          // the time at which its record, or the step's next MPI call, is due
	sending                            // its core's work on a send, a throttle, or the last byte of a bare flow
	progressing                        // the time that its core spent on messages during a computation
	doingLocalWork                     // its core's reduction or copy in a collective
	awaitingAck                        // the acknowledgement that completes a rendezvous send
	awaitingPeers                      // the sends and receives of a collective
	inMeeting                          // the other members of a collective, on an ideal network
	finished                           // nothing: it has no more steps
)

// beforeEvents is the value of stepper.event until the step's dependency is met.
const beforeEvents = -1

// enter changes the stepper's state, and keeps a rank's rows of the waits table if those are wanted.
func (s *stepper) enter(state stepperState) {
	s.state, s.since = state, s.net.Now()
	if s.agent == nil && s.job.replay.opts.Waits != nil {
		s.recordWait(state)
	}
}

// await enters the state receiving or awaitingAck, for the message with the given id.
func (s *stepper) await(state stepperState, id int64) {
	s.awaited = id
	s.enter(state)
}

// awaits reports whether the stepper is blocked in a receive or a probe of the given message.
func (s *stepper) awaits(id int64) bool { return s.state == receiving && s.awaited == id }

// wake continues a task whose slot the host has woken: a timer has expired, a send has stopped holding the task, or
// its core has finished some work.
func (s *stepper) wake() {
	over := true
	switch {
	case s.agent != nil:
		s.wakeAgent()
		return
	case s.state == unstarted:
		s.program, s.step = s.job.trace.Program(s.index), new(vef.Step)
		s.run()
		return
	case s.state == computing:
		s.compute += s.net.Now() - s.since
		s.passMarks(s.since)
		over = !s.startProgressWork() && s.computeThenIssue()
	case s.state == progressing:
		s.origin += s.net.Now() - s.since
		over = s.computeThenIssue()
	case s.step.Collective && s.state != inMeeting:
		over = s.advanceCollective()
	}
	if over {
		s.proceed()
	}
}

// startProgressWork is called at the end of a computation. A core does one thing at a time, so the rank is now delayed
// by as long as its core spent on messages during that computation. The result reports whether there is a delay.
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

// resume continues a rank whose wait for a message, an RTS or an acknowledgement has ended. The argument is the id of
// that message.
func (s *stepper) resume(by int64) {
	s.releasedBy = by
	// The state must change first. Otherwise a marker that the rank issues below would find it still waiting.
	s.enter(computing)
	switch events := s.step.Events; {
	case s.event == beforeEvents: // the wait was for the step's dependency
		s.origin = s.net.Now()
	case s.event < len(events): // the wait was in one of the step's MPI calls
		s.origin = s.net.Now() - s.scaled(events[s.event].OffsetPS)
	default: // the wait was for the record's own blocking send
		s.proceed()
		return
	}
	s.event++
	if s.computeThenIssue() {
		s.proceed()
	}
}

// releaseByTimer notes that the step's dependency is now met, and sets a timer for the step's first MPI call or its
// record. Unlike resume it issues nothing, so it may be called from inside another stepper's step.
func (s *stepper) releaseByTimer(by int64) {
	s.releasedBy, s.origin, s.event = by, s.net.Now(), 0
	first := s.step.TimePS
	if len(s.step.Events) > 0 {
		first = s.step.Events[0].OffsetPS
	}
	s.computeUntil(s.origin + s.scaled(first))
}
