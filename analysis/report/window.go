package report

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"strconv"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A window is the stretch of simulated time that a picture or a timeline shows.
type window struct{ from, until unit.Time }

// newWindow returns the part from from to until of the time up to end. An until of 0 stands for the end. what names
// the run for an error.
func newWindow(from, until, end unit.Time, what string) (window, error) {
	w := window{from, min(cmp.Or(until, end), end)}
	switch {
	case from > 0 && from >= end:
		return w, fmt.Errorf("%s ends at %v, so it has nothing from %v on: start earlier", what, end, from)
	case from > 0 && from >= w.until:
		return w, fmt.Errorf("no time lies between %v and %v: start earlier", from, until)
	}
	return w, nil
}

// limit makes a sentence of a clause that holds within the window. It names the window's times unless they take in all
// of a run that stopped at end.
func (w window) limit(clause string, end unit.Time) string {
	if w.from == 0 && w.until >= end {
		return clause + "."
	}
	format := w.axis().Format
	return fmt.Sprintf("%s between %s and %s.", clause, format(float64(w.from)), format(float64(w.until)))
}

// overlap returns how much of the time between from and to lies in the window.
func (w window) overlap(from, to unit.Time) unit.Time {
	return max(min(to, w.until)-max(from, w.from), 0)
}

// axis returns the window as an axis. Unless it starts at 0, its ticks may differ only in their last digits, so it
// prints them all.
func (w window) axis() chart.Axis {
	a := chart.Axis{Label: "time", Format: words.Duration, Min: float64(w.from), Max: float64(w.until)}
	if w.from > 0 {
		units := []string{"ps", "ns", "us", "ms", "s"}
		scale := min(int(math.Log10(a.Max))/3, len(units)-1)
		a.Whole, a.Format = true, func(ps float64) string {
			return strconv.FormatFloat(math.Round(ps)/math.Pow10(3*scale), 'f', -1, 64) + " " + units[scale]
		}
	}
	return a
}

// timeBins divide a window into equal parts.
type timeBins struct {
	start unit.Time
	count int
	width float64 // picoseconds
}

func (w window) bins(count int) timeBins {
	return timeBins{w.from, count, float64(max(w.until-w.from, 1)) / float64(count)}
}

// over yields each bin that overlaps the time between from and to, with the overlap in picoseconds.
func (b timeBins) over(from, to unit.Time) iter.Seq2[int, float64] {
	from, to = from-b.start, to-b.start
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
