package cc

import (
	"cmp"
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is DCQCN (Zhu et al., SIGCOMM 2015), the rate-based control of RoCE. Switches mark with ECN, the receiver
// answers marks with CNPs, and the sender cuts its rate at each CNP and raises it in stages of time and of bytes.

func init() {
	controls.Add("dcqcn", Control{
		Derive: deriveDCQCN,
		Check: func(c *config.Config, f *Fabric, refuse, _ schema.Report) {
			refuse(c.DCQCN.MinRate > f.SlowestRate,
				"dcqcn.min_rate is %v, but must be at most the links' rate of %v", c.DCQCN.MinRate, f.SlowestRate)
		},
		New: func(c *config.Config) Behaviour {
			return Behaviour{
				NewSender:   func() Sender { return &dcqcn{settings: &c.DCQCN} },
				NewReceiver: newNotificationPoint,
				Marking:     ECNMarking, CNPInterval: c.DCQCN.CNPInterval, StartsAtFirstCNP: true,
			}
		},
	})
}

func deriveDCQCN(c *config.Config, f *Fabric) {
	const fastestRate = 1e15 // that the dcqcn keys take
	ecn, rate := &c.ECN, f.HostRate
	usualMin := schema.BytesIn(rate, 32*unit.Microsecond) // 100 kB for each 25 Gb/s
	schema.Derive(&ecn.Min, min(usualMin, c.Switch.Buffer, cmp.Or(ecn.Max, schema.MaxBuffer)))
	schema.Derive(&ecn.Max, min(4*ecn.Min, schema.MaxBuffer))
	schema.Derive(&ecn.Probability, 0.2)
	schema.Derive(&c.DCQCN.RateAI, min(rate/1000, fastestRate))
	schema.Derive(&c.DCQCN.RateHAI, min(rate/200, fastestRate))
	schema.Derive(&c.DCQCN.MinRate, min(rate/1000, f.SlowestRate, fastestRate))
}

// dcqcn is the reaction point of one flow. Its timers start with the first CNP. They take no events: each call
// works out the periods that have passed.
type dcqcn struct {
	Passive
	settings *config.DCQCN

	line, current, target float64   // rates, in bits per second
	alpha                 float64   // the estimate of congestion, from 0 to 1
	lastCNP               unit.Time // -1 before the first

	// The stages of increase since the last CNP, by the rate timer and by the byte counter.
	timeStages, byteStages int64
	bytes                  unit.Size // sent since the last stage by bytes
}

func (c *dcqcn) Start(_ *Limits, flow *Flow) {
	line := float64(flow.LineRate)
	*c = dcqcn{settings: c.settings, line: line, current: line, target: line, alpha: 1, lastCNP: -1}
}

// OnCNP cuts the rate, and remembers the old one as the target to recover to.
func (c *dcqcn) OnCNP(_ *Limits, now unit.Time) {
	g := c.settings.G
	if c.lastCNP >= 0 {
		c.runRateTimer(now)
		c.alpha *= math.Pow(1-g, float64((now-c.lastCNP)/c.settings.AlphaTimer))
	}
	c.target, c.alpha = c.current, (1-g)*c.alpha+g
	c.current = max(c.current*(1-c.alpha/2), float64(c.settings.MinRate))
	c.lastCNP, c.timeStages, c.byteStages, c.bytes = now, 0, 0, 0
}

// OnSend spaces packets at the current rate, and runs the byte counter.
func (c *dcqcn) OnSend(limits *Limits, sent *Sent) {
	c.runRateTimer(sent.Now)
	gap := min(float64(sent.Duration)*(c.line/c.current), float64(unit.MaxTime/4))
	limits.NextSend = sent.Start + unit.Time(gap)
	c.bytes += sent.Wire
	for ; c.bytes >= c.settings.ByteCounter && c.current < c.line; c.bytes -= c.settings.ByteCounter {
		c.byteStages++
		c.increase()
	}
}

// runRateTimer takes the stages of increase that have come due by now.
func (c *dcqcn) runRateTimer(now unit.Time) {
	for due := int64((now - c.lastCNP) / c.settings.RateTimer); c.timeStages < due && c.current < c.line; {
		c.timeStages++
		c.increase()
	}
}

// increase takes one stage: fast recovery at first, additive increase once either count of stages has reached
// dcqcn.fast_recovery, and hyper increase once both have.
func (c *dcqcn) increase() {
	fast := int64(c.settings.FastRecovery)
	switch least := min(c.timeStages, c.byteStages); {
	case least >= fast:
		c.target += float64(c.settings.RateHAI) * float64(least-fast+1)
	case max(c.timeStages, c.byteStages) >= fast:
		c.target += float64(c.settings.RateAI)
	}
	c.target = min(c.target, c.line)
	c.current = math.Ceil((c.current + c.target) / 2)
}
