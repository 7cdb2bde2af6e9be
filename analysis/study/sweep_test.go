package study

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// lone is a message of 1,000 bytes.
const lone = "VEF3 2 1 0 0 0 0 1000\n0 0 1 1000 0 0 -1\n"

func (b bench) expect(table string, want map[string]string) {
	b.Helper()
	for name, values := range want {
		if got := fmt.Sprint(b.Column(table, name)); got != values {
			b.Errorf("%s.%s is %s, want %s", table, name, got, values)
		}
	}
}

func TestEveryCombinationOfEveryVariant(t *testing.T) {
	b := newBench(t)
	b.Write("a, b.vef", lone)
	b.run(`traces = ["a, b.vef"]` + simple + `
		[[variant]]
		name = "Plain"
		[[variant]]
		name = "slow & late"
		"link.rate" = "4Gbps"
		host.latency = "1us"
		[vary]
		"packet.header" = [0, 100]
		link.delay = ["100ns", "1us"]`)
	b.expect("runs", map[string]string{
		"run": "[plain_header-0_delay-100ns plain_header-0_delay-1us plain_header-100_delay-100ns plain_header-100_delay-1us " +
			"slow-late_header-0_delay-100ns slow-late_header-0_delay-1us slow-late_header-100_delay-100ns slow-late_header-100_delay-1us]",
		"makespan_ps":   "[1200000 3000000 1300000 3100000 3200000 5000000 3400000 5200000]",
		"packet.header": "[0 0 100 100 0 0 100 100]",
		"link.delay_ps": "[100000 1000000 100000 1000000 100000 1000000 100000 1000000]",
		"link.rate":     "[8Gbps 8Gbps 8Gbps 8Gbps 4Gbps 4Gbps 4Gbps 4Gbps]",
		"host.latency":  "[<nil> <nil> <nil> <nil> 1us 1us 1us 1us]",
		"accepted_load": "[<nil> <nil> <nil> <nil> <nil> <nil> <nil> <nil>]",
	})
}

func TestOnlyWhatChangedIsRunAgain(t *testing.T) {
	b := newBench(t)
	b.Write("a.vef", lone)
	b.Write("b.vef", lone+"\n")
	b.Write("sizes.cdf", "100 0\n200 1\n")
	b.Write("fabric.toml", `link.delay = "50ns"`)
	study := `fabric = "fabric.toml"
		[[workload]]
		kind = "flows"
		hosts = 2
		sizes = "sizes.cdf"
		load = 0.1
		duration = "1us"
		[vary]
		traces = ["a.vef", "b.vef"]
		seed = [1, 2]`
	step := func(what string, pending, retired int) {
		t.Helper()
		sweep, results := b.run(study)
		folders := must(filepath.Glob(filepath.Join(b.Out, "runs", "*")))
		if len(sweep.Pending) != pending || sweep.Retired != retired || len(results.Problems) > 0 || len(folders) != sweep.Runs {
			t.Errorf("%s: got %+v with %d folders, want %d pending and %d retired", what, sweep, len(folders), pending, retired)
		}
	}
	step("at first", 4, 0)
	step("again", 0, 0)
	study = strings.Replace(study, "[1, 2]", `"0-2"`, 1)
	step("a further seed", 2, 0)
	study += "\n\"switch.latency\" = [\"100ns\", \"0ns\"]" // the first is the preset's
	step("a further key", 6, 0)
	b.Write("b.vef", lone+"\n\n")
	step("a changed trace", 6, 6)
	b.Write("b.vef", lone+"\n")
	step("and back", 0, 6)
	b.Write("fabric.toml", "# the same\n"+`link.delay = "0.05us"`)
	step("a comment", 0, 0)
	must(0, os.Truncate(filepath.Join(b.Out, "runs", "run=traces-a.vef_seed-1_latency-0ns", "messages.parquet"), 0))
	step("a damaged table", 1, 1)
	must(0, os.RemoveAll(filepath.Join(b.Out, "traces")))
	step("without the generated traces", 0, 0)
	moved := newBench(t)
	must(0, os.CopyFS(moved.Dir, os.DirFS(b.Dir)))
	b = moved
	step("elsewhere", 0, 0)
	b.Write("sizes.cdf", "100 0\n300 1\n")
	step("a changed distribution", 12, 12)
	b.Write("fabric.toml", `link.delay = "60ns"`)
	step("a changed fabric", 12, 12)
}

