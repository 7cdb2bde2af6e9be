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

// A collectiveState is a strand's state in a collective.
type collectiveState struct {
	schedule    collective.Schedule
	algorithm   string
	entry       unit.Time
	buffered    bool              // all its messages are eager
	unsent      []collective.Send // of the schedule's last batch
	outstanding map[int]int       // by tag: the messages that a post still waits for
	// batchPending means that the last batch waits for the copy that goes before it.
	batchPending bool
	// unreduced counts the bytes that have been received for a reduction, and not yet reduced.
	unreduced unit.Size
}

// A tagKey names the messages to a task that one post in a collective is for.
type tagKey struct {
	collective int64
	tag        int
}

// unexpectedMessages are those that have come before their post: eager messages, and announcements.
type unexpectedMessages struct {
	messages int
	bytes    unit.Size // of the eager messages
	rts      []*transfer
}

func (s *stepper) enterCollective() {
	if s.coll == nil {
		s.coll = &collectiveState{outstanding: map[int]int{}}
	}
	p, step, j := s.coll, &s.step, s.job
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
		if a.inCollective == nil {
			a.inCollective = map[int64]*stepper{}
		}
		a.inCollective[step.ID] = s
	}
}

// advanceCollective follows the schedule until it has to wait, and reports whether the
// task's part is over.
func (s *stepper) advanceCollective() bool {
	p := s.coll
	for state := collective.Ready; state != collective.Done; {
		if p.batchPending {
			p.batchPending, p.unsent = false, p.schedule.Sends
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
			if s.startLocalWork(reduced, collective.Copy{}) {
				return false
			}
		}
		state = p.schedule.Next()
		if state == collective.Blocked {
			s.enter(awaitingPeers)
			return false
		}
		p.batchPending = true
		if p.schedule.Copy.Blocks > 0 && s.startLocalWork(0, p.schedule.Copy) {
			return false
		}
	}
	p.batchPending = false
	if s.job.replay.opts.Collectives != nil {
		s.thread.collectives = append(s.thread.collectives, s.collectiveRow(s.net.Now()))
	}
	if s.agent != nil {
		delete(s.agent.inCollective, s.step.ID)
	}
	return true
}

// startLocalWork has the task's core reduce and copy, and reports whether the strand must wait for that.
func (s *stepper) startLocalWork(reduced unit.Size, copied collective.Copy) bool {
	slot, a := s.slot, s.agent
	if a != nil {
		slot = a.workSlot(s)
	}
	if !s.job.paysHostCosts || !s.net.Process(s.core(), slot, reduced, unit.Size(copied.Bytes), copied.Blocks) {
		return false
	}
	if a != nil {
		a.awaitingCore = append(a.awaitingCore, s)
	}
	s.enter(doingLocalWork)
	return true
}

// sendInCollective reports whether the strand may go on at once.
func (s *stepper) sendInCollective(send *collective.Send) bool {
	step, j := &s.step, s.job
	// Each task numbers its messages by itself, above the trace's own.
	id := j.trace.UnusedID() + s.collectiveSends*int64(len(j.tasks)) + int64(s.index)
	s.collectiveSends++
	e := envelope{dst: step.Call.Tasks[send.To], tag: send.Tag, collective: step.ID, op: step.Op, releasedBy: s.releasedBy}
	var m netmodel.Message
	s.fillMessage(&m, id, send.Bytes, e)
	mode := vef.Nonblocking
	if send.Blocking {
		mode = vef.Standard
	}
	if !s.coll.buffered && j.library.NeedsRendezvous(m.Bytes, mode) {
		s.sendRTS(&m, e, true)
		return true
	}
	s.coll.schedule.Sent(send.Tag)
	m.Blocking = j.library.IsBare() && s.agent == nil && m.Bytes > j.library.UserLimit
	return s.sendEagerly(&m)
}

