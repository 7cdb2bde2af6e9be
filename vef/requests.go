package vef

import "github.com/vefkit/vefkit/vef/support/idset"

// A requestChecker checks that a rank's MPI events are consistent with its records: for example, that a Complete
// names an open non-blocking send. It is reused for one rank after another.
type requestChecker struct {
	// open holds the non-blocking sends that are not complete, and probed the messages that a probe has
	// found and nothing has received. Each has only the ids of the rank that is being checked.
	open, probed idset.Set
	left         int // the sizes of the two sets, summed
}

// check returns an error if a step's send mode, probe or events are impossible. line is the calls line that gave
// them, and inbound holds the ids of the messages to the step's task.
func (c *requestChecker) check(l *loader, s *Step, line int64, inbound *idset.Set) error {
	const remedy = ": convert the trace again, or correct the calls"
	if fault := s.callsFault(); fault != "" {
		return l.errorf(line, "for the record of line %d: %s"+remedy, s.Line, fault)
	}
	if s.Probe && c.probed.Add(s.DepID) {
		c.left++
	}
	for _, e := range s.Events {
		switch {
		case e.OffsetPS > s.TimePS:
			return l.errorf(line, "an event lies beyond the time of its record, which is on line %d"+remedy, s.Line)
		case e.Kind == Post && !inbound.Has(e.ID):
			return l.errorf(line, "task %d posts a receive for message %d, which is not sent to it"+remedy,
				s.Task, e.ID)
		case e.Kind == Complete && !c.end(&c.open, e.ID):
			return l.errorf(line, "task %d waits for its send of message %d, "+
				"which is not an open non-blocking one"+remedy, s.Task, e.ID)
		case e.Kind == ReceiveProbed && !c.end(&c.probed, e.ID):
			return l.errorf(line, "task %d receives message %d as probed, which no probe has found before"+remedy,
				s.Task, e.ID)
		}
	}
	if !s.Mode.Blocks() {
		c.open.Add(s.ID)
		c.left++
	}
	return nil
}

// end takes an id out of one of the sets, and reports whether it was there.
func (c *requestChecker) end(set *idset.Set, id int64) bool {
	if !set.Has(id) {
		return false
	}
	set.Remove(id)
	c.left--
	return true
}

// forget empties the sets for the next rank. It finds the ids that a rank has left in them by reading the rank's
// program again.
func (c *requestChecker) forget(program *Program) error {
	var s Step
	for c.left > 0 {
		if _, err := program.next(&s); err != nil {
			return err
		}
		if !s.Collective {
			c.end(&c.open, s.ID)
		}
		if s.Probe {
			c.end(&c.probed, s.DepID)
		}
	}
	return nil
}
