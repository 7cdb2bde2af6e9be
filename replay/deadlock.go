package replay

import (
	"errors"
	"fmt"
	"strings"

	"github.com/vefkit/vefkit/vef"
)

const (
	// namedTasks is how many blocked tasks a deadlock's report lists.
	namedTasks = 20
	// searchedSteps bounds the search for the missing messages' senders, in each
	// task, so that the report of a long trace is quick too.
	searchedSteps = 1 << 16
)

// blockedTasks returns the job's unfinished tasks if all of them wait for messages.
func (j *job) blockedTasks() (blocked []*task) {
	for i := range j.tasks {
		switch t := &j.tasks[i]; t.state {
		case receiving, exchanging:
			blocked = append(blocked, t)
		case finished:
		default:
			return nil
		}
	}
	return blocked
}

// explainDeadlock describes tasks that wait although their jobs have nothing in flight.
func explainDeadlock(blocked []*task) error {
	named := blocked[:min(len(blocked), namedTasks)]
	senders := findSenders(named, blocked)
	var text strings.Builder
	text.WriteString("deadlock: these tasks wait for messages that can never come")
	for _, t := range named {
		step := &t.step
		fmt.Fprintf(&text, "\n  %s:%d: ", t.job.trace.Name(), step.Line)
		if len(t.job.replay.jobs) > 1 {
			fmt.Fprintf(&text, "job %d, ", t.job.index)
		}
		if t.inCollective() {
			fmt.Fprintf(&text, "task %d waits in %s G%d for other tasks of C%d", t.index, step.Op, step.ID, step.Comm)
			continue
		}
		fmt.Fprintf(&text, "task %d waits for message %d", t.index, step.DepID)
		if sender := senders[jobMessage{t.job, step.DepID}]; sender != nil {
			fmt.Fprintf(&text, ", which task %d would send at line %d", sender.Task, sender.Line)
		}
	}
	if len(named) < len(blocked) {
		fmt.Fprintf(&text, "\n  and %d more", len(blocked)-len(named))
	}
	text.WriteString("\nthe trace's dependencies form a cycle: reorder these records, or record the trace again")
	return errors.New(text.String())
}

type jobMessage struct {
	job *job
	id  int64
}

// findSenders looks for the messages that the waiting tasks await in what is
// left of the blocked tasks' programs, which it uses up.
func findSenders(waiting, blocked []*task) map[jobMessage]*vef.Step {
	senders := map[jobMessage]*vef.Step{}
	for _, t := range waiting {
		if t.state == receiving {
			senders[jobMessage{t.job, t.step.DepID}] = nil
		}
	}
	missing := len(senders)
	for _, t := range blocked {
		step := t.step
		for i := 0; missing > 0 && i < searchedSteps; i++ {
			key := jobMessage{t.job, step.ID}
			if _, wanted := senders[key]; wanted && !step.Collective {
				senders[key] = new(step)
				missing--
			}
			if t.program.Next(&step) != nil { // the report stands without the sender
				break
			}
		}
	}
	return senders
}
