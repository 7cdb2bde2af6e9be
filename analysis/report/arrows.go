package report

import (
	"cmp"
	"container/heap"
	"context"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// An arrow runs between two marks, "sent" and "arrived", and not between the tasks' waits. A send may take no time and
// a receive may not wait, and Perfetto turns an arrow round if the slice at its head began before that at its tail, as
// a receive does whose sender is late.

type messageKey struct {
	job int
	id  int64
}

// A flight is a message between its issue and its finish.
type flight struct {
	messageKey
	src, dst   int
	bytes      unit.Size
	collective int64
	isFinished bool
	arrow      int64 // the id of its arrow, or 0 if one end is not shown
}

// A messageEnd is the issue or the arrival of a message.
type messageEnd struct {
	*flight
	at        nanoseconds
	isArrival bool
	on        track // zero unless it gets a mark
}

// compareMarks orders the ends as they are written: backwards in time, but at one time the tails before the heads. Ends
// that are equal by it share a mark, since a viewer would stack hundreds of marks for an alltoall, or refuse them.
func compareMarks(a, b *messageEnd) int {
	if a.at == b.at && a.isArrival != b.isArrival {
		if a.isArrival {
			return 1
		}
		return -1
	}
	return cmp.Or(cmp.Compare(b.at, a.at), cmp.Compare(a.on.tid, b.on.tid))
}

// An endHeap is a [heap.Interface] whose first end is the next to write.
type endHeap []*messageEnd

func (h *endHeap) Len() int      { return len(*h) }
func (h *endHeap) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *endHeap) Push(end any)  { *h = append(*h, end.(*messageEnd)) }

func (h *endHeap) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	return cmp.Or(compareMarks(a, b), cmp.Compare(a.id, b.id)) < 0
}

func (h *endHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// A messageJoin follows the messages table backwards beside the waits. It writes the marks and arrows, and gives each
// wait the peer and size of its message.
type messageJoin struct {
	*timeline
	rows     *rewinder[replay.Message]
	inFlight map[messageKey]*flight // the point-to-point messages that finish after the present, and began before
	ends     endHeap
	// acknowledged has the waits for sends that ended after their messages did, and so come first.
	acknowledged map[messageKey][]replay.Wait
	arrows       int64
}

func (t *timeline) newMessageJoin(ctx context.Context) *messageJoin {
	columns := folder.Messages.Only("job", "id", "collective", "src_task", "dst_task", "bytes", "issue_ps", "finish_ps")
	return &messageJoin{
		timeline: t, rows: rewind(ctx, t.run, columns),
		inFlight: map[messageKey]*flight{}, acknowledged: map[messageKey][]replay.Wait{},
	}
}

// rewindTo takes in the messages that finish at or after a time, and writes the marks that lie after it.
func (j *messageJoin) rewindTo(now unit.Time) {
	for m := j.rows.peek(); m != nil && orNever(m.Finish) >= now; m = j.rows.peek() {
		j.writeMarksAfter(rounded(orNever(m.Finish)))
		j.add(j.rows.take())
	}
	j.writeMarksAfter(rounded(now))
}

func (j *messageJoin) add(m *replay.Message) {
	src, dst := j.byNumber[[2]int{m.Job, m.SrcTask}], j.byNumber[[2]int{m.Job, m.DstTask}]
	isP2P := m.Collective < 0
	isDrawn := isP2P && j.opts.Arrows || !isP2P && j.opts.CollectiveArrows
	if src == nil && dst == nil || !isP2P && !isDrawn {
		return
	}
	f := &flight{
		messageKey: messageKey{m.Job, m.ID}, src: m.SrcTask, dst: m.DstTask, bytes: m.Bytes, collective: m.Collective,
		isFinished: m.Finish >= 0,
	}
	isMarked := func(task *shownTask, at unit.Time) bool {
		return isDrawn && task != nil && at >= j.shown.from && at <= j.shown.until
	}
	issue := &messageEnd{flight: f, at: rounded(m.Issue)}
	if isMarked(src, m.Issue) {
		issue.on = src.operations
	}
	heap.Push(&j.ends, issue) // with a mark or without, it takes the message out of inFlight
	if isMarked(dst, m.Finish) {
		heap.Push(&j.ends, &messageEnd{flight: f, at: rounded(m.Finish), isArrival: true, on: dst.operations})
		if isMarked(src, m.Issue) {
			j.arrows++
			f.arrow = j.arrows
		}
	}
	if isP2P {
		j.inFlight[f.messageKey] = f
		for _, w := range j.acknowledged[f.messageKey] {
			j.timeline.writeWait(&w, f.args(false))
		}
		delete(j.acknowledged, f.messageKey)
	}
}

// args describes the message as its receiver or its sender sees it.
func (f *flight) args(atReceiver bool) args {
	a := args{"id": f.id, "bytes": int64(f.bytes)}
	if atReceiver {
		a["from"] = f.src
	} else {
		a["to"] = f.dst
	}
	if f.collective >= 0 {
		a["collective"] = f.collective
	}
	if !f.isFinished {
		a["unfinished"] = true
	}
	return a
}

// writeMarksAfter writes the marks that are later than a time, each followed by its ends of arrows.
func (j *messageJoin) writeMarksAfter(now nanoseconds) {
	for len(j.ends) > 0 && j.ends[0].at > now {
		var ends []*messageEnd
		for len(j.ends) > 0 && (ends == nil || compareMarks(ends[0], j.ends[0]) == 0) {
			end := heap.Pop(&j.ends).(*messageEnd)
			if !end.isArrival {
				delete(j.inFlight, end.messageKey)
			}
			ends = append(ends, end)
		}
		if ends[0].on != (track{}) {
			j.writeMark(ends)
		}
	}
}

func (j *messageJoin) writeMark(ends []*messageEnd) {
	first := ends[0]
	name, writeEnd, a := "sent", j.arrowTail, first.args(first.isArrival)
	if first.isArrival {
		name, writeEnd = "arrived", j.arrowHead
	}
	if len(ends) > 1 {
		var all []args
		for _, end := range ends {
			all = append(all, end.args(end.isArrival))
		}
		a = args{"messages": all}
	}
	j.slice(first.on, name, first.at, first.at, a)
	for _, end := range ends {
		if end.arrow != 0 {
			writeEnd(end.on, end.at, end.arrow)
		}
	}
}

// writeWait writes a wait that ends at the present, now or once its message is known.
func (j *messageJoin) writeWait(w *replay.Wait) {
	key := messageKey{w.Job, w.ID}
	switch f := j.inFlight[key]; {
	case f != nil && (w.Kind == "send" || w.Kind == "receive"):
		j.timeline.writeWait(w, f.args(w.Kind == "receive"))
	case w.Kind == "send" && j.rows.peek() != nil:
		j.acknowledged[key] = append(j.acknowledged[key], *w)
	default: // progress, or the receive of a marker or of a message that was never sent
		j.timeline.writeWait(w, args{})
	}
}

// finish writes all that is left, with any waits whose messages the table lacks.
func (j *messageJoin) finish() {
	j.rewindTo(0)
	j.writeMarksAfter(-1)
	byID := func(a, b messageKey) int { return cmp.Or(a.job-b.job, cmp.Compare(a.id, b.id)) }
	for _, key := range slices.SortedFunc(maps.Keys(j.acknowledged), byID) {
		for _, w := range j.acknowledged[key] {
			j.timeline.writeWait(&w, args{})
		}
	}
}
