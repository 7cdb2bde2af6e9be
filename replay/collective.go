package replay

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay/internal/collective"
	"github.com/vefkit/vefkit/replay/internal/nccl"
	"github.com/vefkit/vefkit/vef"
)

// A collectiveState is a stepper's progress through a collective. The schedule says what to copy, post and send, in
// batches; this file carries each batch out and matches the arriving messages with the posted receives.
type collectiveState struct {
	schedule  collective.Schedule
	algorithm string            // its name, for the collectives table
	entry     unit.Time         // when the task entered the collective
	buffered  bool              // all messages are eager, because a rendezvous would deadlock
	unsent    []collective.Send // the sends of the current batch that are not yet issued
	receives  postedReceives
	// batchPending is true while the current batch's receives and sends wait for the copy that precedes them.
	batchPending bool
	// unreduced counts the bytes that have been received for a reduction, and not yet reduced.
	unreduced unit.Size

	// inChannels is true if the collective runs in NCCL's channels, and not by the schedule.
	inChannels bool
	channels   *nccl.Run // nil until it is needed
}

// A tagKey matches the messages that arrive in a collective with the receive that is posted for them.
type tagKey struct {
	collective int64
	tag        int
}

// unexpectedMessages is what has arrived for a tag before its receive was posted.
type unexpectedMessages struct {
	messages int         // the number of eager messages
	bytes    unit.Size   // their total size
	rts      []*transfer // the rendezvous whose RTS awaits an answer
}

// enterCollective starts the task's part in the current step's collective.
func (s *stepper) enterCollective() {
	if s.coll == nil {
		s.coll = new(collectiveState)
	}
	p, step, j := s.coll, s.step, s.job
	p.entry, s.collective = s.net.Now(), step.ID
	p.buffered = j.plan.IsBuffered(step.ID - j.firstCollectiveID)
	p.inChannels = j.nccl != nil && !p.buffered && s.enterChannels()
	if !p.inChannels {
		s.startSchedule()
	}
	if a := s.agent; a != nil {
		if a.inCollective == nil {
			a.inCollective = map[int64]*stepper{}
		}
		a.inCollective[step.ID] = s
	}
}

// startSchedule chooses the algorithm for the current step's collective, and starts its schedule.
func (s *stepper) startSchedule() {
	p, step, j := s.coll, s.step, s.job
	call, layout := step.Call, j.layouts[step.Comm]
	algorithm := j.selector.Choose(step.Op, &step.Call, layout)
	if p.buffered {
		algorithm = collective.Linear(step.Op)
		// The trace does not show the root of an empty call, so each rank runs it alone and waits for nobody.
		if call.Bytes == 0 {
			call = vef.Call{Tasks: call.Tasks[call.Rank:][:1]}
		}
	}
	p.algorithm = algorithm.Name()
	p.schedule.Start(step.Op, algorithm, call, layout)
}

// advanceCollective goes on until it has to wait, and reports whether the task's part in the collective is over. After
// a wait, a new call continues where the last one stopped.
func (s *stepper) advanceCollective() bool {
	var isDone bool
	if s.coll.inChannels {
		isDone = s.advanceChannels()
	} else {
		isDone = s.advanceSchedule()
	}
	if !isDone {
		return false
	}
	if s.wait.collective == s.step.ID {
		s.wait.cause = s.cause
	}
	if s.job.replay.opts.Collectives != nil {
		s.thread.collectives = append(s.thread.collectives, s.collectiveRow(s.net.Now()))
	}
	if s.agent != nil {
		delete(s.agent.inCollective, s.step.ID)
	}
	return true
}

// advanceSchedule follows the schedule until it has to wait, and reports whether it is done.
func (s *stepper) advanceSchedule() bool {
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
	return true
}

// startLocalWork has the task's core reduce and copy the given bytes, and reports whether the stepper must wait for
// that.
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

// fillCollectiveMessage makes the zero m a message of the current collective, for a rank of its communicator, and the
// zero e its envelope.
func (s *stepper) fillCollectiveMessage(m *netmodel.Message, e *envelope, to, tag int, bytes int64) {
	step, j := s.step, s.job
	// The ids lie above those of the trace's own messages, and are interleaved by task, so that tasks on different
	// threads need no shared counter.
	id := j.firstMessageID + j.trace.UnusedID() + s.collectiveSends*int64(len(j.tasks)) + int64(s.index)
	s.collectiveSends++
	e.dst, e.tag, e.op, e.releasedBy, e.lineage = step.Call.Tasks[to], tag, step.Op, s.releasedBy, s.lineage
	s.fillMessage(m, id, bytes, e)
}

// sendInCollective issues one send of the schedule, and reports whether the stepper may go on at once.
func (s *stepper) sendInCollective(send *collective.Send) bool {
	j := s.job
	var m netmodel.Message
	var e envelope
	s.fillCollectiveMessage(&m, &e, send.To, send.Tag, send.Bytes)
	if j.nccl != nil {
		way := j.communicators[s.step.Comm].SendWay(s.step.Call.Rank, send.To, send.Bytes)
		way.Apply(&m, s.net.Now()-s.coll.entry)
	}
	m.Handshake, m.Signal = send.Signal, send.Signal
	mode := vef.Nonblocking
	if send.Blocking {
		mode = vef.Standard
	}
	isLong := !s.coll.buffered && j.library.NeedsRendezvous(m.Bytes, mode)
	if isLong && !send.ToSwitches {
		s.sendRTS(&m, &e, true)
		return true
	}
	s.coll.schedule.Sent(send.Tag)
	if j.onlyTimes() {
		j.tasks[e.dst].receiveInCollective(m.ID, m.Bytes, &e)
		return true
	}
	if send.ToSwitches { // The task waits for the result, so the send need not hold it.
		m.Direct, m.MayHold = isLong, false
	} else {
		m.Blocking = j.library.IsBare() && s.agent == nil && m.Bytes > j.library.UserLimit
	}
	return s.sendEagerly(&m)
}

