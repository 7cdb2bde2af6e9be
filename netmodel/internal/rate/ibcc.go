// Package rate has the senders' side of the congestion controls. Their timers
// are worked out when they matter, so they need no events.
package rate

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Pacer spaces one flow's packets. Times never fall from call to call.
type Pacer interface {
	// Notify tells it that a packet of the flow met congestion.
	Notify(now unit.Time)
	// Send returns how long after the start of a packet, which holds the link for
	// length, the next may start.
	Send(now unit.Time, wire unit.Size, length unit.Time) unit.Time
}

// IBCC is the source of InfiniBand's congestion control (annex A10 of its
// specification), with a linear table.
type IBCC struct {
	settings *config.IBCC
	index    int
	ticked   unit.Time // when the timer last lowered the index, or started
}

// timerUnit is what ibcc.timer counts.
const timerUnit = 1024 * unit.Nanosecond

// NewIBCC returns a flow's state before any notification.
func NewIBCC(settings *config.IBCC) *IBCC { return &IBCC{settings: settings, index: settings.MinIndex} }

func (c *IBCC) catchUp(now unit.Time) {
	period := unit.Time(c.settings.Timer) * timerUnit
	ticks := (now - c.ticked) / period
	if ticks >= unit.Time(c.index-c.settings.MinIndex) {
		c.index, c.ticked = c.settings.MinIndex, now
		return
	}
	c.index, c.ticked = c.index-int(ticks), c.ticked+ticks*period
}

// Notify takes a BECN.
func (c *IBCC) Notify(now unit.Time) {
	c.catchUp(now)
	c.index = min(c.index+c.settings.Increase, c.settings.Limit)
}

// Send adds the table's delay to a packet.
func (c *IBCC) Send(now unit.Time, _ unit.Size, length unit.Time) unit.Time {
	c.catchUp(now)
	return length + unit.Time(min(float64(length)*float64(c.index)*c.settings.Step, float64(unit.MaxTime/4)))
}
