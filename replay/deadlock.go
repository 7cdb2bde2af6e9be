package replay

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/vef"
)

const (
	// maxReportLines is how many blocked steps, or undelivered messages, a report lists.
	maxReportLines = 20
	// maxSearchedSteps is how many steps of each task are searched for the sender of a missing message. The bound
	// keeps the report quick on a long trace.
	maxSearchedSteps = 1 << 16
)

// blockedTasks returns the job's unfinished tasks if all of them wait for other tasks, and nil if any can still go on.
// Blocked tasks are deadlocked if the job also has no message in flight.
func (j *job) blockedTasks() (blocked []*task) {
	for i := range j.tasks {
		switch t := &j.tasks[i]; {
		case t.finish() != none:
		case t.countBlocked() < t.countUnfinished():
			return nil
		default:
			blocked = append(blocked, t)
		}
	}
	return blocked
}

// countUnfinished returns how many chains of an unfinished agent have not ended. A rank, or an agent that has not
// started, counts as 1.
func (t *task) countUnfinished() int {
	if t.agent == nil || t.main.state == unstarted {
		return 1
	}
	return t.agent.unfinished
}

// countBlocked returns how many of an agent's chains wait for a message or in a collective. For a rank it returns 1 if
// the rank waits for a message, an acknowledgement or its peers in a collective, and otherwise 0.
func (t *task) countBlocked() (n int) {
	if a := t.agent; a != nil {
		for _, others := range a.alsoParked {
			n += len(others)
		}
		return n + len(a.parked) + len(a.inCollective)
	}
	if t.main.state == receiving || t.main.state == awaitingAck || t.main.state == awaitingPeers {
		n++
	}
	return n
}

// A blockedStep is a step that would wait for ever. It becomes one line of the deadlock report.
type blockedStep struct {
	task    *task
	step    vef.Step
	state   stepperState // receiving, awaitingAck or awaitingPeers
	awaited int64        // the id of the message, or none in a collective
}

// blockedSteps returns up to the given number of a deadlocked task's blocked steps. A step that cannot be read is left
// out, since the report is useful without it.
func (t *task) blockedSteps(most int) (found []blockedStep) {
	for _, s := range t.inCollectives() {
		found = append(found, blockedStep{t, *s.step, awaitingPeers, none})
	}
	if s := &t.main; s.state == receiving || s.state == awaitingAck {
		found = append(found, blockedStep{t, *s.step, s.state, s.awaited})
	}
	if a := t.agent; a != nil {
		parked := a.parkedChains()
		for _, at := range parked[:min(len(parked), most)] {
			b := blockedStep{task: t, state: receiving}
			if _, err := a.chains.Read(at, &b.step); err == nil {
				b.awaited = b.step.DepID
				found = append(found, b)
			}
		}
	}
	return found[:min(len(found), most)]
}

// parkedChains returns the bookmarks of the chains that wait for a message, in the order of the trace file.
func (a *agent) parkedChains() []vef.Bookmark {
	parked := slices.Collect(maps.Values(a.parked))
	for _, others := range a.alsoParked {
		parked = append(parked, others...)
	}
	slices.Sort(parked)
	return parked
}

// explainTaskDeadlock returns the report for tasks that wait although their jobs have nothing in flight. It gives each
// blocked step's line in the trace, what the step waits for, and who would have sent that.
func explainTaskDeadlock(blocked []*task) error {
	var named []blockedStep
	total := 0
	for _, t := range blocked {
		total += t.countBlocked()
		if len(named) < maxReportLines {
			named = append(named, t.blockedSteps(maxReportLines-len(named))...)
		}
	}
	senders := findSenders(named, blocked)
	var text strings.Builder
	text.WriteString("deadlock: these tasks wait for messages that can never come")
	for _, b := range named {
		j, step := b.task.job, &b.step
		fmt.Fprintf(&text, "\n  %s:%d: ", j.trace.Name(), step.Line)
		if len(j.replay.jobs) > 1 {
			fmt.Fprintf(&text, "job %d, ", j.index)
		}
		fmt.Fprintf(&text, "task %d ", step.Task)
		if b.task.agent != nil {
			fmt.Fprintf(&text, "(an agent of task %d) ", b.task.owner.index)
		}
		switch b.state {
		case awaitingPeers:
			fmt.Fprintf(&text, "waits in %s G%d for other tasks of C%d", step.Op, step.ID, step.Comm)
			continue
		case awaitingAck:
			fmt.Fprintf(&text, "waits for the receive of its message %d to be posted", b.awaited)
			continue
		}
		fmt.Fprintf(&text, "waits for message %d", b.awaited)
		if sender := senders[jobMessage{j, b.awaited}]; sender != nil {
			fmt.Fprintf(&text, ", which task %d would send at line %d", sender.Task, sender.Line)
		}
	}
	if len(named) < total {
		fmt.Fprintf(&text, "\n  and %d more", total-len(named))
	}
	text.WriteString("\nthe trace's dependencies form a cycle: reorder these records, or record the trace again")
	return errors.New(text.String())
}

// A jobMessage identifies a message among all jobs.
type jobMessage struct {
	job *job
	id  int64
}

// findSenders returns the step that would send each awaited message, or nil where it finds none. It reads on in the
// blocked tasks' programs, so those cannot be run afterwards.
func findSenders(waiting []blockedStep, blocked []*task) map[jobMessage]*vef.Step {
	senders := map[jobMessage]*vef.Step{}
	for _, b := range waiting {
		if b.state == receiving {
			senders[jobMessage{b.task.job, b.awaited}] = nil
		}
	}
	missing := len(senders)
	for _, t := range blocked {
		budget := maxSearchedSteps
		for step := range t.remainingSteps {
			key := jobMessage{t.job, step.ID}
			if _, wanted := senders[key]; wanted && !step.Collective {
				senders[key] = new(step)
				missing--
			}
			budget--
			if budget == 0 || missing == 0 {
				break
			}
		}
		if missing == 0 {
			break
		}
	}
	return senders
}

// remainingSteps yields a blocked task's current step and the steps after it; for an agent, those of every blocked
// chain. It stops at a read error, since the report is useful without the rest.
func (t *task) remainingSteps(yield func(vef.Step) bool) {
	var step vef.Step
	if t.agent == nil {
		step = *t.main.step
		for more := true; more && yield(step); {
			more = t.program.Next(&step) == nil
		}
		return
	}
	chains := t.agent.parkedChains()
	for _, s := range t.inCollectives() {
		chains = append(chains, s.at)
	}
	for _, at := range chains {
		for at != 0 {
			var err error
			at, err = t.agent.chains.Read(at, &step)
			if err != nil || !yield(step) {
				return
			}
		}
	}
}

// explainFabricDeadlock returns the report for a cyclic buffer dependency among the fabric's ports.
func (r *Replay) explainFabricDeadlock(cycle []netmodel.Channel) error {
	var text strings.Builder
	text.WriteString("deadlock in the fabric: each of these ports waits for room that only the next can make, " +
		"and the last for the first")
	for _, channel := range cycle {
		fmt.Fprintf(&text, "\n  %v", channel)
	}
	return errors.New(text.String() + "\n" + r.network.DeadlockRemedy())
}