// postInCollective posts one receive of the schedule, and matches it with the messages and RTSs that came before it.
func (s *stepper) postInCollective(post collective.Post) {
	missing := post.Messages
	if key := (tagKey{s.step.ID, post.Tag}); len(s.unexpected) > 0 {
		early := s.unexpected[key]
		delete(s.unexpected, key)
		missing -= early.messages
		s.coll.countForReduction(post.Tag, early.bytes)
		for _, x := range early.rts {
			x.receiverCause = s.cause
			s.sendLateCTS(x)
		}
	}
	if missing > 0 {
		s.coll.receives.add(collective.Post{Tag: post.Tag, Messages: missing})
	} else {
		s.coll.schedule.Received(post.Tag)
	}
}

// countForReduction adds received bytes to those that the core must reduce, if the schedule reduces their tag.
func (p *collectiveState) countForReduction(tag int, bytes unit.Size) {
	if p.schedule.Reduces(tag) {
		p.unreduced += min(bytes, math.MaxInt64-p.unreduced)
	}
}

// stepperIn returns the task's stepper that is in the collective with the given id, or nil.
func (t *task) stepperIn(collective int64) *stepper {
	if t.agent != nil {
		return t.agent.inCollective[collective]
	}
	if s := &t.main; s.inCollective() && s.step.ID == collective {
		return s
	}
	return nil
}

// keepUnexpected queues what has arrived before its receive was posted: the RTS of a transfer or, if rts is nil, an
// eager message of the given size.
func (t *task) keepUnexpected(key tagKey, bytes unit.Size, rts *transfer) {
	if t.unexpected == nil {
		t.unexpected = map[tagKey]unexpectedMessages{}
	}
	early := t.unexpected[key]
	if rts == nil {
		early.messages++
		early.bytes += bytes
	} else {
		early.rts = append(early.rts, rts)
	}
	t.unexpected[key] = early
}

// receiveRTSInCollective answers an RTS with a CTS if its receive is posted, and otherwise keeps it as unexpected.
func (t *task) receiveRTSInCollective(x *transfer) {
	key := tagKey{x.collective, x.tag}
	if s := t.stepperIn(key.collective); s != nil && s.coll.receives.has(key.tag) {
		x.receiverCause = s.cause
		t.sendCTS(x)
	} else {
		t.keepUnexpected(key, 0, x)
	}
}

// receiveInCollective matches an arrived message with its posted receive, or keeps it as unexpected. The last message
// for a receive lets the collective go on.
func (t *task) receiveInCollective(id int64, bytes unit.Size, e *envelope) {
	key := tagKey{e.collective, e.tag}
	s, missing := t.stepperIn(key.collective), 0
	if s != nil {
		s.heard(e.cause)
		if s.coll.inChannels {
			s.coll.channels.Arrived(e.tag)
			s.resumeCollective(id)
			return
		}
		missing = s.coll.receives.match(key.tag)
	}
	if missing == 0 {
		t.keepUnexpected(key, bytes, nil)
		return
	}
	s.coll.countForReduction(key.tag, bytes)
	if missing > 1 {
		return
	}
	s.coll.schedule.Received(key.tag)
	s.resumeCollective(id)
}

// completeInCollective handles the acknowledgement of a rendezvous send in a collective.
func (t *task) completeInCollective(x *transfer) {
	s := t.stepperIn(x.collective)
	if s.state == awaitingPeers {
		x.held = t.net.Now() - x.Issue()
	}
	s.heard(x.receiverCause)
	s.coll.schedule.Sent(x.tag)
	s.resumeCollective(x.id)
}

// resumeCollective continues a collective after the message with the given id has completed a send or a receive. If a
// throttle or the core's work holds the stepper, it does nothing: the host will wake the stepper later.
func (s *stepper) resumeCollective(by int64) {
	if s.state != awaitingPeers {
		return
	}
	s.releasedBy = by
	if s.job.onlyTimes() { // The call may come from inside the sender's step.
		s.enter(doingLocalWork)
		s.wakeByTimer()
		return
	}
	s.wakeInCollective()
}

// wakeInCollective continues the collective and, if that ends it, the steps that follow.
func (s *stepper) wakeInCollective() {
	if s.state == inMeeting || s.advanceCollective() {
		s.proceed()
	}
}

// inCollective reports whether the stepper has entered a collective and not yet left it.
func (s *stepper) inCollective() bool {
	return s.state == awaitingPeers || s.state == doingLocalWork || s.state == sending && s.step.Collective
}

// inCollectives returns the task's steppers that are in a collective, in the order of the trace file.
func (t *task) inCollectives() []*stepper {
	switch {
	case t.agent != nil:
		inFileOrder := func(a, b *stepper) int { return cmp.Compare(a.at, b.at) }
		return slices.SortedFunc(maps.Values(t.agent.inCollective), inFileOrder)
	case t.main.inCollective():
		return []*stepper{&t.main}
	}
	return nil
}
