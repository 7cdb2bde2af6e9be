package analysis

import (
	"fmt"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// This file has the findings about programs: whether a better network could help, and what else holds them back.

const (
	// maxToldJobs is the most jobs that get findings and tables of their own. The JSON has all.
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
	root  *Root         // the worst root of congestion, or nil
	slow  *slowLink     // nil if no link is slower than others like it
}

// programFindings returns a finding for each of the first jobs that says what a better network could save, and then
// those that divide their time.
func (e *Explanation) programFindings(slow *slowLink) (findings []string) {
	var details []string
	for i := 0; i < len(e.manifest.Jobs) && len(findings) < maxToldJobs; i++ {
		v := verdict{job: &e.manifest.Jobs[i], slow: slow}
		for k := range e.TaskTime {
			if e.TaskTime[k].Job == i {
				v.tasks = &e.TaskTime[k]
			}
		}
		if v.job.Ideal == nil || v.job.Finish == nil || v.job.Time() == 0 {
			continue
		}
		if e.CriticalPath != nil && e.CriticalPath.Job == i {
			v.path = e.CriticalPath
		}
		if len(e.Roots) > 0 {
			v.root = e.Roots[0]
		}
		findings = append(findings, sentences(v.networkBound(), v.largestLoss(), v.transferInDetail()))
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

// isOnOneHost reports whether the job is known to use no link.
func (v *verdict) isOnOneHost() bool { return v.tasks != nil && !v.tasks.usesSeveralHosts }

// networkBound says whether a better network could help, and by how much at most.
func (v *verdict) networkBound() string {
	j := v.job
	name, time, saved := fmt.Sprintf("job %d (%s)", j.Job, words.FileName(j.Trace)), j.Time().Rounded(), j.MostSaved()
	switch {
	case v.isOnOneHost():
		return fmt.Sprintf("A better network cannot help %s, whose tasks all share one host. It takes %s, and would "+
			"take %s if their messages took no time.", name, time, j.Ideal.Rounded())
	case *j.Ideal == 0:
		return fmt.Sprintf("A better network could help %s: it does no computation, so all of its %s is communication.",
			name, time)
	case saved == 0:
		return fmt.Sprintf("A better network cannot help %s: it would take its %s on an ideal one too.", name, time)
	case j.Paced:
		return fmt.Sprintf("A better network could shorten %s by at most %s, from %s to %s, since it issues its "+
			"messages at fixed times. Judge the network by their times instead.",
			name, words.Percent(saved), time, j.Ideal.Rounded())
	}
	help := "could help"
	if saved < slight {
		help = "would hardly help"
	}
	return fmt.Sprintf("A better network %s %s: it takes %s, and on an ideal one %s, so at most %s can be saved.",
		help, name, time, j.Ideal.Rounded(), words.Percent(saved))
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
		host := ""
		if v.tasks != nil {
			host = v.tasks.busiestHost
		}
		return sentences(fmt.Sprintf("Its largest loss is load imbalance: %s computes for %s against a mean of %s%s.",
			taskOn(e.BusiestTask, host), e.MaxCompute.Rounded(), words.Duration(e.MeanCompute),
			v.excessRegion(imbalance)), v.lateness())
	}
	return sentences(fmt.Sprintf("Its largest loss is serialisation: no task computes for more than %s in all, but "+
		"they do not compute at the same time.", e.MaxCompute.Rounded()), v.lateness(), v.unevenRegion(serialisation))
}

// taskOn names a task and, if that is known, its host.
func taskOn(task int, host string) string {
	if host == "" {
		return fmt.Sprint("task ", task)
	}
	return fmt.Sprintf("task %d (on %s)", task, host)
}

// worstRegion returns the region with the largest value and its share of the whole, if that share is substantial.
func (v *verdict) worstRegion(whole float64, value func(*RegionTime) float64) (worst *RegionTime, share float64) {
	if v.tasks == nil || whole <= 0 {
		return nil, 0
	}
	for _, r := range v.tasks.Regions {
		if s := value(r) / whole; s > share && s >= substantial {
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

// unevenRegion names a region whose own imbalance accounts for much of the serialisation. That happens where different
// tasks are the slowest in different phases.
func (v *verdict) unevenRegion(serialisation float64) string {
	r, share := v.worstRegion(serialisation, func(r *RegionTime) float64 {
		return r.ownExcess(r.BusiestTask, v.job.Tasks)
	})
	if r == nil {
		return ""
	}
	return fmt.Sprintf("In %s, task %d computes for %s longer than the mean.",
		r.quoted(), r.BusiestTask, words.Duration(share*serialisation))
}

// lateness says how the tasks wait for each other most, for whom, and where.
func (v *verdict) lateness() string {
	t := v.tasks
	if t == nil || t.late() == 0 {
		return ""
	}
	kind, how := func(s *WaitStates) float64 { return s.LateSender }, "for late senders"
	if t.LateReceiver > kind(&t.WaitStates) {
		kind, how = func(s *WaitStates) float64 { return s.LateReceiver }, "for late receivers"
	}
	if t.AtCollective > kind(&t.WaitStates) {
		kind, how = func(s *WaitStates) float64 { return s.AtCollective }, "at collectives"
	}
	time := kind(&t.WaitStates)
	text := fmt.Sprintf("The tasks wait for %s of their time, %s of that %s",
		words.Percent(v.job.WaitShare), words.Percent(time/t.Wait), how)
	if late := t.mainLateTask(); late != nil {
		text += ", above all for " + taskOn(late.Task, late.HostName)
	}
	if r, share := v.worstRegion(time, func(r *RegionTime) float64 { return kind(&r.own) }); r != nil {
		text += fmt.Sprintf(", and %s of those waits lie in %s", words.Percent(share), r.quoted())
	}
	return text + "."
}

// mainLateTask returns the task that added at least twice as much delay as any other, or nil.
func (t *TaskTime) mainLateTask() *LateTask {
	late := t.allLateTasks
	if len(late) == 0 || late[0].added() <= 0 || len(late) > 1 && late[0].added() < 2*late[1].added() {
		return nil
	}
	return &late[0]
}

// transferInDetail says what the loss to transfer is made of and where it lies, unless that loss is slight.
func (v *verdict) transferInDetail() string {
	if v.job.MostSaved() < slight {
		return ""
	}
	return sentences(v.transferCause(), v.transferRegion())
}

// transferCause says what most of the communication on the critical path was.
func (v *verdict) transferCause() string {
	p, loss := v.path, float64(v.job.Time()-*v.job.Ideal)
	if p == nil || p.Transfer+p.Congestion == 0 || v.isOnOneHost() {
		return ""
	}
	if s := v.slow; s != nil && s.lost() >= substantial*loss {
		return fmt.Sprintf("A slow link holds it up: port %s runs at %v where others like it run at %v, and was "+
			"sending for %s.", words.Port(s.ID, s.From.Name, s.To.Name), s.Rate, s.usualRate, s.Busy.Rounded())
	}
	// No path computes for longer than the ideal time. What this one has beyond that is the library's work on the
	// tasks' cores, such as the reductions and copies of collectives.
	libraryWork := max(p.Computation-*v.job.Ideal, 0)
	bare, hosts, congestion := p.Transfer-p.Cost, p.Cost+p.HostWait+libraryWork, p.Congestion-p.HostWait
	share := func(t unit.Time) float64 { return float64(t) / float64(bare+hosts+congestion) }
	const hostCosts = "host costs, which faster links do not lower"
	largest, cause := max(bare, hosts, congestion), "congestion or other waiting"
	switch {
	case largest == hosts:
		cause = hostCosts
	case largest == bare:
		cause = "bare transfer, which faster or shorter links would lower"
	case v.root != nil && v.root.Delay >= substantial*float64(congestion):
		cause = "congestion, at its worst at port " + v.root.name()
	}
	if largest != hosts && share(hosts) >= substantial {
		cause += ", and " + words.Percent(share(hosts)) + " is " + hostCosts
	}
	return "Of the communication on its critical path, " + words.Percent(share(largest)) + " is " + cause + "."
}

// transferRegion names the region in which the tasks spend most of their time on transfer.
func (v *verdict) transferRegion() string {
	if v.tasks == nil {
		return ""
	}
	r, share := v.worstRegion(v.tasks.Transfer, func(r *RegionTime) float64 { return r.own.Transfer })
	if r == nil {
		return ""
	}
	return fmt.Sprintf("Of the tasks' time on transfer, %s lies in %s.", words.Percent(share), r.quoted())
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

// A slowLink is a port whose rate is under that of the fastest between the same two levels of the fabric.
type slowLink struct {
	*port
	usualRate unit.Rate
}

// lost returns how many picoseconds less the port would have been sending at the usual rate.
func (s *slowLink) lost() float64 {
	return float64(s.Busy) * (1 - float64(s.Rate)/float64(s.usualRate))
}

// worstSlowLink returns the slow link that lost the most time, or nil.
func worstSlowLink(ports []port) (worst *slowLink) {
	levels := func(p *port) [2]int { return [2]int{p.From.Level, p.To.Level} }
	fastest := map[[2]int]unit.Rate{}
	for i := range ports {
		fastest[levels(&ports[i])] = max(fastest[levels(&ports[i])], ports[i].Rate)
	}
	for i := range ports {
		s := slowLink{&ports[i], fastest[levels(&ports[i])]}
		if s.Rate < s.usualRate && (worst == nil || s.lost() > worst.lost()) {
			worst = new(s)
		}
	}
	return worst
}
