package report

import (
	"iter"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// timeBins divide the time from 0 into equal parts.
type timeBins struct {
	count int
	width float64 // picoseconds
}

func newTimeBins(end unit.Time, count int) timeBins {
	return timeBins{count, float64(max(end, 1)) / float64(count)}
}

// over yields each bin that overlaps the time between from and to, with the overlap in picoseconds.
func (b timeBins) over(from, to unit.Time) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		first := int(min(float64(max(from, 0))/b.width, float64(b.count)))
		for bin := first; bin < b.count && float64(bin)*b.width < float64(to); bin++ {
			part := min(float64(to), float64(bin+1)*b.width) - max(float64(from), float64(bin)*b.width)
			if part > 0 && !yield(bin, part) {
				return
			}
		}
	}
}
