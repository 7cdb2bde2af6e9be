package main

import (
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/vefkit/vefkit/samples/internal/compare"
)

// An outcome holds both simulators' results for one scenario, by seed.
type outcome struct {
	name         string
	theirs, ours []result
}

// A measure reads one figure off a run.
type measure func(result) float64

func medianFlow(r result) float64 { return compare.Percentile(r.finishes, 50) }
func lastFlow(r result) float64   { return slices.Max(r.finishes) }
func resent(r result) float64     { return float64(r.resent) }

// overSeeds returns the mean of a figure over some runs, and its standard deviation, which is 0 for a single run.
func (m measure) overSeeds(runs []result) (mean, deviation float64) {
	var values []float64
	for _, r := range runs {
		values = append(values, m(r))
	}
	if len(values) == 1 {
		return values[0], 0
	}
	return stat.MeanStdDev(values, nil)
}

// printTable prints the means over the first seeds of each outcome, with the deviations if there are several.
func printTable(w io.Writer, outcomes []outcome, seeds int) {
	fmt.Fprintln(w, "| Case | Median flow, htsim_uec | vefkit | Difference "+
		"| Last flow, htsim_uec | vefkit | Difference | Resent, htsim_uec | vefkit |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|---|---|---|")
	cell := func(m measure, runs []result) (mean float64, text string) {
		mean, deviation := m.overSeeds(runs[:seeds])
		if seeds == 1 {
			return mean, fmt.Sprintf("%.1f", mean)
		}
		return mean, fmt.Sprintf("%.1f ±%.1f", mean, deviation)
	}
	for _, o := range outcomes {
		fmt.Fprintf(w, "| `%s` |", o.name)
		for _, m := range []measure{medianFlow, lastFlow} {
			theirs, theirText := cell(m, o.theirs)
			ours, ourText := cell(m, o.ours)
			fmt.Fprintf(w, " %s | %s | %s |", theirText, ourText, compare.Difference(ours, theirs))
		}
		theirs, _ := cell(resent, o.theirs)
		ours, _ := cell(resent, o.ours)
		fmt.Fprintf(w, " %.0f | %.0f |\n", theirs, ours)
	}
}
