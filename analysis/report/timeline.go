package report

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// TimelineOptions select what [WriteTimeline] writes. The zero value selects all slices, but no arrows and no counters.
type TimelineOptions struct {
	// Jobs lists the jobs to include, and Tasks the tasks to include of each. An empty list stands for all.
	Jobs, Tasks []int
	// From and Until bound the simulated time. An Until of 0 stands for the end of the run.
	From, Until unit.Time
	// Arrows draws the point-to-point messages, and CollectiveArrows those that collectives are made of.
	Arrows, CollectiveArrows bool
	// Links is how many links get counters. They are those that were busiest in the selected time.
	Links int
}

// WriteTimeline writes when each task computed and what it waited for, with its regions and messages, in the Chrome
// trace format, which Perfetto opens. It needs the tables tasks and waits. It returns the number of slices (the
// viewer's bars and marks) that it wrote, and a clause for each part that it left out for lack of another table.
func WriteTimeline(
	ctx context.Context, w io.Writer, run *analysis.Run, opts TimelineOptions,
) (written int64, leftOut []string, _ error) {
	r := (*folder.Run)(run)
	shown, err := newWindow(opts.From, opts.Until, r.End(), r.Name())
	if err := cmp.Or(r.Needs("tasks", "waits"), err); err != nil {
		return 0, nil, err
	}
	t := &timeline{eventWriter: eventWriter{out: bufio.NewWriter(w)}, run: r, opts: opts, shown: shown}
	if err := t.selectTasks(ctx); err != nil {
		return 0, nil, err
	}
	t.begin()
	for _, write := range []func(context.Context) error{
		t.writeNames, t.writeRegions, t.writeTasks, t.writeStreams, t.writeCounters,
	} {
		if err := write(ctx); err != nil {
			return 0, nil, err
		}
	}
	t.writeLinkEvents()
	return t.slices, t.leftOut(), t.end()
}

// A timeline writes the events of one run.
type timeline struct {
	eventWriter
	run   *folder.Run
	opts  TimelineOptions
	shown window

	tasks       []*shownTask
	byNumber    map[[2]int]*shownTask // by job and task
	firstFreeID int                   // the lowest number that no process or track of the jobs and the counters has

	// These say whether a selected task ever waited in a collective or a region, and so whether their tables matter.
	metCollective, metRegion bool
}

// leftOut returns a clause for each part that the timeline would have had with another table.
func (t *timeline) leftOut() (clauses []string) {
	check := func(isWanted bool, part string, tables ...string) {
		if err := t.run.Needs(tables...); isWanted && err != nil {
			clauses = append(clauses, part+" are left out, since "+err.Error())
		}
	}
	check(true, "arrows, peers and sizes", "messages")
	check(t.metCollective, "the collectives' details", "collectives")
	check(t.metRegion, "the regions", "regions")
	check(t.opts.Links > 0, "the links' counters", "ports", "series")
	return clauses
}

// A shownTask is a task of the timeline. Its regions have a track of their own, just above its operations, so that a
// region may begin or end in the middle of a computation.
type shownTask struct {
	replay.Task
	regions, operations track
	hasRegions          bool
	streams             int       // its tracks of collectives
	writtenFrom         unit.Time // its operations from this time on have been written
}

// selectTasks gives each selected task its tracks. Perfetto takes the numbers for Linux's: 0 is the idle process, no
// two threads share one, and a thread with the number of its process comes first. So the jobs are the processes from
// 1, the links the next, and the threads follow.
func (t *timeline) selectTasks(ctx context.Context) error {
	jobs, numbers := slices.Sorted(slices.Values(t.opts.Jobs)), slices.Sorted(slices.Values(t.opts.Tasks))
	t.byNumber = map[[2]int]*shownTask{}
	err := folder.Scan(ctx, t.run, &folder.Tasks, func(row *replay.Task) {
		_, inJobs := slices.BinarySearch(jobs, row.Job)
		_, inTasks := slices.BinarySearch(numbers, row.Task)
		isSelected := (inJobs || jobs == nil) && (inTasks || numbers == nil)
		if !isSelected || row.Job < 0 || row.Job >= len(t.run.Manifest().Jobs) {
			return
		}
		task := &shownTask{Task: *row, writtenFrom: t.run.OrEnd(row.Finish)}
		t.tasks, t.byNumber[[2]int{row.Job, row.Task}] = append(t.tasks, task), task
	})
	if err == nil && len(t.tasks) == 0 {
		return fmt.Errorf("%s has none of those tasks in those jobs: both count from 0", t.run.Name())
	}
	err = cmp.Or(err, t.countStreams(ctx))
	tid := t.linkTrack().tid + 1
	for _, task := range t.tasks {
		task.regions, task.operations = track{task.Job + 1, tid}, track{task.Job + 1, tid + 1}
		tid += 2 + task.streams
	}
	t.firstFreeID = tid
	return err
}

