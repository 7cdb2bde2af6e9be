package replay

import (
	"errors"
	"io"
	"math"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// none is an id, rank or time that does not exist.
const none = -1

// A task runs one rank's program. Only its host's thread touches it.
type task struct {
	job         *job
	index, slot int
	net         *netmodel.Host
	thread      *threadState

	program *vef.Program
	step    vef.Step // the current one
	state   taskState
	since   unit.Time // when the state began
	compute unit.Time // in the computations that have ended
	// releasedBy is the last message that the task had to wait for.
	releasedBy int64

	previous recordKey
	recalled map[recordKey]moment // the earlier records that later ones count from
	arrived  map[int64]int        // messages that have come, and the waits left for each
	part     *part                // made at the first use
}

type taskState uint8

const (
	unstarted  taskState = iota
	receiving            // waiting for the message that its step depends on
	computing            // waiting until its step is due
	sending              // held by a blocking send
	exchanging           // waiting for the messages of a collective's round
	finished
)

type recordKey struct {
	collective bool
	id         int64
}

// A moment is when a record was over.
type moment struct {
	at         unit.Time
	releasedBy int64
	recalls    int // left
}

func (t *task) enter(state taskState) { t.state, t.since = state, t.net.Now() }

// wake continues after a timer or a blocking send.
func (t *task) wake() {
	over := true
	switch {
	case t.state == unstarted:
		t.program = t.job.trace.Program(t.index)
		t.run()
		return
	case t.state == computing:
		t.compute += t.net.Now() - t.since
		over = t.issue()
	case t.step.Collective:
		over = t.exchange()
	}
	if over {
		t.proceed()
	}
}

// receive notes the arrival of a trace's own message.
func (t *task) receive(id int64, waits int) {
	if t.state != receiving || t.step.DepID != id {
		t.keepArrival(id, waits)
		return
	}
	t.keepArrival(id, waits-1)
	t.releasedBy = id
	if t.issueAt(t.after(t.net.Now())) {
		t.proceed()
	}
}

// keepArrival notes a message for the later steps that wait for it.
func (t *task) keepArrival(id int64, waits int) {
	if waits > 0 {
		if t.arrived == nil {
			t.arrived = map[int64]int{}
		}
		t.arrived[id] = waits
	}
}

// proceed runs on from a step that is over.
func (t *task) proceed() {
	t.remember()
	t.run()
}

// run takes steps until one has to wait.
func (t *task) run() {
	for ; ; t.remember() {
		if err := t.program.Next(&t.step); err != nil {
			if !errors.Is(err, io.EOF) {
				t.thread.err = err
			}
			t.program = nil
			t.enter(finished)
			return
		}
		due, known := t.due()
		if !known {
			t.enter(receiving)
			return
		}
		if !t.issueAt(due) {
			return
		}
	}
}

// remember notes that the current step is over, for those that count from it.
func (t *task) remember() {
	t.thread.records++
	t.previous = recordKey{t.step.Collective, t.step.ID}
	if t.step.Recalls > 0 {
		if t.recalled == nil {
			t.recalled = map[recordKey]moment{}
		}
		t.recalled[t.previous] = moment{t.net.Now(), t.releasedBy, t.step.Recalls}
	}
}

// due applies the issue rule, at the moment the previous step is over. It may
// return a time that has passed. The time is unknown while the step's message
// has not arrived.
func (t *task) due() (at unit.Time, known bool) {
	step, now := &t.step, t.net.Now()
	from := moment{at: t.job.Start, releasedBy: none}
	switch key := (recordKey{step.Dep == vef.AfterCollective, step.DepID}); {
	case step.Dep == vef.AtTime:
	case step.Dep == vef.AfterReceive:
		waits := t.arrived[step.DepID]
		if waits > 1 {
			t.arrived[step.DepID]--
		} else {
			delete(t.arrived, step.DepID)
		}
		return t.after(now), waits > 0
	case key == t.previous:
		return t.after(now), true
	default:
		from = t.recalled[key]
		if from.recalls--; from.recalls > 0 {
			t.recalled[key] = from
		} else {
			delete(t.recalled, key)
		}
	}
	if at = t.after(from.at); at > now {
		t.releasedBy = from.releasedBy
	}
	return at, true
}

// after adds the step's time, scaled, to a moment.
func (t *task) after(moment unit.Time) unit.Time {
	time := unit.Time(t.step.TimePS)
	if scale := t.job.replay.config.Replay.ComputeScale; scale != 1 {
		time = unit.Time(min(math.Round(float64(time)*scale), float64(unit.MaxTime)))
	}
	return moment + time
}

// issueAt issues the step now or sets a timer, and reports whether it is over.
func (t *task) issueAt(due unit.Time) bool {
	if due > t.net.Now() {
		t.enter(computing)
		t.net.WakeAt(due, t.slot)
		return false
	}
	return t.issue()
}

// issue starts the step and reports whether it is over.
func (t *task) issue() bool {
	step := &t.step
	switch {
	case step.Collective:
		t.enterCollective()
		return t.exchange()
	case step.IsMarker():
		t.keepArrival(step.ID, step.Waits)
		return true
	}
	return t.send(step.ID, step.Dst, step.Bytes, envelope{round: none, waits: step.Waits})
}

// send reports whether the task may go on at once.
func (t *task) send(id int64, dst int, bytes int64, e envelope) bool {
	j := t.job
	e.releasedBy = t.releasedBy
	m := netmodel.Message{
		Job: j.index, ID: id, SrcTask: t.index, DstTask: dst, Class: j.Class,
		DstHost: j.hostOf[dst], Bytes: unit.Size(bytes), Slot: t.slot,
		Blocking: unit.Size(bytes) > j.replay.config.Replay.EagerLimit, Data: e.pack(),
	}
	t.net.Send(&m)
	if m.Blocking {
		t.enter(sending)
		t.releasedBy = id
	}
	return !m.Blocking
}
