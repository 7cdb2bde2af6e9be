package engine

import "math/bits"

// A stream is one node's random numbers, by the SplitMix64 generator.
type stream uint64

func newStream(seed int64, node int) stream { return stream(mix(mix(uint64(seed)) ^ uint64(node))) }

func (r *stream) next() uint64 {
	*r += 0x9e3779b97f4a7c15
	return mix(uint64(*r))
}

// below returns one of n numbers from 0.
func (r *stream) below(n int) int {
	high, _ := bits.Mul64(r.next(), uint64(n))
	return int(high)
}

// unit returns a number from 0 up to, but without, 1.
func (r *stream) unit() float64 { return float64(r.next()>>11) / (1 << 53) }

// mix scrambles x.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