func (s *stepper) postInCollective(post collective.Post) {
	lacking := post.Messages
	if key := (tagKey{s.step.ID, post.Tag}); len(s.unexpected) > 0 {
		early := s.unexpected[key]
		delete(s.unexpected, key)
		lacking -= early.messages
		s.coll.countForReduction(post.Tag, early.bytes)
		for _, x := range early.rts {
			s.sendLateCTS(x)
		}
	}
	if lacking > 0 {
		s.coll.outstanding[post.Tag] = lacking
	} else {
		s.coll.schedule.Received(post.Tag)
	}
}

// countForReduction counts bytes that have been received for a post.
func (p *collectiveState) countForReduction(tag int, bytes unit.Size) {
	if p.schedule.Reduces(tag) {
		p.unreduced += min(bytes, math.MaxInt64-p.unreduced)
	}
}

// stepperIn returns the task's strand that is in a collective, or nil.
func (t *task) stepperIn(collective int64) *stepper {
	if t.agent != nil {
		return t.agent.inCollective[collective]
	}
	if s := &t.main; s.inCollective() && s.step.ID == collective {
		return s
	}
	return nil
}

// outstanding returns the strand that is in a key's collective, if any, and how many messages its post for that key still waits for.
func (t *task) outstanding(key tagKey) (*stepper, int) {
	if s := t.stepperIn(key.collective); s != nil {
		return s, s.coll.outstanding[key.tag]
	}
	return nil, 0
}

// keepUnexpected notes an eager message that has come before its post, or else the announcement of a transfer.
func (t *task) keepUnexpected(key tagKey, bytes unit.Size, announced *transfer) {
	if t.unexpected == nil {
		t.unexpected = map[tagKey]unexpectedMessages{}
	}
	early := t.unexpected[key]
	if announced == nil {
		early.messages++
		early.bytes += bytes
	} else {
		early.rts = append(early.rts, announced)
	}
	t.unexpected[key] = early
}

func (t *task) receiveRTSInCollective(x *transfer) {
	key := tagKey{x.collective, x.tag}
	if _, lacking := t.outstanding(key); lacking > 0 {
		x.SendCTS(t.net)
	} else {
		t.keepUnexpected(key, 0, x)
	}
}

func (t *task) receiveInCollective(id int64, bytes unit.Size, key tagKey) {
	s, lacking := t.outstanding(key)
	if lacking == 0 {
		t.keepUnexpected(key, bytes, nil)
		return
	}
	s.coll.countForReduction(key.tag, bytes)
	if lacking > 1 {
		s.coll.outstanding[key.tag] = lacking - 1
		return
	}
	delete(s.coll.outstanding, key.tag)
	s.coll.schedule.Received(key.tag)
	s.resumeCollective(id)
}

func (t *task) completeInCollective(x *transfer) {
	s := t.stepperIn(x.collective)
	if s.state == awaitingPeers {
		x.held = t.net.Now() - x.Issue()
	}
	s.coll.schedule.Sent(x.tag)
	s.resumeCollective(x.id)
}

// resumeCollective goes on after a send or a post has completed, unless a throttle or its core holds the strand.
func (s *stepper) resumeCollective(by int64) {
	if s.state != awaitingPeers {
		return
	}
	s.releasedBy = by
	s.wakeInCollective()
}

func (s *stepper) wakeInCollective() {
	if s.advanceCollective() {
		s.proceed()
	}
}

// inCollective reports whether the strand has entered a collective and not left it.
func (s *stepper) inCollective() bool {
	return s.state == awaitingPeers || s.state == doingLocalWork || s.state == sending && s.step.Collective
}

// inCollectives returns the task's strands that are in one, in the order of the file.
func (t *task) inCollectives() []*stepper {
	switch {
	case t.agent != nil:
		return slices.SortedFunc(maps.Values(t.agent.inCollective), func(a, b *stepper) int { return cmp.Compare(a.at, b.at) })
	case t.main.inCollective():
		return []*stepper{&t.main}
	}
	return nil
}
