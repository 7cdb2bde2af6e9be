package record

import (
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/idset"
)

// jobDigests holds the running totals of each job. They go into run.json, because computing them later would need the
// messages and tasks tables, and a run may keep neither.
type jobDigests []jobDigest

type jobDigest struct {
	compute, wait float64 // picoseconds, which may add up past 2^63
	start, finish unit.Time
	unfinished    bool
	hosts         idset.Set
	hostCount     int
	// lowestHost and highestHost are those of its tasks. A scale-up domain is a range of hosts.
	lowestHost, highestHost int
	maxCompute              unit.Time // of any task
	busiestTask             int       // the first task that computed for maxCompute
}

// addFinish notes when a message of the job, or the last of its tasks, finished. A negative time means that it never
// did.
func (jobs jobDigests) addFinish(job int, finish unit.Time) {
	jobs[job].finish = max(jobs[job].finish, finish)
	jobs[job].unfinished = jobs[job].unfinished || finish < 0
}

func (jobs jobDigests) addTask(t *replay.Task) {
	job := &jobs[t.Job]
	job.start = t.Start
	if job.hostCount == 0 || t.Host < job.lowestHost {
		job.lowestHost = t.Host
	}
	job.highestHost = max(job.highestHost, t.Host)
	if job.hosts.Add(int64(t.Host)) {
		job.hostCount++
	}
	job.compute += float64(t.Compute)
	job.wait += float64(t.Wait)
	if t.Compute > job.maxCompute {
		job.maxCompute, job.busiestTask = t.Compute, t.Task
	}
}

// reports returns the summary of each job. A job has a predicted time only if it finished, its trace has a recorded
// time to compare with, and its computation was not scaled.
func (jobs jobDigests) reports(m *folder.Manifest, result *replay.Result) []summary.Job {
	inputs, reports := m.Inputs, make([]summary.Job, len(jobs))
	for i, job := range jobs {
		reports[i] = summary.Job{
			Job: i, Trace: inputs[i].Path, Tasks: inputs[i].Tasks, Hosts: job.hostCount, Start: job.start,
			InOneDomain: job.hostCount > 1 && m.Domain(job.lowestHost) == m.Domain(job.highestHost),
			WaitShare:   folder.Share(job.wait, job.compute+job.wait),
			Protocol:    result.Protocols[i], Recorded: result.Recorded[i], Repeats: result.Repeats[i],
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
