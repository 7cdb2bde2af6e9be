package replay

import (
	"context"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// This file replays on an ideal network, in which every message arrives as it is issued and costs its hosts nothing.

// Ideal replays a trace on an ideal network under the default settings. Its makespan is what computation and
// dependencies alone take, and a trace that deadlocks there deadlocks on any network.
func Ideal(ctx context.Context, trace *vef.Trace, opts Options) (*Result, error) {
	r, err := newIdeal(trace)
	if err != nil {
		return nil, err
	}
	return r.Run(ctx, opts)
}

// newIdeal places a trace on a single host that holds every rank and copies in no time.
func newIdeal(trace *vef.Trace) (*Replay, error) {
	c, err := config.Preset(config.DefaultPreset)
	if err != nil {
		return nil, err
	}
	c.Host.Slots, c.Host.IntraLatency, c.Host.IntraRate = trace.Ranks(), 0, unit.Unlimited
	c.Host.Costs = "none"
	c.NCCL.Algorithm, c.NCCL.Protocol = "ring", "simple" // so that the bytes are the program's, without flags
	c.QoS.SL2SC = []int{0}                               // one lane, however many classes the trace has
	return New(c, trace)
}

// IsApplication reports whether a job has the role application.
func (r *Replay) IsApplication(job int) bool { return r.jobs[job].role == application }

// IdealTime returns how long a job that has finished would take on an ideal network, from its start. The job keeps its
// speeds of computation, its eager limits and its algorithms, and with those no fabric runs it faster. Of opts, only
// Visits and Collectives count. Their rows have job 0, and a collective that all members leave at once has only a row
// with the id, times and region of the last to enter. If ctx is cancelled, the error is the context's.
func (r *Replay) IdealTime(ctx context.Context, job int, opts Options) (unit.Time, error) {
	actual := r.jobs[job]
	if actual.neverWaited() {
		return actual.finish() - actual.start, nil
	}
	ideal, err := newIdeal(actual.trace)
	if err != nil {
		return 0, err
	}
	j := ideal.jobs[0]
	j.library, j.plan, j.selector, j.layouts = actual.library, actual.plan, actual.selector, actual.layouts
	for i := range j.tasks {
		j.tasks[i].timeScale = actual.tasks[i].timeScale
	}
	j.nccl = nil // its chains give way to the direct messages of its selector, which wait for less
	j.meetings = map[int64][]*stepper{}
	result, err := ideal.Run(ctx, Options{Threads: 1, Visits: opts.Visits, Collectives: opts.Collectives})
	switch {
	case err != nil:
		return 0, err
	case result.Summary.Status == Interrupted:
		return 0, ctx.Err()
	}
	return result.Summary.Makespan - j.start, result.Deadlock
}

// neverWaited reports whether the network made no difference to any task of a finished job that has no regions. That
// spares a list of flows its second replay.
func (j *job) neverWaited() bool {
	for i := range j.tasks {
		if t := &j.tasks[i]; t.agent != nil || t.finish()-j.start != t.main.compute {
			return false
		}
	}
	return len(j.trace.Regions()) == 0
}

// onlyTimes reports whether the job is replayed for IdealTime. That needs no rows of messages and has one thread, so it
// spares the network most of its work: an eager message goes straight to its receiver, and most collectives are
// meetings.
func (j *job) onlyTimes() bool { return j.meetings != nil }

// isMeeting reports whether the step's collective is one in which each member needs data from all others. On an ideal
// network all then leave as the last one enters, which takes neither the messages nor the memory of an algorithm. In
// any other collective, the algorithm decides who waits for whom.
func (s *stepper) isMeeting() bool {
	step, call := s.step, &s.step.Call
	if !s.job.onlyTimes() || step.Op.HasRoot() || step.Op == vef.Alltoallv || s.job.plan.IsBuffered(step.ID) {
		return false
	}
	least := call.Bytes
	if call.Shares != nil {
		least = slices.Min(call.Shares)
	}
	if step.Op == vef.Alltoall { // The share is spread over the other members.
		least /= int64(max(len(call.Tasks)-1, 1))
	}
	return step.Op == vef.Barrier || least > 0
}

// meet enters the step's meeting. It reports whether the stepper is the last member, and then lets the others go on.
func (s *stepper) meet() bool {
	id, waiting := s.step.ID, s.job.meetings[s.step.ID]
	if len(waiting) < len(s.step.Call.Tasks)-1 {
		s.job.meetings[id] = append(waiting, s)
		s.enter(inMeeting)
		return false
	}
	for _, member := range waiting {
		member.wakeByTimer()
	}
	delete(s.job.meetings, id)
	if s.job.replay.opts.Collectives != nil {
		row := Collective{ID: id, Task: s.owner.index, Entry: s.net.Now(), Exit: s.net.Now()}
		row.Region, row.Occurrence = s.place.columns()
		s.thread.collectives = append(s.thread.collectives, row)
	}
	return true
}

// wakeByTimer has a stepper in a collective go on at the present moment, but not inside the step of the one that calls.
func (s *stepper) wakeByTimer() {
	slot := s.slot
	if a := s.agent; a != nil {
		slot, a.awaitingCore = a.workSlot(s), append(a.awaitingCore, s)
	}
	s.net.WakeAt(s.net.Now(), slot)
}
