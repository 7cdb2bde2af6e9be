package study

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis/internal/testrun"
)

// ratesStudy sends 1,000 bytes, which take 200 ns and 8,000 bits' time.
func (b bench) ratesStudy(vary string) string {
	b.Write("t.vef", testrun.Trace(2, "0 0 1 1000 0 0 -1"))
	return `traces = ["t.vef"]` + strings.Replace(simple, `rate = "8Gbps", `, "", 1) + "[vary]\n" + vary
}

// checkPage checks that the text of a sweep's page, with a space for each run of tags, has some phrases.
func checkPage(t *testing.T, dir string, shown int, phrases ...string) {
	t.Helper()
	r := must(OpenReport(t.Context(), dir))
	var page strings.Builder
	must(0, r.WritePage(t.Context(), &page))
	text := regexp.MustCompile(`(\s*<[^>]*>\s*)+`).ReplaceAllString(strings.ReplaceAll(page.String(), "<wbr>", ""), " ")
	if len(r.Shown) != shown || strings.Count(page.String(), ">Details of ") != 2*shown { // in a link and a heading
		t.Errorf("%d runs are shown", len(r.Shown))
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("the page lacks %q", phrase)
		}
	}
}

func TestReportOnFewRunsShowsAll(t *testing.T) {
	b := newBench(t)
	b.run(b.ratesStudy(`"link.rate" = ["8Gbps", "16Gbps"]` + "\n" + `"replay.compute_scale" = [2]`)) // one value labels nothing
	checkPage(t, b.Out, 2, "It has 2 runs, and varies link.rate.", "The column makespan_ps against link.rate.",
		"8Gbps 2 complete 1.2 us", "16Gbps 2 complete 700 ns", "Compared with link.rate=8Gbps, link.rate=16Gbps takes 0.58 times as long")
	checkPage(t, filepath.Join(firstRelease, "sweep"), 2, "8Gbps complete 13.4 us", "Details of link.rate=16Gbps")
}

func TestReportOnManyRunsShowsTheExtremes(t *testing.T) {
	b := newBench(t)
	b.run(b.ratesStudy("\"link.rate\" = [\"8Gbps\", \"4Gbps\", \"16Gbps\"]\nseed = \"1-9\""))
	checkPage(t, b.Out, 2, "All 27 runs", "4Gbps 9 complete 2.2 us", "only the shortest and the longest",
		"took 700 ns (link.rate=16Gbps, seed=1), and the longest 2.2 us (link.rate=4Gbps, seed=1)")
}

func TestReportOnRunsThatAreMissingOrStuck(t *testing.T) {
	b := newBench(t)
	study := b.ratesStudy("seed = [1, 2]")
	b.Write("t.vef", testrun.Trace(2, "0 0 1 8 2 0 1", "1 1 0 8 2 0 0"))
	must(b.plan(study))
	checkPage(t, b.Out, 0, "The figures leave out 2 runs", "2 missing -")
	must(Work(t.Context(), b.Out, 0, 1, nil))
	checkPage(t, b.Out, 1, "Runs that did not end well run status reason seed=1 deadlock")
}

func TestLabelsHaveWhatDiffers(t *testing.T) {
	b := newBench(t)
	b.run(b.ratesStudy("\"link.rate\" = [\"8Gbps\", \"16Gbps\"]\nseed = [1, 2]"))
	run := func(name string) string { return filepath.Join(b.Out, runsDir, runPrefix+name) }
	slow, fast, other := run("rate-8gbps_seed-1"), run("rate-16gbps_seed-1"), run("rate-16gbps_seed-2")
	old := filepath.Join(firstRelease, "sweep")
	check := func(dirs []string, want ...string) {
		t.Helper()
		if got := Labels(dirs); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	check([]string{slow, fast + "/", b.Dir}, "link.rate=8Gbps", "link.rate=16Gbps", "")
	check([]string{slow, other}, "link.rate=8Gbps, seed=1", "link.rate=16Gbps, seed=2")
	check([]string{slow}, "link.rate=8Gbps, seed=1")
	check([]string{fast, other, filepath.Join(old, "runs/run=rate-8gbps")}, b.Out+": seed=1", b.Out+": seed=2", old+": link.rate=8Gbps")
	must(0, os.WriteFile(filepath.Join(slow, "config.toml"), nil, 0o666))
	check([]string{slow, fast, other}, "", "seed=1", "seed=2")
}
