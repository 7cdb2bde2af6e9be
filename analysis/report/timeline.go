package report

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// TimelineOptions select the part of a run that [WriteTimeline] writes. The zero value selects the whole run.
type TimelineOptions struct {
	// Jobs lists the jobs to include, and Tasks the tasks to include of each. An empty list stands for all.
	Jobs, Tasks []int
	// From and Until bound the simulated time. An Until of 0 stands for the end of the run.
	From, Until unit.Time
}

// WriteTimeline writes when each task computed and what it waited for, in the Chrome trace format, which Perfetto
// opens. A job is a process there, and a task a thread. It needs the tables tasks and waits, and returns the number of
// slices (the viewer's bars) that it wrote.
func WriteTimeline(ctx context.Context, w io.Writer, run *analysis.Run, opts TimelineOptions) (int64, error) {
	r := (*folder.Run)(run)
	if err := r.Needs("tasks", "waits"); err != nil {
		return 0, err
	}
	t := &timeline{out: bufio.NewWriter(w), from: opts.From, until: min(cmp.Or(opts.Until, unit.MaxTime), r.End())}
	jobs, numbers := slices.Sorted(slices.Values(opts.Jobs)), slices.Sorted(slices.Values(opts.Tasks))
	var tasks []replay.Task
	err := folder.Scan(ctx, r, &folder.Tasks, func(row *replay.Task) {
		_, inJobs := slices.BinarySearch(jobs, row.Job)
		_, inTasks := slices.BinarySearch(numbers, row.Task)
		if (inJobs || jobs == nil) && (inTasks || numbers == nil) && row.Job >= 0 && row.Job < len(r.Manifest().Jobs) {
			tasks = append(tasks, *row)
		}
	})
	switch {
	case err != nil:
		return 0, err
	case len(tasks) == 0:
		return 0, fmt.Errorf("%s has none of those tasks in those jobs: both count from 0", r.Name())
	case opts.From > 0 && t.from >= t.until:
		return 0, fmt.Errorf("nothing of %s lies between %v and %v: start earlier", r.Name(), t.from, t.until)
	}
	fmt.Fprint(t.out, `{"displayTimeUnit":"ns","traceEvents":[`)
	reached := map[[2]int]unit.Time{} // by job and task: how far it has been written
	for i, row := range tasks {
		if i == 0 || row.Job != tasks[i-1].Job {
			trace := words.FileName(r.Manifest().Jobs[row.Job].Trace)
			t.name("process_name", row, fmt.Sprintf("job %d: %s", row.Job, trace))
		}
		t.name("thread_name", row, fmt.Sprintf("task %d on host %d", row.Task, row.Host))
		reached[[2]int{row.Job, row.Task}] = row.Start
	}
	err = folder.Scan(ctx, r, &folder.Waits, func(row *replay.Wait) {
		key := [2]int{row.Job, row.Task}
		if from, wanted := reached[key]; wanted {
			reached[key] = r.OrEnd(row.End)
			t.slice(key, "compute", from, row.Start, -1)
			t.slice(key, row.Kind, row.Start, reached[key], row.ID)
		}
	})
	for _, row := range tasks {
		key := [2]int{row.Job, row.Task}
		t.slice(key, "compute", reached[key], r.OrEnd(row.Finish), -1)
	}
	fmt.Fprint(t.out, "\n]}\n")
	return t.slices, cmp.Or(err, t.out.Flush())
}

// A timeline writes trace events. Its methods ignore write errors, since out keeps the first for Flush.
type timeline struct {
	out         *bufio.Writer
	from, until unit.Time
	separator   string
	slices      int64
}

func quoted(text string) []byte {
	quoted, _ := json.Marshal(text) // marshalling a string cannot fail
	return quoted
}

// name writes the metadata event that names a task's process or thread. what is "process_name" or "thread_name".
func (t *timeline) name(what string, row replay.Task, name string) {
	fmt.Fprintf(t.out, `%s`+"\n"+`{"ph":"M","name":"%s","pid":%d,"tid":%d,"args":{"name":%s}}`,
		t.separator, what, row.Job+1, row.Task+1, quoted(name))
	t.separator = ","
}

// slice writes the part of an activity that lies within the selected time. task is the job and the task, and id is the
// message or collective, or -1. The format has times in microseconds. Viewers take process 0 for the idle process, so
// jobs and tasks count from 1 there.
func (t *timeline) slice(task [2]int, name string, from, to unit.Time, id int64) {
	from, to = max(from, t.from), min(to, t.until)
	if from >= to {
		return
	}
	const us = unit.Microsecond
	fmt.Fprintf(t.out, ",\n"+`{"ph":"X","name":%s,"pid":%d,"tid":%d,"ts":%d.%06d,"dur":%d.%06d`,
		quoted(name), task[0]+1, task[1]+1, from/us, from%us, (to-from)/us, (to-from)%us)
	t.slices++
	if id >= 0 {
		fmt.Fprintf(t.out, `,"args":{"id":%d}`, id)
	}
	fmt.Fprint(t.out, "}")
}
