package replay

import "github.com/vefkit/vefkit/vef"

// makeMPICall makes one of the MPI calls that lie within a step's computation: it posts a receive, waits for a send to
// complete, or receives a message that was probed. It reports whether the call has returned. If not, the stepper
// computes until the call is due, or waits in it.
//
// A call for an eager message has no effect on timing, so it is skipped without a timer.
func (s *stepper) makeMPICall(e *vef.Event) bool {
	if !s.job.isRendezvous(e.ID) || e.Kind == vef.Complete && !s.mustAwaitSend(e.ID) {
		return true
	}
	if due := s.origin + s.scaled(e.OffsetPS); due > s.net.Now() {
		s.computeUntil(due)
		return false
	}
	s.passMarks(s.net.Now())
	switch {
	case e.Kind == vef.Post:
		s.postReceive(e.ID)
	case e.Kind == vef.Complete:
		s.await(awaitingAck, e.ID)
		return false
	case !s.takeArrival(e.ID):
		s.awaitMessage(e.ID)
		return false
	}
	return true
}

// mustAwaitSend reports whether a wait for the given send would block, because its rendezvous is not yet acknowledged.
func (s *stepper) mustAwaitSend(id int64) bool {
	x := s.openSends[id]
	return x != nil && x.awaited
}

// isProbing reports whether the step is still at its dependency, and that is a probe of a rendezvous message. The RTS
// is enough to end such a probe. The probe does not consume the arrival, which is left for the receive that follows.
func (s *stepper) isProbing() bool {
	return s.step.Probe && s.event == beforeEvents && s.job.isRendezvous(s.step.DepID)
}

// takeDependency reports whether the message that the step depends on has arrived, and if so consumes the arrival. A
// probe is also satisfied by the RTS, and consumes nothing.
func (s *stepper) takeDependency() bool {
	id := s.step.DepID
	if s.isProbing() {
		return s.unexpectedRTS[id] != nil || s.arrived[id] > 0
	}
	if s.agent != nil {
		return s.takeEarlyArrival(id)
	}
	return s.takeArrival(id)
}

// awaitMessage blocks a rank until a message arrives. Unless the call is a probe, that also posts the receive, and so
// answers an RTS that is waiting.
func (s *stepper) awaitMessage(id int64) {
	if len(s.unexpectedRTS) > 0 && !s.isProbing() {
		s.answerUnexpectedRTS(id)
	}
	s.await(receiving, id)
}
