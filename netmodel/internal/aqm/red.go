package aqm

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// RED is the state of random early detection (Floyd and Jacobson, 1993) at one output. The zero value is ready for use.
type RED struct {
	average float64 // the exponentially weighted average of the depth, in bytes
	passed  int     // packets since the last drop, while the average was over red.min
}

// Idle lets the average decay as if so many packets had found the queue empty.
func (r *RED) Idle(c *config.RED, packets float64) { r.average *= math.Pow(1-c.Weight, packets) }

// Drops decides whether to drop a packet that finds depth bytes waiting. The probability grows with the packets that
// have passed since the last drop, which spaces the drops evenly.
func (r *RED) Drops(c *config.RED, depth unit.Size, random *sim.Stream) bool {
	r.average += c.Weight * (float64(depth) - r.average)
	share := (r.average - float64(c.Min)) / float64(c.Max-c.Min)
	chance := c.Probability * share
	drops := share >= 1 || share > 0 && random.Float()*(1-float64(r.passed)*chance) < chance
	if drops || share <= 0 {
		r.passed = 0
	} else {
		r.passed++
	}
	return drops
}
