package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// This file has the findings about programs: whether a better network could help, and what else holds them back.

const (
	// maxToldJobs is how many of the first jobs get findings and tables of their own. The JSON has all.
	maxToldJobs = 3
	// slight is the share of a job's time under which a loss is not worth acting on.
	slight = 0.05
	// substantial is the share of a loss from which one task, region or link is named for it.
	substantial = 0.25
	// maxRegionInSentence is the most characters of a region's path in a sentence.
	maxRegionInSentence = 100
)

// A verdict holds what is known about one job, for the sentences about it.
type verdict struct {
	job   *summary.Job
	tasks *TaskTime     // nil if the job is no program, or the run lacks the tables
	path  *CriticalPath // nil unless it lies in this job
	root  *Root         // the worst root of congestion that is not due to a failed link, or nil
	link  *LinkCost     // the impaired link that takes most of path, or nil
	// Of the ports whose traffic is known to be the job's, these are the busiest and the worst slow one, or nil.
	busiest *port
	slow    *slowLink
}

// toldJobs returns the jobs that the findings and the tables tell of: the first, and the one that ends the run.
func (e *Explanation) toldJobs() (jobs []int) {
	for job := range min(len(e.manifest.Jobs), maxToldJobs) {
		jobs = append(jobs, job)
	}
	if p := e.CriticalPath; p != nil && p.Job >= maxToldJobs {
		jobs = append(jobs, p.Job)
	}
	return jobs
}

// taskTimeOf returns a job's entry in TaskTime, or nil.
func (e *Explanation) taskTimeOf(job int) *TaskTime {
	if at := slices.IndexFunc(e.TaskTime, func(t TaskTime) bool { return t.Job == job }); at >= 0 {
		return &e.TaskTime[at]
	}
	return nil
}

// programFindings returns a finding for each of the told jobs that says what a better network could save, and then
// those that divide their time.
func (e *Explanation) programFindings(ports []port, slow []slowLink) (findings []string) {
	var details []string
	for _, job := range e.toldJobs() {
		v := verdict{job: &e.manifest.Jobs[job], tasks: e.taskTimeOf(job)}
		if v.job.Ideal == nil || v.job.Finish == nil || v.job.Time() == 0 {
			continue
		}
		if e.CriticalPath != nil && e.CriticalPath.Job == job {
			v.path = e.CriticalPath
		}
		if v.path != nil && len(e.Links) > 0 {
			v.link = slices.MaxFunc(e.Links, func(a, b *LinkCost) int { return cmp.Compare(a.PathDelay, b.PathDelay) })
		}
		if at := slices.IndexFunc(e.Roots, func(r *Root) bool { return r.FailedLink == "" }); at >= 0 {
			v.root = e.Roots[at]
		}
		v.claimPorts(ports, slow, len(e.manifest.Jobs) == 1)
		findings = append(findings, sentences(v.networkBound(), v.largestLoss(), v.transferInDetail()))
		if steps := v.job.StepFinding(); steps != "" {
			details = append(details, steps)
		}
		if detail := v.division(); detail != "" {
			details = append(details, detail)
		}
	}
	return append(findings, details...)
}

// sentences joins those that are not empty.
func sentences(all ...string) string {
	var text []string
	for _, s := range all {
		if s != "" {
			text = append(text, s)
		}
	}
	return strings.Join(text, " ")
}