func (t *timeline) linkTrack() track {
	pid := len(t.run.Manifest().Jobs) + 1
	return track{pid, pid}
}

// writeNames names the jobs by their traces, and the tasks with their hosts.
func (t *timeline) writeNames(ctx context.Context) error {
	hosts, err := t.run.HostNames(ctx)
	for i, task := range t.tasks {
		if i == 0 || task.Job != t.tasks[i-1].Job {
			trace := words.FileName(t.run.Manifest().Jobs[task.Job].Trace)
			t.nameProcess(task.operations, fmt.Sprintf("job %d: %s", task.Job, trace))
		}
		host := cmp.Or(hosts[task.Host], fmt.Sprint("host ", task.Host))
		t.nameTrack(task.operations, fmt.Sprintf("task %d (on %s)", task.Task.Task, host))
	}
	return err
}

// clip returns the part of a stretch of time that is shown, and whether anything is left of it after rounding.
func (t *timeline) clip(from, to unit.Time) (_, _ nanoseconds, isShown bool) {
	start, end := rounded(max(from, t.shown.from)), rounded(min(t.run.OrEnd(to), t.shown.until))
	return start, end, start < end
}

// writeRegions writes a slice for each visit to a region. Backwards, the table has a visit before those within it,
// which is how a viewer knows the outer of two that have the same times.
func (t *timeline) writeRegions(ctx context.Context) error {
	visits := rewind(ctx, t.run, &folder.Regions)
	defer visits.stop()
	for v := visits.take(); v != nil; v = visits.take() {
		task := t.byNumber[[2]int{v.Job, v.Task}]
		from, to, isShown := t.clip(v.Start, v.End)
		if task == nil || !isShown {
			continue
		}
		if !task.hasRegions {
			task.hasRegions = true
			t.nameTrack(task.regions, fmt.Sprintf("task %d (regions)", v.Task))
		}
		_, name := folder.SplitRegion(v.Region)
		t.slice(task.regions, name, from, to, args{"region": v.Region, "occurrence": v.Occurrence})
	}
	return visits.err
}

// writeTasks writes the tasks' waits, their computation between those, and their messages, from the end of the run to
// its start. Viewers sort the events.
func (t *timeline) writeTasks(ctx context.Context) error {
	messages := t.newMessageJoin(ctx)
	defer messages.rows.stop()
	computeFrom := func(task *shownTask, start unit.Time) {
		if from, to, isShown := t.clip(start, task.writtenFrom); isShown {
			t.slice(task.operations, "compute", from, to, nil)
		}
	}
	err := rewindWaits(ctx, t.run, func(w *replay.Wait, c *replay.Collective) {
		task := t.byNumber[[2]int{w.Job, w.Task}]
		if task == nil {
			return
		}
		t.metCollective, t.metRegion = t.metCollective || w.Collective >= 0, t.metRegion || w.Region != ""
		messages.rewindTo(orNever(w.End))
		computeFrom(task, t.run.OrEnd(w.End))
		task.writtenFrom = w.Start
		if _, _, isShown := t.clip(w.Start, w.End); !isShown {
			return
		}
		if c != nil {
			t.writeWait(w, collectiveArgs(c))
		} else {
			messages.writeWait(w)
		}
	})
	messages.finish()
	for _, task := range t.tasks {
		computeFrom(task, task.Start)
	}
	return cmp.Or(err, messages.rows.err)
}

func collectiveArgs(c *replay.Collective) args {
	a := args{"algorithm": c.Algorithm, "ranks": c.Ranks, "bytes": int64(c.Bytes)}
	if c.RootTask >= 0 {
		a["root"] = c.RootTask
	}
	return a
}

// writeWait writes the slice of a wait that is shown. It adds to a, which describes the message or collective.
func (t *timeline) writeWait(w *replay.Wait, a args) {
	if w.ID >= 0 {
		a["id"] = w.ID
	}
	if w.WaitedFor >= 0 {
		a["waited_for"] = w.WaitedFor
	}
	if w.LateSender > 0 {
		a["late_sender_ps"] = int64(w.LateSender)
	}
	if w.LateReceiver > 0 {
		a["late_receiver_ps"] = int64(w.LateReceiver)
	}
	if w.End < 0 {
		a["unfinished"] = true
	}
	from, to, _ := t.clip(w.Start, w.End)
	t.slice(t.byNumber[[2]int{w.Job, w.Task}].operations, w.Kind, from, to, a)
}
