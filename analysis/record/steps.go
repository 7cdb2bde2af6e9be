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
	replay *replay.Replay
	job    int
	// hasRegion is set if the job has steps, and its trace marks them.
	hasRegion bool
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
		isStep := func(region vef.Region) bool { return region.Path == vef.StepRegion }
		d := &stepDigest{replay: r, job: job, hasSteps: r.IsApplication(job), ends: stepEnds{}, idealEnds: stepEnds{}}
		d.hasRegion, d.bandwidth = d.hasSteps && slices.ContainsFunc(trace.Regions(), isStep), newBandwidthDigest(r)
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
			step := d.stepOf(c)
			d.bandwidth.add(c, step)
			d.ends.addExit(step, c.Exit)
		}
	}
	addVisit := func(v *replay.Visit) {
		if d := all[v.Job]; d != nil && d.hasSteps {
			d.ends.addVisit(v)
		}
	}
	return table.Tee(addCollective, collectives), table.Tee(addVisit, visits)
}

// stepOf returns the step that a row's collective belongs to, or 0 for none. The label knows best, since a GPU's stream
// may get to a collective when its rank is steps ahead.
func (d *stepDigest) stepOf(c *replay.Collective) int64 {
	if !d.hasRegion {
		return 0
	}
	if group := d.replay.CollectiveLabel(d.job, c.ID).Group; group >= 0 {
		return group + 1
	}
	if c.Region == vef.StepRegion {
		return c.Occurrence
	}
	return 0
}

// stepEnds holds how far the ranks have come through each step, by its occurrence.
type stepEnds map[int64]stepEnd

type stepEnd struct {
	left  int       // the ranks that have left the step
	last  unit.Time // when the last of them did, or if that is later, when its last collective ended
	isCut bool      // the run ended within one of its collectives
}

func (ends stepEnds) addExit(step int64, exit unit.Time) {
	if step == 0 {
		return
	}
	end := ends[step]
	end.last, end.isCut = max(end.last, exit), end.isCut || exit < 0
	ends[step] = end
}

func (ends stepEnds) addVisit(v *replay.Visit) {
	if v.Region == vef.StepRegion && v.End >= 0 {
		end := ends[v.Occurrence]
		end.left, end.last = end.left+1, max(end.last, v.End)
		ends[v.Occurrence] = end
	}
}

// durations divides the time from start to finish among the given steps, which are in order.
func (ends stepEnds) durations(steps []int64, start, finish unit.Time) []unit.Time {
	durations := make([]unit.Time, len(steps))
	for i, step := range steps {
		end := max(ends[step].last, start) // A step without collectives may end before the one before.
		if i == len(steps)-1 {
			end = finish
		}
		durations[i], start = end-start, end
	}
	return durations
}

// report gives a job its collectives and its steps, once it has any ideal time. On the ideal network it started at
// idealStart. A job that did not finish gets the steps that had ended.
func (d *stepDigest) report(job *summary.Job, idealStart unit.Time) {
	job.Collectives = d.bandwidth.ofJob.report()
	steps := slices.Sorted(maps.Keys(d.ends))
	steps = slices.DeleteFunc(steps, func(step int64) bool { return d.ends[step].left == 0 }) // Only a label names it.
	isOpen := func(step int64) bool { return d.ends[step].left < job.Tasks || d.ends[step].isCut }
	if first := slices.IndexFunc(steps, isOpen); job.Finish == nil && first >= 0 {
		steps = steps[:first]
	} else if job.Finish != nil && len(steps) == 0 && d.hasSteps {
		steps, d.bandwidth.byStep[1] = []int64{1}, d.bandwidth.ofJob
	}
	if len(steps) == 0 {
		return
	}
	finish := job.Start
	for _, step := range steps {
		finish = max(finish, d.ends[step].last)
	}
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
