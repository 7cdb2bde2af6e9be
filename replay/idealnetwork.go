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
	c.QoS.SL2SC = []int{0} // one lane, however many classes the trace has
	return New(c, trace)
}

// IsApplication reports whether a job has the role application.
func (r *Replay) IsApplication(job int) bool { return r.jobs[job].role == application }

// IsPaced reports whether a job of a replay that has run issued its messages at fixed times, as a workload with a given
// load does. What its tasks spent between those is then idle time rather than computation.
func (r *Replay) IsPaced(job int) bool {
	j := r.jobs[job]
	for i := range j.tasks {
		if j.tasks[i].awaitedFixedTime {
			return true
		}
	}
	return !j.trace.HasWaits() || j.trace.Window() != vef.Window{}
}

// IdealTime returns how long a job that has finished would take on an ideal network, from its start. The job
// keeps its speeds of computation, its protocols and its algorithms, so no fabric runs it faster. The function visits,
// unless it is nil, receives the rows of the regions table. If ctx is cancelled, the error is the context's.
func (r *Replay) IdealTime(ctx context.Context, job int, visits func([]Visit) error) (unit.Time, error) {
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
	j.meetings = map[int64]*meeting{}
	result, err := ideal.Run(ctx, Options{Threads: 1, Visits: visits})
	switch {
	case err != nil:
		return 0, err
	case result.Summary.Status == Interrupted:
		return 0, ctx.Err()
	}
	return result.Summary.Makespan, result.Deadlock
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
// spares the network most of its work: an eager message is passed like a hand-off, and most collectives are meetings.
func (j *job) onlyTimes() bool { return j.meetings != nil }

// A meeting stands for a collective in which each member gets data from the others. On an ideal network a member leaves
// as soon as those have entered, which takes neither the messages nor the memory of an algorithm.
type meeting struct {
	entered []bool // by rank in the communicator
	missing int    // the members that have not entered
	staying int    // the members that have not left
	// waiting holds the members that wait for a rank, by that rank. Those that wait for all are under none.
	waiting map[int][]*stepper
}

// isMeeting reports whether the step's collective is a meeting. One with a root keeps its algorithm, which decides who
// waits for whom, and so does one in which some member has no data.
func (s *stepper) isMeeting() bool {
	step, call := s.step, &s.step.Call
	if !s.job.onlyTimes() || step.Op.HasRoot() || s.job.plan.IsBuffered(step.ID) {
		return false
	}
	least := call.Bytes
	if call.Shares != nil && step.Op != vef.Alltoallv {
		least = slices.Min(call.Shares)
	}
	if step.Op == vef.Alltoall { // The share is spread over the other members.
		least /= int64(max(len(call.Tasks)-1, 1))
	}
	return step.Op == vef.Barrier || step.Op == vef.Alltoallv || least > 0
}

// meet enters the step's meeting, lets the members that waited for this one go on, and reports whether this one may
// leave at once.
func (s *stepper) meet() bool {
	call, m := &s.step.Call, s.job.meetings[s.step.ID]
	if m == nil {
		size := len(call.Tasks)
		m = &meeting{entered: make([]bool, size), missing: size, staying: size, waiting: map[int][]*stepper{}}
		s.job.meetings[s.step.ID] = m
	}
	m.entered[call.Rank] = true
	m.missing--
	m.release(call.Rank)
	if m.missing == 0 {
		m.release(none)
	}
	if m.mayLeave(s) {
		return true
	}
	s.enter(inMeeting)
	return false
}

// release wakes the members that waited for a rank and now need no other. It is called from inside another stepper's
// step, so they go on by a timer.
func (m *meeting) release(rank int) {
	for _, s := range m.waiting[rank] {
		if !m.mayLeave(s) {
			continue
		}
		slot := s.slot
		if a := s.agent; a != nil {
			slot, a.awaitingCore = a.workSlot(s), append(a.awaitingCore, s)
		}
		s.net.WakeAt(s.net.Now(), slot)
	}
	delete(m.waiting, rank)
}

// mayLeave reports whether all that have data for a member have entered. If not, it notes for whom the member waits. It
// drops the blocks that have come from the step's list, so that none is looked at twice.
func (m *meeting) mayLeave(s *stepper) bool {
	awaited := none
	if s.step.Op == vef.Alltoallv {
		blocks := &s.step.Call.Receives
		for len(*blocks) > 0 && m.entered[(*blocks)[len(*blocks)-1].Peer] {
			*blocks = (*blocks)[:len(*blocks)-1]
		}
		if len(*blocks) > 0 {
			awaited = (*blocks)[len(*blocks)-1].Peer
		}
	}
	if awaited != none || s.step.Op != vef.Alltoallv && m.missing > 0 {
		m.waiting[awaited] = append(m.waiting[awaited], s)
		return false
	}
	m.staying--
	if m.staying == 0 {
		delete(s.job.meetings, s.step.ID)
	}
	return true
}
