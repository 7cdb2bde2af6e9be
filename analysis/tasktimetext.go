package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/words"
)

// maxRegionInTable is the most characters of a region's name in a table. The JSON has the whole path.
const maxRegionInTable = 48

// A waitState is one part of the waits, as the text names it.
type waitState struct {
	name string
	time float64
}

// lateStates returns the parts of the waits that were for other tasks.
func (s *WaitStates) lateStates() []waitState {
	return []waitState{
		{"for late senders", s.LateSender}, {"for late receivers", s.LateReceiver}, {"at collectives", s.AtCollective},
	}
}

// states returns the parts of the waits. That of the unfinished ones is there only if it is above 0.
func (s *WaitStates) states() []waitState {
	states := append(s.lateStates(), waitState{"for transfer", s.Transfer})
	if s.Unfinished > 0 {
		states = append(states, waitState{"unfinished", s.Unfinished})
	}
	return states
}

// shares returns a phrase for each part of the waits that is above 0, with its share of them.
func (s *WaitStates) shares() (phrases []string) {
	for _, state := range s.states() {
		if state.time > 0 {
			phrases = append(phrases, words.Percent(state.time/s.Wait)+" "+state.name)
		}
	}
	return phrases
}

// longestRegions returns at most top regions in the order of Regions: those that took longest. Since a region takes no
// longer than the one around it, that is among them too.
func (t *TaskTime) longestRegions(top int) []*RegionTime {
	longest := topN(slices.Clone(t.Regions), top, func(a, b *RegionTime) int { return cmp.Compare(b.Time, a.Time) })
	isShown := map[*RegionTime]bool{}
	for _, r := range longest {
		isShown[r] = true
	}
	return slices.DeleteFunc(slices.Clone(t.Regions), func(r *RegionTime) bool { return !isShown[r] })
}

// cell returns the region's name, with a dot for each region around it.
func (r *RegionTime) cell() string {
	_, name := folder.SplitRegion(r.Region)
	return strings.Repeat(". ", r.Depth) + document.Shortened(name, maxRegionInTable)
}

// regionTimeTable says how long the regions took.
func (t *TaskTime) regionTimeTable(top int) document.Table {
	regions := t.longestRegions(top)
	table := document.Table{
		Caption: fmt.Sprintf("A task's mean time by region in job %d", t.Job) +
			cutNote(len(regions), int64(len(t.Regions)), "longest"),
		Header: []string{"region", "count", "time", "share", "computing", "waiting", "longest", "in occurrence"},
		Labels: 1,
	}
	for _, r := range regions {
		table.Add(r.cell(), words.Whole(r.Occurrences), words.Duration(r.Time),
			words.Percent(folder.Share(r.Time, t.Compute+t.Wait)), words.Duration(r.Compute), words.Duration(r.Wait),
			r.LongestTime.Rounded(), words.Whole(r.LongestOccurrence))
	}
	return table
}

// regionWaitTable says why the regions took as long as they did.
func (t *TaskTime) regionWaitTable(top int) document.Table {
	regions := t.longestRegions(top)
	table := document.Table{
		Caption: "The same by region" + cutNote(len(regions), int64(len(t.Regions)), "longest"), Labels: 1,
		Header: []string{
			"region", "time", "ideal", "balance", "late sender", "late receiver", "collective", "transfer",
		},
	}
	for _, r := range regions {
		row := []string{r.cell(), words.Duration(r.Time), "-", "-"}
		if r.Ideal != nil {
			row[2] = words.Duration(*r.Ideal)
		}
		if r.MaxCompute > 0 {
			row[3] = words.Percent(r.Compute / (r.Compute + r.Imbalance))
		}
		for _, time := range []float64{r.LateSender, r.LateReceiver, r.AtCollective, r.Transfer} {
			cell := "-"
			if time > 0 {
				cell = words.Duration(time)
			}
			row = append(row, cell)
		}
		table.Add(row...)
	}
	return table
}

// tables says why the job's tasks waited, where, and for whom.
func (t *TaskTime) tables(top int) []document.Table {
	parts := document.Table{Header: []string{"part", "share", "mean"}, Labels: 1}
	add := func(name string, time float64) {
		parts.Add(name, words.Percent(folder.Share(time, t.Compute+t.Wait)), words.Duration(time))
	}
	add("computing", t.Compute)
	for _, state := range t.states() {
		add("waiting "+state.name, state.time)
	}
	late := document.Table{
		Caption: "Tasks that others wait for" + cutNote(len(t.LateTasks), int64(len(t.allLateTasks)), "worst"),
		Header:  []string{"task", "host", "waited for", "holds up", "is held up", "difference", "computes"}, Labels: 2,
	}
	for _, task := range t.LateTasks {
		added := words.SignedDuration(float64(task.added()))
		late.Add(fmt.Sprint(task.Task), cmp.Or(task.HostName, fmt.Sprint(task.Host)), words.Duration(task.WaitedFor),
			task.HoldingUp.Rounded(), task.OwnLateWait.Rounded(), added, task.Compute.Rounded())
	}
	return []document.Table{parts, t.regionWaitTable(top), late}
}
