package record

import (
	"context"

	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// This file replays each finished job once more on an ideal network. It is done with the run, and not by the analysis,
// because that must work without the traces.

// addIdeal gives the manifest's jobs their times on an ideal network, their efficiencies, and their regions' ideal
// times. An interrupt leaves the remaining jobs without, since the run itself is over and worth keeping.
func (rec *recorder) addIdeal(ctx context.Context, jobs jobDigests, steps stepDigests) error {
	for i := range rec.manifest.Jobs {
		job := &rec.manifest.Jobs[i]
		job.Paced = rec.replay.IsPaced(i)
		if job.Finish == nil || !rec.replay.IsApplication(i) {
			continue
		}
		regions := map[string]float64{}
		rows := replay.Options{Visits: func(visits []replay.Visit) error {
			for _, v := range visits {
				regions[v.Region] += float64(v.End-v.Start) / float64(job.Tasks)
			}
			return nil
		}}
		if d := steps[i]; d != nil {
			rows.Visits = table.Tee(d.idealEnds.addVisit, rows.Visits)
			rows.Collectives = table.Tee(func(c *replay.Collective) { d.idealEnds.addExit(d.stepOf(c), c.Exit) }, nil)
		}
		ideal, err := rec.replay.IdealTime(ctx, i, rows)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		job.Ideal = &ideal
		if !job.Paced {
			job.Efficiency = jobs[i].efficiency(job)
		}
		if len(regions) > 0 {
			if rec.manifest.IdealRegions == nil {
				rec.manifest.IdealRegions = map[int]map[string]float64{}
			}
			rec.manifest.IdealRegions[i] = regions
		}
	}
	return nil
}

// efficiency returns the efficiencies of a job that has its ideal time, or nil if its tasks did not compute.
func (d *jobDigest) efficiency(job *summary.Job) *summary.Efficiency {
	if d.maxCompute == 0 {
		return nil
	}
	mean, over := d.compute/float64(job.Tasks), func(a, b unit.Time) float64 { return float64(a) / float64(b) }
	return &summary.Efficiency{
		Parallel: mean / float64(job.Time()), LoadBalance: mean / float64(d.maxCompute),
		Communication: over(d.maxCompute, job.Time()), Serialisation: over(d.maxCompute, *job.Ideal),
		Transfer:    over(*job.Ideal, job.Time()),
		MeanCompute: mean, MaxCompute: d.maxCompute, BusiestTask: d.busiestTask,
	}
}
