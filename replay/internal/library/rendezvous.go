package library

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Stage says which of its four messages a rendezvous has sent last.
type Stage uint8

// The stages, in order.
const (
	SentRTS  Stage = iota // the sender's request to send
	SentCTS               // the receiver's clear to send, once the receive is posted
	SentData              // the payload
	SentAck               // the receiver's acknowledgement of the data, which completes the send
)

// A Rendezvous is one message together with its handshakes: the RTS, the CTS and the acknowledgement.
//
// Its two hosts may run on different threads. It needs no lock because they take turns: a host touches the Rendezvous
// only from the arrival of one of its messages until that host sends the next.
type Rendezvous struct {
	Stage Stage
	// Posted is when the receive was posted if that was after the RTS arrived, and otherwise -1.
	Posted unit.Time
	// ReceiverWait is the delay that a late receive caused. It counts from when the RTS would have arrived alone in
	// the network: the data could not have left before Posted anyway, so the RTS's own delays cost nothing. If a probe
	// was waiting for the RTS, those delays did hold the receiver up, and ReceiverWait counts from the real arrival.
	ReceiverWait unit.Time

	data               netmodel.Message // the payload's message, from which the handshakes are derived
	srcHost            int
	issue              unit.Time // when the sender handed the message over
	rtsArrived, probed bool      // probed: the RTS ended the wait of a probe
	handshakes         handshakeCosts
}

// handshakeCosts sums the times and losses of the RTS and the CTS. Its fields mean what those of a [netmodel.Delivery]
// do.
type handshakeCosts struct {
	ideal, sourceWait, networkWait, recovery unit.Time
	cost, hostWait                           unit.Time
	drops, retransmits                       int64
	blamed                                   unit.Time
	blamedPort                               int
	victim                                   bool
	// worstPort is the WorstPort of the handshake that was delayed most, and worstDelay is that handshake's delay.
	worstPort  int
	worstDelay unit.Time
}

// SendRTS resets r and starts a rendezvous for a copy of data, at the sender's host h. All four messages carry the
// Attachment of data.
func (r *Rendezvous) SendRTS(h *netmodel.Host, srcHost int, data *netmodel.Message) {
	*r = Rendezvous{Posted: -1, data: *data, srcHost: srcHost, issue: h.Now()}
	// The data never holds the sender, which waits for the acknowledgement if it waits at all.
	r.data.Blocking, r.data.MayHold = false, false
	r.data.Direct = true
	h.Send(r.handshake(false))
}

// handshake returns an empty protocol message from the sender to the receiver or, if back is true, the other way.
func (r *Rendezvous) handshake(back bool) *netmodel.Message {
	m := r.data
	m.Handshake, m.Bytes = true, 0
	if back {
		m.SrcTask, m.DstTask, m.DstHost = m.DstTask, m.SrcTask, r.srcHost
		m.Core, m.DstCore = m.DstCore, m.Core
	}
	return &m
}

// ReceiveRTS accounts for the RTS at the receiver, which then calls SendCTS or, if the receive is not posted yet,
// SendLateCTS once it is.
func (r *Rendezvous) ReceiveRTS(d *netmodel.Delivery) {
	r.rtsArrived = true
	r.handshakes.add(d)
}

// Probed notes that the RTS has ended the wait of a probe.
func (r *Rendezvous) Probed() { r.probed = true }

// SendCTS answers the RTS from the receiver's host h.
func (r *Rendezvous) SendCTS(h *netmodel.Host) {
	r.Stage = SentCTS
	h.Send(r.handshake(true))
}

// SendLateCTS answers an RTS that had to wait for its receive, which has just been posted.
func (r *Rendezvous) SendLateCTS(h *netmodel.Host) {
	r.Posted = h.Now()
	r.waitForReceiver(r.Posted)
	r.SendCTS(h)
}

// waitForReceiver sets ReceiverWait for a receive that was not posted until the given time. Unless a probe waited for
// the RTS, the RTS's delays are dropped from the accounts, and become part of ReceiverWait.
func (r *Rendezvous) waitForReceiver(until unit.Time) {
	c := &r.handshakes
	if !r.probed {
		*c = handshakeCosts{ideal: c.ideal, cost: c.cost, drops: c.drops, retransmits: c.retransmits}
	}
	r.ReceiverWait = until - r.issue - c.ideal - c.sourceWait - c.networkWait - c.recovery
}

// SendData accounts for the CTS at the sender's host h, and sends the payload.
func (r *Rendezvous) SendData(h *netmodel.Host, cts *netmodel.Delivery) {
	r.Stage = SentData
	r.handshakes.add(cts)
	h.Send(&r.data)
}

// SendAck tells the sender that the data has arrived. The receiver must not touch r afterwards.
func (r *Rendezvous) SendAck(h *netmodel.Host) {
	r.Stage = SentAck
	h.Send(r.handshake(true))
}

// Issue returns when the sender handed the message over.
func (r *Rendezvous) Issue() unit.Time { return r.issue }

// add accounts for a delivered RTS or CTS.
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

// AddHandshakes adds the RTS, the CTS and the wait for the receiver to d, which is the delivery of the data, finished
// or not. Then d describes the whole message since its issue.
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

// Unsent describes a message whose sender had not received the CTS when the run ended. As with any delivery of the
// data, the caller completes the result with AddHandshakes.
func (r *Rendezvous) Unsent(sender, receiver *netmodel.Host, end unit.Time) netmodel.Delivery {
	if r.Stage == SentRTS && r.rtsArrived {
		r.waitForReceiver(end)
	}
	there, back := sender.Describe(r.handshake(false)), receiver.Describe(r.handshake(true))
	r.handshakes.ideal, r.handshakes.cost = there.Ideal+back.Ideal, there.Cost+back.Cost
	return sender.Describe(&r.data)
}
