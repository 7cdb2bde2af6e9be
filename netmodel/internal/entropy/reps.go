package entropy

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// NewREPS is the Scheme of recycled entropy packet spraying (Bonato et al., arXiv 2407.21625), after uet-htsim. It uses
// the values of the latest unmarked ACKs once more, and draws a value when it has none. A timeout suggests that a link
// has failed, and freezes it: for entropy.freeze it keeps to those values, which are known to lead to the receiver.
func NewREPS(c *config.Config) Chooser { return &reps{settings: &c.Entropy} }

const (
	repsValues = 8  // how many values it keeps
	thawDraws  = 16 // how many it draws after a freeze, before it recycles any
)

type reps struct {
	settings *config.Entropy
	// values is a circular buffer. The next value goes to index next, and the known ones lie before it. The latest of
	// those are unused.
	values              [repsValues]Value
	next, known, unused uint8
	turn                uint8     // the index of the value to use next while frozen
	drawsLeft           uint8     // of the thawDraws
	frozenUntil         unit.Time // 0 if it is not frozen
}

func (c *reps) Reset() { *c = reps{settings: c.settings} }

func (c *reps) Next(now unit.Time, random *sim.Stream) Value {
	if c.frozenUntil != 0 && now > c.frozenUntil {
		*c = reps{settings: c.settings, drawsLeft: thawDraws}
	}
	switch {
	case c.drawsLeft > 0:
		c.drawsLeft--
	case c.frozenUntil != 0 && c.known > 0:
		c.turn = (c.turn + 1) % c.known
		return c.values[c.turn]
	case c.unused > 0:
		oldest := (c.next + repsValues - c.unused) % repsValues
		c.unused--
		return c.values[oldest]
	}
	return Value(random.Below(c.settings.Values))
}

// Hear keeps the value of an unmarked ACK. While frozen it keeps no value twice, and drops one that has timed out. In
// uet-htsim every ACK overwrites the oldest value then too. Since an ACK returns only one of several packets' values,
// and none is drawn, the eight soon become one, and the flow collides with others as under ECMP.
func (c *reps) Hear(value Value, outcome Outcome, now unit.Time) {
	if outcome == TimedOut && c.frozenUntil == 0 && c.drawsLeft == 0 {
		c.frozenUntil = now + c.settings.Freeze
	}
	switch isFrozen := c.frozenUntil != 0; {
	case isFrozen && outcome == TimedOut:
		c.known = uint8(len(slices.DeleteFunc(c.values[:c.known], func(v Value) bool { return v == value })))
		c.next, c.unused = c.known%repsValues, 0
	case outcome == Clear && (!isFrozen || !slices.Contains(c.values[:c.known], value)):
		c.values[c.next], c.next = value, (c.next+1)%repsValues
		c.known, c.unused = min(c.known+1, repsValues), min(c.unused+1, repsValues)
	}
}
