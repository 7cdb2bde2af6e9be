package study

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// twelveHosts is a study in which host 0 of 12 sends 1,000 bytes to the last.
func twelveHosts(b bench, rest string) string {
	b.Write("t.vef", "VEF3 12 1 0 0 0 0 1000\n0 0 11 1000 0 0 -1\n")
	return "traces = ['t.vef']\n" + rest
}

// A tree of two levels with k hosts under each leaf has 2k leaves, and k/ratio spines with a cable to each leaf.
func TestTapersOfAStudyShareTheirHosts(t *testing.T) {
	for ratios, k := range map[string]int{"1, 2, 4": 4, "'auto', 2": 4, "1, 3": 3, "1, 2, 3, 4": 12, "2, 8": 8} {
		b := newBench(t)
		sweep, results := b.run(twelveHosts(b, "[vary]\n'topology.oversubscription' = ["+ratios+"]"))
		want := map[string][]int{}
		for text := range strings.SplitSeq(ratios, ", ") {
			hosts, spines := 2*k*k, k/int(strings.Replace(text, "'auto'", "1", 1)[0]-'0')
			for name, count := range map[string]int{
				"hosts": hosts, "switches": 2*k + spines, "ports": hosts + 2*2*k*spines, "cables": hosts + 2*k*spines,
			} {
				want[name] = append(want[name], count)
			}
		}
		for name, counts := range want {
			for _, table := range []string{"runs", "jobs"} {
				if got := b.Column(table, name); fmt.Sprint(got) != fmt.Sprint(counts) {
					t.Errorf("the ratios %s have %v %s in %s, want %v", ratios, got, name, table, counts)
				}
			}
		}
		if strings.Contains(fmt.Sprint(sweep.Warnings, results.Warnings), "different sizes") {
			t.Errorf("the ratios %s are warned of: %v", ratios, sweep.Warnings)
		}
	}
}

func TestAStudySaysWhenItsMachinesDiffer(t *testing.T) {
	const single = "[set]\n'topology.kind' = 'single-switch'\n"
	for rest, want := range map[string]string{
		"[vary]\n'topology.kind' = ['fat-tree', 'torus']\nseed = [1, 2]":                   "12 or 27 hosts, depending on topology.kind,",
		"[vary]\n'topology.radix' = [6, 8, 10]":                                            "18 to 50 hosts, depending on topology.radix,",
		"[vary]\n'topology.oversubscription' = [5, 7, 3]":                                  "50 to 98 hosts",
		single + "[vary]\n'job.0.hosts' = ['0-11', 'host[8-19]']":                          "12 or 20 hosts, depending on job.0.hosts,",
		single + "[vary]\n'topology.hosts' = [12, 20]":                                     "",
		single + "[[variant]]\nname = 'a'\n[[variant]]\nname = 'b'\n'topology.hosts' = 20": "",
		"[vary]\n'topology.kind' = ['fat-tree', 'single-switch']":                          "",
	} {
		b := newBench(t)
		sweep, results := b.run(twelveHosts(b, rest))
		resumed := must(b.plan(twelveHosts(b, rest)))
		for _, text := range []string{fmt.Sprint(sweep.Warnings), results.String(), fmt.Sprint(resumed.Warnings)} {
			if strings.Contains(text, "different sizes") != (want != "") || !strings.Contains(text, want) {
				t.Errorf("%s\ngot %s\nwant %q", rest, text, want)
			}
		}
		span, _, _ := strings.Cut(want, ",")
		if plot := results.Plots[0]; plot.Sizes != span || !strings.Contains(plot.String(), span) {
			t.Errorf("%s\nthe plot has %q, want %q", rest, plot.Sizes, span)
		}
	}
}

func TestTimeAgainstACountOfTheFabric(t *testing.T) {
	b := newBench(t)
	_, results := b.run(twelveHosts(b, `[set]
link.delay = "100ns"
switch.latency = 0
packet = { header = 0, mtu = 1000 }
[vary]
"topology.oversubscription" = [1, 2, 4]
"link.rate" = ["8Gbps", "16Gbps"]
seed = [1, 2]
[[plot]]
x = "switches"
y = "makespan_ps"`))
	// Eight leaves have 1, 2 or 4 spines. The packet cuts through, so it takes its own length and four links.
	var got []string
	for _, line := range results.Plots[0].Lines {
		for _, at := range line.Points {
			got = append(got, fmt.Sprint(line.Name, " ", at.X, "/", at.Label, " ", at.Mean/1000, "x", at.Seeds))
		}
	}
	const want = "link.rate=8Gbps 9/4 1400x2, link.rate=8Gbps 10/2 1400x2, link.rate=8Gbps 12/1 1400x2, " +
		"link.rate=16Gbps 9/4 900x2, link.rate=16Gbps 10/2 900x2, link.rate=16Gbps 12/1 900x2"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
	// No parameter changes the hosts, so none may be averaged away.
	p := must(Gather(t.Context(), b.Out, entry{Key: "x", Value: "hosts"}, entry{Key: "y", Value: "makespan_ps"}))
	if len(p.Lines) != 6 || p.Along != "" {
		t.Errorf("got %+v", p)
	}
}

func TestAMapIsAnInputOfAStudy(t *testing.T) {
	const text = "traces = ['t.vef']\n[set]\n'topology.path' = 'a.edges'\n'job.0.map' = 'ranks'\n"
	original := newProject(t)
	original.Write("ranks", "h3\nh1\n")
	sweep, _ := original.run(text)
	b := original.copyTo(t.TempDir())
	original.Write("ranks", "h0:2\n")
	b.checkRerun(filepath.Join(b.Out, sweep.Pending[0]))
	if moved := must(b.plan(text)); len(moved.Pending) != 0 {
		t.Errorf("the moved study has %+v", moved)
	}
	if changed := must(original.plan(text)); len(changed.Pending) != 1 ||
		!strings.Contains(fmt.Sprint(changed.Warnings), "ranks has changed") {
		t.Errorf("the changed study has %+v", changed)
	}
	original.touch("ranks")
	if _, err := Work(t.Context(), original.Out, 0, 1, nil); !strings.Contains(fmt.Sprint(err), "ranks has changed") {
		t.Errorf("the worker has %v", err)
	}
}

// Task 1 computes for half as long as task 0, so the mean is three quarters of the most.
func TestEfficienciesArePlottedWithoutTheMessagesTable(t *testing.T) {
	b := newBench(t)
	b.Write("t.vef", "VEF3 2 3 1 0 0 0 1000\nC0 0 1\n0 0 1 8 0 2000 -1\n1 1 1 0 0 1000 -1\n2 1 1 0 2 0 0\n")
	_, results := b.run("traces = ['t.vef']\n[set]\n'output.tables' = ['tasks']\n[vary]\n'link.rate' = ['1Gbps']\n" +
		"[[plot]]\ny = 'load_balance'\njob = 0")
	if lines := results.Plots[0].Lines; len(lines) != 1 || lines[0].Points[0].Mean != 0.75 {
		t.Errorf("got %+v", lines)
	}
}
