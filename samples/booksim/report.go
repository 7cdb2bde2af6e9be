package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/vefkit/vefkit/samples/internal/compare"
)

// A point holds both simulators' results at one load, by seed.
type point struct {
	load         float64
	theirs, ours []float64
}

// An outcome holds all that was measured of one network.
type outcome struct {
	name                   string
	throughputs, latencies []point
}

func mean(values []float64) float64 { return stat.Mean(values, nil) }

// saturation returns each simulator's throughputs, by seed, at the load where their mean is highest.
func (o *outcome) saturation() (theirs, ours []float64) {
	byTheirs := func(a, b point) int { return cmp.Compare(mean(a.theirs), mean(b.theirs)) }
	byOurs := func(a, b point) int { return cmp.Compare(mean(a.ours), mean(b.ours)) }
	return slices.MaxFunc(o.throughputs, byTheirs).theirs, slices.MaxFunc(o.throughputs, byOurs).ours
}

// withSpread gives the mean of some throughputs, and half their range.
func withSpread(values []float64) string {
	return fmt.Sprintf("%.3f ±%.3f", mean(values), (slices.Max(values)-slices.Min(values))/2)
}

func printTables(w io.Writer, outcomes []outcome) {
	fmt.Fprintln(w, "| Case | Saturation, BookSim | vefkit | Difference |\n|---|---|---|---|")
	for _, o := range outcomes {
		theirs, ours := o.saturation()
		difference := compare.Difference(mean(ours), mean(theirs))
		fmt.Fprintf(w, "| `%s` | %s | %s | %s |\n", o.name, withSpread(theirs), withSpread(ours), difference)
	}
	fmt.Fprintln(w, "\n| Case | Loads | Latency, BookSim | vefkit |\n|---|---|---|---|")
	for _, o := range outcomes {
		printCurve(w, o.name, o.latencies, "%.1f")
	}
	fmt.Fprintln(w, "\n| Case | Loads | Throughput, BookSim | vefkit |\n|---|---|---|---|")
	for _, o := range outcomes {
		if len(o.throughputs) > 1 {
			printCurve(w, o.name, o.throughputs, "%.3f")
		}
	}
}

// printCurve prints a row with the means at each load.
func printCurve(w io.Writer, name string, points []point, format string) {
	var loads, theirs, ours []string
	for _, p := range points {
		loads = append(loads, fmt.Sprint(p.load))
		theirs = append(theirs, fmt.Sprintf(format, mean(p.theirs)))
		ours = append(ours, fmt.Sprintf(format, mean(p.ours)))
	}
	fmt.Fprintf(w, "| `%s` | %s | %s | %s |\n",
		name, strings.Join(loads, ", "), strings.Join(theirs, ", "), strings.Join(ours, ", "))
}
