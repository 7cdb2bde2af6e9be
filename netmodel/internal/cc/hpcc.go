package cc

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is HPCC (Li et al., SIGCOMM 2019), after its authors' simulator. Every switch writes the state of its
// output into each data packet, the ACK returns those records, and the sender sets its rate and window so that the
// busiest link of its path runs just under its capacity. docs/transports.md gives the rules.

func init() {
	controls.Add("hpcc", Control{
		NeedsACKs: true, NeedsOnePath: true,
		// A count of 2 bytes, and a record of 8 for each switch. The authors' header has room for five.
		Telemetry: func(switches int) unit.Size { return 2 + 8*unit.Size(max(switches, 5)) },
		Derive: func(c *config.Config, f *Fabric) {
			schema.Derive(&c.Rate.BaseRTT, f.TwoWayRTT) // its window has no slack
			schema.Derive(&c.Transport.Window, config.Off)
			schema.Derive(&c.HPCC.RateAI, min(max(f.HostRate/2500, 1e3), 1e15))
			schema.Derive(&c.HPCC.MinRate, min(100e6, f.SlowestRate/10))
		},
		Check: func(c *config.Config, f *Fabric, refuse, _ schema.Report) {
			refuse(c.HPCC.MinRate > f.SlowestRate,
				"hpcc.min_rate is %v, but must be at most the links' rate of %v", c.HPCC.MinRate, f.SlowestRate)
		},
		New: func(c *config.Config) Behaviour {
			return Behaviour{NewSender: func() Sender { return &hpcc{settings: c} }, AckEveryPacket: true}
		},
	})
}

// hpcc is the rate and the window of one flow. Rates are in bits per second on the wire.
type hpcc struct {
	Passive
	settings  *config.Config
	lineRate  float64
	mtu       unit.Size
	windowCap unit.Size // transport.window

	// Every ACK sets rate anew from reference, which changes only once in a round trip. The flow thus follows each
	// ACK, and yet does not answer the same queue twice.
	rate, reference float64
	stage           int       // the round trips of additive increase since the last multiplicative change
	referenceAt     unit.Time // when reference was last set
	utilization     float64   // the moving average, U, for the busiest link: 1 is a full link without a queue
	previous        []Hop     // the records of the last ACK

	lastStart, lastDuration unit.Time // of the last packet
}

func (c *hpcc) Start(limits *Limits, flow *Flow) {
	line := float64(flow.LineRate)
	*c = hpcc{
		settings: c.settings, lineRate: line, mtu: flow.MTU, windowCap: limits.Window,
		rate: line, reference: line, utilization: 1, previous: c.previous[:0],
	}
	c.publish(limits)
}

// publish paces the flow at its rate, and lets it have a base RTT of that in flight. The packet that fills the window
// may go beyond it.
func (c *hpcc) publish(limits *Limits) {
	packets := bytesIn(unit.Rate(c.rate), c.settings.Rate.BaseRTT) / float64(c.mtu+c.settings.DataHeader())
	limits.Window = min(unit.Size(min(packets*float64(c.mtu), schema.MaxBuffer))+c.mtu-1, c.windowCap)
	limits.NextSend = c.lastStart + unit.Time(min(float64(c.lastDuration)*(c.lineRate/c.rate), float64(unit.MaxTime/4)))
}

func (c *hpcc) OnSend(limits *Limits, sent *Sent) {
	c.lastStart, c.lastDuration = sent.Start, sent.Duration
	c.publish(limits)
}

func (c *hpcc) OnAck(limits *Limits, ack *Ack) {
	if len(ack.Hops) == 0 {
		return
	}
	hasMeasured := c.measure(ack.Hops)
	c.previous = append(c.previous[:0], ack.Hops...)
	if !hasMeasured {
		c.referenceAt = ack.Now
		return
	}
	rules, stage := &c.settings.HPCC, c.stage+1
	c.rate = c.reference + float64(rules.RateAI)
	if c.utilization >= rules.Eta || c.stage >= rules.MaxStage {
		c.rate, stage = c.reference*rules.Eta/c.utilization+float64(rules.RateAI), 0
	}
	c.rate = min(max(c.rate, float64(rules.MinRate)), c.lineRate)
	if ack.Now-ack.RTT >= c.referenceAt { // its packet left under the present reference
		c.reference, c.stage, c.referenceAt = c.rate, stage, ack.Now
	}
	c.publish(limits)
}

// measure moves the utilization towards that of the busiest hop since the previous ACK. It reports false if there is
// nothing to compare with: for the first ACK, and for one whose packet has taken another path or been overtaken.
func (c *hpcc) measure(hops []Hop) bool {
	if len(hops) != len(c.previous) {
		return false
	}
	baseRTT := c.settings.Rate.BaseRTT
	var (
		most float64
		step unit.Time
	)
	for i, hop := range hops {
		before := c.previous[i]
		if hop.Port != before.Port || hop.Time <= before.Time {
			return false
		}
		interval := hop.Time - before.Time
		sending := float64(hop.Sent-before.Sent) / bytesIn(hop.Rate, interval)
		// The queue is to drain before the flow next acts. For the authors that is a base RTT, of over 100 packets. A
		// flow whose packets are further apart would cut by many times what the queue needs, and leave the link idle.
		queued := float64(min(hop.Queue, before.Queue)) / bytesIn(hop.Rate, max(interval, baseRTT))
		if sending+queued > most {
			most, step = sending+queued, min(interval, baseRTT)
		}
	}
	c.utilization += (most - c.utilization) * float64(step) / float64(baseRTT)
	return true
}
