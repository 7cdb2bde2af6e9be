package replay

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay/internal/collective"
	"github.com/vefkit/vefkit/vef"
)

// A part is a strand's state in a collective.
type part struct {
	schedule  collective.Schedule
	algorithm string
	entry     unit.Time
	buffered  bool              // all its messages are eager
	unsent    []collective.Send // of the schedule's last batch
	lacking   map[int]int       // by tag: the messages that a post still waits for
	// unposted means that the last batch waits for the copy that goes before it.
	unposted bool
	// unreduced counts the bytes that have been received for a reduction, and not yet reduced.
	unreduced unit.Size
}

// A tagKey names the messages to a task that one post in a collective is for.
type tagKey struct {
	collective int64
	tag        int
}

// earlyArrivals are those that have come before their post: eager messages, and announcements.
type earlyArrivals struct {
	messages  int
	bytes     unit.Size // of the eager messages
	announced []*transfer
}

func (s *strand) enterCollective() {
	if s.part == nil {
		s.part = &part{lacking: map[int]int{}}
	}
	p, step, j := s.part, &s.step, s.job
	call, layout := step.Call, j.layouts[step.Comm]
	algorithm := j.selector.Choose(step.Op, &step.Call, layout)
	p.buffered = j.plan.IsBuffered(step.ID)
	if p.buffered {
		algorithm = collective.Linear(step.Op)
		if call.Bytes == 0 { // its root is unknown, so nobody can wait for that
			call = vef.Call{Tasks: call.Tasks[call.Rank:][:1]}
		}
	}
	p.entry, p.algorithm = s.net.Now(), algorithm.Name()
	p.schedule.Start(step.Op, algorithm, call, layout)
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
	p := s.part
	for state := collective.Ready; state != collective.Done; {
		if p.unposted {
			p.unposted, p.unsent = false, p.schedule.Sends
			for _, post := range p.schedule.Posts {
				s.postInCollective(post)
			}
		}
		for len(p.unsent) > 0 {
			send := &p.unsent[0]
			p.unsent = p.unsent[1:]
			if !s.sendInCollective(send) {
				return false
			}
		}
		if reduced := p.unreduced; reduced > 0 && !p.schedule.IsBlocked() {
			p.unreduced = 0
			if s.process(reduced, collective.Copy{}) {
				return false
			}
		}
		state = p.schedule.Next()
		if state == collective.Blocked {
			s.enter(exchanging)
			return false
		}
		p.unposted = true
		if p.schedule.Copy.Blocks > 0 && s.process(0, p.schedule.Copy) {
			return false
		}
	}
	p.unposted = false
	if s.job.replay.opts.Collectives != nil {
		s.thread.collectives = append(s.thread.collectives, s.collectiveRow(s.net.Now()))
	}
	if s.agent != nil {
		delete(s.agent.exchanging, s.step.ID)
	}
	return true
}

// process has the task's core reduce and copy, and reports whether the strand must wait for that.
func (s *strand) process(reduced unit.Size, copied collective.Copy) bool {
	slot, a := s.slot, s.agent
	if a != nil {
		slot = a.workSlot(s)
	}
	if !s.job.pays || !s.net.Process(s.core(), slot, reduced, unit.Size(copied.Bytes), copied.Blocks) {
		return false
	}
	if a != nil {
		a.working = append(a.working, s)
	}
	s.enter(processing)
	return true
}

