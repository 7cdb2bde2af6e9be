package replay

import (
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay/internal/collective"
)

// A part is a task's state in collectives.
type part struct {
	schedule  collective.Schedule
	algorithm string
	entry     unit.Time
	issued    int // of the round's sends
	// messages counts those sent in all collectives so far, to number the next.
	messages int64
	// early counts the arrivals for rounds in which the task is not yet waiting.
	early map[roundKey]int
}

type roundKey struct {
	collective int64
	round      int
}

func (t *task) collectivePart() *part {
	if t.part == nil {
		t.part = &part{early: map[roundKey]int{}}
	}
	return t.part
}

func (t *task) enterCollective() {
	p, step := t.collectivePart(), &t.step
	p.entry, p.issued, p.algorithm = t.net.Now(), 0, t.job.replay.algorithms[step.Op]
	if p.algorithm == "" {
		p.algorithm = collective.Default(step.Op, &step.Call)
	}
	p.schedule.Start(step.Op, p.algorithm, step.Call)
}

// exchange goes through rounds until it has to wait, and reports whether the
// task's part is over.
func (t *task) exchange() bool {
	p, step := t.part, &t.step
	for round := &p.schedule; ; p.issued = 0 {
		for p.issued < len(round.Sends) {
			send := round.Sends[p.issued]
			// Each task numbers its messages by itself, above the trace's own.
			id := t.job.trace.UnusedID() + p.messages*int64(len(t.job.tasks)) + int64(t.index)
			p.issued++
			p.messages++
			if !t.send(id, step.Call.Tasks[send.To], send.Bytes, envelope{round: round.Number, collective: step.ID, op: step.Op}) {
				return false
			}
		}
		if key := (roundKey{step.ID, round.Number}); round.Receives > 0 {
			round.Receives -= p.early[key]
			delete(p.early, key)
		}
		if round.Receives > 0 {
			t.enter(exchanging)
			return false
		}
		if !round.Next() {
			break
		}
	}
	if t.job.replay.opts.Collectives != nil {
		t.thread.collectives = append(t.thread.collectives, t.collectiveRow(t.net.Now()))
	}
	return true
}

func (t *task) receiveInCollective(id int64, key roundKey) {
	p := t.collectivePart()
	if t.state != exchanging || key != (roundKey{t.step.ID, p.schedule.Number}) {
		p.early[key]++
		return
	}
	if p.schedule.Receives--; p.schedule.Receives == 0 {
		t.releasedBy = id
		if t.exchange() {
			t.proceed()
		}
	}
}

// inCollective reports whether the task has entered a collective and not left it.
func (t *task) inCollective() bool {
	return t.state == exchanging || t.state == sending && t.step.Collective
}
