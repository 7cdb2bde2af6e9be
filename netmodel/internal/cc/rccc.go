package cc

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is RCCC, Ultra Ethernet's control at the receiver, after the simulator uet-htsim. A sender starts with
// credit that nobody has given it, and asks for more in its packets. The receiver hands out credit no faster than its
// link can take the data. It does not see the fabric's core, for which NSCC can run beside it. docs/transports.md gives
// the rules.

func init() {
	controls.Add("rccc", Control{
		NeedsACKs: true, NeedsSACKs: true, HasGrants: true,
		Derive: deriveNSCC, // marks still tell a spraying sender which paths to avoid
		New: func(c *config.Config) Behaviour {
			rules := newRCCCRules(c)
			return rules.behaviour(func() Sender { return &rcccSender{rcccRules: rules} })
		},
	})
	controls.Add("nscc+rccc", Control{
		NeedsACKs: true, NeedsSACKs: true, HasGrants: true, Derive: deriveNSCC,
		New: func(c *config.Config) Behaviour {
			ofWindow, ofCredit := newNSCCRules(c), newRCCCRules(c)
			ofWindow.hasReceiver = true
			return ofCredit.behaviour(func() Sender {
				return &nsccWithRCCC{rcccSender{rcccRules: ofCredit}, nscc{nsccRules: ofWindow}}
			})
		},
	})
}

// creditUnit is the bytes of one grant. Credit includes the packets' headers. uet-htsim counts in units of 256 B, but
// rounding each packet up to those would leave an eighth of a link idle with packets of 1,500 B.
const creditUnit = 16

func toCredit(bytes float64) int64 {
	return int64(min(bytes+creditUnit-1, schema.MaxBuffer)) / creditUnit
}

// rcccRules holds the settings that all senders and receivers share.
type rcccRules struct {
	config.RCCC
	baseRTT unit.Time
	packet  int64 // the grants for a full packet
}

func newRCCCRules(c *config.Config) *rcccRules {
	return &rcccRules{c.RCCC, c.Rate.BaseRTT, toCredit(float64(c.Packet.MTU + c.DataHeader()))}
}

func (r *rcccRules) behaviour(newSender func() Sender) Behaviour {
	return Behaviour{
		NewSender: newSender, Marking: ECNMarking, SparesLastHop: true, GrantTurn: r.Grant,
		NewReceiver: func(rate unit.Rate) Receiver {
			return &rcccReceiver{
				rcccRules: r, most: r.mostCredit(rate), unitTime: creditUnit * 8e12 / (float64(rate) * r.Share),
			}
		},
	}
}

// mostCredit returns the most grants that a flow may hold or ask for on a link of the given rate. It stays well within
// the 31 bits by which the running counts in packets can advance.
func (r *rcccRules) mostCredit(rate unit.Rate) int64 {
	return min(max(toCredit(r.MaxBDPs*bytesIn(rate, r.baseRTT)), r.packet), 1<<28)
}

// An rcccSender holds the credit of one flow.
type rcccSender struct {
	Passive
	*rcccRules
	mtu unit.Size
	// credit is the bytes that it may send, up to most. A packet needs only some, so it can be negative.
	credit, most int64
	// expected counts the grants that it has asked for, or that NACKs have earned it, and that have yet to come. It is
	// negative while the receiver is ahead.
	expected      int64
	isSpeculating bool // its credit is still its own invention
	hasBacklog    bool // it had more to send after its last packet
	mustAsk       bool // its last request, or the grants for it, may have been lost
	// unheardSince is when it sent its last request, until a reply shows that the receiver has it, and then 0. It is
	// 1 more than the time, so that a request at the start of the run counts.
	unheardSince unit.Time
	linksLose    bool
}

func (c *rcccSender) Start(limits *Limits, flow *Flow) {
	*c = rcccSender{
		rcccRules: c.rcccRules, mtu: flow.MTU, most: c.mostCredit(flow.LineRate) * creditUnit,
		linksLose: flow.LinksLose,
	}
	c.publish(limits)
}

// publish sets the limits. A flow without credit and with none to come must send a packet in order to ask for some.
func (c *rcccSender) publish(limits *Limits) {
	limits.Grants = c.credit
	if c.expected <= 0 || c.mustAsk {
		limits.Grants = max(c.credit, 1)
	}
	limits.AwaitsGrant = limits.Grants <= 0 && c.linksLose
}

// OnBacklog gives a new flow its first credit. A connection that had run out of packets also speculates again, with
// what it does not have in flight, since the receiver has heard nothing of the new message.
func (c *rcccSender) OnBacklog(limits *Limits, backlog *Backlog) {
	switch {
	case backlog.IsNewFlow:
		c.credit, c.expected, c.isSpeculating, c.mustAsk, c.unheardSince = c.most, 0, true, false, 0
	case !c.hasBacklog && backlog.Unsent > 0:
		packet := c.packet * creditUnit
		c.credit = max(c.credit, min(c.most-backlog.Outstanding*packet, backlog.Unsent*packet))
	}
	c.hasBacklog = c.hasBacklog || backlog.Unsent > 0
	c.publish(limits)
}

// OnSend spends credit, and asks for what the backlog needs beyond that in hand and to come. The flows of one adapter
// share its link, so each asks for its part only.
func (c *rcccSender) OnSend(limits *Limits, sent *Sent) {
	packet := c.packet * creditUnit
	c.credit = max(c.credit-int64(sent.Wire), 1-packet)
	c.hasBacklog, c.mustAsk = sent.Waiting > 0, false
	if c.hasBacklog {
		packets := min(sent.Waiting, int64(limits.Window/c.mtu)+1, c.most/packet+1)
		wanted := max((min(packets*packet, c.most)-c.credit)/sent.Flows, 1-c.credit)
		if more := toCredit(float64(wanted)) - c.expected; wanted > 0 && more > 0 {
			sent.Request, c.expected, c.unheardSince = uint32(more), c.expected+more, sent.Start+1
		}
	}
	c.publish(limits)
}

