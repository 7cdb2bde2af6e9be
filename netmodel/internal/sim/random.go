package sim

import "math/bits"

// A Stream is one node's random numbers, from the SplitMix64 generator. Each node has its own, so that the draws
// do not depend on the order in which nodes run.
type Stream uint64

// NewStream returns the stream of a node in a run with the given seed.
func NewStream(seed int64, node int) Stream { return Stream(Mix(Mix(uint64(seed)) ^ uint64(node))) }

// streamStep is what a draw adds to a Stream, which is only a counter. So the sum of several streams moves on like one.
const streamStep = 0x9e3779b97f4a7c15

// Before returns the stream as it was so many draws ago.
func (r Stream) Before(draws uint64) Stream { return r - Stream(draws*streamStep) }

func (r *Stream) next() uint64 {
	*r += streamStep
	return Mix(uint64(*r))
}

// Below draws a whole number from 0 to n-1.
func (r *Stream) Below(n int) int {
	high, _ := bits.Mul64(r.next(), uint64(n))
	return int(high)
}

// Float draws a number from the interval [0, 1).
func (r *Stream) Float() float64 { return float64(r.next()>>11) / (1 << 53) }

// Mix is SplitMix64's finalizer, which also serves as a hash function.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
