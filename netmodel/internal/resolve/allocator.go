package resolve

import "github.com/vefkit/vefkit/netmodel/internal/schema"

// This file has what the crossbar's allocator needs, derives and refuses.

// InputSpeedup returns how many packets may leave one input at once, or 0 if there is no limit.
func (c *Config) InputSpeedup() int { return c.Switch.Speedup }

func (c *Config) deriveAllocator() {}

func (c *Config) checkAllocator(refuse schema.Report) {
	refuse(c.Switch.Allocator != "round-robin", "switch.allocator=%s is not implemented", c.Switch.Allocator)
}
