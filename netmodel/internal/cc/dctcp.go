package cc

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is DCTCP (Alizadeh et al., SIGCOMM 2010). Switches mark with ECN at one threshold, ACKs echo the marks,
// and the sender cuts its window in proportion to the share of marked packets.

func init() {
	controls.Add("dctcp", Control{
		NeedsACKs: true,
		Derive: func(c *config.Config, f *Fabric) {
			threshold := max(min(max(f.BDP/2, 8*f.FullPacket), c.Switch.Buffer/2), 1)
			deriveECN(c, threshold, threshold, 1)
			schema.Derive(&c.DCTCP.InitialWindow, f.BDP)
		},
		New: func(c *config.Config) Behaviour {
			rules := &dctcpRules{
				g: c.DCTCP.G, mtu: float64(c.Packet.MTU),
				initialWindow: float64(c.DCTCP.InitialWindow), maxWindow: float64(c.Transport.Window),
			}
			if c.Transport.Window == config.Off {
				rules.maxWindow = 1 << 60
			}
			return Behaviour{NewSender: func() Sender { return &dctcp{dctcpRules: rules} }, Marking: ECNMarking}
		},
	})
}

// dctcpRules holds the settings that all flows share. Sizes are in bytes.
type dctcpRules struct{ g, mtu, initialWindow, maxWindow float64 }

// dctcp is the congestion window of one flow.
type dctcp struct {
	Passive
	*dctcpRules

	window, ssthresh float64 // bytes
	alpha            float64 // the moving average of the share of marked packets

	roundEnd        int64 // the current round trip is over when this packet is acknowledged
	packets, marked int64 // acknowledged in the current round trip

	// The last cut has answered the marks of all packets that left before cutAt, retransmissions included, and the
	// losses of all packets before cutEnd.
	cutAt  unit.Time
	cutEnd int64
	// recoveryEnd is the cutEnd of the last cut for a loss. As in Reno, earlier packets add nothing in congestion
	// avoidance.
	recoveryEnd int64
}

func (c *dctcp) Start(limits *Limits, _ *Flow) {
	*c = dctcp{dctcpRules: c.dctcpRules, window: min(c.initialWindow, c.maxWindow), ssthresh: c.maxWindow, alpha: 1}
	limits.Window = unit.Size(c.window)
}

// OnAck updates alpha once in each round trip, grows the window, and cuts it for a mark. Congestion avoidance adds its
// packet in every round trip, as in the paper's analysis. If it paused for the round trip of a mark, a flow with a
// longer path than its rivals would see a mark in each of its round trips, and shrink to nothing.
func (c *dctcp) OnAck(limits *Limits, ack *Ack) {
	c.packets, c.marked = c.packets+ack.Packets, c.marked+ack.Marks
	if ack.Seq >= c.roundEnd && c.packets > 0 {
		c.alpha = (1-c.g)*c.alpha + c.g*min(float64(c.marked)/float64(c.packets), 1)
		c.roundEnd, c.packets, c.marked = ack.NextSeq, 0, 0
	}
	switch slowStart := c.window < c.ssthresh; {
	case slowStart && ack.Marks == 0:
		c.window = min(c.window+float64(ack.Bytes), c.ssthresh)
	case !slowStart && ack.Seq >= c.recoveryEnd:
		c.window = min(c.window+c.mtu*float64(ack.Bytes)/c.window, c.maxWindow)
	}
	if ack.Marks > 0 && ack.Now-ack.RTT >= c.cutAt {
		c.cut(ack.Now, ack.NextSeq, 1-c.alpha/2)
	}
	limits.Window = unit.Size(c.window)
}

// OnLoss halves the window, and after an RTO starts again from one packet.
func (c *dctcp) OnLoss(limits *Limits, loss *Loss) {
	if loss.Cause == TimedOut || loss.Seq >= c.cutEnd {
		c.cut(loss.Now, loss.NextSeq, 0.5)
		c.recoveryEnd = c.cutEnd
	}
	if loss.Cause == TimedOut {
		c.window = min(c.mtu, c.maxWindow)
	}
	limits.Window = unit.Size(c.window)
}

// cut shrinks the window. It leaves one packet, as RFC 3168 does. With Linux's two, the flows of a large incast would
// overflow the buffer for as long as they last.
func (c *dctcp) cut(now unit.Time, nextSeq int64, factor float64) {
	c.window = min(max(c.window*factor, c.mtu), c.maxWindow)
	c.ssthresh, c.cutAt, c.cutEnd = c.window, now, nextSeq
}
