package summary

import (
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// An Efficiency holds the efficiencies that the POP Centre of Excellence defines for MPI programs. Each lies between 0
// and 1, and Parallel = LoadBalance × Serialisation × Transfer.
type Efficiency struct {
	// Parallel is the tasks' mean computation over the job's time.
	Parallel float64 `json:"parallel"`
	// LoadBalance is their mean computation over the longest.
	LoadBalance float64 `json:"load_balance"`
	// Communication is the longest computation over the job's time, and so Serialisation × Transfer.
	Communication float64 `json:"communication"`
	// Serialisation is the longest computation over the job's time on an ideal network.
	Serialisation float64 `json:"serialisation"`
	// Transfer is the job's time on an ideal network over its time on this one.
	Transfer float64 `json:"transfer"`

	// MeanCompute is the tasks' mean computation, in picoseconds. MaxCompute is the longest, that of BusiestTask.
	MeanCompute float64   `json:"mean_compute_ps"`
	MaxCompute  unit.Time `json:"max_compute_ps"`
	BusiestTask int       `json:"busiest_task"`
}

// IsProgram reports whether the job's tasks stand for the processes of a program, whose waits are worth dividing. A job
// from the first release, which has no Library, is none: its waits do not say who was late.
func (j *Job) IsProgram() bool {
	return j.Efficiency != nil || j.Library != "none" && j.Library != "" && j.Passes == 0
}

// Time returns how long the job took, from its start. It must have finished.
func (j *Job) Time() unit.Time { return *j.Finish - j.Start }

// MostSaved returns the share of the job's time that an ideal network would save. The job must have an Ideal.
func (j *Job) MostSaved() float64 {
	if j.Time() == 0 {
		return 0
	}
	return float64(j.Time()-*j.Ideal) / float64(j.Time())
}

// MostSavedText returns MostSaved as a percentage. It rounds a tiny share up, since that is a bound.
func (j *Job) MostSavedText() string {
	if share := j.MostSaved(); share > 0 {
		return words.Percent(max(share, 0.001))
	}
	return words.Percent(0)
}

// Product returns a phrase with the parallel efficiency and its three factors.
func (e *Efficiency) Product() string {
	return words.Percent(e.Parallel) + " = load balance " + words.Percent(e.LoadBalance) +
		" x serialisation " + words.Percent(e.Serialisation) + " x transfer " + words.Percent(e.Transfer)
}

// againstIdeal returns the lines that compare a job with its replay on an ideal network, or "" if it has no
// efficiencies.
func (j *Job) againstIdeal() string {
	if j.Efficiency == nil {
		return ""
	}
	bound := "so a better network could save at most " + j.MostSavedText()
	if j.Hosts == 1 {
		bound = "but its tasks share one host, so a better network would save nothing"
	} else if j.InOneDomain {
		bound = "but its tasks share one scale-up domain, so a better fabric would save nothing"
	}
	return words.Labelled("ideal network", "%s, %s", j.Ideal.Rounded(), bound) +
		words.Labelled("efficiency", "%s", j.Efficiency.Product())
}
