package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/testrun"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

func subjectOf(r *analysis.Run) *subject { return must(subjectsToDraw([]*analysis.Run{r}, 0))[0] }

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

func TestPlotsOverTimeShowOnlyTheirWindow(t *testing.T) {
	// Host 2 receives at its link's rate from the start to 6 us, and host 3 from 20 to 26 us, each from two senders.
	run := recorded(t, testrun.Trace(4, "0 0 2 3000 0 0 -1", "1 1 2 3000 0 0 -1", "2 0 3 3000 0 20000 -1", "3 1 3 3000 0 20000 -1"), testrun.Simple)
	r, shown := subjectOf(run), window{22 * unit.Microsecond, 24 * unit.Microsecond}
	points := must(throughputLines(t.Context(), r, shown))[0].Points
	if first, last := points[0], points[len(points)-1]; first.X != 22e6 || last.X != 24e6 || math.Abs(first.Y/8e9-1) > 1e-9 {
		t.Errorf("the throughput goes from %v to %v", first, last)
	}
	if names := must(queueMaps(t.Context(), r, shown))[0].Names; !slices.Equal(names, []string{"7 (switch0 to host3)"}) {
		t.Errorf("the queues are those of %q", names)
	}
	for kind, want := range map[string]string{"cdf": "are for throughput, queues and timeline", "timeline": "start earlier"} {
		if err := Plot(t.Context(), io.Discard, "svg", kind, PlotOptions{From: unit.Second}, run); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestTicksOfALateWindowKeepTheirDigits(t *testing.T) {
	a := window{650 * unit.Millisecond, 650*unit.Millisecond + unit.Microsecond}.axis()
	if got := a.Format(650_000_200_000); got != "650.0002 ms" {
		t.Errorf("got %s", got)
	}
}
