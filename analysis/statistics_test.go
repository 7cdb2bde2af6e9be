package analysis

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/analysis/summary"
)

// Two queries of two answers each meet at task 2, and then task 3 sends a long message.
var queries = records(4, "0 0 2 1000 0 0 -1", "1 1 2 1000 0 0 -1", "2 0 2 1000 0 10000 -1", "3 1 2 1000 0 13000 -1", "4 3 0 19800 0 20000 -1") +
	"#@ annotations 1\n#@ label 0-3 component=query group=0 per=2\n#@ label 4 component=bulk class=1\n#@ end\n"

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }

func TestStatisticsByHand(t *testing.T) {
	r := recorded(t, queries, simple)
	s := must(r.Statistics(t.Context(), 0))
	// The hosts send 2000 B in 11.2 us, 2000 B in 14.2 us, and 19,800 B in 20 us.
	a, b, c := 2000/11.2, 2000/14.2, 19800/20.0
	if !near(s.Throughput, 23_800*8/40e-6) || !near(*s.Fairness, (a+b+c)*(a+b+c)/3/(a*a+b*b+c*c)) {
		t.Errorf("got %+v", s)
	}
	if q := s.ByComponent[1]; len(s.ByClass) != 2 || len(s.ByJob) != 1 || q.Name != "query" || q.Messages != 4 ||
		q.Duration != (summary.Distribution{Mean: 1.45e6, P50: 1.2e6, P90: 2.2e6, P99: 2.2e6, P999: 2.2e6, Max: 2.2e6}) || !near(q.Slowdown.Max, 2.2/1.2) {
		t.Errorf("got %+v", s.ByComponent)
	}
	if len(s.BySize) != 2 || s.BySize[0].MaxBytes != 1<<10 || s.BySize[1].MaxBytes != 64<<10 {
		t.Errorf("got %+v", s.BySize)
	}
	if diff := cmp.Diff([]Group{{0, "query", 2, 0, summary.Distribution{Mean: 3.2e6, P50: 2.2e6, P90: 4.2e6, P99: 4.2e6, P999: 4.2e6, Max: 4.2e6}}}, s.Groups); diff != "" {
		t.Error(diff)
	}
	s = must(r.Statistics(t.Context(), 30*us))
	if len(s.ByComponent) != 1 || s.Groups[0].Groups != 0 || !near(s.Throughput, 9900*8/10e-6) {
		t.Errorf("after a warm-up: %+v", s)
	}
	if _, err := r.Statistics(t.Context(), 40*us); err == nil || !strings.Contains(err.Error(), "leaves nothing") {
		t.Errorf("got %v", err)
	}
	if g := must(recorded(t, queries, simple+"replay.until=13.5us").Statistics(t.Context(), 0)).Groups[0]; g.Groups != 1 || g.Unfinished != 1 {
		t.Errorf("cut short: %+v", g)
	}
}

func TestGroupsAreTheSameInSeveralPasses(t *testing.T) {
	const groups = 500
	var lines []string
	for id := range 2 * groups { // group g lasts 10·g + 300 ns
		lines = append(lines, fmt.Sprint(id, id%2, 2+id%2, 100, 0, id/2*10_000+id%2*(id/2)*10, -1))
	}
	r := recorded(t, records(4, lines...)+"#@ annotations 1\n#@ label 0-999 group=7 per=2\n#@ end\n", simple)
	for _, pages := range []int{groupPages, 5} {
		if g := must(r.groups(t.Context(), 0, pages))[0]; g.Groups != groups || !near(g.Completion.Mean, (10*249.5+300)*1000) || g.Completion.Max != 5290e3 {
			t.Errorf("with room for %d pages: %+v", pages, g)
		}
	}
}

func TestComparison(t *testing.T) {
	c := must(Compare(t.Context(), 0, recorded(t, queries, simple), recorded(t, queries, simple+"link.rate=4Gbps")))
	if diff := cmp.Diff([]Difference{{"link.rate", []string{"8Gbps", "4Gbps"}}}, c.Settings); diff != "" {
		t.Error(diff)
	}
	if m := c.Metrics[0]; m.Name != "makespan_ps" || *m.Values[1] != 59.8e6 || !near(*m.Ratios[1], 59.8/40) {
		t.Errorf("got %s", c)
	}
	c = must(Compare(t.Context(), 0, recorded(t, queries, ""), recorded(t, records(4), "")))
	if !slices.ContainsFunc(c.Settings, func(d Difference) bool { return d.Key == "job.0.sha256" }) {
		t.Errorf("another trace under one name: %s", c)
	}
}

