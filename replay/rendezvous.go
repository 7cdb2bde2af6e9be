package replay

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay/internal/library"
)

// A transfer is a message that goes by rendezvous, with what its two tasks need to know of it.
type transfer struct {
	library.Rendezvous
	envelope
	id               int64
	sender, receiver *task

	// receiverReleasedBy is the receiver's releasedBy when it posted a late receive.
	receiverReleasedBy int64
	// held is how long after its issue its completion let the sender go on, if that was waiting for it.
	held unit.Time
	// ackCost is what the acknowledgement took in the hosts, and ackWait how much longer than alone it took elsewhere.
	ackCost, ackWait unit.Time
	// awaited is false for a buffered send, and where the trace does not say where sends complete.
	awaited bool
	acked   bool
}

// sendRTS starts a rendezvous.
func (s *stepper) sendRTS(m *netmodel.Message, e envelope, awaited bool) {
	j := s.job
	x := s.thread.newTransfer()
	x.envelope, x.id, x.sender, x.receiver = e, m.ID, s.task, &j.tasks[e.dst]
	x.receiverReleasedBy, x.held, x.ackCost, x.ackWait, x.awaited, x.acked = none, none, 0, 0, awaited, false
	if s.openSends == nil {
		s.openSends = map[int64]*transfer{}
	}
	s.openSends[m.ID], m.Attachment = x, x
	x.SendRTS(s.net, j.hostOf[s.index], m)
}

// arrive takes whichever of the transfer's messages is on its way.
func (x *transfer) arrive(h *netmodel.Host, d *netmodel.Delivery) {
	switch x.Stage {
	case library.SentRTS:
		x.ReceiveRTS(d)
		if x.tag == none {
			x.receiver.receiveRTS(x)
		} else {
			x.receiver.receiveRTSInCollective(x)
		}
	case library.SentCTS:
		x.SendData(h, d)
	case library.SentData:
		t, id, e := x.receiver, x.id, x.envelope
		if t.job.replay.opts.Messages != nil {
			t.thread.unacked = append(t.thread.unacked, unackedRow{t.job.messageRow(d), x})
		}
		x.SendAck(h)
		t.receive(id, d.Bytes, e)
	case library.SentAck:
		x.acked, x.ackCost, x.ackWait = true, d.Cost+d.HostWait, d.Finish-d.Issue-d.Ideal-d.HostWait
		delete(x.sender.openSends, x.id)
		x.sender.completeSend(x)
		if x.sender.job.replay.opts.Messages == nil { // otherwise its row still needs it
			x.sender.thread.freeTransfer(x)
		}
	}
}

// maxSpareTransfers bounds what a thread keeps, since it may free more than it starts.
const maxSpareTransfers = 1 << 14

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

// receiveRTS answers the announcement of a trace's own message if its receive is posted, and else keeps it.
func (t *task) receiveRTS(x *transfer) {
	s := &t.main
	_, posted := t.posted[x.id]
	probing := s.awaits(x.id) && s.isProbing()
	// Only an MPI trace says when its receives are posted.
	if posted || s.awaits(x.id) && !probing || !t.job.hasMPICalls {
		delete(t.posted, x.id)
		x.SendCTS(t.net)
		return
	}
	if t.unexpectedRTS == nil {
		t.unexpectedRTS = map[int64]*transfer{}
	}
	t.unexpectedRTS[x.id] = x
	if probing {
		x.Probed()
		s.resume(x.id)
	}
}

// postReceive posts the receive of a rendezvous for which the rank will wait later.
func (s *stepper) postReceive(id int64) {
	if s.answerUnexpectedRTS(id) {
		return
	}
	if s.posted == nil {
		s.posted = map[int64]struct{}{}
	}
	s.posted[id] = struct{}{}
}

// answerUnexpectedRTS answers a message's announcement if that is waiting, and reports whether it was.
func (s *stepper) answerUnexpectedRTS(id int64) bool {
	x := s.unexpectedRTS[id]
	if x != nil {
		delete(s.unexpectedRTS, id)
		s.sendLateCTS(x)
	}
	return x != nil
}

func (s *stepper) sendLateCTS(x *transfer) {
	x.receiverReleasedBy = s.releasedBy
	x.SendLateCTS(s.net)
}

// completeSend takes the acknowledgement of one of the task's transfers.
func (t *task) completeSend(x *transfer) {
	switch s := &t.main; {
	case x.tag != none:
		t.completeInCollective(x)
	case s.state == awaitingAck && s.awaited == x.id:
		x.held = t.net.Now() - x.Issue()
		s.resume(x.id)
	}
}

// stillInHandshake returns the task's messages that were still in their handshake when the run ended.
func (t *task) stillInHandshake(end unit.Time) (messages []*netmodel.Delivery) {
	for _, x := range t.openSends { // their rows are sorted later
		if x.Stage < library.SentData {
			messages = append(messages, new(x.Unsent(t.net, x.receiver.net, end)))
		}
	}
	return messages
}
