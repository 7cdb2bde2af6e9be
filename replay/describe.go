package replay

import "github.com/vefkit/vefkit/vef"

// This file tells those who receive a replay's rows what the rows leave out. Its methods may be called before the run,
// and from the functions in Options.

// Library returns the value of a job's job.N.library, or what auto stood for.
func (r *Replay) Library(job int) string { return r.jobs[job].library.Name }

// CollectiveLabel returns the label of a job's collective, by the id that its rows have.
func (r *Replay) CollectiveLabel(job int, id int64) vef.Label { return r.jobs[job].label(true, id) }

// Spread says how the members of a row's communicator are spread. stride is the constant difference between their
// ranks, or 0 if there is none. usesFabric is false if all are on one host, or in one scale-up domain.
func (r *Replay) Spread(c *Collective) (stride int, usesFabric bool) {
	j := r.jobs[c.Job]
	tasks := j.trace.Header().Communicators[c.Communicator]
	domain := func(task int) int { return j.hostOf[task] / r.config.ScaleUp.GPUs }
	for i := 1; i < len(tasks); i++ {
		if difference := j.trace.Owner(tasks[i]) - j.trace.Owner(tasks[i-1]); i == 1 {
			stride = max(difference, 0)
		} else if difference != stride {
			stride = 0
		}
		usesFabric = usesFabric || domain(tasks[i]) != domain(tasks[0])
	}
	return stride, usesFabric
}
