// Package histogram finds quantiles of any number of values in bounded memory.
package histogram

import "math"

// A float's exponent and the first bits of its mantissa name its bucket, which
// is thus narrower than a thousandth of its values.
const mantissaBits = 10

// A Histogram holds values that are finite and not negative. The zero value is empty.
type Histogram struct {
	octaves [1 << 11]*[1 << mantissaBits]bucket // by exponent
	count   int64
	sum     float64
}

type bucket struct {
	count   int64
	largest float64
}

// Add counts a value.
func (h *Histogram) Add(value float64) {
	index := math.Float64bits(value) >> (52 - mantissaBits)
	octave := &h.octaves[index>>mantissaBits]
	if *octave == nil {
		*octave = new([1 << mantissaBits]bucket)
	}
	b := &(*octave)[index%(1<<mantissaBits)]
	b.count++
	b.largest = max(b.largest, value)
	h.count++
	h.sum += value
}

// Mean returns 0 if the histogram is empty.
func (h *Histogram) Mean() float64 { return h.sum / float64(max(h.count, 1)) }

// Percentile returns a value that was added: the one of nearest rank, or one
// less than 0.1% above it. It returns 0 if the histogram is empty.
func (h *Histogram) Percentile(percent int64) float64 {
	rank := max((h.count*percent+99)/100, 1)
	for _, octave := range &h.octaves {
		if octave == nil {
			continue
		}
		for _, b := range octave {
			if rank -= b.count; rank <= 0 {
				return b.largest
			}
		}
	}
	return 0
}