func TestAFailedRunStopsNoOther(t *testing.T) {
	b := newBench(t)
	b.Write("good.vef", lone)
	b.Write("late.vef", lone+"\n")
	b.Write("stuck.vef", "VEF3 2 2 0 0 0 0 1000\n0 0 1 8 2 0 1\n1 1 0 8 2 0 0\n")
	const study = simple + "[vary]\n" + `traces = ["stuck.vef", "late.vef", "good.vef", ["good.vef", "good.vef"]]`
	must(b.plan(study))
	b.Write("late.vef", lone+"\n\n")
	for n := range 3 {
		if _, err := Work(t.Context(), b.Out, n, 1, nil); (err != nil) != (n == 1) {
			t.Errorf("order %d gives %v", n, err)
		}
	}
	results := must(Collect(t.Context(), b.Out))
	b.expect("runs", map[string]string{"status": "[deadlock failed complete missing]", "makespan_ps": "[0 <nil> 1200000 <nil>]"})
	if why := fmt.Sprint(b.Column("runs", "error")); !regexp.MustCompile(`(?s)stuck.vef:2.*late.vef has changed.*<nil>`).MatchString(why) {
		t.Errorf("the errors are %s", why)
	}
	if plot := results.Plots[0]; len(results.Problems) != 3 || plot.LeftOut != 3 || len(plot.Lines[0].Points) != 1 {
		t.Errorf("got %v", results)
	}
	if sweep, _ := b.run(study); len(sweep.Pending) != 2 { // a deadlock would come again
		t.Errorf("then %v are run", sweep.Pending)
	}
	b.expect("runs", map[string]string{"status": "[deadlock complete complete complete]"})
}

// Two equal messages share host 0's link, so the later ends after twice the time on the wire.
func TestSlowdownFromSharing(t *testing.T) {
	b := newBench(t)
	b.Write("a.vef", "VEF3 2 1 0 0 0 0 1000\n0 0 1 100000 0 0 -1\n")
	b.run(`alone = true
		traces = ["a.vef", "a.vef", "a.vef"]` + simple + `
		host.slots = 2
		job = [{ hosts = "0,1", placement = "spread" }, { hosts = "0,2", placement = "spread" }, { hosts = "3,4", placement = "spread", start = "5us" }]`)
	b.expect("jobs", map[string]string{
		"time_ps": "[199200000 200200000 100200000]", "alone_time_ps": "[100200000 100200000 100200000]",
		"sharing_slowdown": fmt.Sprint([]float64{1992.0 / 1002, 2002.0 / 1002, 1}),
	})

	b = newBench(t)
	component := "[[component]]\nkind = \"pattern\"\npattern = \"shift\"\nsize = 100000\nname = %q\nhosts = %q\n"
	b.Write("mix.toml", fmt.Sprintf(component+component+component, "a/b", "0-1", "a b", "0-1", "apart", "2-3"))
	b.run("alone = true\n[workload]\nmix = \"mix.toml\"" + simple)
	b.expect("components", map[string]string{"component": "[a b a/b apart]", "alone_duration_mean_ps": "[1.002e+08 1.002e+08 1.002e+08]"})
	for i, want := range []float64{2, 2, 1} {
		if got := b.Column("components", "sharing_slowdown")[i].(float64); math.Abs(got-want) > 0.015 {
			t.Errorf("component %d is slowed %v times, want %v", i, got, want)
		}
	}
}

// A link carries at most its rate, whatever is offered.
func TestAcceptedLoad(t *testing.T) {
	b := newBench(t)
	b.run(`[[workload]]
		kind = "pattern"
		pattern = "shift"
		hosts = 4
		size = 1000
		rate = "8Gbps"
		arrivals = "periodic"
		duration = "2ms"` + simple + `
		replay = { warmup = "1ms", until = "2ms" }
		[vary]
		workload.load = [0.25, "50%", 2]`)
	for _, table := range []string{"runs", "jobs", "components"} {
		for i, want := range []float64{0.25, 0.5, 1} {
			if got := b.Column(table, "accepted_load")[i].(float64); math.Abs(got-want) > 0.001 { // one message in the window's 1,000
				t.Errorf("%s: row %d accepts %v, want %v", table, i, got, want)
			}
		}
		b.expect(table, map[string]string{"workload.load": "[0.25 0.5 2]", "offered_load": "[0.25 0.5 2]"})
	}
}

