// Package histogram finds quantiles of any number of values in bounded memory, with logarithmic buckets and a relative
// error under 0.1%. sizes.go has the much coarser ranges, at powers of 4, by which reports group message sizes.
package histogram

import (
	"iter"
	"math"
)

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

// Mean returns the mean of the values themselves, not of their buckets, or 0 if the histogram is empty.
func (h *Histogram) Mean() float64 { return h.sum / float64(max(h.count, 1)) }

// Count returns how many values were added.
func (h *Histogram) Count() int64 { return h.count }

// Percentile returns the nearest-rank percentile, or an added value less than 0.1% above it. It returns 0 if the
// histogram is empty. percent is rounded to three decimals.
func (h *Histogram) Percentile(percent float64) float64 {
	rank := max((h.count*int64(math.Round(percent*1000))+99_999)/100_000, 1)
	for value, upTo := range h.Ranks() {
		if upTo >= rank {
			return value
		}
	}
	return 0
}

// Ranks yields the cumulative distribution: in ascending order, each bucket's largest value and the number of values
// that are no larger.
func (h *Histogram) Ranks() iter.Seq2[float64, int64] {
	return func(yield func(float64, int64) bool) {
		var rank int64
		for _, octave := range &h.octaves {
			for i := 0; octave != nil && i < len(octave); i++ {
				rank += octave[i].count
				if octave[i].count > 0 && !yield(octave[i].largest, rank) {
					return
				}
			}
		}
	}
}
