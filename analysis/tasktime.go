package analysis

import (
	"cmp"
	"context"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// A TaskTime says where the time of one program's tasks went: why they waited, for whom, and in which regions. It
// covers the whole run, with any warm-up. Its times are picoseconds.
type TaskTime struct {
	// Job is the job's number. Ideal and Efficiency repeat those of its [summary.Job].
	Job        int                 `json:"job"`
	Ideal      *unit.Time          `json:"ideal_ps"`
	Efficiency *summary.Efficiency `json:"efficiency"`
	// Compute and the WaitStates are means over the tasks.
	Compute float64 `json:"compute_ps"`
	WaitStates
	// LateTasks lists the tasks that others waited for. Those come first that added the most delay of their own.
	LateTasks []LateTask `json:"late_tasks"`
	// Regions lists the program's regions, each before those inside it, and siblings in the order in which they began.
	Regions []*RegionTime `json:"regions"`

	tasks        []LateTask // all, by task
	allLateTasks []LateTask // including those that LateTasks has no room for
}

// WaitStates divides the time that tasks did not compute by its cause. The five parts add up to Wait.
type WaitStates struct {
	Wait float64 `json:"wait_ps"`
	// LateSender is the time in a receive before its message was issued.
	LateSender float64 `json:"late_sender_ps"`
	// LateReceiver is the time in a send before its receive was posted.
	LateReceiver float64 `json:"late_receiver_ps"`
	// AtCollective is the time in a collective before the last member came that the task needs.
	AtCollective float64 `json:"collective_wait_ps"`
	// Transfer is the rest of the waits that ended: the time of the network and the library's host costs.
	Transfer float64 `json:"transfer_ps"`
	// Unfinished is the time in the waits that the end of the run cut short.
	Unfinished float64 `json:"unfinished_ps"`
}

// add counts a wait of the given length.
func (s *WaitStates) add(w *replay.Wait, length unit.Time) {
	s.Wait += float64(length)
	switch {
	case w.End < 0:
		s.Unfinished += float64(length)
		return
	case w.Collective >= 0:
		s.AtCollective += float64(w.LateSender)
	default:
		s.LateSender += float64(w.LateSender)
	}
	s.LateReceiver += float64(w.LateReceiver)
	s.Transfer += float64(length - w.LateSender - w.LateReceiver)
}

// parts returns the addresses of the whole and its parts.
func (s *WaitStates) parts() [6]*float64 {
	return [...]*float64{&s.Wait, &s.LateSender, &s.LateReceiver, &s.AtCollective, &s.Transfer, &s.Unfinished}
}

// toMeans turns the sums over so many tasks into means.
func (s *WaitStates) toMeans(tasks int) {
	for _, part := range s.parts() {
		*part /= float64(tasks)
	}
}

// late returns the time spent waiting for other tasks to get somewhere.
func (s *WaitStates) late() float64 { return s.LateSender + s.LateReceiver + s.AtCollective }

// A LateTask is a task that others waited for. Its times are picoseconds.
type LateTask struct {
	Task int `json:"task"`
	// Host is the number of its host, and HostName that host's name, or "" if the run has no ports table.
	Host     int    `json:"host"`
	HostName string `json:"host_name"`
	// WaitedFor adds up the other tasks' waits for this one. HoldingUp is the time during which at least one of them
	// waited for it, and OwnLateWait how long it waited for late tasks itself. A task that is late only because it had
	// to wait merely passes a delay on, and has about as much of the last two.
	WaitedFor   float64   `json:"waited_for_ps"`
	HoldingUp   unit.Time `json:"holding_up_ps"`
	OwnLateWait unit.Time `json:"own_late_wait_ps"`
	Compute     unit.Time `json:"compute_ps"`

	// The latest stretch in which others waited for it, which HoldingUp includes, and the end of the one before that.
	stretchStart, stretchEnd, previousEnd unit.Time
}

// added returns the delay that the task added to what it passed on.
func (t *LateTask) added() unit.Time { return t.HoldingUp - t.OwnLateWait }

// addWaitFor counts another task's wait for this one. The waits come in the order of their ends, so they overlap only
// the latest stretch as a rule, and a part that reaches back further counts as covered.
func (t *LateTask) addWaitFor(start, end unit.Time) {
	t.WaitedFor += float64(end - start)
	if start > t.stretchEnd {
		t.previousEnd, t.stretchStart, t.stretchEnd = t.stretchEnd, start, start
	}
	start, end = max(min(start, t.stretchStart), t.previousEnd), max(end, t.stretchEnd)
	t.HoldingUp += (end - start) - (t.stretchEnd - t.stretchStart)
	t.stretchStart, t.stretchEnd = start, end
}

// A taskTally accumulates the TaskTime of one job.
type taskTally struct {
	*TaskTime
	regions regionTally
}

// taskTimes returns a TaskTime for each job that is a program, with at most top late tasks. It returns none if the run
// lacks the tables tasks and waits, or if it is from a release that did not divide the waits.
func (r *subject) taskTimes(ctx context.Context, top int) ([]TaskTime, error) {
	if r.TaskTimes == nil {
		all, err := r.readTaskTimes(ctx)
		if err != nil {
			return nil, err
		}
		r.TaskTimes = all
	}
	times := append([]TaskTime{}, r.TaskTimes.([]TaskTime)...)
	for i := range times {
		times[i].LateTasks = times[i].LateTasks[:min(top, len(times[i].LateTasks))]
	}
	return times, nil
}

func (r *subject) readTaskTimes(ctx context.Context) ([]TaskTime, error) {
	m := r.Manifest()
	tallies := map[int]*taskTally{}
	for i := range m.Jobs {
		if job := &m.Jobs[i]; job.IsProgram() && r.Needs("tasks", "waits") == nil {
			tallies[i] = &taskTally{TaskTime: &TaskTime{Job: i, Ideal: job.Ideal, Efficiency: job.Efficiency}}
		}
	}
	if len(tallies) == 0 {
		return nil, nil
	}
	if err := r.tallyTasks(ctx, tallies); err != nil {
		return nil, err
	}
	hostNames, err := r.HostNames(ctx)
	var times []TaskTime
	for job := range m.Jobs {
		if t := tallies[job]; t != nil && len(t.tasks) > 0 {
			t.complete(hostNames, m.IdealRegions[job])
			times = append(times, *t.TaskTime)
		}
	}
	return times, err
}

// tallyTasks adds the rows of the tables tasks, regions and waits to the tallies of their jobs.
func (r *subject) tallyTasks(ctx context.Context, tallies map[int]*taskTally) error {
	err := folder.Scan(ctx, r.Run, &folder.Tasks, func(task *replay.Task) {
		if t := tallies[task.Job]; t != nil {
			t.Compute += float64(task.Compute)
			t.tasks = append(t.tasks, LateTask{Task: task.Task, Host: task.Host, Compute: task.Compute})
		}
	})
	if err != nil {
		return err
	}
	tallyOf := func(job, task int) *taskTally {
		if t := tallies[job]; t != nil && task >= 0 && task < len(t.tasks) {
			return t
		}
		return nil
	}
	err = folder.Scan(ctx, r.Run, &folder.Regions, func(v *replay.Visit) {
		if t := tallyOf(v.Job, v.Task); t != nil {
			t.regions.addVisit(v, r.OrEnd(v.End)-v.Start, len(t.tasks))
		}
	})
	if err != nil {
		return err
	}
	waits := folder.Waits.Only(
		"job", "task", "start_ps", "end_ps", "late_sender_ps", "late_receiver_ps", "waited_for", "collective", "region")
	return folder.Scan(ctx, r.Run, waits, func(w *replay.Wait) {
		t := tallyOf(w.Job, w.Task)
		if t == nil {
			return
		}
		length := r.OrEnd(w.End) - w.Start
		t.add(w, length)
		t.regions.addWait(w, length)
		if late := w.LateSender + w.LateReceiver; tallyOf(w.Job, w.WaitedFor) != nil {
			t.tasks[w.Task].OwnLateWait += late
			t.tasks[w.WaitedFor].addWaitFor(w.Start, w.Start+late)
		}
	})
}

// complete turns the sums into the TaskTime. idealRegions has each region's time on an ideal network, by its path.
func (t *taskTally) complete(hostNames map[int]string, idealRegions map[string]float64) {
	t.Compute /= float64(len(t.tasks))
	t.toMeans(len(t.tasks))
	t.Regions = t.regions.tree(len(t.tasks), idealRegions)
	t.LateTasks = []LateTask{}
	for i := range t.tasks {
		task := &t.tasks[i]
		task.HostName = hostNames[task.Host]
		if task.WaitedFor > 0 {
			t.LateTasks = append(t.LateTasks, *task)
		}
	}
	slices.SortStableFunc(t.LateTasks, func(a, b LateTask) int { return cmp.Compare(b.added(), a.added()) })
	t.allLateTasks = t.LateTasks
}
