package replay

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay/internal/library"
)

// A transfer is a message that goes by rendezvous: the handshake's state, and what the two tasks need to know to match
// and complete it. It is attached to the RTS, the CTS, the data and the acknowledgement.
type transfer struct {
	library.Rendezvous
	envelope
	id               int64
	sender, receiver *task

	// receiverReleasedBy is the receiver's releasedBy when it posted a late receive, or none.
	receiverReleasedBy int64
	// receiverCause is the receiver's cause when it answered the RTS of a collective.
	receiverCause cause
	// held is the time from the issue to the acknowledgement if the sender was blocked waiting for it, or none.
	held unit.Time
	// ackCost is the time that the acknowledgement spent in the two hosts. ackWait is how much longer it took outside
	// them than it would have alone in the network.
	ackCost, ackWait unit.Time
	// awaited is true if the sender waits for the send to complete. It is false for MPI_Bsend, and where the trace
	// does not say where sends complete.
	awaited bool
	acked   bool // the acknowledgement has reached the sender
}

// sendRTS starts a rendezvous for m by sending its request to send (RTS).
func (s *stepper) sendRTS(m *netmodel.Message, e *envelope, awaited bool) {
	j := s.job
	x := s.thread.newTransfer()
	x.envelope, x.id, x.sender, x.receiver = *e, m.ID, s.task, &j.tasks[e.dst]
	x.receiverReleasedBy, x.held, x.ackCost, x.ackWait, x.awaited, x.acked = none, none, 0, 0, awaited, false
	if s.openSends == nil {
		s.openSends = map[int64]*transfer{}
	}
	s.openSends[m.ID], m.Attachment = x, x
	s.noteSend(m.Bytes, m.DstHost)
	x.SendRTS(s.net, j.hostOf[s.index], m)
}

// arrive advances the rendezvous when the message that it sent last is delivered. The RTS and the data arrive at the
// receiver's host, and the clear to send (CTS) and the acknowledgement at the sender's. The CTS and the data are each
// answered at once, so their arrivals leave the number of the job's messages in the network as it is.
func (x *transfer) arrive(h *netmodel.Host, d *netmodel.Delivery) {
	switch x.Stage {
	case library.SentRTS:
		x.ReceiveRTS(d)
		x.receiver.noteArrival(d.SrcHost)
		if x.tag == none {
			x.receiver.receiveRTS(x)
		} else {
			x.receiver.receiveRTSInCollective(x)
		}
	case library.SentCTS:
		x.SendData(h, d)
	case library.SentData:
		// The fields are copied first, because x belongs to the sender's thread once the acknowledgement is sent.
		t, id, e := x.receiver, x.id, x.envelope
		if t.job.replay.opts.Messages != nil {
			row := nextRow(&t.thread.unacked)
			row.transfer = x
			t.job.fillMessageRow(&row.Message, d)
		}
		x.SendAck(h)
		t.receive(id, d.Bytes, &e)
	case library.SentAck:
		x.acked, x.ackCost, x.ackWait = true, d.Cost+d.HostWait, d.Finish-d.Issue-d.Ideal-d.HostWait
		delete(x.sender.openSends, x.id)
		x.sender.noteArrival(d.SrcHost)
		x.sender.completeSend(x)
		if x.sender.job.replay.opts.Messages == nil { // otherwise takeAcked frees x, after reading it
			x.sender.thread.freeTransfer(x)
		}
	}
}

// maxSpareTransfers bounds each thread's free list of transfers. A thread may free more transfers than it starts, so
// the list could otherwise grow with the trace.
const maxSpareTransfers = 1 << 14

// newTransfer returns a transfer from the thread's free list, or a new one. The caller must set all its fields.
func (t *threadState) newTransfer() *transfer {
	last := len(t.spareTransfers) - 1
	if last < 0 {
		return new(transfer)
	}
	x := t.spareTransfers[last]
	t.spareTransfers = t.spareTransfers[:last]
	return x
}

func (t *threadState) freeTransfer(x *transfer) {
	if len(t.spareTransfers) < maxSpareTransfers {
		t.spareTransfers = append(t.spareTransfers, x)
	}
}

// receiveRTS handles the RTS of a point-to-point message. It answers with a CTS if the receive is posted. Otherwise it
// keeps the RTS as unexpected, and ends any probe that waits for it.
func (t *task) receiveRTS(x *transfer) {
	s := &t.main
	_, posted := t.posted[x.id]
	probing := s.awaits(x.id) && s.isProbing()
	// A trace without MPI calls does not say when its receives are posted, so they all count as posted.
	if posted || s.awaits(x.id) && !probing || !t.job.hasMPICalls {
		delete(t.posted, x.id)
		t.sendCTS(x)
		return
	}
	if t.unexpectedRTS == nil {
		t.unexpectedRTS = map[int64]*transfer{}
	}
	t.unexpectedRTS[x.id] = x
	if probing {
		x.Probed()
		t.wait.endedBy(&x.lineage)
		s.resume(x.id)
	}
}

// postReceive posts the receive for a rendezvous message without waiting for it, as MPI_Irecv does.
func (s *stepper) postReceive(id int64) {
	if s.answerUnexpectedRTS(id) {
		return
	}
	if s.posted == nil {
		s.posted = map[int64]struct{}{}
	}
	s.posted[id] = struct{}{}
}

// answerUnexpectedRTS sends the CTS for a message if its RTS has already arrived, and reports whether it had.
func (s *stepper) answerUnexpectedRTS(id int64) bool {
	x := s.unexpectedRTS[id]
	if x != nil {
		delete(s.unexpectedRTS, id)
		s.sendLateCTS(x)
	}
	return x != nil
}

// sendCTS answers an RTS whose receive is posted.
func (t *task) sendCTS(x *transfer) {
	t.noteSend(0, t.job.hostOf[x.sender.index])
	x.SendCTS(t.net)
}

// sendLateCTS answers an RTS that had to wait for its receive, and notes what the receiver itself last waited for.
func (s *stepper) sendLateCTS(x *transfer) {
	x.receiverReleasedBy = s.releasedBy
	s.noteSend(0, s.job.hostOf[x.sender.index])
	x.SendLateCTS(s.net)
}

// completeSend handles the acknowledgement of one of the task's sends, and resumes the task if it was waiting for
// that.
func (t *task) completeSend(x *transfer) {
	switch s := &t.main; {
	case x.tag != none:
		t.completeInCollective(x)
	case s.state == awaitingAck && s.awaited == x.id:
		x.held = t.net.Now() - x.Issue()
		t.wait.cause = cause{x.Posted, x.receiver.owner.index}
		s.resume(x.id)
	}
}

// stillInHandshake describes the task's rendezvous messages whose data had not been sent when the run ended, in no
// particular order.
func (t *task) stillInHandshake(end unit.Time) (messages []*netmodel.Delivery) {
	for _, x := range t.openSends { // map order does not matter: the rows are sorted later
		if x.Stage < library.SentData {
			messages = append(messages, new(x.Unsent(t.net, x.receiver.net, end)))
		}
	}
	return messages
}