// sendInCollective reports whether the strand may go on at once.
func (s *strand) sendInCollective(send *collective.Send) bool {
	step, j := &s.step, s.job
	// Each task numbers its messages by itself, above the trace's own.
	id := j.trace.UnusedID() + s.exchanged*int64(len(j.tasks)) + int64(s.index)
	s.exchanged++
	e := envelope{dst: step.Call.Tasks[send.To], tag: send.Tag, collective: step.ID, op: step.Op, releasedBy: s.releasedBy}
	var m netmodel.Message
	s.fill(&m, id, send.Bytes, e)
	mode := vef.Nonblocking
	if send.Blocking {
		mode = vef.Standard
	}
	if !s.part.buffered && j.library.NeedsRendezvous(m.Bytes, mode) {
		s.announce(&m, e, true)
		return true
	}
	s.part.schedule.Sent(send.Tag)
	m.Blocking = j.library.IsBare() && s.agent == nil && m.Bytes > j.library.UserLimit
	return s.sendEagerly(&m)
}

func (s *strand) postInCollective(post collective.Post) {
	lacking := post.Messages
	if key := (tagKey{s.step.ID, post.Tag}); len(s.early) > 0 {
		early := s.early[key]
		delete(s.early, key)
		lacking -= early.messages
		s.part.take(post.Tag, early.bytes)
		for _, x := range early.announced {
			s.clearLate(x)
		}
	}
	if lacking > 0 {
		s.part.lacking[post.Tag] = lacking
	} else {
		s.part.schedule.Received(post.Tag)
	}
}

// take counts bytes that have been received for a post.
func (p *part) take(tag int, bytes unit.Size) {
	if p.schedule.Reduces(tag) {
		p.unreduced += min(bytes, math.MaxInt64-p.unreduced)
	}
}

// strandIn returns the task's strand that is in a collective, or nil.
func (t *task) strandIn(collective int64) *strand {
	if t.agent != nil {
		return t.agent.exchanging[collective]
	}
	if s := &t.main; s.inCollective() && s.step.ID == collective {
		return s
	}
	return nil
}

// lacking returns the strand that is in a key's collective, if any, and how many messages its post for that key still waits for.
func (t *task) lacking(key tagKey) (*strand, int) {
	if s := t.strandIn(key.collective); s != nil {
		return s, s.part.lacking[key.tag]
	}
	return nil, 0
}

// keepEarly notes an eager message that has come before its post, or else the announcement of a transfer.
func (t *task) keepEarly(key tagKey, bytes unit.Size, announced *transfer) {
	if t.early == nil {
		t.early = map[tagKey]earlyArrivals{}
	}
	early := t.early[key]
	if announced == nil {
		early.messages++
		early.bytes += bytes
	} else {
		early.announced = append(early.announced, announced)
	}
	t.early[key] = early
}

func (t *task) takeAnnouncementInCollective(x *transfer) {
	key := tagKey{x.collective, x.tag}
	if _, lacking := t.lacking(key); lacking > 0 {
		x.Clear(t.net)
	} else {
		t.keepEarly(key, 0, x)
	}
}

func (t *task) receiveInCollective(id int64, bytes unit.Size, key tagKey) {
	s, lacking := t.lacking(key)
	if lacking == 0 {
		t.keepEarly(key, bytes, nil)
		return
	}
	s.part.take(key.tag, bytes)
	if lacking > 1 {
		s.part.lacking[key.tag] = lacking - 1
		return
	}
	delete(s.part.lacking, key.tag)
	s.part.schedule.Received(key.tag)
	s.resumeExchange(id)
}

func (t *task) completeInCollective(x *transfer) {
	s := t.strandIn(x.collective)
	if s.state == exchanging {
		x.held = t.net.Now() - x.Issue()
	}
	s.part.schedule.Sent(x.tag)
	s.resumeExchange(x.id)
}

// resumeExchange goes on after a send or a post has completed, unless a throttle or its core holds the strand.
func (s *strand) resumeExchange(by int64) {
	if s.state != exchanging {
		return
	}
	s.releasedBy = by
	s.wakeInCollective()
}

func (s *strand) wakeInCollective() {
	if s.exchange() {
		s.proceed()
	}
}

// inCollective reports whether the strand has entered a collective and not left it.
func (s *strand) inCollective() bool {
	return s.state == exchanging || s.state == processing || s.state == sending && s.step.Collective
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
