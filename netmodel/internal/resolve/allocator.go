package resolve

import (
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
)

// This file has what the crossbar's allocator needs, derives and refuses.

func (c *Config) usesISLIP() bool { return c.Switch.Allocator == "islip" }

// InputSpeedup returns how many packets may leave one input at once, or 0 if there is no limit. iSLIP always has a
// limit, since without one there would be nothing to match.
func (c *Config) InputSpeedup() int {
	if c.usesISLIP() {
		return max(c.Switch.Speedup, 1)
	}
	return c.Switch.Speedup
}

// deriveAllocator gives iSLIP log2 of the ports as its iterations, in which a matching is usually maximal.
func (c *Config) deriveAllocator() {
	if c.usesISLIP() {
		schema.Derive(&c.ISLIP.Iterations, bits.Len(uint(max(c.links.ports, 2)-1)))
	}
}

func (c *Config) checkAllocator(refuse schema.Report) {
	if !c.usesISLIP() {
		c.warn(c.ISLIP.Iterations != 0, "islip.iterations has no effect with switch.allocator=%s: "+
			"set switch.allocator=islip and switch.architecture=voq, or the iterations to auto", c.Switch.Allocator)
		return
	}
	refuse(c.Switch.Architecture != "voq",
		"switch.allocator=islip schedules virtual output queues, which switch.architecture=%s does not have: "+
			"set switch.architecture=voq, or switch.allocator=round-robin", c.Switch.Architecture)
	ports := c.links.ports
	c.warn(c.ISLIP.Iterations > ports, "islip.iterations is %d, but those after the first %d have no effect, "+
		"since no switch has more ports: lower it, or set it to auto", c.ISLIP.Iterations, ports)
}
