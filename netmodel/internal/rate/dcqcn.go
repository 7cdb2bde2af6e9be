package rate

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// DCQCN is the reaction point of Zhu et al., SIGCOMM 2015. Its timers start with
// the first notification.
type DCQCN struct {
	settings *config.DCQCN

	line, current, target float64 // bits per second
	alpha                 float64
	notified              unit.Time // last; -1 before the first

	// Since then:
	timeStages, byteStages int64
	bytes                  unit.Size // sent, beyond the last stage
}

// NewDCQCN returns a flow's state before any notification.
func NewDCQCN(settings *config.DCQCN, line unit.Rate) *DCQCN {
	return &DCQCN{settings: settings, line: float64(line), current: float64(line), target: float64(line), alpha: 1, notified: -1}
}

// Notify takes a CNP.
func (c *DCQCN) Notify(now unit.Time) {
	g := c.settings.G
	if c.notified >= 0 {
		c.catchUp(now)
		c.alpha *= math.Pow(1-g, float64((now-c.notified)/c.settings.AlphaTimer))
	}
	c.target, c.alpha = c.current, (1-g)*c.alpha+g
	c.current = max(c.current*(1-c.alpha/2), float64(c.settings.MinRate))
	c.notified, c.timeStages, c.byteStages, c.bytes = now, 0, 0, 0
}

func (c *DCQCN) catchUp(now unit.Time) {
	for due := int64((now - c.notified) / c.settings.RateTimer); c.timeStages < due && c.current < c.line; {
		c.timeStages++
		c.increase()
	}
}

func (c *DCQCN) increase() {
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

// Send spaces packets at the current rate.
func (c *DCQCN) Send(now unit.Time, wire unit.Size, length unit.Time) unit.Time {
	if c.notified < 0 {
		return length
	}
	c.catchUp(now)
	gap := unit.Time(min(float64(length)*(c.line/c.current), float64(unit.MaxTime/4)))
	for c.bytes += wire; c.bytes >= c.settings.ByteCounter && c.current < c.line; c.bytes -= c.settings.ByteCounter {
		c.byteStages++
		c.increase()
	}
	return gap
}
