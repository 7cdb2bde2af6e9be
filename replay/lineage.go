package replay

import "github.com/vefkit/vefkit/netmodel/unit"

// This file follows each message back to the call of a rank that it stems from. That says which part of a wait was for
// a late partner, and which for the transfer. It never changes when anything happens.

// A cause is the latest call of a rank that something had to wait for. Up to that moment a wait is the program's own
// doing, and after it the time of the library and the network.
//
//   - A rank's own message has its issue as its cause.
//   - In a collective it is the latest entry of which the task has heard, so it ends as that of the last member on
//     which the task's part depends.
//   - An agent that answers at once passes on the cause of what it answers. So the reply to a get has the cause of the
//     get, and a lock's grant that of the previous holder's release.
type cause struct {
	called unit.Time
	caller int // the rank
}

// heard takes on the other cause if that is later.
func (c *cause) heard(other cause) {
	if other.called > c.called {
		*c = other
	}
}

// A lineage is what a record passes on to the steps that wait for it.
type lineage struct {
	cause
	// collective is the id of the collective that the record is part of or follows from, or none. It reaches a rank
	// with the hand-off by which its agent ends a non-blocking collective.
	collective int64
	// place is the region of the rank's call that the record is or serves, or nil outside all regions.
	place *place
}

// startLineage makes the present moment the cause of the record that the stepper is about to issue, unless that is an
// agent's immediate answer to something.
func (s *stepper) startLineage() {
	if s.agent == nil || s.step.TimePS > 0 || s.caller == none {
		s.called, s.caller, s.collective = s.net.Now(), s.owner.index, none
	}
}

// inherit passes on to a chain the lineage of a message that had arrived before the chain came to it. The chain's own
// cause stays if it is the later one.
func (s *stepper) inherit(from lineage) {
	own := s.cause
	s.lineage = from
	s.heard(own)
}
