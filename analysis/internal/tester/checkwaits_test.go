package tester

import (
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// checkWaits works out each wait's late part anew from the messages and the collectives.
func (t *trial) checkWaits(r *run) {
	type key struct {
		job int
		id  int64
	}
	messages, lastEntry, members := map[key]replay.Message{}, map[key]unit.Time{}, map[key]replay.Collective{}
	for _, m := range r.Messages {
		messages[key{m.Job, m.ID}] = m
	}
	for _, c := range r.Collectives {
		k := key{c.Job, c.ID}
		lastEntry[k], members[k] = max(lastEntry[k], c.Entry), c
	}
	for _, w := range r.Waits {
		if w.End < 0 {
			continue
		}
		late, k := w.LateSender+w.LateReceiver, key{w.Job, w.ID}
		if min(w.LateSender, w.LateReceiver) != 0 || late > w.End-w.Start || (late > 0) != (w.WaitedFor >= 0) {
			t.Fatalf("inconsistent: %+v", w)
		}
		if trace := t.traces[w.Job]; trace.Header().Tasks > trace.Ranks() { // An agent passes on an earlier call.
			continue
		}
		m, isMessage := messages[k]
		ok := true
		switch c := members[k]; w.Kind {
		case "progress":
			ok = late == 0
		case "receive":
			ok = !isMessage || w.LateSender == max(m.Issue-w.Start, 0) && (late == 0 || w.WaitedFor == m.SrcTask)
		case "send":
			ok = w.LateReceiver == max(m.Posted-w.Start, 0) && (late == 0 || w.WaitedFor == m.DstTask)
		default:
			needsAll := c.Op == "barrier" || c.Op == "allreduce" && c.Bytes > 0
			ok = w.LateSender == lastEntry[k]-w.Start || !needsAll && w.LateSender < lastEntry[k]-w.Start
		}
		if !ok {
			t.Fatalf("%+v does not fit %+v, or a last entry at %v", w, m, lastEntry[k])
		}
	}
}

// checkIdeal holds that no fabric beats the ideal network, and that the ideal network leaves every task its computation.
func (t *trial) checkIdeal(r *run) {
	for job, finish := range r.Finishes {
		if finish < 0 || !r.replay.IsApplication(job) {
			continue
		}
		ideal, err := r.replay.IdealTime(t.Context(), job, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, task := range r.Tasks {
			if task.Job == job && (ideal > finish-task.Start || ideal < task.Compute) {
				t.Fatalf("job %d ends at %v and ideally takes %v, with %+v", job, finish, ideal, task)
			}
		}
	}
}
