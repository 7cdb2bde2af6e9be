package replay

import (
	"cmp"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Wait is a row of the waits table: a time for which a task did not compute. A null is -1.
type Wait struct {
	Job, Task int
	Kind      string // "receive", "send", "progress", or the collective's operation
	ID        int64  // of the message, or the collective
	Start     unit.Time
	End       unit.Time
}

// recordWait ends and begins a rank's waits, as its main strand enters a state. All rounds of a collective are one wait.
func (s *stepper) recordWait(state stepperState) {
	w, now := &s.wait, s.net.Now()
	next := Wait{Job: s.job.index, Task: s.index, ID: s.step.ID, Start: now, End: none}
	switch {
	case state == receiving:
		next.Kind, next.ID = "receive", s.awaited
	case state == awaitingAck:
		next.Kind, next.ID = "send", s.awaited
	case state == progressing:
		next.Kind, next.ID = "progress", none
	case state != sending && state != awaitingPeers && state != doingLocalWork:
	case s.step.Collective:
		next.Kind = s.step.Op.String()
	default:
		next.Kind = "send"
	}
	if next.Kind == w.Kind && next.ID == w.ID {
		return
	}
	w.End = now
	if w.Kind != "" && now > w.Start {
		s.thread.waits = append(s.thread.waits, *w)
	}
	*w = next
}

func compareWaits(a, b *Wait) int {
	return cmp.Or(cmp.Compare(a.End, b.End), a.Job-b.Job, a.Task-b.Task)
}
