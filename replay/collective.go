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
	unsent    []collective.Send // of the schedule's last batch
	awaited   map[int]int       // by tag: the messages that a post still lacks
}

type roundKey struct {
	collective int64
	round      int // the tag
}

func (s *strand) enterCollective() {
	if s.part == nil {
		s.part = &part{awaited: map[int]int{}}
	}
	p, step := s.part, &s.step
	algorithm := s.job.replay.selector.Choose(step.Op, &step.Call, nil)
	p.entry, p.algorithm = s.net.Now(), algorithm.Name()
	p.schedule.Start(step.Op, algorithm, step.Call, nil)
	if a := s.agent; a != nil {
		if a.exchanging == nil {
			a.exchanging = map[int64]*strand{}
		}
		a.exchanging[step.ID] = s
	}
}

// exchange follows the schedule until it has to wait, and reports whether the
// task's part is over.
func (s *strand) exchange() bool {
	p, step := s.part, &s.step
	for state := collective.Ready; state != collective.Done; {
		for len(p.unsent) > 0 {
			send := p.unsent[0]
			// Each task numbers its messages by itself, above the trace's own.
			id := s.job.trace.UnusedID() + s.exchanged*int64(len(s.job.tasks)) + int64(s.index)
			p.unsent = p.unsent[1:]
			s.exchanged++
			p.schedule.Sent(send.Tag)
			if !s.send(id, send.Bytes, envelope{dst: step.Call.Tasks[send.To], round: send.Tag, collective: step.ID, op: step.Op}) {
				return false
			}
		}
		state = p.schedule.Next()
		if state == collective.Blocked {
			s.enter(exchanging)
			return false
		}
		p.unsent = p.schedule.Sends
		for _, post := range p.schedule.Posts {
			key := roundKey{step.ID, post.Tag}
			if lacking := post.Messages - s.early[key]; lacking > 0 {
				p.awaited[post.Tag] = lacking
			} else {
				p.schedule.Received(post.Tag)
			}
			delete(s.early, key)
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
	if s == nil || !s.inCollective() || s.step.ID != key.collective || s.part.awaited[key.round] == 0 {
		if t.early == nil {
			t.early = map[roundKey]int{}
		}
		t.early[key]++
		return
	}
	p := s.part
	p.awaited[key.round]--
	if p.awaited[key.round] > 0 {
		return
	}
	delete(p.awaited, key.round)
	p.schedule.Received(key.round)
	if s.state == exchanging {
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
