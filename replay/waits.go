package replay

import "github.com/vefkit/vefkit/netmodel/unit"

// A Wait is a row of the waits table: an interval in which a rank did not compute. A number that is null in the table
// is -1 here.
type Wait struct {
	Job, Task int
	Kind      string // "receive", "send", "progress", or the collective's operation
	ID        int64  // of the message or the collective waited for; -1 for "progress"
	Start     unit.Time
	End       unit.Time // -1 if the run ended first

	// LateSender is the part before the awaited message was issued, or before the collective's last member came.
	// LateReceiver is the part of a send before its receive was posted. At most one is above 0, and the rest of the
	// wait is transfer. Both are -1 if the run ended first.
	LateSender, LateReceiver unit.Time
	// WaitedFor is the rank that was late, or -1 if none was.
	WaitedFor int
	// Collective is the id of the collective that the rank was in, or whose end it awaited from its agent.
	Collective int64
	// Region is the path of the innermost region, or "" outside all, and Occurrence the rank's count of that.
	Region     string
	Occurrence int64
}

// An openWait is a Wait that has not ended.
type openWait struct {
	kind  string // empty if the rank is not waiting
	id    int64
	start unit.Time
	// The lineage's cause is the call that the rank waited for, once that is known. Its place is the rank's own.
	lineage
}

// recordWait ends the rank's current wait and begins the next, as the rank enters a state. Consecutive states that
// wait for the same thing, such as all rounds of a collective, make one row. A wait of no length makes none.
func (s *stepper) recordWait(state stepperState) {
	kind, id, collective := "", s.step.ID, int64(none)
	switch {
	case state == receiving:
		kind, id = "receive", s.awaited
	case state == awaitingAck:
		kind, id = "send", s.awaited
	case state == progressing:
		kind, id = "progress", none
	case state != sending && state != awaitingPeers && state != doingLocalWork: // not a wait
	case s.step.Collective:
		kind, collective = s.step.Op.String(), id
	default:
		kind = "send"
	}
	w, now := &s.wait, s.net.Now()
	if kind == w.kind && id == w.id {
		return
	}
	if w.kind != "" && now > w.start {
		s.fillWaitRow(nextRow(&s.thread.waits), now)
	}
	w.kind, w.id, w.start = kind, id, now
	w.called, w.collective, w.place = now, collective, s.place
}

// endedBy notes the lineage of the message, the RTS or the hand-off that ends a rank's receive.
func (w *openWait) endedBy(l *lineage) { w.cause, w.collective = l.cause, l.collective }

// fillWaitRow fills in the zero row for the rank's current wait. The end is none if the run ended first.
func (t *task) fillWaitRow(row *Wait, end unit.Time) {
	w := &t.wait
	row.Job, row.Task, row.Kind, row.ID, row.Start, row.End = t.job.index, t.index, w.kind, w.id, w.start, end
	row.WaitedFor, row.Collective = none, w.collective
	row.Region, row.Occurrence = w.place.columns()
	switch late := w.called - w.start; {
	case end == none:
		row.LateSender, row.LateReceiver = none, none
	case late <= 0:
	case w.kind == "send":
		row.LateReceiver, row.WaitedFor = late, w.caller
	default:
		row.LateSender, row.WaitedFor = late, w.caller
	}
}
