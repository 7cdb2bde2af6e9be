package library

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Stage is what a rendezvous has sent last.
type Stage uint8

// The stages, in order.
const (
	SentRTS  Stage = iota // the sender's request to send (RTS)
	SentCTS               // the receiver's clearance to send (CTS), once the receive is posted
	SentData              // the data
	SentAck               // the receiver's word that the data has arrived, which completes the send
)

// A Rendezvous is one message and its handshakes. Its two hosts may run on two threads, but they take
// turns: each touches it only from the arrival of one of its messages until it sends the next.
type Rendezvous struct {
	Stage Stage
	// Posted is when a late receive was posted, and -1 if the announcement found it there.
	Posted unit.Time
	// ReceiverWait is how much later than the announcement's ideal arrival that was. The message could
	// not have left before, so whatever delayed the announcement has cost nothing. If a probe was
	// waiting for the announcement, its delay has, and this counts from its real arrival.
	ReceiverWait unit.Time

	data               netmodel.Message
	srcHost            int
	issue              unit.Time
	rtsArrived, probed bool
	handshakes         handshakeCosts
}

// handshakeCosts adds up what became of the handshakes before the data. Its fields are those of a Delivery.
type handshakeCosts struct {
	ideal, sourceWait, networkWait, recovery unit.Time
	cost, hostWait                           unit.Time
	drops, retransmits                       int64
	blamed                                   unit.Time
	blamedPort                               int
	victim                                   bool
	// worstPort is that of the handshake that was delayed most, by worstDelay.
	worstPort  int
	worstDelay unit.Time
}

// SendRTS starts the rendezvous at the sender. Each of its messages carries the data's Attachment.
func (r *Rendezvous) SendRTS(h *netmodel.Host, srcHost int, data *netmodel.Message) {
	*r = Rendezvous{Posted: -1, data: *data, srcHost: srcHost, issue: h.Now()}
	r.data.Blocking, r.data.MayHold = false, false // the task waits for the acknowledgement, if for anything
	r.data.Direct = true
	h.Send(r.handshake(false))
}

// handshake returns an empty message to the receiver, or back to the sender.
func (r *Rendezvous) handshake(back bool) *netmodel.Message {
	m := r.data
	m.Handshake, m.Bytes = true, 0
	if back {
		m.SrcTask, m.DstTask, m.DstHost = m.DstTask, m.SrcTask, r.srcHost
		m.Core, m.DstCore = m.DstCore, m.Core
	}
	return &m
}

// ReceiveRTS takes the announcement at the receiver, which then calls Clear or, later, ClearLate.
func (r *Rendezvous) ReceiveRTS(d *netmodel.Delivery) {
	r.rtsArrived = true
	r.handshakes.add(d)
}

// Probed notes that the announcement has ended the wait of a probe.
func (r *Rendezvous) Probed() { r.probed = true }

// SendCTS answers the announcement at once.
func (r *Rendezvous) SendCTS(h *netmodel.Host) {
	r.Stage = SentCTS
	h.Send(r.handshake(true))
}

// SendLateCTS answers an announcement that has had to wait for its receive.
func (r *Rendezvous) SendLateCTS(h *netmodel.Host) {
	r.Posted = h.Now()
	r.waitForReceiver(r.Posted)
	r.SendCTS(h)
}

func (r *Rendezvous) waitForReceiver(until unit.Time) {
	c := &r.handshakes
	if !r.probed {
		*c = handshakeCosts{ideal: c.ideal, cost: c.cost, drops: c.drops, retransmits: c.retransmits}
	}
	r.ReceiverWait = until - r.issue - c.ideal - c.sourceWait - c.networkWait - c.recovery
}

// SendData takes the clearance at the sender, and sends the data.
func (r *Rendezvous) SendData(h *netmodel.Host, clearance *netmodel.Delivery) {
	r.Stage = SentData
	r.handshakes.add(clearance)
	h.Send(&r.data)
}

// SendAck tells the sender that the data has arrived. The receiver must not touch r afterwards.
func (r *Rendezvous) SendAck(h *netmodel.Host) {
	r.Stage = SentAck
	h.Send(r.handshake(true))
}

// Issue returns when the sender handed the message over.
func (r *Rendezvous) Issue() unit.Time { return r.issue }

func (c *handshakeCosts) add(d *netmodel.Delivery) {
	c.ideal += d.Ideal
	c.cost += d.Cost
	c.hostWait += d.HostWait
	c.sourceWait += d.SourceWait
	c.networkWait += d.NetworkWait
	c.recovery += d.Recovery
	c.drops += d.Drops
	c.retransmits += d.Retransmits
	if d.Blamed > c.blamed {
		c.blamed, c.blamedPort, c.victim = d.Blamed, d.BlamedPort, d.Victim
	}
	if delay := d.SourceWait - d.HostWait + d.NetworkWait; delay > c.worstDelay {
		c.worstPort, c.worstDelay = d.WorstPort, delay
	}
}

// AddHandshakes makes the data's delivery, finished or not, into that of the whole message since its issue.
func (r *Rendezvous) AddHandshakes(d *netmodel.Delivery) {
	c := &r.handshakes
	d.Issue = r.issue
	d.Ideal += c.ideal
	d.Cost += c.cost
	d.HostWait += c.hostWait
	d.Drops += c.drops
	d.Retransmits += c.retransmits
	switch {
	case c.blamed > 0 && c.blamedPort == d.BlamedPort:
		d.Blamed += c.blamed
	case c.blamed > d.Blamed:
		d.Blamed, d.BlamedPort, d.Victim = c.blamed, c.blamedPort, c.victim
	}
	if d.Finish < 0 {
		return
	}
	if c.worstDelay > d.SourceWait-(d.HostWait-c.hostWait)+d.NetworkWait {
		d.WorstPort = c.worstPort
	}
	d.SourceWait += c.sourceWait + r.ReceiverWait
	d.NetworkWait += c.networkWait
	d.Recovery += c.recovery
}

// Unsent describes a message whose data the sender had not been cleared to send when the run ended.
func (r *Rendezvous) Unsent(sender, receiver *netmodel.Host, end unit.Time) netmodel.Delivery {
	if r.Stage == SentRTS && r.rtsArrived {
		r.waitForReceiver(end)
	}
	there, back := sender.Describe(r.handshake(false)), receiver.Describe(r.handshake(true))
	r.handshakes.ideal, r.handshakes.cost = there.Ideal+back.Ideal, there.Cost+back.Cost
	return sender.Describe(&r.data)
}
