package report

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/matrix"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// The most rows of a picture of tasks, and its columns over time.
const (
	taskRows    = 128
	taskColumns = 1200
)

// operations returns what a task can spend its time on, with the colour that each has in every picture. Computation
// comes first and is pale, so that the waits stand out. The last stands for any operation of a later release. The
// colours are from the schemes of Okabe and Ito, and of Paul Tol.
func operations() []chart.Category {
	rgb := func(c uint32) color.NRGBA { return color.NRGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), 255} }
	return []chart.Category{
		{Name: "compute", Colour: rgb(0xd3dae3)},
		{Name: "progress", Colour: rgb(0x222222)},
		{Name: "send", Colour: rgb(0x0072b2)},
		{Name: "receive", Colour: rgb(0xe69f00)},
		{Name: "barrier", Colour: rgb(0xcc3311)},
		{Name: "allreduce", Colour: rgb(0x009e73)},
		{Name: "reduce", Colour: rgb(0x332288)},
		{Name: "broadcast", Colour: rgb(0x56b4e9)},
		{Name: "alltoall", Colour: rgb(0xaa4499)},
		{Name: "alltoallv", Colour: rgb(0xffaabb)},
		{Name: "allgather", Colour: rgb(0xf0e442)},
		{Name: "gather", Colour: rgb(0x999933)},
		{Name: "scatter", Colour: rgb(0x663333)},
		{Name: "reduce_scatter", Colour: rgb(0x225522)},
		{Name: unknownCollective, Colour: rgb(0x9988dd)},
		{Name: "other", Colour: rgb(0x888888)},
	}
}

// timelinePanel returns a picture of what each task did when.
func timelinePanel(ctx context.Context, r *subject, shown window) (chart.Panel, error) {
	bands, err := operationBands(ctx, r, shown)
	if err != nil {
		return chart.Panel{}, err
	}
	return bands.Panel(), nil
}

// operationBands divides the tasks' time among the operations. The tasks are in order of their jobs, with a row for
// each, or for several neighbours if there are more than taskRows.
func operationBands(ctx context.Context, r *subject, shown window) (chart.Bands, error) {
	first := []int{0} // by job: the index of its first task among all tasks
	for _, j := range r.Manifest().Jobs {
		first = append(first, first[len(first)-1]+max(j.Tasks, 0))
	}
	tasks, bins := first[len(first)-1], shown.bins(taskColumns)
	perRow := max((tasks+taskRows-1)/taskRows, 1)
	rows := (tasks + perRow - 1) / perRow

	const compute = 0
	all := operations()
	totals, whole := make([]float64, len(all)), 0.0 // by operation, and of all: the tasks' time in the window
	// add counts some of a task's time for an operation, or with a sign of -1 takes it back.
	add := func(operation int, sign float64, job, task int, from, until unit.Time) {
		length := shown.overlap(from, r.OrEnd(until))
		if job < 0 || job >= len(r.Manifest().Jobs) || task < 0 || first[job]+task >= first[job+1] || length == 0 {
			return
		}
		if all[operation].Shares == nil {
			all[operation].Shares = matrix.Grid(rows, bins.count)
		}
		row := (first[job] + task) / perRow
		cell := bins.width * float64(min(perRow, tasks-row*perRow))
		for bin, part := range bins.over(from, r.OrEnd(until)) {
			all[operation].Shares[row][bin] += sign * part / cell
		}
		totals[operation], whole = totals[operation]+sign*float64(length), whole+sign*float64(length)
	}
	addTask := func(t *replay.Task) { add(compute, 1, t.Job, t.Task, t.Start, t.Finish) }
	addWait := func(w *replay.Wait, _ *replay.Collective) {
		operation := slices.IndexFunc(all, func(c chart.Category) bool { return c.Name == w.Kind })
		if operation < 0 {
			operation = len(all) - 1
		}
		add(compute, -1, w.Job, w.Task, w.Start, w.End)
		add(operation, 1, w.Job, w.Task, w.Start, w.End)
	}
	err := cmp.Or(folder.Scan(ctx, r.Run, &folder.Tasks, addTask), rewindWaits(ctx, r.Run, addWait))

	bands := chart.Bands{
		Title: "Task timeline: " + r.Name(), Empty: shown.limit("No task computed or waited", r.End()),
		X: shown.axisWithEvents(r), Y: taskAxis(first, rows*perRow),
	}
	if perRow > 1 {
		bands.Y.Label += " (" + words.Whole(perRow) + " to a row)"
	}
	for i, c := range all {
		if totals[i] > 0 {
			c.Name += " " + words.Percent(totals[i]/whole)
			bands.Categories = append(bands.Categories, c)
		}
	}
	return bands, err
}

// taskAxis returns an axis with the given number of places, on which each job's tasks begin at its element of first.
// The last element is the number of all tasks. With several jobs, a tick has the job and the task's own number in it.
func taskAxis(first []int, places int) chart.Axis {
	a, jobs := indexAxis("task", places), len(first)-1
	if jobs < 2 {
		return a
	}
	const mostTicks = 16
	step := 1 // the least distance between two ticks
	for step*mostTicks < places {
		step *= 2
	}
	a.Label, a.Ticks = "job:task", []float64{}
	free := 0 // the first place that is far enough from the last tick
	for job := range jobs {
		// A job's first task gets a tick if there is room, and its later ones only where they leave room for the next.
		for place := first[job]; place < first[job+1]; place += step {
			if place >= free && (place == first[job] || place+step <= first[job+1]) {
				a.Ticks, free = append(a.Ticks, float64(place)), place+step
			}
		}
	}
	a.Format = func(place float64) string {
		next, _ := slices.BinarySearch(first, int(place)+1)
		return fmt.Sprintf("%d:%d", next-1, int(place)-first[next-1])
	}
	return a
}
