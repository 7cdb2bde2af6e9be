package replay

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay/internal/library"
	"github.com/vefkit/vefkit/vef"
)

// sendRecord sends the message of the current step, and reports whether the strand may go on at once.
func (s *stepper) sendRecord() bool {
	step, j := &s.step, s.job
	e := envelope{dst: step.Dst, tag: none, waits: step.Waits, releasedBy: s.releasedBy}
	var m netmodel.Message
	s.fillMessage(&m, step.ID, step.Bytes, e)

	// A trace without annotations of its MPI calls does not say which sends block. Its tasks wait for
	// none, except for those above a replay.eager_limit that the user has set.
	awaited := s.agent == nil && library.AwaitsCompletion(step.Mode) && (j.hasMPICalls && !j.library.IsBare() || m.Bytes > j.library.UserLimit)
	rendezvous := j.plan.IsRendezvous(step.ID) || !j.hasMPICalls && j.library.NeedsRendezvous(m.Bytes, vef.Nonblocking)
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

// fillMessage makes m a message of the current step. To the network, an agent's messages are its owner's.
func (s *stepper) fillMessage(m *netmodel.Message, id, bytes int64, e envelope) {
	j := s.job
	*m = netmodel.Message{
		Job: j.index, ID: id, SrcTask: s.owner.index, DstTask: j.trace.Owner(e.dst), Class: j.class,
		DstHost: j.hostOf[e.dst], Bytes: unit.Size(bytes), Slot: s.owner.main.slot, Data: e.pack(),
		MayHold: s.agent == nil && j.role != background, Connected: !j.library.IsBare(),
		Library: !j.library.IsBare(), Core: j.coreOf[s.index], DstCore: j.coreOf[e.dst],
	}
	if class := j.trace.Label(s.step.Collective, s.step.ID).Class; class != none {
		m.Class = class
	}
}

// sendEagerly hands a message to the host, and reports whether the strand may go on at once.
func (s *stepper) sendEagerly(m *netmodel.Message) bool {
	held := s.net.Send(m)
	if held {
		s.enter(sending)
		s.releasedBy = m.ID
	}
	return !held
}

// An envelope is what the replay sends along with a message.
type envelope struct {
	dst        int // the task, which may be an agent
	releasedBy int64
	tag        int // within its collective; none for a trace's own message

	waits int // of a trace's own message

	collective int64
	op         vef.Op
}

const opBits = 8

func (e envelope) pack() [4]int64 {
	data := [4]int64{e.releasedBy, int64(e.tag), e.collective, int64(e.dst)<<opBits | int64(e.op)}
	if e.tag == none {
		data[2] = int64(e.waits)
	}
	return data
}

func unpack(data [4]int64) envelope {
	e := envelope{releasedBy: data[0], tag: int(data[1]), dst: int(data[3] >> opBits), op: vef.Op(data[3])}
	if e.tag == none {
		e.waits = int(data[2])
	} else {
		e.collective = data[2]
	}
	return e
}
