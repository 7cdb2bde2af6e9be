package entropy

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// NewLetFlow is the Scheme of LetFlow (Vanini et al., NSDI 2017), which gives a flow a random path after each silence
// of more than flowlet.gap. LetFlow does that at the flow's first switch. The packets reach that switch with the very
// gaps with which they leave their host, so the choice can be made there, and no switch needs a table.
func NewLetFlow(c *config.Config) Chooser { return &letFlow{gap: c.Flowlet.Gap} }

type letFlow struct {
	gap     unit.Time
	lastAt  unit.Time // when the last packet started
	started bool
	value   Value // 0 for the first flowlet, which so takes the flow's path under ECMP
}

func (c *letFlow) Reset() { *c = letFlow{gap: c.gap} }

func (c *letFlow) Next(now unit.Time, random *sim.Stream) Value {
	if c.started && now-c.lastAt > c.gap {
		c.value = Value(random.Below(Mask + 1))
	}
	c.started, c.lastAt = true, now
	return c.value
}

func (*letFlow) Hear(Value, Outcome, unit.Time) {}
