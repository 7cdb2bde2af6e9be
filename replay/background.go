package replay

import (
	"cmp"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// This file repeats the background jobs for as long as the applications run, and then ends the run. docs/workloads.md
// gives the rules.

// A Repeats says how a background job was repeated beside the applications. It is zero for any other job, and for a
// background job that ran once because there was no application.
type Repeats struct {
	// Passes counts the passes through the job's trace that were begun, the first included.
	Passes int64 `json:"passes,omitempty"`
	// LeftOut counts the messages that a pass left out, because too many of their earlier copies were on their way.
	LeftOut int64 `json:"left_out_messages,omitempty"`
	// Paused is for how long the passes of a trace with a load began later than would have kept that load, because some
	// of its tasks had not ended.
	Paused unit.Time `json:"paused_ps,omitempty"`
}

// maxCopiesInFlight is how many copies of a message may be on their way before the next pass leaves it out. Repeating
// a short sample of heavy-tailed flows overloads the links of its largest. Without a bound their queue would grow for
// ever, and the share of an application on such a link would shrink to nothing.
const maxCopiesInFlight = 2

// A repetition is the state of a background job that repeats. It changes only between windows.
type repetition struct {
	tracePace
	// isBurst makes each pass wait until the messages of the last have arrived.
	isBurst bool
	passes  int64     // begun so far
	due     unit.Time // when the next pass begins, or none while that is not known
	// passBegan and passBefore are when the current pass, and the one before it, began.
	passBegan, passBefore unit.Time
	paused                unit.Time // see Repeats.Paused
	// messageIDs is how many ids the messages of one pass take. It is known once the first pass is over.
	messageIDs int64
	// copiesInFlight counts the copies of each message that nothing waits for, by its id in the trace. leftOut holds
	// the ids that the current pass does not send.
	copiesInFlight map[int64]int
	leftOut        map[int64]bool
}

// A supervisor is the network's Supervisor in a replay that has both applications and background jobs.
type supervisor struct {
	replay       *Replay
	applications *activity // of all of them together
	reaction     unit.Time
	waiting      []*job    // the background jobs whose next pass is due at a known time, the earliest first
	end          unit.Time // when to stop the run, or none until the applications are over

	mayGoOn     []*job                // the applications, without some that have finished or are deadlocked
	slowestRate unit.Rate             // of any link, at any time
	impairments []netmodel.Impairment // of all links
	isSilent    bool                  // the run was stopped because nothing of the applications arrives any more
	starvation  error                 // the report, if that is because the background starves them
}

// supervise sets the repetition up, if the replay has jobs of both roles.
func (r *Replay) supervise() error {
	has := func(role role) bool { return slices.ContainsFunc(r.jobs, func(j *job) bool { return j.role == role }) }
	if !has(application) || !has(background) {
		return nil
	}
	s := &supervisor{
		replay: r, applications: newActivity(nil, len(r.threads)), reaction: r.network.ReactionTime(), end: none,
		slowestRate: r.network.Describe().SlowestRate,
	}
	s.applications.cutOffAt = cutOffTimes(r.Fabric())
	for _, h := range r.Fabric().LinkHistories() {
		for _, i := range h.Impairments(unit.MaxTime) {
			s.impairments, s.slowestRate = append(s.impairments, i), min(s.slowestRate, i.Rate)
		}
	}
	paces := map[*vef.Trace]tracePace{}
	for _, j := range r.jobs {
		switch j.role {
		case application:
			j.activity, s.mayGoOn = s.applications, append(s.mayGoOn, j)
		case background:
			if _, known := paces[j.trace]; !known {
				pace, err := measurePace(j.trace)
				if err != nil {
					return err
				}
				paces[j.trace] = pace
			}
			j.activity = newActivity(j, len(r.threads))
			j.repetition = &repetition{
				tracePace: paces[j.trace], passes: 1, due: none, messageIDs: math.MaxInt64,
				isBurst: j.isBurst(paces[j.trace]), copiesInFlight: map[int64]int{},
			}
		case idle:
			continue
		}
		j.activity.running += len(j.tasks)
	}
	r.supervisor = s
	r.network.Supervise(s)
	return nil
}

// NextStep takes in what the threads have noted in the last window, and returns the time of the next pass or the end.
func (s *supervisor) NextStep() (at unit.Time, planned bool) {
	for i := range s.replay.threads {
		t := &s.replay.threads[i]
		for _, a := range t.changed {
			a.collect()
			s.plan(a)
		}
		t.changed = t.changed[:0]
	}
	if len(s.waiting) > 0 && (s.end == none || s.waiting[0].repetition.due < s.end) {
		return s.waiting[0].repetition.due, true
	}
	return s.end, s.end != none
}

// plan sets the time of the run's end, or of a job's next pass, once all that it waits for has happened.
func (s *supervisor) plan(a *activity) {
	if a.running > 0 {
		return
	}
	j, drained := a.background, max(a.lastFinish, a.lastArrival).Plus(s.reaction)
	if j == nil {
		if a.messages == 0 {
			s.end = drained
		}
		return
	}
	switch r := j.repetition; {
	case r.due != none: // the next pass is already planned
	case len(r.senders) == 0: // there is nothing to repeat
	case !r.isBurst:
		s.schedule(j, max(a.lastFinish.Plus(s.reaction), j.origin.Plus(r.period).Plus(r.lead)))
	case a.messages == 0:
		s.schedule(j, drained)
	}
}

func (s *supervisor) schedule(j *job, due unit.Time) {
	j.repetition.due = due
	at, _ := slices.BinarySearchFunc(s.waiting, j, func(a, b *job) int {
		return cmp.Or(cmp.Compare(a.repetition.due, b.repetition.due), a.index-b.index)
	})
	s.waiting = slices.Insert(s.waiting, at, j)
}

// Step ends the run if the applications are over or can never be, and otherwise begins the passes that are due.
func (s *supervisor) Step(now unit.Time) (stop bool) {
	if now == s.end || s.areApplicationsStuck(now) {
		return true
	}
	for len(s.waiting) > 0 && s.waiting[0].repetition.due == now {
		s.waiting[0].beginPass(now)
		s.waiting = s.waiting[1:]
	}
	return false
}

// beginPass starts the tasks of a background job again. All of them have finished the previous pass.
func (j *job) beginPass(now unit.Time) {
	r := j.repetition
	var mostCollectiveSends int64
	for i := range j.tasks {
		t := &j.tasks[i]
		mostCollectiveSends, t.collectiveSends = max(mostCollectiveSends, t.collectiveSends), 0
		t.main.compute += now - t.main.since // the pause between passes is no wait for the network
		t.main.state, t.main.since, t.main.releasedBy = unstarted, now, none
		j.replay.network.Wake(j.hostOf[i], t.main.slot, now)
	}
	r.messageIDs = j.trace.UnusedID() + mostCollectiveSends*int64(len(j.tasks))
	if r.period > 0 && !r.isBurst {
		r.paused += now - r.lead - (j.origin + r.period)
	}
	r.passBefore, r.passBegan = r.passBegan, now
	j.origin, j.firstMessageID, j.firstCollectiveID = now-r.lead, r.passes*r.messageIDs, r.passes*r.collectiveIDs
	j.activity.running = len(j.tasks)
	r.passes, r.due, r.leftOut = r.passes+1, none, map[int64]bool{}
	for id, copies := range r.copiesInFlight {
		if copies >= maxCopiesInFlight {
			r.leftOut[id] = true
		}
	}
}

// renumber gives a step that has just been read the ids of the current pass, which follow those of the pass before.
func (j *job) renumber(step *vef.Step) {
	if j.repetition == nil {
		return
	}
	first := func(isCollective bool) int64 {
		if isCollective {
			return j.firstCollectiveID
		}
		return j.firstMessageID
	}
	step.ID += first(step.Collective)
	if step.Dep != vef.AtTime {
		step.DepID += first(step.Dep == vef.AfterCollective)
	}
	for i := range step.Events {
		step.Events[i].ID += j.firstMessageID
	}
}

// inTrace returns the id that a message or a collective of any pass has in the trace, and the pass, from 0.
func (j *job) inTrace(isCollective bool, id int64) (traceID, pass int64) {
	switch r := j.repetition; {
	case r == nil:
		return id, 0
	case isCollective:
		return id % r.collectiveIDs, id / r.collectiveIDs
	default:
		return id % r.messageIDs, id / r.messageIDs
	}
}

// label returns the label of a message or a collective of any pass. Each pass has groups of its own.
func (j *job) label(isCollective bool, id int64) vef.Label {
	id, pass := j.inTrace(isCollective, id)
	label := j.trace.Label(isCollective, id)
	if pass > 0 && label.Group != none {
		label.Group += pass * j.repetition.groups
	}
	return label
}

// isRendezvous reports whether the job's plan sends a message of any pass by rendezvous.
func (j *job) isRendezvous(id int64) bool {
	id, _ = j.inTrace(false, id)
	return j.plan.IsRendezvous(id)
}

// repeats describes the job's repetition so far.
func (j *job) repeats() Repeats {
	if j.repetition == nil {
		return Repeats{}
	}
	return Repeats{Passes: j.repetition.passes, LeftOut: j.activity.leftOut, Paused: j.repetition.paused}
}
