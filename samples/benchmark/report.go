//go:build unix

package main

import (
	"fmt"
	"slices"
)

// A metric reads one figure off a job's sample.
type metric func(*job, sample) float64

func cpu(_ *job, s sample) float64           { return s.cpu }
func wall(_ *job, s sample) float64          { return s.wall }
func memory(_ *job, s sample) float64        { return s.peakMB }
func cpuPerHop(j *job, s sample) float64     { return s.cpu / j.work.Hops }
func cpuPerMessage(j *job, s sample) float64 { return s.cpu / j.work.Messages }

// cpuPerWeightedHop counts each message as 15 hops, which is the most that its record and its row may cost. A message
// within a scale-up domain has no other hops.
func cpuPerWeightedHop(j *job, s sample) float64 { return s.cpu / (j.work.Hops + 15*j.work.Messages) }

// A series returns a figure for each round, once the jobs have run, or none if they have not.
type series func() []float64

func values(j *job, of metric) series {
	return func() (all []float64) {
		for _, s := range j.samples {
			all = append(all, of(j, s))
		}
		return all
	}
}

// ratio pairs the runs of one round. A job that ran once is paired with each run of the other.
func ratio(a *job, ofA metric, b *job, ofB metric) series {
	return func() (all []float64) {
		above, below := values(a, ofA)(), values(b, ofB)()
		for i := 0; i < max(len(above), len(below)) && min(len(above), len(below)) > 0; i++ {
			all = append(all, above[i%len(above)]/below[i%len(below)])
		}
		return all
	}
}

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s()))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// A target is a figure that the project promises, with the bound that its median must meet.
type target struct {
	name   string
	series series
	bound
}

type bound struct {
	limit   float64
	isLower bool
}

func atLeast(limit float64) bound { return bound{limit, true} }
func atMost(limit float64) bound  { return bound{limit, false} }

func printTargets(targets []target) {
	targets = slices.DeleteFunc(targets, func(t target) bool { return len(t.series()) == 0 })
	if len(targets) == 0 {
		return
	}
	fmt.Println("| Figure | Median | Lowest and highest | Target |\n|---|---|---|---|")
	for _, t := range targets {
		median, relation, verdict, spread := t.series.median(), "≤", "", "one run"
		if t.isLower {
			relation = "≥"
		}
		if t.isLower && median < t.limit || !t.isLower && median > t.limit {
			verdict = ", **missed**"
		}
		if all := t.series(); len(all) > 1 {
			spread = figure(slices.Min(all)) + ", " + figure(slices.Max(all))
		}
		fmt.Printf("| %s | %s | %s | %s %g%s |\n", t.name, figure(median), spread, relation, t.limit, verdict)
	}
	fmt.Println()
}

func printJobs(jobs []*job) {
	fmt.Println("| Job | CPU s | Wall s | Peak MB | Million hops |\n|---|---|---|---|---|")
	for _, j := range jobs {
		hops := ""
		if j.work.Hops > 0 {
			hops = figure(j.work.Hops / 1e6)
		}
		fmt.Printf("| %s | %s | %s | %.0f | %s |\n", j.name,
			figure(values(j, cpu).median()), figure(values(j, wall).median()), values(j, memory).median(), hops)
	}
}

// figure gives about three digits, without an exponent.
func figure(x float64) string {
	switch {
	case x >= 100:
		return fmt.Sprintf("%.0f", x)
	case x >= 10:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.2f", x)
}
