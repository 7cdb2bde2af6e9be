package record

import (
	"maps"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// This file measures the steps of the jobs under NCCL as the rows go by, so that it needs no table.

// A stepDigest holds the running totals of one job under NCCL.
type stepDigest struct {
	// hasSteps is false for a background job, whose passes would give steps without end.
	hasSteps        bool
	ends, idealEnds stepEnds
	bandwidth       bandwidthDigest
}

// stepDigests has an entry for each job, which is nil unless that is under NCCL.
type stepDigests []*stepDigest

func newStepDigests(r *replay.Replay) stepDigests {
	all := make(stepDigests, len(r.Traces()))
	for job, trace := range r.Traces() {
		if r.Library(job) != string(vef.NCCL) {
			continue
		}
		isStep := func(region vef.Region) bool { return region.Path == summary.StepRegion }
		d := &stepDigest{hasSteps: r.IsApplication(job), ends: stepEnds{}, idealEnds: stepEnds{}}
		d.bandwidth = newBandwidthDigest(r, d.hasSteps && slices.ContainsFunc(trace.Regions(), isStep))
		all[job] = d
	}
	return all
}

// tee returns writers that also add their rows to the digests. Either writer may be nil. Without a job under NCCL they
// are returned as they are, so that the replay makes no rows that nobody reads.
func (all stepDigests) tee(
	collectives func([]replay.Collective) error, visits func([]replay.Visit) error,
) (func([]replay.Collective) error, func([]replay.Visit) error) {
	if !slices.ContainsFunc(all, func(d *stepDigest) bool { return d != nil }) {
		return collectives, visits
	}
	addCollective := func(c *replay.Collective) {
		if d := all[c.Job]; d != nil {
			d.bandwidth.add(c)
		}
	}
	addVisit := func(v *replay.Visit) {
		if d := all[v.Job]; d != nil && d.hasSteps {
			d.ends.add(v)
		}
	}
	return table.Tee(addCollective, collectives), table.Tee(addVisit, visits)
}

// stepEnds holds how far the ranks have come through each step, by its occurrence.
type stepEnds map[int64]stepEnd

type stepEnd struct {
	left int       // the ranks that have left the step
	last unit.Time // when the last of them did
}

func (ends stepEnds) add(v *replay.Visit) {
	if v.Region == summary.StepRegion && v.End >= 0 {
		end := ends[v.Occurrence]
		ends[v.Occurrence] = stepEnd{end.left + 1, max(end.last, v.End)}
	}
}

// durations divides the time from start to finish among the given steps, which are in order.
func (ends stepEnds) durations(steps []int64, start, finish unit.Time) []unit.Time {
	durations := make([]unit.Time, len(steps))
	for i, step := range steps {
		end := max(ends[step].last, start) // which is earlier only if the ranks differ in their steps
		if i == len(steps)-1 {
			end = finish
		}
		durations[i], start = end-start, end
	}
	return durations
}

// report gives a job its collectives and its steps, once it has any ideal time. On the ideal network it started at
// idealStart. A job that did not finish gets the steps that all its ranks have left.
func (d *stepDigest) report(job *summary.Job, idealStart unit.Time) {
	job.Collectives = d.bandwidth.ofJob.report()
	steps := slices.Sorted(maps.Keys(d.ends))
	if job.Finish == nil {
		steps = slices.DeleteFunc(steps, func(step int64) bool { return d.ends[step].left < job.Tasks })
	} else if len(steps) == 0 && d.hasSteps {
		steps, d.bandwidth.byStep[1] = []int64{1}, d.bandwidth.ofJob
	}
	if len(steps) == 0 {
		return
	}
	finish := d.ends[steps[len(steps)-1]].last
	if job.Finish != nil {
		finish = *job.Finish
	}
	for i, duration := range d.ends.durations(steps, job.Start, finish) {
		collectives := d.bandwidth.byStep[steps[i]].report()
		job.Steps = append(job.Steps, summary.Step{Step: steps[i], Duration: duration, Collectives: collectives})
	}
	if job.Ideal != nil {
		for i, ideal := range d.idealEnds.durations(steps, idealStart, idealStart+*job.Ideal) {
			job.Steps[i].Exposed = new(job.Steps[i].Duration - ideal)
		}
	}
}
