package replay

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay/internal/collective"
)

// A part is a strand's state in a collective.
type part struct {
	schedule  collective.Schedule
	algorithm string
	entry     unit.Time
	issued    int // of the round's sends
}

type roundKey struct {
	collective int64
	round      int
}

func (s *strand) enterCollective() {
	if s.part == nil {
		s.part = &part{}
	}
	p, step := s.part, &s.step
	p.entry, p.issued, p.algorithm = s.net.Now(), 0, s.job.replay.algorithms[step.Op]
	if p.algorithm == "" {
		p.algorithm = collective.Default(step.Op, &step.Call)
	}
	p.schedule.Start(step.Op, p.algorithm, step.Call)
	if a := s.agent; a != nil {
		if a.exchanging == nil {
			a.exchanging = map[int64]*strand{}
		}
		a.exchanging[step.ID] = s
	}
}

// exchange goes through rounds until it has to wait, and reports whether the
// task's part is over.
func (s *strand) exchange() bool {
	p, step := s.part, &s.step
	for round := &p.schedule; ; p.issued = 0 {
		for p.issued < len(round.Sends) {
			send := round.Sends[p.issued]
			// Each task numbers its messages by itself, above the trace's own.
			id := s.job.trace.UnusedID() + s.exchanged*int64(len(s.job.tasks)) + int64(s.index)
			p.issued++
			s.exchanged++
			if !s.send(id, send.Bytes, envelope{dst: step.Call.Tasks[send.To], round: round.Number, collective: step.ID, op: step.Op}) {
				return false
			}
		}
		if key := (roundKey{step.ID, round.Number}); round.Receives > 0 {
			round.Receives -= s.early[key]
			delete(s.early, key)
		}
		if round.Receives > 0 {
			s.enter(exchanging)
			return false
		}
		if !round.Next() {
			break
		}
	}
	if s.job.replay.opts.Collectives != nil {
		s.thread.collectives = append(s.thread.collectives, s.collectiveRow(s.net.Now()))
	}
	if s.agent != nil {
		delete(s.agent.exchanging, step.ID)
	}
	return true
}

func (t *task) receiveInCollective(id int64, key roundKey) {
	s := &t.main
	if t.agent != nil {
		s = t.agent.exchanging[key.collective]
	}
	if s == nil || s.state != exchanging || key != (roundKey{s.step.ID, s.part.schedule.Number}) {
		if t.early == nil {
			t.early = map[roundKey]int{}
		}
		t.early[key]++
		return
	}
	if s.part.schedule.Receives--; s.part.schedule.Receives == 0 {
		s.releasedBy = id
		if s.exchange() {
			s.proceed()
		}
	}
}

// inCollective reports whether the strand has entered a collective and not left it.
func (s *strand) inCollective() bool {
	return s.state == exchanging || s.state == sending && s.step.Collective
}

// inCollectives returns the task's strands that are in one, in the order of the file.
func (t *task) inCollectives() []*strand {
	switch {
	case t.agent != nil:
		return slices.SortedFunc(maps.Values(t.agent.exchanging), func(a, b *strand) int { return cmp.Compare(a.at, b.at) })
	case t.main.inCollective():
		return []*strand{&t.main}
	}
	return nil
}
