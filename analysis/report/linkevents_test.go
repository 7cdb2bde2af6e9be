package report

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/testrun"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// impairedRun sends a megabyte at 8 Gb/s to a host whose link has half that rate from 200 us on, and is down from 600
// to 800 us. The last event comes after the run's end.
func impairedRun(t *testing.T, host string) *analysis.Run {
	edges := filepath.Join(t.TempDir(), "fabric.edges")
	must(0, os.WriteFile(edges, []byte("hosts a "+host+"\na s\n"+host+" s\n"), 0o666))
	link := host + "-s "
	events := testrun.Events(link+"200us rate=4Gbps", link+"600us state=down", link+"800us state=up",
		link+"1s rate=full")
	trace := testrun.Trace(2, "0 0 1 1000000 0 0 -1", "1 1 1 0 0 1000000 -1")
	return recorded(t, trace, testrun.Simple+"link.detect_delay=100us topology.path="+edges+events)
}

func TestPlotsMarkLinkEvents(t *testing.T) {
	r := impairedRun(t, "<b>")
	plot := func(kind string, opts PlotOptions) string {
		var svg strings.Builder
		must(0, Plot(t.Context(), &svg, "svg", kind, opts, r))
		return svg.String()
	}
	const slows, goesDown = "200 us: &lt;b&gt;-s is slowed to 4Gbps", "600 us: &lt;b&gt;-s goes down"
	for _, kind := range []string{"throughput", "queues", "timeline"} {
		all, part := plot(kind, PlotOptions{}), plot(kind, PlotOptions{From: 300 * unit.Microsecond})
		if !strings.Contains(all, slows) || !strings.Contains(all, "700 us: ") || strings.Contains(all, "regains") {
			t.Errorf("%s does not have just the events that the run reached", kind)
		}
		if strings.Contains(part, slows) || !strings.Contains(part, goesDown) {
			t.Errorf("%s does not have just the events of its window", kind)
		}
	}
	if !strings.Contains(plot("links", PlotOptions{}), "has link events") {
		t.Error("the fabric's picture marks no link")
	}
	var page strings.Builder
	must(0, WritePage(t.Context(), &page, 0, r))
	text := strings.ReplaceAll(page.String(), "<wbr>", "")
	if strings.Contains(text, "<b>-s") || !strings.Contains(text, "The link &lt;b&gt;-s was") {
		t.Error("the link's name is markup in the page, or missing")
	}
}

func TestThroughputIsWhatAnImpairedLinkCarries(t *testing.T) {
	s := must(subjectsToDraw([]*analysis.Run{impairedRun(t, "b")}, 0))[0]
	for fromUS, want := range map[unit.Time]float64{50: 8e9, 400: 4e9, 620: 0, 720: 0} {
		from := fromUS * unit.Microsecond
		points := must(throughputLines(t.Context(), s, window{from, from + 40*unit.Microsecond}))[0].Points
		var mean float64
		for _, p := range points {
			mean += p.Y / float64(len(points))
		}
		if math.Abs(mean-want) > 1e6 {
			t.Errorf("from %v the hosts receive %g b/s, want %g", from, mean, want)
		}
	}
}

func TestTimelineHasTheLinkEvents(t *testing.T) {
	got := importTimeline(t, impairedRun(t, "b"), TimelineOptions{Tasks: []int{0}, Until: 900 * unit.Microsecond})
	// The hosts have the ports 0 and 1, and the switch 2 and 3.
	if diff := cmp.Diff([]string{
		"b-s (rate): slowed to 4Gbps 200000-900000 map[port:1 reverse_port:3]",
		"b-s (routing): link_detected 700000-700000 map[port:1 reverse_port:3]",
		"b-s (state): down 600000-800000 map[port:1 reverse_port:3]",
	}, describe(got.slices)); diff != "" {
		t.Error(diff)
	}
}
