package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/vefkit/vefkit/analysis/calibrate"
	"github.com/vefkit/vefkit/analysis/calibrate/measured"
)

// An outcome holds a cluster's result for each calibration, or nil where it lacks the files for one.
type outcome struct {
	cluster
	results [calibrations]*calibrate.Result
}

// The kinds of measurement, each of which has a row.
const pingPongs, windows, chains, collectives = "ping-pong", "windows", "Sendrecv", "collectives"

func kindOf(test measured.Test) string {
	switch test {
	case measured.PingPong:
		return pingPongs
	case measured.Window, measured.TwoWayWindow:
		return windows
	case measured.Sendrecv:
		return chains
	}
	return collectives
}

// sizes returns the compared sizes of one kind of measurement. At every stage it leaves out the collectives that the
// full calibration is fitted to.
func (o *outcome) sizes(stage calibration, kind string) (sizes []calibrate.Size) {
	if o.results[stage] == nil {
		return nil
	}
	for i, c := range o.results[stage].Comparisons {
		if kindOf(c.Test) == kind && (kind != collectives || !o.results[inFull].Comparisons[i].Fitted) {
			sizes = append(sizes, c.Sizes...)
		}
	}
	return sizes
}

// pooledSizes returns the sizes of all clusters that count towards the headline figures.
func pooledSizes(outcomes []outcome, stage calibration, kind string) (sizes []calibrate.Size) {
	for _, o := range outcomes {
		if o.pooled {
			sizes = append(sizes, o.sizes(stage, kind)...)
		}
	}
	return sizes
}

func printErrors(w io.Writer, outcomes []outcome) {
	fmt.Fprintln(w, "| Cluster | Tests | Sizes | Preset | Ping-pong alone | Calibrated "+
		"| Its 90th percentile | Within a factor of 2 |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|---|---|")
	row := func(name, kind string, sizesAt func(calibration) []calibrate.Size) {
		full := sizesAt(inFull)
		if len(full) == 0 {
			return
		}
		fmt.Fprintf(w, "| %s | %s | %d |", name, kind, len(full))
		for stage := range calibrations {
			if sizes := sizesAt(stage); len(sizes) > 0 {
				fmt.Fprintf(w, " %.0f%%", 100*calibrate.ErrorAt(0.5, sizes))
			}
			fmt.Fprint(w, " |")
		}
		far := func(s calibrate.Size) bool { return s.Excess() < -0.5 || s.Excess() > 1 }
		near := slices.DeleteFunc(slices.Clone(full), far)
		percentNear := 100 * float64(len(near)) / float64(len(full))
		fmt.Fprintf(w, " %.0f%% | %.0f%% |\n", 100*calibrate.ErrorAt(0.9, full), percentNear)
	}
	kinds := []string{pingPongs, windows, chains, collectives}
	for _, kind := range kinds {
		pooled := func(stage calibration) []calibrate.Size { return pooledSizes(outcomes, stage, kind) }
		row("**the first three together**", kind, pooled)
	}
	for _, o := range outcomes {
		for _, kind := range kinds {
			row(o.name, kind, func(stage calibration) []calibrate.Size { return o.sizes(stage, kind) })
		}
	}
}
