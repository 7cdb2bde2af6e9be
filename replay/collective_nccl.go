package replay

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/replay/internal/nccl"
)

// This file carries out the collectives that NCCL runs in channels. Package nccl says what to send, and nothing here
// holds the task: a chunk leaves as soon as its inputs have arrived and its connection has room.

// enterChannels starts the current step's collective in NCCL's channels, and reports whether it runs there.
func (s *stepper) enterChannels() bool {
	p, step, j := s.coll, s.step, s.job
	if p.channels == nil {
		p.channels = new(nccl.Run)
	}
	forced := j.selector.Forced(step.Op, &step.Call)
	p.algorithm = p.channels.Start(j.communicators[step.Comm], step.Op, &step.Call, forced)
	if p.algorithm == "" {
		return false
	}
	if len(s.unexpected) > 0 {
		p.channels.TakeEarly(func(tag int) int {
			key := tagKey{step.ID, tag}
			early := s.unexpected[key]
			delete(s.unexpected, key)
			return early.messages
		})
	}
	p.channels.Advance()
	return true
}

// advanceChannels sends what the channels have ready, and reports whether the task's part in the collective is over.
func (s *stepper) advanceChannels() bool {
	run := s.coll.channels
	for i := range run.Sends {
		send := &run.Sends[i]
		var m netmodel.Message
		s.fillCollectiveMessage(&m, new(envelope), send.To, send.Tag, send.Bytes)
		send.Way.Apply(&m, s.net.Now()-s.coll.entry)
		m.MayHold, m.Handshake, m.Signal = false, send.Kind != nccl.Chunk, send.Kind == nccl.Signal
		s.sendEagerly(&m)
	}
	run.Sends = run.Sends[:0]
	if !run.IsDone() {
		s.enter(awaitingPeers)
	}
	return run.IsDone()
}