// Tables of Student's t give 12.706 for one degree of freedom, and 2.776 for four.
func TestConfidenceIntervals(t *testing.T) {
	for _, c := range []struct {
		ys           []float64
		mean, margin float64
	}{{[]float64{1, 3}, 2, 12.706}, {[]float64{1, 2, 3, 4, 5}, 3, 2.776 * math.Sqrt(2.5/5)}, {[]float64{0.1, 0.1, 0.1}, 0.1, 0}} {
		if p := newPoint("", c.ys); p.Mean != c.mean || math.Abs(*p.Margin-c.margin) > 1e-3*c.margin {
			t.Errorf("%v: got %v ± %v, want %v ± %v", c.ys, p.Mean, *p.Margin, c.mean, c.margin)
		}
	}
	if p := newPoint("", []float64{7}); p.Margin != nil {
		t.Errorf("one seed has the margin %v", *p.Margin)
	}
}

func TestPlotsAverageOverSeedsOnly(t *testing.T) {
	b := newBench(t)
	b.Write("a.vef", lone)
	const script = "<script>alert(1)</script>"
	_, results := b.run(`traces = ["a.vef"]` + simple + `
		[[variant]]
		name = "` + script + `"
		[[variant]]
		name = "late"
		host.latency = "1us"
		[vary]
		seed = [1, 2, 3]
		link.delay = ["1us", "100ns"]
		packet.header = [0, 50]
		[[plot]]
		file = "a.svg"
		x = "link.delay"
		y = "time_ps"
		job = 0
		where.packet.header = 0`)
	zero := new(0.0)
	want := []Line{
		{Name: script, Points: []Point{{"100ns", "", 1.2e6, zero, 3}, {"1us", "", 3e6, zero, 3}}, values: []string{script}},
		{Name: "late", Points: []Point{{"100ns", "", 2.2e6, zero, 3}, {"1us", "", 4e6, zero, 3}}, values: []string{"late"}},
	}
	if diff := cmp.Diff(want, results.Plots[0].Lines, cmp.AllowUnexported(Line{})); diff != "" {
		t.Error(diff)
	}
	if svg := string(must(os.ReadFile(filepath.Join(b.Out, "a.svg")))); strings.Contains(svg, "<script") || !strings.Contains(svg, "&lt;script") {
		t.Error("the name of a variant is not text in the figure")
	}
}

func TestSeedsAloneMakeOneMean(t *testing.T) {
	b := newBench(t)
	b.Write("a.vef", lone)
	_, results := b.run(`traces = ["a.vef"]` + simple + "[vary]\nseed = \"1-4\"")
	if diff := cmp.Diff([]Point{{"all", "", 1.2e6, new(0.0), 4}}, results.Plots[0].Lines[0].Points); diff != "" {
		t.Error(diff)
	}
	y := entry{Key: "y", Value: "messages"}
	if p := must(Gather(t.Context(), b.Out, y, entry{Key: "x", Value: "seed"})); len(p.Lines[0].Points) != 4 {
		t.Errorf("against the seed, the points are %v", p.Lines[0].Points)
	}
	if _, err := Gather(t.Context(), b.Out, y, entry{Key: "job", Value: "3"}); err == nil || !strings.Contains(err.Error(), "name one of 0, or each") {
		t.Errorf("a job that is not there gives %v", err)
	}
}

