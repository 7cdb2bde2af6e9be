package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/testrun"
	"github.com/vefkit/vefkit/netmodel/unit"
)

func subjectOf(r *analysis.Run) *subject { return must(subjectsToDraw([]*analysis.Run{r}, 0))[0] }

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
	for kind, want := range map[string]string{"cdf": "are for throughput, queues and timeline", "timeline": "so it has nothing from 1s on"} {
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

func TestEmptyPlotsSpeakOnlyOfTheirWindow(t *testing.T) {
	r := subjectOf(recorded(t, lateSender, testrun.Simple+"job.0.library=none")) // its message leaves at 1 us
	for shown, want := range map[window]string{
		{100 * unit.Nanosecond, 900 * unit.Nanosecond}: "No packet came to a switch between 100 ns and 900 ns.",
		{0, r.End()}: "No packet came to a switch.",
	} {
		if got := must(queueMaps(t.Context(), r, shown))[0].Empty; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
