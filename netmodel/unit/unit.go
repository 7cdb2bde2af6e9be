// Package unit has the quantities of a network, as integers: time, rate, size and
// power. Each prints in a form that parses back exactly.
package unit

import (
	"math"
	"math/bits"
)

// A Time is a moment or a duration in picoseconds.
type Time int64

// Units of time.
const (
	Picosecond  Time = 1
	Nanosecond       = 1000 * Picosecond
	Microsecond      = 1000 * Nanosecond
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond

	// MaxTime, about 53 days, is where simulated time ends. Adding it to an
	// earlier time does not overflow.
	MaxTime Time = 1 << 62
)

// A Size is a number of bytes.
type Size int64

// A Rate is in bits per second.
type Rate int64

// Unlimited is the rate at which a transfer takes no time.
const Unlimited Rate = math.MaxInt64

// A Power is in microwatts.
type Power int64

// Watt is the usual unit of power.
const Watt Power = 1e6

// TimeFor returns the serialization time of size at the rate r, which must be positive. It rounds up to a picosecond,
// and saturates at MaxTime.
func (r Rate) TimeFor(size Size) Time {
	if r == Unlimited {
		return 0
	}
	hi, lo := bits.Mul64(uint64(size), 8*uint64(Second))
	if hi >= uint64(r) {
		return MaxTime
	}
	t, remainder := bits.Div64(hi, lo, uint64(r))
	if t >= uint64(MaxTime) {
		return MaxTime
	}
	return Time(t + min(remainder, 1))
}

// Times returns n × t, saturating at MaxTime. Neither may be negative.
func (t Time) Times(n int64) Time {
	if hi, lo := bits.Mul64(uint64(t), uint64(n)); hi == 0 && lo < uint64(MaxTime) {
		return Time(lo)
	}
	return MaxTime
}

// Plus returns t + u, saturating at MaxTime. Neither may be negative.
func (t Time) Plus(u Time) Time { return t + min(u, MaxTime-t) }
