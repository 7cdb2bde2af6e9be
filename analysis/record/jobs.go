package record

import (
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// jobDigests sum up each job while it runs. The result goes into run.json,
// because it needs two tables, of which a run may keep neither.
type jobDigests []struct {
	compute, wait float64 // picoseconds, which may add up past 2^63
	start, finish unit.Time
	unfinished    bool
}

// addFinish takes that of all tasks or of a message, or -1.
func (jobs jobDigests) addFinish(job int, finish unit.Time) {
	jobs[job].finish = max(jobs[job].finish, finish)
	jobs[job].unfinished = jobs[job].unfinished || finish < 0
}

func (jobs jobDigests) addTask(t *replay.Task) {
	jobs[t.Job].start = t.Start
	jobs[t.Job].compute += float64(t.Compute)
	jobs[t.Job].wait += float64(t.Wait)
}

func (jobs jobDigests) reports(inputs []folder.Input, result *replay.Result) []summary.Job {
	reports := make([]summary.Job, len(jobs))
	for i, job := range jobs {
		reports[i] = summary.Job{
			Job: i, Trace: inputs[i].Path, Tasks: inputs[i].Tasks, Start: job.start,
			WaitShare: folder.Share(job.wait, job.compute+job.wait), Protocol: result.Protocols[i], Recorded: result.Recorded[i],
		}
		if !job.unfinished {
			reports[i].Finish = &job.finish
		}
		if r := &reports[i]; r.Finish != nil && r.RecordedTime != nil && !r.ComputeScaled {
			r.Predicted, r.PredictedMPI = new(job.finish-job.start), new(unit.Time(job.wait/float64(r.Tasks)))
		}
	}
	return reports
}
