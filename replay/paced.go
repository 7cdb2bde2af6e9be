package replay

import (
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// This file tells a program, which computes between its messages, from a workload that issues them at fixed times.

// usedTimes is a set of the kinds of time by which a task's records have been held back.
type usedTimes uint8

const (
	fixedStart      usedTimes = 1 << iota // an absolute time, at the start of the job
	fixedLater                            // an absolute time, after that
	rankComputation                       // a rank's time since an earlier record or a message
)

// noteTime notes the kind of the step's time, as the step begins.
func (s *stepper) noteTime(now unit.Time) {
	switch step := s.step; {
	case step.TimePS == 0:
	case step.Dep != vef.AtTime && s.agent == nil:
		s.usedTimes |= rankComputation
	case step.Dep != vef.AtTime:
	case step.TimePS == int64(s.job.delay): // the record is due as the job starts
	case now <= s.job.origin+s.job.delay:
		s.usedTimes |= fixedStart
	case s.timeZero()+s.scaled(step.TimePS) > now:
		s.usedTimes |= fixedLater
	}
}

// IsPaced reports whether a job of a replay that has run issued its messages at fixed times, as a workload with a given
// load does. What its tasks spent between those is then idle time rather than computation.
func (r *Replay) IsPaced(job int) bool {
	j := r.jobs[job]
	var all usedTimes
	for i := range j.tasks {
		all |= j.tasks[i].usedTimes
	}
	// A program's first computation is an absolute time too. A generated workload that has no other only starts late.
	startsLate := j.trace.Labelled() && all == fixedStart
	startsApart := j.trace.Starts().FirstPS < j.trace.Starts().LastPS
	return all&fixedLater != 0 || startsLate || startsApart || !j.trace.HasWaits() || j.trace.Window() != vef.Window{}
}
