package entropy

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// NewOblivious is the Scheme that goes through all of entropy.values, in another order on each pass. It learns nothing.
func NewOblivious(c *config.Config) Chooser { return &oblivious{last: Value(c.Entropy.Values - 1)} }

// An oblivious Chooser counts through the values, and scrambles the count by XOR with a mask that is drawn for the
// pass.
type oblivious struct {
	last        Value // the highest value, which has all bits of the others, since their number is a power of two
	count, mask Value
}

func (c *oblivious) Reset() { c.count = 0 }

func (c *oblivious) Next(_ unit.Time, random *sim.Stream) Value {
	if c.count == 0 {
		c.mask = Value(random.Below(int(c.last) + 1))
	}
	value := c.count ^ c.mask
	c.count = (c.count + 1) & c.last
	return value
}

func (*oblivious) Hear(Value, Outcome, unit.Time) {}
