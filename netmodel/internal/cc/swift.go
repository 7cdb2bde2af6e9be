package cc

import (
	"cmp"
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is our interpretation of Swift (Kumar et al., SIGCOMM 2020), after htsim. The sender holds its RTT at a
// target, and needs nothing of the switches. It has no second window for the delay in hosts, since a receiving NIC here
// acknowledges at once. docs/transports.md gives the rules.

func init() {
	controls.Add("swift", Control{
		NeedsACKs: true,
		Derive: func(c *config.Config, f *Fabric) {
			s := &c.Swift
			// A target under the idle RTT would shrink every window to nothing.
			schema.Derive(&s.BaseTarget, min(max(20*unit.Microsecond, f.RTT*3/2), schema.MaxDelay))
			if s.HopTarget == config.AutoTime {
				s.HopTarget = s.BaseTarget * 100 / 655
			}
			if s.FlowRange == config.AutoTime {
				s.FlowRange = min(5*s.BaseTarget, schema.MaxDelay)
			}
			schema.Derive(&s.InitialWindow, f.LineRateWindow)
		},
		New: func(c *config.Config) Behaviour {
			return Behaviour{NewSender: func() Sender { return &swift{Swift: &c.Swift} }, CountsSwitches: true}
		},
	})
}

// The target's third term falls from swift.flow_range at the first of these windows to 0 at the second, in packets.
const fullRangeWindow, noRangeWindow = 0.1, 100

// swift is the congestion window of one flow.
type swift struct {
	Passive
	*config.Swift
	mtu               float64
	window, maxWindow float64   // in packets; under 1, the flow paces single packets
	pathTarget        unit.Time // the part of the target that does not depend on the window
	rtt               unit.Time // the latest sample
	lastCutAt         unit.Time
	lastStart         unit.Time // of the last packet
}

func (c *swift) Start(limits *Limits, flow *Flow) {
	mtu := float64(flow.MTU)
	*c = swift{
		Swift: c.Swift, mtu: mtu, maxWindow: float64(limits.Window) / mtu, lastCutAt: -unit.MaxTime,
		pathTarget: c.BaseTarget + c.HopTarget.Times(int64(flow.Switches)),
	}
	c.setWindow(limits, float64(c.InitialWindow)/mtu)
}

// target returns the RTT that the flow aims at. It is higher for a small window, so that the flows which have the
// least cut last, and so that many flows may keep the longer queue that their chance meetings need.
func (c *swift) target() float64 {
	inverseRoot := func(window float64) float64 { return 1 / math.Sqrt(window) }
	share := (inverseRoot(c.window) - inverseRoot(noRangeWindow)) /
		(inverseRoot(fullRangeWindow) - inverseRoot(noRangeWindow))
	return float64(c.pathTarget) + float64(c.FlowRange)*min(max(share, 0), 1)
}

// setWindow also sets the limits. A window under one packet sends one in every RTT / window. The pause after the ACK
// counts an RTT over the target as the target, to which the pauses bring it down. After a queue of milliseconds, they
// would otherwise last many times as long as that queue, and leave the link idle.
func (c *swift) setWindow(limits *Limits, window float64) {
	c.window = max(min(window, max(c.maxWindow, 1)), c.MinWindow)
	limits.Window, limits.NextSend = unit.Size(c.window*c.mtu), 0
	if c.window < 1 {
		pause := min(float64(c.rtt), c.target()) * (1/c.window - 1)
		limits.NextSend = c.lastStart + c.rtt + unit.Time(min(pause, float64(unit.MaxTime/4)))
	}
}

func (c *swift) OnSend(limits *Limits, sent *Sent) {
	c.lastStart = sent.Start
	if c.window < 1 {
		c.setWindow(limits, c.window)
	}
}

func (c *swift) OnAck(limits *Limits, ack *Ack) {
	if ack.IsNACK { // its RTT says nothing of the queues, which a header passes
		c.rtt = cmp.Or(c.rtt, ack.RTT)
		return
	}
	c.rtt = ack.RTT
	if rtt, target := float64(ack.RTT), c.target(); rtt < target {
		c.setWindow(limits, c.window+c.AI*float64(ack.Bytes)/c.mtu/max(c.window, 1))
	} else {
		c.cut(limits, ack.Now, min(c.Beta*(rtt-target)/rtt, c.MaxDecrease))
	}
}

// OnLoss cuts as hard as a delay can. A timeout of all that was in flight leaves one packet, as in TCP: halving a
// window that the flow may not even have filled would not end the overload. It leaves no less, since the RTO backs off
// by itself, and pacing by the RTT of that overload would keep the link idle long after it.
func (c *swift) OnLoss(limits *Limits, loss *Loss) {
	c.cut(limits, loss.Now, c.MaxDecrease)
	if loss.Cause == TimedOut && loss.InFlight == 0 {
		c.setWindow(limits, 1)
	}
}

// cut takes a share off the window, at most once in an RTT.
func (c *swift) cut(limits *Limits, now unit.Time, share float64) {
	if now > c.lastCutAt && now-c.lastCutAt >= c.rtt {
		c.lastCutAt = now
		c.setWindow(limits, c.window*(1-share))
	}
}
