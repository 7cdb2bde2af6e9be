package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// This file shows the collectives of the jobs under NCCL on tracks of their own, as a profiler shows a GPU's streams.
// Most run beside their task's computation, so its own track has only the waits for them.

func usesNCCL(job summary.Job) bool { return job.Library == string(vef.NCCL) }

// eachStreamSlice calls add for each shown collective of a job under NCCL, with the first of its task's streams, from
// 0, on which it overlaps no other. Every call gives the same streams.
func (t *timeline) eachStreamSlice(
	ctx context.Context, add func(task *shownTask, stream int, c *replay.Collective, from, to nanoseconds),
) error {
	jobs := t.run.Manifest().Jobs
	if !slices.ContainsFunc(jobs, usesNCCL) {
		return nil
	}
	rows := rewind(ctx, t.run, &folder.Collectives)
	defer rows.stop()
	takenFrom := map[*shownTask][]nanoseconds{} // by stream: the start of its earliest slice so far
	for c := rows.take(); c != nil; c = rows.take() {
		task := t.byNumber[[2]int{c.Job, c.Task}]
		from, to, isShown := t.clip(c.Entry, c.Exit)
		if task == nil || !isShown || !usesNCCL(jobs[c.Job]) {
			continue
		}
		stream := slices.IndexFunc(takenFrom[task], func(start nanoseconds) bool { return start >= to })
		if stream < 0 {
			stream, takenFrom[task] = len(takenFrom[task]), append(takenFrom[task], 0)
		}
		takenFrom[task][stream] = from
		add(task, stream, c, from, to)
	}
	return rows.err
}

// countStreams finds how many streams each task needs, so that its tracks can be numbered together.
func (t *timeline) countStreams(ctx context.Context) error {
	return t.eachStreamSlice(ctx, func(task *shownTask, stream int, _ *replay.Collective, _, _ nanoseconds) {
		task.streams = max(task.streams, stream+1)
	})
}

// stream returns the track of one of the task's streams. Those lie just below its operations.
func (task *shownTask) stream(index int) track {
	return track{task.operations.pid, task.operations.tid + 1 + index}
}

func (t *timeline) writeStreams(ctx context.Context) error {
	for _, task := range t.tasks {
		for stream := range task.streams {
			t.nameTrack(task.stream(stream), fmt.Sprintf("task %d (collectives)", task.Task.Task))
		}
	}
	return t.eachStreamSlice(ctx, func(task *shownTask, stream int, c *replay.Collective, from, to nanoseconds) {
		a := collectiveArgs(c)
		a["id"] = c.ID
		if c.Exit < 0 {
			a["unfinished"] = true
		}
		t.slice(task.stream(stream), c.Op, from, to, a)
	})
}
