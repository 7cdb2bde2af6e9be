package cc

import (
	"github.com/vefkit/vefkit/netmodel/internal/ring"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is NDP (Handley et al., SIGCOMM 2017), which the receiver drives. A flow sends its first window unasked,
// and after that one packet for each PULL: the receiver's grant for one packet. The receiver paces its PULLs at the
// rate of its link. Trimming is the switches' part, and is chosen by drop.policy.

func init() {
	controls.Add("ndp", Control{
		NeedsACKs: true, NeedsSACKs: true, HasGrants: true,
		Derive: func(c *config.Config, f *Fabric) { schema.Derive(&c.Transport.Window, f.TwoWayBDP) },
		Check: func(c *config.Config, _ *Fabric, refuse, _ schema.Report) {
			refuse(c.Transport.Window == config.Off,
				"rate.control=ndp sends a first window unasked: set transport.window to auto or a size")
		},
		New: func(*config.Config) Behaviour {
			return Behaviour{
				NewSender:      func() Sender { return new(ndpSender) },
				NewReceiver:    func(unit.Rate) Receiver { return new(ndpReceiver) },
				AckEveryPacket: true, RestartsWhenIdle: true,
			}
		},
	})
}

// An ndpSender counts the PULLs of one flow.
type ndpSender struct {
	Passive
	firstWindow int64 // packets
	pulls       int64 // the packets that may be sent now
	// expected counts the PULLs that are yet to come. It is negative while a PULL has overtaken its NACK.
	expected int64
	// mayMissPull means that an expected PULL might never come. Either links lose packets, or the sender has inferred
	// a loss: if that packet arrived after all, the copy that asked for a PULL may be the lost one.
	mayMissPull bool
}

func (c *ndpSender) Start(limits *Limits, flow *Flow) {
	*c = ndpSender{firstWindow: max(int64(limits.Window/flow.MTU), 1), mayMissPull: flow.LinksLose}
	limits.Window = Unlimited
	c.publish(limits)
}

// publish sets the limits from the counts. With no PULL to come, the flow must send a packet in order to ask for one.
// PULLs can take long in an incast, so the RTO watches them only where they can fail to come.
func (c *ndpSender) publish(limits *Limits) {
	limits.Grants, limits.AwaitsGrant = c.pulls, c.pulls == 0 && c.mayMissPull
	if c.expected <= 0 {
		limits.Grants = max(c.pulls, 1)
	}
}

// OnBacklog lets the flow send unasked what it lacks of its first window. A connection needs that again and again,
// since the last packets of an earlier message asked for no PULL. The flow gets no more than it has new packets for,
// or it would retransmit without being pulled.
func (c *ndpSender) OnBacklog(limits *Limits, backlog *Backlog) {
	roomInWindow := c.firstWindow - max(c.expected, backlog.Outstanding)
	c.pulls = max(c.pulls, min(roomInWindow, backlog.Unsent-max(c.expected, 0)))
	c.publish(limits)
}

// OnSend uses up a PULL, and asks for another if the flow has more packets than PULLs in hand and to come.
func (c *ndpSender) OnSend(limits *Limits, sent *Sent) {
	c.pulls = max(c.pulls-1, 0)
	if sent.Waiting > c.pulls+c.expected {
		sent.WantsGrant = true
		c.expected++
	}
	c.publish(limits)
}

func (c *ndpSender) OnGrant(limits *Limits, packets int64) {
	c.pulls, c.expected = c.pulls+packets, c.expected-packets
	c.publish(limits)
}

func (c *ndpSender) OnLoss(limits *Limits, loss *Loss) {
	switch loss.Cause {
	case Nacked: // the receiver pulls for every trimmed header, whether the packet asked for that or not
		if !loss.WantedGrant {
			c.expected++
		}
	case Inferred: // the receiver will not pull for a packet that it never saw
		c.pulls, c.mayMissPull = c.pulls+1, true
		if loss.WantedGrant {
			c.expected--
		}
	case TimedOut, GrantTimedOut:
		c.pulls, c.expected = max(c.pulls, 1), 0
	}
	c.publish(limits)
}

// An ndpReceiver is a port's pull queue. PULLs leave no faster than its link could bring the packets that they allow,
// and the flows that are owed some take turns. Its timer is set exactly while the queue is not empty.
type ndpReceiver struct {
	queue    ring.Ring[*FlowState]
	nextPull unit.Time
}

// OnData owes a PULL for a trimmed header or a packet that asks for one. A PULL that can go at once rides on the reply.
//
// After a needless RTO a flow is owed more PULLs than it has packets for. Those must not take the turns of other flows,
// or go on long after it has ended. The sender still counts on them, so they are granted at once, on the reply.
// One PULL stays owed, because the flow still has its entry in the receiver's queue.
func (r *ndpReceiver) OnData(flow *FlowState, data *Data) (reply Reply) {
	if data.Trimmed || data.WantsGrant {
		reply = r.owePull(flow, data)
	}
	if surplus := flow.Owed - max(data.Missing, 1); surplus > 0 {
		flow.Owed -= surplus
		reply.Grants += uint32(surplus)
	}
	return reply
}

// owePull queues one PULL for a flow, or grants it at once if that keeps the pace.
func (r *ndpReceiver) owePull(flow *FlowState, data *Data) (reply Reply) {
	if r.queue.Len() == 0 {
		if data.Now >= r.nextPull {
			r.nextPull = data.Now + flow.PacketTime
			return Reply{Grants: 1}
		}
		reply.Timer = r.nextPull
	}
	flow.Owed++
	if flow.Owed == 1 {
		r.queue.Push(flow)
	}
	return reply
}

// OnTimer sends one PULL to the flow whose turn it is.
func (r *ndpReceiver) OnTimer(now unit.Time) (*FlowState, Reply) {
	flow, reply := *r.queue.At(0), Reply{Grants: 1}
	r.queue.Pop()
	flow.Owed--
	if flow.Owed > 0 {
		r.queue.Push(flow)
	}
	r.nextPull = now + flow.PacketTime
	if r.queue.Len() > 0 {
		reply.Timer = r.nextPull
	}
	return flow, reply
}
