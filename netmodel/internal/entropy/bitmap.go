package entropy

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// NewBitmap is the Scheme that goes through the values as [NewOblivious] does, but skips those with a penalty.
func NewBitmap(c *config.Config) Chooser { return new(newBitmap(c)) }

func newBitmap(c *config.Config) bitmap {
	return bitmap{order: oblivious{last: Value(c.Entropy.Values - 1)}}
}

const maxPenalty = 15

// penaltyOf is what each Outcome adds to the penalty of its value.
var penaltyOf = [...]uint8{Clear: 0, Marked: 1, Lost: 4, TimedOut: maxPenalty}

type bitmap struct {
	order     oblivious
	penalties []uint8 // by value; empty until the first penalty, which most flows never get
}

func (c *bitmap) Reset() {
	c.order.Reset()
	c.penalties = c.penalties[:0]
}

// Next takes 1 off the penalty of the first value that it skips. If a whole pass finds only penalties, any value will
// do.
func (c *bitmap) Next(now unit.Time, random *sim.Stream) Value {
	value := c.order.Next(now, random)
	for skipped := 0; skipped < len(c.penalties) && c.penalties[value] > 0; skipped++ {
		if skipped == 0 {
			c.penalties[value]--
		}
		value = c.order.Next(now, random)
	}
	return value
}

func (c *bitmap) Hear(value Value, outcome Outcome, _ unit.Time) {
	if outcome == Clear {
		return
	}
	if len(c.penalties) == 0 {
		c.penalties = append(c.penalties, make([]uint8, int(c.order.last)+1)...)
	}
	c.penalties[value] = min(c.penalties[value]+penaltyOf[outcome], maxPenalty)
}