// networkBound says whether a better network could help, and by how much at most.
func (v *verdict) networkBound() string {
	j := v.job
	name, time, saved := fmt.Sprintf("job %d (%s)", j.Job, words.FileName(j.Trace)), j.Time().Rounded(), j.MostSaved()
	switch {
	case j.Hosts == 1:
		return fmt.Sprintf("A better network cannot help %s, whose tasks all share one host. It takes %s, and would "+
			"take %s if their messages took no time.", name, time, j.Ideal.Rounded())
	case j.InOneDomain:
		return fmt.Sprintf("A better fabric cannot help %s, whose tasks all share one scale-up domain. It takes %s, "+
			"and would take %s if their messages took no time.", name, time, j.Ideal.Rounded())
	case *j.Ideal == 0:
		return fmt.Sprintf("A better network could help %s: it does no computation, so all of its %s is communication.",
			name, time)
	case saved == 0:
		return fmt.Sprintf("A better network cannot help %s: it would take its %s on an ideal one too.", name, time)
	case j.Paced:
		return fmt.Sprintf("A better network could shorten %s by at most %s, from %s to %s, since it issues its "+
			"messages at fixed times. Judge the network by their times instead.",
			name, j.MostSavedText(), time, j.Ideal.Rounded())
	}
	help := "could help"
	if saved < slight {
		help = "would hardly help"
	}
	return fmt.Sprintf("A better network %s %s: it takes %s, and on an ideal one %s, so at most %s can be saved.",
		help, name, time, j.Ideal.Rounded(), j.MostSavedText())
}

// largestLoss names the largest of the three parts by which a job's time exceeds its tasks' mean computation.
func (v *verdict) largestLoss() string {
	e, transfer := v.job.Efficiency, float64(v.job.Time()-*v.job.Ideal)
	if e == nil {
		return ""
	}
	imbalance, serialisation := float64(e.MaxCompute)-e.MeanCompute, float64(*v.job.Ideal-e.MaxCompute)
	switch largest := max(imbalance, serialisation, transfer); {
	case e.Parallel >= 1-slight:
		return "Its tasks compute for " + words.Percent(e.Parallel) + " of that time."
	case largest == transfer:
		return "Transfer is its largest loss."
	case largest == imbalance:
		clause, isOneTask := v.imbalance(imbalance)
		return sentences("Its largest loss is load imbalance: "+clause+".", v.lateness(isOneTask))
	}
	return sentences(fmt.Sprintf("Its largest loss is serialisation: no task computes for more than %s in all, but "+
		"they do not compute at the same time.", e.MaxCompute.Rounded()),
		v.unevenRegion(serialisation), v.lateness(true))
}

// imbalance returns a clause on the tasks that compute so many picoseconds longer than the mean, or if most do, on the
// one that computes least. It also reports whether one task alone computes that long.
func (v *verdict) imbalance(excess float64) (clause string, isOneTask bool) {
	e := v.job.Efficiency
	longest, mean := e.MaxCompute.Rounded(), words.Duration(e.MeanCompute)
	if v.tasks == nil || e.BusiestTask >= len(v.tasks.tasks) {
		return fmt.Sprintf("task %d computes for %s against a mean of %s", e.BusiestTask, longest, mean), true
	}
	all, asBusy := v.tasks.tasks, 0
	for i := range all {
		if float64(e.MaxCompute-all[i].Compute) <= slight*excess {
			asBusy++
		}
	}
	if 2*asBusy > len(all) {
		least := slices.MinFunc(all, func(a, b LateTask) int { return cmp.Compare(a.Compute, b.Compute) })
		return fmt.Sprintf("%d of its %d tasks compute for about %s, but %s only for %s",
			asBusy, len(all), longest, least.name(), least.Compute.Rounded()), false
	}
	who := all[e.BusiestTask].name() + " computes"
	if asBusy > 1 {
		who = all[e.BusiestTask].name() + " and " + wording.Count(asBusy-1, "other", "others") + " compute"
	}
	return fmt.Sprintf("%s for %s against a mean of %s%s", who, longest, mean, v.excessRegion(excess)), asBusy == 1
}

// name names a task and, if that is known, its host.
func (t *LateTask) name() string {
	if t.HostName == "" {
		return fmt.Sprint("task ", t.Task)
	}
	return fmt.Sprintf("task %d (on %s)", t.Task, t.HostName)
}