func TestTimelineByHand(t *testing.T) {
	r := recorded(t, records(2, "0 0 1 800 0 1000 -1", "1 1 1 0 2 500 0"), simple)
	type event struct {
		Name    string
		Tid     int
		TS, Dur float64
	}
	for _, c := range []struct {
		opts TimelineOptions
		want []event
	}{
		{TimelineOptions{}, []event{{"receive", 2, 0, 2}, {"compute", 1, 0, 1}, {"compute", 2, 2, 0.5}}},
		{TimelineOptions{Tasks: []int{1}, From: 1500 * ns, Until: 2100 * ns}, []event{{"receive", 2, 1.5, 0.5}, {"compute", 2, 2, 0.1}}},
	} {
		var (
			out  bytes.Buffer
			file struct{ TraceEvents []event }
		)
		must(r.WriteTimeline(t.Context(), &out, c.opts))
		must(0, json.Unmarshal(out.Bytes(), &file))
		if diff := cmp.Diff(c.want, slices.DeleteFunc(file.TraceEvents, func(e event) bool { return e.Dur == 0 })); diff != "" {
			t.Error(diff)
		}
	}
}

func TestEveryPlotOfOddRuns(t *testing.T) {
	runs := []*Run{
		recorded(t, records(1), ""), recorded(t, records(2, "0 0 1 0 0 0 -1"), "link.rate=unlimited"), recorded(t, records(2, "0 0 1 9000000 0 0 -1"), "replay.until=1us"),
		recorded(t, records(2, "0 0 1 9 0 0 -1"), "host.slots=2 host.intra_latency=0 host.intra_rate=unlimited replay.warmup=1s"),
	}
	for _, kind := range PlotKinds() {
		for _, r := range runs {
			if err := Plot(t.Context(), io.Discard, "svg", kind, 0, r); err != nil {
				t.Errorf("%s: %v", kind, err)
			}
		}
	}
	for format, start := range map[string]string{"png": "\x89PNG", "pdf": "%PDF", "svg": "<?xml"} {
		var out strings.Builder
		if err := Plot(t.Context(), &out, format, "queues", 0, runs[1]); err != nil || !strings.HasPrefix(out.String(), start) {
			t.Errorf("%s: %v", format, err)
		}
	}
	var page strings.Builder
	if err := WritePage(t.Context(), &page, 0, append(runs, recorded(t, queries, "output.tables=none"))...); err != nil || !strings.Contains(page.String(), "The plot cdf is left out") {
		t.Errorf("a report on a run without tables: %v", err)
	}
}

func TestNamesStayText(t *testing.T) {
	const attack = "<script>alert(1)</script>"
	edges := filepath.Join(t.TempDir(), "fabric.edges")
	must(0, os.WriteFile(edges, []byte("hosts a b c d\na "+attack+"\nb "+attack+"\nc "+attack+"\nd "+attack+"\n"), 0o666))
	r := recorded(t, strings.Replace(queries, "component=query", `component="`+attack+`"`, 1), simple+"topology.path="+edges)
	r.name, r.manifest.Jobs[0].Trace = attack, `"><img src=x onerror=alert(1)>`
	var page strings.Builder
	must(0, WritePage(t.Context(), &page, 0, r, r))
	if text := page.String(); strings.Contains(text, "<script") || strings.Contains(text, "<img src=x") || strings.Count(text, "&lt;script&gt;alert(1)") < 5 {
		t.Error("a name is markup in the page, or missing")
	}
	pictures := regexp.MustCompile(`base64,([^"]*)"`).FindAllStringSubmatch(strings.NewReplacer("&#43;", "+").Replace(page.String()), -1)
	if len(pictures) != len(PlotKinds()) {
		t.Fatalf("the page has %d pictures", len(pictures))
	}
	for i, picture := range pictures {
		decoder, named := xml.NewDecoder(bytes.NewReader(must(base64.StdEncoding.DecodeString(picture[1])))), false
		for token, err := decoder.Token(); !errors.Is(err, io.EOF); token, err = decoder.Token() {
			switch token := must(token, err).(type) {
			case xml.StartElement:
				if !slices.Contains([]string{"svg", "g", "path", "text", "image"}, token.Name.Local) {
					t.Errorf("%s has an element %s", PlotKinds()[i], token.Name.Local)
				}
			case xml.CharData:
				named = named || bytes.Contains(token, []byte(attack))
			}
		}
		if !named {
			t.Errorf("%s does not name the run", PlotKinds()[i])
		}
	}
}