func TestEverythingIsCheckedFirst(t *testing.T) {
	const trace = `traces = ["a.vef"]` + "\n"
	const plot = trace + "[vary]\nseed = [1, 2]\n[[plot]]\n"
	for text, want := range map[string]string{
		trace + `"link.rate" = "1Gbps"`:                                   `study.toml:2: unknown key "link.rate": a study has`,
		trace + "[vary]\n\"link.rat\" = [1]":                              "study.toml:3: unknown key \"link.rat\": did you mean link.rate?",
		trace + "[vary]\nlink.rate = [\"1Gbps\", \"fast\"]":               "run rate-fast: ",
		trace + "[vary]\nisolation.scheme = [\"none\", \"dvl\"]":          "study.toml:3: isolation.scheme",
		trace + "[vary]\nlink.rate = \"1Gbps\"":                           "has no list of values",
		trace + "[vary]\nseed = []":                                       "varied over no value",
		trace + "[vary]\nseed = [1, \"1-2\"]":                             `has the value "1" twice`,
		trace + "[vary]\nseed = \"1-60000\"\njob.0.class = [0, 1]":        "the limit is 100000",
		trace + "[set]\njob.1.start = \"1us\"":                            "the last job is job.0",
		trace + "[set]\njob.0.hosts = \"0\"":                              "only 1 free slots",
		trace + "[[variant]]\nseed = 1":                                   "variant 1 has no name",
		trace + "[[variant]]\nname = \"a\"\n[[variant]]\nname = \"a\"":    "two variants are named",
		trace + "[[variant]]\nname = \"a\"\nseed = 1\n[vary]\nseed = [2]": "both varied and set",
		trace + `fabric = "rocee"`:                                        "study.toml:2: fabric: ",
		trace + "[select]\nhosts = \"0-1\"":                               "use vef-sweep select",
		`fabric = "roce"`:                                                 "study.toml: there is nothing to replay",
		"[vary]\n" + `traces = ["a.vef", "none.vef"]`:                     "none.vef",
		"[vary]\n" + `traces = ["a.vef", "bad.vef"]`:                      "bad.vef:2",
		"[[workload]]\nhosts = 4":                                         "study.toml:2: workload 0 needs either a kind",
		trace + `fabric = ""`:                                             "study.toml:2: fabric is empty",
		"[[workload]]\nkind = \"flows\"\nlod = 1":                         "study.toml:3: in the workload: unknown key \"lod\": did you mean load?",
		"[workload]\nkind = \"flows\"\nhosts = 2\nduration = \"1us\"\n[vary]\nworkload.load = [0.5, 9]": `study.toml:6: load is "9"`,
		plot + `y = "makespan"`:                                                   "study.toml:5: y is \"makespan\", which is no column of runs.parquet: did you mean makespan_ps?",
		plot + `y = "time_ps"`:                                                    "set job to one, or to each",
		plot + "y = \"drops\"\nx = \"link.rate\"":                                 "must be what the study varies",
		plot + "y = \"drops\"\nwhere.seed = 3":                                    "keeps no run",
		plot + "y = \"drops\"\nfile = \"../a.png\"":                               "a name without a folder",
		plot + "y = \"sharing_slowdown\"\nx = \"job\"":                            "add alone = true",
		plot + "y = \"messages\"\nx = \"class\"\n[set]\noutput.tables = \"none\"": "needs the messages table",
	} {
		b := newBench(t)
		b.Write("a.vef", lone)
		b.Write("bad.vef", "VEF3 2 1 0 0 0 0 1000\n0 0 7 8 0 0 -1\n")
		if _, err := b.plan(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
		if _, err := os.Stat(b.Out); err == nil {
			t.Errorf("%s\nleft a folder", text)
		}
	}
}

func TestOtherFoldersAreLeftAlone(t *testing.T) {
	b := newBench(t)
	b.Write("a.vef", lone)
	const study = `traces = ["a.vef"]` + simple
	b.run(study)
	if _, err := b.plan(study + `job.0.hosts = "0"`); err == nil {
		t.Error("a job with too few hosts is accepted")
	}
	b.expect("runs", map[string]string{"makespan_ps": "[1200000]"})

	s := must(Load(b.Write("study.toml", study+`seed = 2`)))
	if sweep := must(s.Plan(t.Context(), b.Out, Options{DryRun: true})); len(sweep.Pending) != 1 || sweep.Retired != 1 {
		t.Errorf("a dry run gives %+v", sweep)
	}
	b.expect("runs", map[string]string{"makespan_ps": "[1200000]"})

	defer must(s.Plan(t.Context(), b.Out, Options{})).Close()
	for dir, want := range map[string]string{b.Out: "another sweep is running", b.Dir: "neither empty nor the folder of a sweep"} {
		if _, err := s.Plan(t.Context(), dir, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestStudiesAsPeopleSaveThem(t *testing.T) {
	b := newBench(t)
	b.Write("é a.vef", lone)
	const study = `traces = ["é a.vef"]` + simple + "[vary]\nseed = [1, 2]\n"
	b.run(study)
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(study, "\n", "\r\n\r\n"), strings.ReplaceAll(study, " = ", "\t=\t"),
		strings.NewReplacer("[set]", "[Set]", "[vary]", "[VARY]", "seed", "Seed", "traces", "Traces", "single", "Single").Replace(study),
	} {
		if sweep, _ := b.run(text); len(sweep.Pending) > 0 || sweep.Runs != 2 {
			t.Errorf("%q gives %+v", text, sweep)
		}
	}
}

func TestDocsNameEveryColumn(t *testing.T) {
	docs := string(must(os.ReadFile("../../docs/studies.md")))
	// The percentiles are described once.
	percentile := regexp.MustCompile(`_(p50|p90|p99|p999|max)(_|$)`)
	for _, l := range resultTables() {
		for _, m := range l.metrics {
			if name := percentile.ReplaceAllString(m.name, "_mean$2"); !strings.Contains(docs, "`"+name+"`") {
				t.Errorf("%s.%s is not documented", l.name, m.name)
			}
		}
	}
}
