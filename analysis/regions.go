package analysis

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// A RegionTime says where the time in one of a program's regions went, with that of the regions inside it. Its times
// are picoseconds, and means over all tasks of the job unless their names say otherwise.
type RegionTime struct {
	// Region is the path, and Depth counts the regions that enclose it.
	Region string `json:"region"`
	Depth  int    `json:"depth"`
	// Occurrences is the most times that one task entered it.
	Occurrences int64 `json:"occurrences"`
	// Time is Compute + Wait.
	Time    float64 `json:"time_ps"`
	Compute float64 `json:"compute_ps"`
	// MaxCompute is the computation of BusiestTask, which computed longest in it.
	MaxCompute  float64 `json:"max_compute_ps"`
	BusiestTask int     `json:"busiest_task"`
	// Imbalance adds up, over the occurrences, how much longer the slowest task computed in each than the mean. It also
	// shows a region whose slowest task changes.
	Imbalance float64 `json:"imbalance_ps"`
	WaitStates
	// Ideal is its Time on an ideal network. It is nil if the job has no such time.
	Ideal *float64 `json:"ideal_ps"`
	// LongestOccurrence is the one in which a task stayed longest, and LongestTime is how long that was.
	LongestOccurrence int64     `json:"longest_occurrence"`
	LongestTime       unit.Time `json:"longest_time_ps"`

	first        unit.Time // when a task first entered it
	byTask       []regionTask
	own          WaitStates // without the regions inside
	ownImbalance float64    // what those do not account for
}

// A regionTask is what one task did in a region.
type regionTask struct {
	occurrences int64
	// compute includes the regions inside, and ownCompute does not. Both are picoseconds.
	compute, ownCompute float64
}

// task returns what a task did in the region.
func (r *RegionTime) task(task int) *regionTask {
	if task >= len(r.byTask) {
		r.byTask = append(r.byTask, make([]regionTask, task+1-len(r.byTask))...)
	}
	return &r.byTask[task]
}

// ownExcess returns how much longer a task computed in the region itself than the mean of so many tasks.
func (r *RegionTime) ownExcess(task, tasks int) float64 {
	var sum float64
	for i := range r.byTask {
		sum += r.byTask[i].ownCompute
	}
	if task >= len(r.byTask) {
		return -sum / float64(tasks)
	}
	return r.byTask[task].ownCompute - sum/float64(tasks)
}

// A regionTally accumulates the regions of one job.
type regionTally struct {
	byPath map[string]*RegionTime
	open   map[occurrenceKey]openOccurrence // those that some task has yet to finish
}

type occurrenceKey struct {
	region *RegionTime
	number int64
}

// An openOccurrence is what the tasks so far have computed in one occurrence of a region.
type openOccurrence struct {
	tasks   int
	longest unit.Time
}

// maxOpenOccurrences bounds the memory for regions that only some tasks enter. Beyond it the open occurrences are
// forgotten, so that one that other tasks finish later counts twice.
const maxOpenOccurrences = 1 << 18

// addToOccurrence adds to the region's Imbalance by how much a visit is the longest of its occurrence so far. Imbalance
// thus becomes the sum of the longest computations, from which complete takes the mean.
func (t *regionTally) addToOccurrence(r *RegionTime, v *replay.Visit, tasks int) {
	if t.open == nil || len(t.open) > maxOpenOccurrences {
		t.open = map[occurrenceKey]openOccurrence{}
	}
	key := occurrenceKey{r, v.Occurrence}
	o := t.open[key]
	r.Imbalance += float64(max(v.Compute-o.longest, 0))
	if o.tasks+1 < tasks {
		t.open[key] = openOccurrence{o.tasks + 1, max(o.longest, v.Compute)}
	} else {
		delete(t.open, key)
	}
}

// addVisit counts a row of the regions table, which lasted for the given time, in a job of so many tasks.
func (t *regionTally) addVisit(v *replay.Visit, length unit.Time, tasks int) {
	r := t.byPath[v.Region]
	if r == nil {
		if t.byPath == nil {
			t.byPath = map[string]*RegionTime{}
		}
		r = &RegionTime{Region: v.Region, Depth: v.Depth, first: v.Start, LongestTime: -1}
		t.byPath[v.Region] = r
	}
	r.first, r.Time = min(r.first, v.Start), r.Time+float64(length)
	if length > r.LongestTime {
		r.LongestOccurrence, r.LongestTime = v.Occurrence, length
	}
	t.addToOccurrence(r, v, tasks)
	task := r.task(v.Task)
	task.occurrences++
	task.compute += float64(v.Compute)
	task.ownCompute += float64(v.Compute)
}

// addWait counts a wait for its innermost region. All visits must have been added.
func (t *regionTally) addWait(w *replay.Wait, length unit.Time) {
	if r := t.byPath[w.Region]; r != nil {
		r.own.add(w, length)
	}
}

// tree completes the regions of a job with so many tasks, and returns them in the order of [TaskTime.Regions].
func (t *regionTally) tree(tasks int, ideal map[string]float64) []*RegionTime {
	all := slices.SortedFunc(maps.Values(t.byPath), func(a, b *RegionTime) int {
		return cmp.Or(cmp.Compare(a.first, b.first), strings.Compare(a.Region, b.Region))
	})
	children := map[*RegionTime][]*RegionTime{}
	for _, r := range all {
		path, _ := folder.SplitRegion(r.Region)
		parent := t.byPath[path]
		children[parent] = append(children[parent], r)
	}
	ordered := make([]*RegionTime, 0, len(all))
	var descend func(r *RegionTime)
	descend = func(r *RegionTime) {
		ordered = append(ordered, r)
		r.complete(tasks, ideal)
		for _, child := range children[r] {
			descend(child)
			r.absorb(child)
		}
	}
	for _, r := range children[nil] {
		descend(r)
	}
	return ordered
}

// complete turns the region's sums into means. Its WaitStates then lack only those of the regions inside.
func (r *RegionTime) complete(tasks int, ideal map[string]float64) {
	for i, task := range r.byTask {
		r.Occurrences, r.Compute = max(r.Occurrences, task.occurrences), r.Compute+task.compute
		if task.compute > r.MaxCompute {
			r.MaxCompute, r.BusiestTask = task.compute, i
		}
	}
	r.Time, r.Compute = r.Time/float64(tasks), r.Compute/float64(tasks)
	r.Imbalance = max(r.Imbalance-r.Compute, 0)
	r.ownImbalance = r.Imbalance
	r.own.toMeans(tasks)
	r.WaitStates = r.own
	if time, known := ideal[r.Region]; known {
		r.Ideal = &time
	}
}

// absorb adds the waits of a region inside, and takes its computation and its imbalance out of the region's own.
func (r *RegionTime) absorb(child *RegionTime) {
	r.ownImbalance -= child.Imbalance
	for i, part := range child.parts() {
		*r.parts()[i] += *part
	}
	for i, task := range child.byTask {
		r.task(i).ownCompute -= task.compute
	}
}