// stopSpeculating forfeits the invented credit, at the first word from the receiver.
func (c *rcccSender) stopSpeculating() {
	if c.isSpeculating {
		c.credit, c.isSpeculating = min(c.credit, 0), false
	}
}

func (c *rcccSender) OnGrant(limits *Limits, units int64) {
	c.stopSpeculating()
	c.credit, c.expected = min(c.credit+units*creditUnit, c.most), c.expected-units
	c.publish(limits)
}

func (c *rcccSender) OnAck(limits *Limits, ack *Ack) {
	if ack.Now-ack.RTT+1 >= c.unheardSince {
		c.unheardSince = 0
	}
	c.noteInFlight(ack.InFlight)
	c.stopSpeculating()
	c.publish(limits)
}

// OnLoss has the flow wait for credit, like any other. It asks again only if its last request is lost, or the
// RTO has found it waiting in vain.
func (c *rcccSender) OnLoss(limits *Limits, loss *Loss) {
	if loss.Cause == Nacked { // the receiver owes a packet for every trimmed header
		c.expected += c.packet
	}
	c.mustAsk = c.mustAsk || loss.Cause == GrantTimedOut
	c.noteInFlight(loss.InFlight)
	c.publish(limits)
}

// noteInFlight has the flow ask again if no packet is left that could bring the receiver its last request.
func (c *rcccSender) noteInFlight(payload unit.Size) {
	c.mustAsk = c.mustAsk || payload == 0 && c.unheardSince != 0
}

// nsccWithRCCC runs both senders, so that a packet needs room in the window and credit.
type nsccWithRCCC struct {
	rcccSender
	window nscc
}

func (c *nsccWithRCCC) Start(limits *Limits, flow *Flow) {
	c.window.Start(limits, flow)
	c.rcccSender.Start(limits, flow)
}

func (c *nsccWithRCCC) OnBacklog(limits *Limits, backlog *Backlog) {
	c.window.OnBacklog(limits, backlog)
	c.rcccSender.OnBacklog(limits, backlog)
}

func (c *nsccWithRCCC) OnAck(limits *Limits, ack *Ack) {
	c.window.OnAck(limits, ack)
	c.rcccSender.OnAck(limits, ack)
}

func (c *nsccWithRCCC) OnLoss(limits *Limits, loss *Loss) {
	c.window.OnLoss(limits, loss)
	c.rcccSender.OnLoss(limits, loss)
}

// An rcccReceiver is the pacer of one port. It serves in turn the flows to which it owes credit. When there are none,
// it gives the others credit in advance, which makes their Owed negative.
type rcccReceiver struct {
	*rcccRules
	most     int64   // grants
	unitTime float64 // the picoseconds that one grant takes

	owed, idle ring.Ring[*FlowState]
	nextGrant  unit.Time
	isTimerSet bool
}

// OnData notes what a packet asks for. Credit beyond what the flow's missing packets need is granted at once, so that
// it takes no other flow's turn; the sender still counts on it.
func (r *rcccReceiver) OnData(flow *FlowState, data *Data) (reply Reply) {
	flow.Owed, flow.missing = flow.Owed+data.Request, data.Missing
	if data.Trimmed {
		flow.Owed += r.packet
	}
	if surplus := flow.Owed - data.Missing*r.packet; surplus > 0 {
		flow.Owed, reply.Grants = flow.Owed-surplus, uint32(surplus)
	}
	if flow.Owed > 0 && !flow.isQueued {
		flow.isQueued = true
		r.owed.Push(flow)
		if !r.isTimerSet {
			r.isTimerSet, reply.Timer = true, max(r.nextGrant, data.Now+1)
		}
	}
	return reply
}

// OnTimer gives one flow its turn.
func (r *rcccReceiver) OnTimer(now unit.Time) (*FlowState, Reply) {
	flow, units := r.nextTurn()
	r.isTimerSet = flow != nil
	if flow == nil {
		return nil, Reply{}
	}
	r.nextGrant = now + max(unit.Time(float64(units)*r.unitTime), 1)
	return flow, Reply{Grants: uint32(units), Timer: r.nextGrant}
}

// nextTurn takes the next grant off the queues, or returns nil if there is none.
func (r *rcccReceiver) nextTurn() (flow *FlowState, units int64) {
	turn := min(int64(r.Grant/creditUnit), r.most) // a sender would forfeit the rest
	for r.owed.Len() > 0 {
		flow = *r.owed.At(0)
		r.owed.Pop()
		units = min(flow.Owed, turn)
		flow.Owed -= max(units, 0)
		flow.isQueued = flow.Owed > 0
		if flow.isQueued {
			r.owed.Push(flow)
		} else if !flow.isIdleListed {
			flow.isIdleListed = true
			r.idle.Push(flow)
		}
		if units > 0 {
			return flow, units
		}
	}
	for r.idle.Len() > 0 {
		flow = *r.idle.At(0)
		r.idle.Pop()
		units = min(min(r.most, flow.missing*r.packet)+flow.Owed, turn)
		flow.isIdleListed = units > 0
		if units > 0 {
			flow.Owed -= units
			r.idle.Push(flow)
			return flow, units
		}
	}
	return nil, 0
}
