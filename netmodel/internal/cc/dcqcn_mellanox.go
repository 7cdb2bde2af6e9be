package cc

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is dcqcn.variant=mellanox: the reaction point of Mellanox's NICs, as Li et al. model it for HPCC (SIGCOMM
// 2019). A CNP only sets a flag, which the timers of alpha and of the rate's decrease each read at their next tick.
// A run of cuts with no increase between them keeps the target rate, so a flow recovers from a burst of marks at once.
// The window, if there is one, shrinks in proportion to the rate.

// mellanoxDefaults are the settings that HPCC's simulator calls dcqcn_paper_vwin, in which queue depths and steps of
// rate scale with the link's rate. Of its four sets, this alone keeps the link of every incast busy. Those without a
// window overshoot, and the NICs' own rate timer of 300 µs leaves fast links idle for longer than a short incast lasts.
func mellanoxDefaults(rate unit.Rate) dcqcnDefaults {
	const us = unit.Microsecond
	return dcqcnDefaults{
		ECN: config.ECN{Min: schema.BytesIn(rate, 32*us), Max: schema.BytesIn(rate, 128*us), Probability: 0.2},
		DCQCN: config.DCQCN{
			AlphaTimer: 50 * us, DecreaseTimer: 50 * us, RateTimer: 55 * us, ByteCounter: config.Off,
			FastRecovery: 1, RateAI: rate / 5000, RateHAI: rate / 500, MinRate: rate / 100,
		},
		hasWindow: true,
	}
}

// A mellanoxSender is the reaction point of one flow. Its timers start with the first CNP. They take no events: each
// call works out the ticks that have passed.
type mellanoxSender struct {
	dcqcnRates
	settings *config.DCQCN
	// fullWindow is the window at the line's rate, and mtu the payload of a full packet.
	fullWindow, mtu unit.Size
	firstCNP        unit.Time // from which the timer of decrease ticks; -1 before it

	lastAlphaTick unit.Time
	alphaSawCNP   bool // a CNP has come since lastAlphaTick

	cutAt, increaseAt unit.Time // when the next cut and the next increase by time are due, or never
	stage             int       // the increases since the last cut
}

const never = unit.Time(math.MaxInt64)

func (c *mellanoxSender) Start(limits *Limits, flow *Flow) {
	*c = mellanoxSender{
		dcqcnRates: newDCQCNRates(flow), settings: c.settings, fullWindow: limits.Window, mtu: flow.MTU,
		firstCNP: -1, cutAt: never, increaseAt: never,
	}
}

// OnCNP asks for a cut at the next tick of dcqcn.decrease_timer.
func (c *mellanoxSender) OnCNP(_ *Limits, now unit.Time) {
	if c.firstCNP < 0 {
		c.firstCNP, c.lastAlphaTick = now, now
	} else {
		c.runTimers(now)
		c.runAlphaTimer(now)
		c.alphaSawCNP = true
	}
	period := c.settings.DecreaseTimer
	c.cutAt = now + period - (now-c.firstCNP)%period
}

// OnSend spaces packets at the current rate, scales the window by it, and runs the byte counter.
func (c *mellanoxSender) OnSend(limits *Limits, sent *Sent) {
	c.runTimers(sent.Now)
	c.pace(limits, sent)
	if c.fullWindow != Unlimited { // the NIC sends only whole packets within a window, so round it up
		limits.Window = min(unit.Size(float64(c.fullWindow)*c.current/c.line)+c.mtu-1, c.fullWindow)
	}
	for c.takeByteStage(c.settings) {
		c.increase()
	}
}

// IsAtRest holds at the line's rate, if no cut or increase is due. The next cut resets the byte counter.
func (c *mellanoxSender) IsAtRest() bool {
	return c.current >= c.line && c.cutAt == never && c.increaseAt == never
}

// runTimers makes the cut and the increases that have come due by now, in their order.
func (c *mellanoxSender) runTimers(now unit.Time) {
	for min(c.cutAt, c.increaseAt) <= now {
		if c.increaseAt < c.cutAt {
			c.increase()
			c.increaseAt += c.settings.RateTimer
			if c.current >= c.line { // further stages would change nothing
				c.increaseAt = never
			}
			continue
		}
		c.runAlphaTimer(c.cutAt)
		if c.stage > 0 {
			c.target = c.current
		}
		c.cut(c.settings)
		c.stage, c.increaseAt, c.cutAt = 0, c.cutAt+c.settings.RateTimer, never
	}
}

// runAlphaTimer brings alpha up to now. It moves towards 1 at a tick that has seen a CNP, and towards 0 at any other.
func (c *mellanoxSender) runAlphaTimer(now unit.Time) {
	ticks, g := (now-c.lastAlphaTick)/c.settings.AlphaTimer, c.settings.G
	if ticks == 0 {
		return
	}
	c.alpha *= 1 - g
	if c.alphaSawCNP {
		c.alpha += g
	}
	c.alpha *= math.Pow(1-g, float64(ticks-1))
	c.lastAlphaTick, c.alphaSawCNP = c.lastAlphaTick+ticks*c.settings.AlphaTimer, false
}

// increase takes one stage: dcqcn.fast_recovery stages of fast recovery, one of additive increase, and from then on
// hyper increase.
func (c *mellanoxSender) increase() {
	switch fast := c.settings.FastRecovery; {
	case c.stage < fast:
		c.raise(0)
	case c.stage == fast:
		c.raise(float64(c.settings.RateAI))
	default:
		c.raise(float64(c.settings.RateHAI))
	}
	c.stage++
}