// worstRegion returns the region with the largest value and its share of the whole, if that share is substantial.
func (v *verdict) worstRegion(whole float64, value func(*RegionTime) float64) (worst *RegionTime, share float64) {
	if v.tasks == nil || whole <= 0 {
		return nil, 0
	}
	for _, r := range v.tasks.Regions {
		// Under NCCL the steps are the whole job, so naming their region would locate nothing.
		isWholeJob := len(v.job.Steps) > 0 && r.Region == vef.StepRegion
		if s := value(r) / whole; s > share && s >= substantial && !isWholeJob {
			worst, share = r, s
		}
	}
	return worst, share
}

func (r *RegionTime) quoted() string {
	return `the region "` + document.Shortened(r.Region, maxRegionInSentence) + `"`
}

// excessRegion returns a clause that names the region in which the busiest task's excess mostly arises, or "".
func (v *verdict) excessRegion(imbalance float64) string {
	r, share := v.worstRegion(imbalance, func(r *RegionTime) float64 {
		return r.ownExcess(v.job.Efficiency.BusiestTask, v.job.Tasks)
	})
	if r == nil {
		return ""
	}
	return fmt.Sprintf(", and %s of the difference arises in %s", words.Duration(share*imbalance), r.quoted())
}

// unevenRegion names a region whose imbalance accounts for much of the serialisation. That happens where different
// tasks are the slowest in different phases or iterations.
func (v *verdict) unevenRegion(serialisation float64) string {
	r, _ := v.worstRegion(serialisation, func(r *RegionTime) float64 { return r.ownImbalance })
	if r == nil {
		return ""
	}
	return fmt.Sprintf("Imbalance in %s costs %s, counting the slowest task of each occurrence.",
		r.quoted(), words.Duration(r.Imbalance))
}

// lateness says how the tasks wait for each other most, where, and with mayBlame for whom. Among tasks that are
// equally slow, it is chance which one the others wait for.
func (v *verdict) lateness(mayBlame bool) string {
	t := v.tasks
	if t == nil || t.late() == 0 {
		return ""
	}
	states, longest := t.lateStates(), 0
	for i, state := range states {
		if state.time > states[longest].time {
			longest = i
		}
	}
	time, how := states[longest].time, states[longest].name
	text := fmt.Sprintf("The tasks wait for %s of their time, %s of that %s",
		words.Percent(v.job.WaitShare), words.Percent(time/t.Wait), how)
	timeInRegion := func(r *RegionTime) float64 { return r.own.lateStates()[longest].time }
	if r, share := v.worstRegion(time, timeInRegion); r != nil {
		text += fmt.Sprintf(", and %s of those waits lie in %s", words.Percent(share), r.quoted())
	}
	text += "."
	if late := t.mainLateTask(); late != nil && mayBlame {
		text += " The delay stems from " + late.name() + "."
	}
	if time == t.LateReceiver {
		text += " Receives that are posted earlier, or a higher eager limit, would free the senders."
	}
	return text
}

// mainLateTask returns the task that added a substantial part of a task's mean wait for others, and at least twice as
// much as any other did; or nil.
func (t *TaskTime) mainLateTask() *LateTask {
	late := t.allLateTasks
	if len(late) == 0 || float64(late[0].added()) < substantial*t.late() {
		return nil
	}
	if len(late) > 1 && late[0].added() < 2*late[1].added() {
		return nil
	}
	return &late[0]
}

// division gives the job's efficiencies and divides its waits, as far as it has either.
func (v *verdict) division() string {
	var efficiency, waits string
	if e := v.job.Efficiency; e != nil {
		efficiency = fmt.Sprintf("The parallel efficiency of job %d is %s.", v.job.Job, e.Product())
	}
	if t := v.tasks; t != nil && t.Wait > 0 {
		waits = fmt.Sprintf("The waits of job %d are %s.", v.job.Job, wording.List(t.shares()))
	}
	return sentences(efficiency, waits)
}
