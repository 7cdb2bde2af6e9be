package library

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Stage is what a rendezvous has sent last.
type Stage uint8

// The stages, in order.
const (
	Announcing    Stage = iota // the sender's request to send (RTS)
	Clearing                   // the receiver's clearance to send (CTS), once the receive is posted
	Transferring               // the data
	Acknowledging              // the receiver's word that the data has arrived, which completes the send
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

	data              netmodel.Message
	srcHost           int
	issue             unit.Time
	announced, probed bool
	spent             handshakeCosts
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

// Announce starts the rendezvous at the sender. Each of its messages carries the data's Attachment.
func (r *Rendezvous) Announce(h *netmodel.Host, srcHost int, data *netmodel.Message) {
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

// Announced takes the announcement at the receiver, which then calls Clear or, later, ClearLate.
func (r *Rendezvous) Announced(d *netmodel.Delivery) {
	r.announced = true
	r.spent.add(d)
}

// Probed notes that the announcement has ended the wait of a probe.
func (r *Rendezvous) Probed() { r.probed = true }

// Clear answers the announcement at once.
func (r *Rendezvous) Clear(h *netmodel.Host) {
	r.Stage = Clearing
	h.Send(r.handshake(true))
}

// ClearLate answers an announcement that has had to wait for its receive.
func (r *Rendezvous) ClearLate(h *netmodel.Host) {
	r.Posted = h.Now()
	r.waitForReceiver(r.Posted)
	r.Clear(h)
}

func (r *Rendezvous) waitForReceiver(until unit.Time) {
	c := &r.spent
	if !r.probed {
		*c = handshakeCosts{ideal: c.ideal, cost: c.cost, drops: c.drops, retransmits: c.retransmits}
	}
	r.ReceiverWait = until - r.issue - c.ideal - c.sourceWait - c.networkWait - c.recovery
}

// Transfer takes the clearance at the sender, and sends the data.
func (r *Rendezvous) Transfer(h *netmodel.Host, clearance *netmodel.Delivery) {
	r.Stage = Transferring
	r.spent.add(clearance)
	h.Send(&r.data)
}

// Acknowledge tells the sender that the data has arrived. The receiver must not touch r afterwards.
func (r *Rendezvous) Acknowledge(h *netmodel.Host) {
	r.Stage = Acknowledging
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

// Account makes the data's delivery, finished or not, into that of the whole message since its issue.
func (r *Rendezvous) Account(d *netmodel.Delivery) {
	c := &r.spent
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
	if r.Stage == Announcing && r.announced {
		r.waitForReceiver(end)
	}
	there, back := sender.Describe(r.handshake(false)), receiver.Describe(r.handshake(true))
	r.spent.ideal, r.spent.cost = there.Ideal+back.Ideal, there.Cost+back.Cost
	return sender.Describe(&r.data)
}
