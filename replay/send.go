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
	step, j := s.step, s.job
	e := envelope{dst: step.Dst, tag: none, waits: step.Waits, releasedBy: s.releasedBy}
	var m netmodel.Message
	s.fillMessage(&m, step.ID, step.Bytes, &e)

	// A trace without MPI calls does not say which sends block. Its ranks wait only for the messages above a
	// replay.eager_limit that the user has set, and its handshakes follow the limit for non-blocking sends.
	mayWait := j.hasMPICalls && !j.library.IsBare() || m.Bytes > j.library.UserLimit
	awaited := mayWait && s.agent == nil && library.AwaitsCompletion(step.Mode)
	rendezvous := j.isRendezvous(step.ID) || !j.hasMPICalls && j.library.NeedsRendezvous(m.Bytes, vef.Nonblocking)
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
	m.Job, m.ID, m.SrcTask, m.DstTask, m.Class = j.index, id, s.owner.index, j.trace.Owner(e.dst), j.class
	m.DstHost, m.Bytes, m.Slot = j.hostOf[e.dst], unit.Size(bytes), s.owner.main.slot
	m.MayHold, m.Library = s.agent == nil && j.role != background, !j.library.IsBare()
	m.Connected, m.Core, m.DstCore = m.Library, j.coreOf[s.index], j.coreOf[e.dst]
	e.pack(&m.Data)
	if class := j.label(s.step.Collective, s.step.ID).Class; class != none {
		m.Class = class
	}
}

// sendEagerly hands a message to the host, and reports whether the stepper may go on at once. If not, the host wakes
// the stepper's slot when the send stops holding it.
func (s *stepper) sendEagerly(m *netmodel.Message) bool {
	s.noteSend(m.Bytes)
	held := s.net.Send(m)
	if held {
		s.enter(sending)
		s.releasedBy = m.ID
	}
	return !held
}

// An envelope is what the receiving task needs to know of a message. It travels packed in [netmodel.Message.Data], so
// that sending allocates nothing.
type envelope struct {
	dst        int   // the receiving task, which may be an agent
	releasedBy int64 // the sender's releasedBy at the issue
	tag        int   // the message's tag within its collective, or none for a point-to-point message

	// waits is the number of steps that depend on a point-to-point message.
	waits int

	// collective and op are the id and the operation of the collective that any other message is part of.
	collective int64
	op         vef.Op
}

// opBits is the width of the operation, which shares a word of the packed envelope with the destination.
const opBits = 8

// pack encodes the envelope. The fields waits and collective share a word, since no message has both.
func (e *envelope) pack(data *[4]int64) {
	data[0], data[1], data[2], data[3] = e.releasedBy, int64(e.tag), e.collective, int64(e.dst)<<opBits|int64(e.op)
	if e.tag == none {
		data[2] = int64(e.waits)
	}
}

// unpack sets the zero e to what pack has encoded.
func (e *envelope) unpack(data *[4]int64) {
	e.releasedBy, e.tag, e.dst, e.op = data[0], int(data[1]), int(data[3]>>opBits), vef.Op(data[3])
	if e.tag == none {
		e.waits = int(data[2])
	} else {
		e.collective = data[2]
	}
}
