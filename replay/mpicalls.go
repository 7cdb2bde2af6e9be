package replay

import "github.com/vefkit/vefkit/vef"

// makeMPICall makes one of the MPI calls that lie in a step's computation, and reports whether it is over.
// The calls for an eager message change nothing, so they take no timer.
func (s *stepper) makeMPICall(e *vef.Event) bool {
	if !s.job.plan.IsRendezvous(e.ID) || e.Kind == vef.Complete && !s.mustAwaitSend(e.ID) {
		return true
	}
	if due := s.origin + s.scaled(e.OffsetPS); due > s.net.Now() {
		s.computeUntil(due)
		return false
	}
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

func (s *stepper) mustAwaitSend(id int64) bool {
	x := s.openSends[id]
	return x != nil && x.awaited
}

// isProbing reports whether the step's dependency is not met yet, and needs only a rendezvous's announcement.
// The message's one wait is then left to the receive that follows.
func (s *stepper) isProbing() bool {
	return s.step.Probe && s.event == beforeEvents && s.job.plan.IsRendezvous(s.step.DepID)
}

// takeDependency reports whether the message that the step depends on is there, and if so ends that wait.
func (s *stepper) takeDependency() bool {
	id := s.step.DepID
	if s.isProbing() {
		return s.unexpectedRTS[id] != nil || s.arrived[id] > 0
	}
	return s.takeArrival(id)
}

// awaitMessage makes a rank wait for a message, which posts its receive unless this is a probe.
func (s *stepper) awaitMessage(id int64) {
	if len(s.unexpectedRTS) > 0 && !s.isProbing() {
		s.answerUnexpectedRTS(id)
	}
	s.await(receiving, id)
}
