package replay

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay/internal/library"
	"github.com/vefkit/vefkit/vef"
)

// sendRecord sends the current step's message, eagerly or by rendezvous, and reports whether the stepper may go on at
// once.
func (s *stepper) sendRecord() bool {
	step, j, bytes := s.step, s.job, unit.Size(s.step.Bytes)

	// A trace without MPI calls does not say which sends block. Its ranks wait only for the messages above a
	// replay.eager_limit that the user has set, and its handshakes follow the limit for non-blocking sends.
	mayWait := j.hasMPICalls && !j.library.IsBare() || bytes > j.library.UserLimit
	awaited := mayWait && s.agent == nil && library.AwaitsCompletion(step.Mode)
	rendezvous := j.isRendezvous(step.ID) || !j.hasMPICalls && j.library.NeedsRendezvous(bytes, vef.Nonblocking)
	if !rendezvous && j.onlyTimes() {
		s.handOff()
		return true
	}

	e := envelope{dst: step.Dst, tag: none, waits: step.Waits, releasedBy: s.releasedBy, lineage: s.lineage}
	e.collective = none
	var m netmodel.Message
	s.fillMessage(&m, step.ID, step.Bytes, &e)
	if j.nccl != nil {
		way := j.allRanks.SendWay(m.SrcTask, m.DstTask, step.Bytes)
		way.Apply(&m, 0)
	}
	if !rendezvous {
		m.Blocking = j.library.IsBare() && awaited && step.Mode.Blocks()
		return s.sendEagerly(&m)
	}
	s.sendRTS(&m, &e, awaited)
	if awaited && step.Mode.Blocks() {
		s.await(awaitingAck, step.ID)
		return false
	}
	return true
}

// fillMessage makes the zero m a message of the current step. The network sees an agent's messages as those of the rank
// that owns it, except that the agent's own core does the work.
//
// It assigns the fields one by one, because a composite literal would be built on the stack and then copied, and the
// wide loads of that copy would stall on the narrow stores before them.
func (s *stepper) fillMessage(m *netmodel.Message, id, bytes int64, e *envelope) {
	j := s.job
	m.Job, m.ID, m.SrcTask, m.DstTask, m.Class = j.index, id, s.owner.index, j.trace.Owner(e.dst), int16(j.class)
	m.DstHost, m.Bytes, m.Slot = j.hostOf[e.dst], unit.Size(bytes), int32(s.owner.main.slot)
	m.MayHold, m.Library = s.agent == nil && j.role != background, j.hasHostLibrary
	m.Connected, m.Core, m.DstCore = !j.library.IsBare(), j.coreOf[s.index], j.coreOf[e.dst]
	e.pack(m)
	if !j.labelsSteer {
		return
	}
	label := j.label(s.step.Collective, s.step.ID)
	if label.Class != none {
		m.Class = int16(label.Class)
	}
	m.Adapter = uint8(label.Adapter + 1)
}

// sendEagerly hands a message to the host, and reports whether the stepper may go on at once. If not, the host wakes
// the stepper's slot when the send stops holding it.
func (s *stepper) sendEagerly(m *netmodel.Message) bool {
	s.noteSend(m.Bytes, m.DstHost)
	held := s.net.Send(m)
	if held {
		s.enter(sending)
		s.releasedBy = m.ID
	}
	return !held
}
