package cc

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is dcqcn.variant=paper: the reaction point of Zhu et al. (SIGCOMM 2015). Every CNP cuts the rate and clamps
// the target rate to the rate before that cut. CNPs must therefore be rare, which a low chance of marking sees to.

// paperDefaults are the paper's values for 40 Gb/s. Queue depths and steps of rate are scaled with the link's rate.
func paperDefaults(rate unit.Rate) dcqcnDefaults {
	const us = unit.Microsecond
	return dcqcnDefaults{
		ECN: config.ECN{Min: schema.BytesIn(rate, us), Max: schema.BytesIn(rate, 40*us), Probability: 0.01},
		DCQCN: config.DCQCN{
			CNPInterval: 50 * us, AlphaTimer: 55 * us, RateTimer: 55 * us, ByteCounter: 10e6, FastRecovery: 5,
			RateAI: rate / 1000, RateHAI: rate / 200, MinRate: rate / 1000,
		},
	}
}

// A paperSender is the reaction point of one flow. Its timers start with the first CNP. They take no events: each call
// works out the periods that have passed.
type paperSender struct {
	dcqcnRates
	settings *config.DCQCN
	lastCNP  unit.Time // -1 before the first
	// The stages of increase since the last CNP, by the rate timer and by the byte counter.
	timeStages, byteStages int64
}

func (c *paperSender) Start(_ *Limits, flow *Flow) {
	*c = paperSender{dcqcnRates: newDCQCNRates(flow), settings: c.settings, lastCNP: -1}
}

// OnCNP cuts the rate, and remembers the old one as the target to recover to.
func (c *paperSender) OnCNP(_ *Limits, now unit.Time) {
	g := c.settings.G
	if c.lastCNP >= 0 {
		c.runRateTimer(now)
		c.alpha *= math.Pow(1-g, float64((now-c.lastCNP)/c.settings.AlphaTimer))
	}
	c.target, c.alpha = c.current, (1-g)*c.alpha+g
	c.cut(c.settings)
	c.lastCNP, c.timeStages, c.byteStages = now, 0, 0
}

// OnSend spaces packets at the current rate, and runs the byte counter.
func (c *paperSender) OnSend(limits *Limits, sent *Sent) {
	c.runRateTimer(sent.Now)
	c.pace(limits, sent)
	for c.takeByteStage(c.settings) {
		c.byteStages++
		c.increase()
	}
}

// IsAtRest holds at the line's rate. The next CNP works out alpha from the time alone, and resets the byte counter.
func (c *paperSender) IsAtRest() bool { return c.current >= c.line }

// runRateTimer takes the stages of increase that have come due by now.
func (c *paperSender) runRateTimer(now unit.Time) {
	for due := int64((now - c.lastCNP) / c.settings.RateTimer); c.timeStages < due && c.current < c.line; {
		c.timeStages++
		c.increase()
	}
}

// increase takes one stage: fast recovery at first, additive increase once either count of stages has reached
// dcqcn.fast_recovery, and hyper increase once both have.
func (c *paperSender) increase() {
	fast := int64(c.settings.FastRecovery)
	switch least := min(c.timeStages, c.byteStages); {
	case least >= fast:
		c.raise(float64(c.settings.RateHAI) * float64(least-fast+1))
	case max(c.timeStages, c.byteStages) >= fast:
		c.raise(float64(c.settings.RateAI))
	default:
		c.raise(0)
	}
}
