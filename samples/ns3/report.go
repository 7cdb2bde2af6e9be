package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/samples/internal/compare"
)

// An outcome holds the slowdowns of a workload under one control, by seed and then by flow.
type outcome struct {
	workload
	control      string
	theirs, ours [][]float64
}

// A sizeClass holds the flows of more than above bytes, and at most upTo.
type sizeClass struct {
	name        string
	above, upTo unit.Size
}

var sizeClasses = []sizeClass{{"to 100 kB", 0, 100e3}, {"to 1 MB", 100e3, 1e6}, {"larger", 1e6, math.MaxInt64}}

// pick returns, for each seed, the slowdowns of the flows in the class.
func (c sizeClass) pick(flows []flow, bySeed [][]float64) [][]float64 {
	picked := make([][]float64, len(bySeed))
	for seed, values := range bySeed {
		for i, f := range flows {
			if f.size > c.above && f.size <= c.upTo {
				picked[seed] = append(picked[seed], values[i])
			}
		}
	}
	return picked
}

// A figure is a percentile of all seeds' flows together, with the least and the most that a single seed gives.
type figure struct{ pooled, least, most float64 }

func newFigure(bySeed [][]float64, percent int) figure {
	var each []float64
	for _, values := range bySeed {
		each = append(each, compare.Percentile(values, percent))
	}
	return figure{compare.Percentile(slices.Concat(bySeed...), percent), slices.Min(each), slices.Max(each)}
}

// String gives the spread as half the seeds' range, relative to the figure.
func (f figure) String() string {
	threeDigits := strings.TrimSuffix(fmt.Sprintf("%#.3g", f.pooled), ".")
	return fmt.Sprintf("%s ±%.0f%%", threeDigits, 100*(f.most-f.least)/2/f.pooled)
}

func printTable(w io.Writer, outcomes []outcome) {
	fmt.Fprintln(w, "| Workload | Control | Sizes | Flows | Median, ns-3 | vefkit | Difference "+
		"| 99th percentile, ns-3 | vefkit | Difference |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|---|---|---|---|")
	for _, o := range outcomes {
		for _, class := range sizeClasses {
			theirs, ours := class.pick(o.flows, o.theirs), class.pick(o.flows, o.ours)
			fmt.Fprintf(w, "| %s | `%s` | %s | %d |", o.name, o.control, class.name, len(ours[0]))
			for _, percent := range []int{50, 99} {
				peer, own := newFigure(theirs, percent), newFigure(ours, percent)
				fmt.Fprintf(w, " %v | %v | %s |", peer, own, compare.Difference(own.pooled, peer.pooled))
			}
			fmt.Fprintln(w)
		}
	}
}
