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
	step, j := &s.step, s.job
	e := envelope{dst: step.Dst, tag: none, waits: step.Waits, releasedBy: s.releasedBy}
	var m netmodel.Message
	s.fillMessage(&m, step.ID, step.Bytes, e)

	// A trace without MPI calls does not say which sends block. Its ranks wait only for the messages above a
	// replay.eager_limit that the user has set, and its handshakes follow the limit for non-blocking sends.
	mayWait := j.hasMPICalls && !j.library.IsBare() || m.Bytes > j.library.UserLimit
	awaited := mayWait && s.agent == nil && library.AwaitsCompletion(step.Mode)
	rendezvous := j.isRendezvous(step.ID) || !j.hasMPICalls && j.library.NeedsRendezvous(m.Bytes, vef.Nonblocking)
	if !rendezvous {
		m.Blocking = j.library.IsBare() && awaited && step.Mode.Blocks()
		return s.sendEagerly(&m)
	}
	s.sendRTS(&m, e, awaited)
	if awaited && step.Mode.Blocks() {
		s.await(awaitingAck, step.ID)
		return false
	}
	return true
}

// fillMessage sets m to a message of the current step. The network sees an agent's messages as those of the rank that
// owns it, except that the agent's own core does the work.
func (s *stepper) fillMessage(m *netmodel.Message, id, bytes int64, e envelope) {
	j := s.job
	*m = netmodel.Message{
		Job: j.index, ID: id, SrcTask: s.owner.index, DstTask: j.trace.Owner(e.dst), Class: j.class,
		DstHost: j.hostOf[e.dst], Bytes: unit.Size(bytes), Slot: s.owner.main.slot, Data: e.pack(),
		MayHold: s.agent == nil && j.role != background, Connected: !j.library.IsBare(),
		Library: !j.library.IsBare(), Core: j.coreOf[s.index], DstCore: j.coreOf[e.dst],
	}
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
func (e envelope) pack() [4]int64 {
	data := [4]int64{e.releasedBy, int64(e.tag), e.collective, int64(e.dst)<<opBits | int64(e.op)}
	if e.tag == none {
		data[2] = int64(e.waits)
	}
	return data
}

// unpack decodes what envelope.pack has encoded.
func unpack(data [4]int64) envelope {
	e := envelope{releasedBy: data[0], tag: int(data[1]), dst: int(data[3] >> opBits), op: vef.Op(data[3])}
	if e.tag == none {
		e.waits = int(data[2])
	} else {
		e.collective = data[2]
	}
	return e
}
