package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/testrun"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

func TestOperationsShareTheTasksTime(t *testing.T) {
	// Task 0 computes for 1 us. Task 1 waits for 2 us, and computes for 0.5 us.
	r := subjectOf(recorded(t, lateSender, testrun.Simple+"job.0.library=none"))
	for _, c := range []struct {
		shown  window
		legend []string
		column int     // in which the wait ends
		share  float64 // of that column that it takes
	}{
		{window{0, 2400 * unit.Nanosecond}, []string{"compute 41.2%", "receive 58.8%"}, 999, 1},
		{window{1499750, 2099750}, []string{"compute 16.6%", "receive 83.4%"}, 1000, 0.5},
	} {
		all := must(operationBands(t.Context(), r, c.shown)).Categories
		if legend := []string{all[0].Name, all[1].Name}; len(all) != 2 || !slices.Equal(legend, c.legend) {
			t.Errorf("%v: the legend starts with %q", c.shown, legend)
		}
		computing, waiting := all[0].Shares[1], all[1].Shares[1]
		if waiting[c.column] != c.share || computing[c.column] != 1-c.share || waiting[c.column+1] != 0 || all[0].Shares[0][c.column] != 0 {
			t.Errorf("%v: task 1 waits for %v and computes for %v", c.shown, waiting[c.column:][:2], computing[c.column:][:2])
		}
	}
}

func TestTasksThatShareARowFillIt(t *testing.T) {
	var lines []string
	for task := range taskRows + 1 { // two to a row, and one in the last
		lines = append(lines, fmt.Sprint(task, task, task, " 0 0 1200 -1"))
	}
	r := subjectOf(recorded(t, testrun.Trace(len(lines), lines...), testrun.Simple))
	shares := must(operationBands(t.Context(), r, window{0, r.End()})).Categories[0].Shares
	if len(shares) != taskRows/2+1 || shares[0][7] != 1 || shares[taskRows/2][7] != 1 {
		t.Errorf("%d rows, of which the first is %v full and the last %v", len(shares), shares[0][7], shares[len(shares)-1][7])
	}
}

func TestEveryCollectiveHasAColourOfItsOwn(t *testing.T) {
	all := operations()
	for op := vef.Op(0); !strings.HasPrefix(op.String(), "op "); op++ {
		if !slices.ContainsFunc(all, func(c chart.Category) bool { return c.Name == op.String() }) {
			t.Errorf("%v has no colour", op)
		}
	}
	for i, c := range all {
		if slices.ContainsFunc(all[:i], func(other chart.Category) bool { return other.Colour == c.Colour }) {
			t.Errorf("%s repeats a colour", c.Name)
		}
	}
}

func TestAgentsCollectiveIsNoReceiveWithoutItsTable(t *testing.T) {
	r := subjectOf(recorded(t, agentsBarrier, testrun.Simple+"output.tables=tasks,waits"))
	all := must(operationBands(t.Context(), r, window{0, r.End()})).Categories
	if len(all) != 2 || !strings.HasPrefix(all[1].Name, "collective ") {
		t.Errorf("the last of %d categories is %q", len(all), all[len(all)-1].Name)
	}
}

func TestTicksNameTheTasksOfEachJob(t *testing.T) {
	for _, c := range []struct {
		first []int
		want  string
	}{
		{[]int{0, 2, 2, 5}, "0=0:0 1=0:1 2=2:0 3=2:1 4=2:2"}, // job 1 has no tasks
		// Ticks are 4 apart. One for task 8 of job 0 would crowd job 1's first, and job 2's first would follow too soon.
		{[]int{0, 10, 11, 33}, "0=0:0 4=0:4 10=1:0 15=2:4 19=2:8 23=2:12 27=2:16"},
	} {
		a := taskAxis(c.first, c.first[len(c.first)-1])
		var ticks []string
		for _, place := range a.Ticks {
			ticks = append(ticks, fmt.Sprint(place, "=", a.Format(place)))
		}
		if got := strings.Join(ticks, " "); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
