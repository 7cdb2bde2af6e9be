package entropy

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// NewMixed is the Scheme that uses the value of each unmarked ACK once more, and otherwise chooses as [NewBitmap] does.
func NewMixed(c *config.Config) Chooser { return &mixed{bitmap: newBitmap(c)} }

type mixed struct {
	bitmap bitmap
	// recycled holds the values to use again, oldest first. Every packet takes one and no ACK brings two, so it holds
	// no more than the flow has had in flight.
	recycled ring.Ring[Value]
}

func (c *mixed) Reset() {
	c.bitmap.Reset()
	c.recycled.Skip(c.recycled.Len())
}

func (c *mixed) Next(now unit.Time, random *sim.Stream) Value {
	if c.recycled.Len() == 0 {
		return c.bitmap.Next(now, random)
	}
	value := *c.recycled.At(0)
	c.recycled.Skip(1)
	return value
}

func (c *mixed) Hear(value Value, outcome Outcome, now unit.Time) {
	if outcome == Clear {
		c.recycled.Push(value)
	} else {
		c.bitmap.Hear(value, outcome, now)
	}
}
