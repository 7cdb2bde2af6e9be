package main

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func runOf(t *testing.T, name string, m measure, load float64) run {
	i := slices.IndexFunc(networks, func(n network) bool { return n.name == name })
	return run{networks[i], m, load, 1, t.TempDir()}
}

// The expected figures are BookSim's in docs/validation.md.
func TestResultsAgreeWithBookSim(t *testing.T) {
	for _, c := range []struct {
		name                  string
		measure               measure
		load, want, tolerance float64
	}{
		{"crossbar-fifo", throughput, 1, 0.601, 0.01},
		{"crossbar-islip-1", throughput, 1, 0.956, 0.01},
		{"crossbar-islip-1", latency, 0.7, 26.5, 0.05},
		{"crossbar-islip-4", throughput, 1, 0.983, 0.01},
		{"crossbar-islip-4", latency, 0.8, 8.8, 0.03},
		{"tree-fifo", throughput, 1, 0.615, 0.01},
		{"dragonfly-minimal-uniform", throughput, 1, 0.691, 0.03},
		{"dragonfly-ugal-next", throughput, 0.5, 0.482, 0.05}, // with all changes to BookSim's routing
	} {
		got, err := runOf(t, c.name, c.measure, c.load).simulate(t.Context())
		t.Logf("%s: the %s is %.4g, %+.1f%% from BookSim's", c.name, c.measure, got, 100*(got/c.want-1))
		if err != nil || !(math.Abs(got/c.want-1) <= c.tolerance) {
			t.Errorf("%s: the %s is %.4g, and in BookSim %v; error %v", c.name, c.measure, got, c.want, err)
		}
	}
}

// fourPeriods has the lines that matter of a run's output, with made-up figures. The first period is the warm-up.
const fourPeriods = `Packet latency average = 7
Accepted flit rate average= 0.1
Accepted flit rate average= 0.2
Accepted flit rate average= 0.3
Accepted flit rate average= 0.4
`

func TestPeerOutputIsRead(t *testing.T) {
	const summary = "Packet latency average = 8.5 (1 samples)\nAccepted flit rate average = 0.9 (1 samples)\n"
	for _, c := range []struct {
		measure       measure
		output, fault string
		want          float64
	}{
		{throughput, fourPeriods + summary, "", 0.4},
		{throughput, fourPeriods, "", 0.4}, // it deadlocked while draining
		{latency, fourPeriods + summary, "", 8.5},
		{latency, fourPeriods, "has no latency", 0},
		{throughput, strings.TrimSuffix(fourPeriods, "Accepted flit rate average= 0.4\n"), "has no throughput", 0},
	} {
		r := runOf(t, "crossbar-fifo", c.measure, 0.5)
		for name, text := range map[string]string{peerConfigFile: r.peerConfig(), peerOutputFile: c.output} {
			if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		got, err := r.readPeer()
		if got != c.want || (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s of %q: got %v and %v, want %v and %q", c.measure, c.output, got, err, c.want, c.fault)
		}
		r.seed++
		if _, err := r.readPeer(); err == nil || !strings.Contains(err.Error(), "run with -booksim") {
			t.Errorf("the output of another run gives %v", err)
		}
	}
}

func TestBadArgumentsNameTheirRemedy(t *testing.T) {
	dir, all := t.TempDir(), regexp.MustCompile("")
	for want, c := range map[string]comparison{
		"give -booksim the path": {peer: filepath.Join(dir, "missing"), dir: dir, only: all, seeds: 1},
		"run with -booksim":      {dir: dir, only: all, seeds: 1},
		"no case's name matches": {dir: dir, only: regexp.MustCompile("torus"), seeds: 1},
	} {
		if err := c.run(t.Context(), io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Each simulator has its highest throughput at another load.
var twoLoads = outcome{
	name: "test",
	throughputs: []point{
		{0.5, []float64{0.4, 0.6}, []float64{0.3, 0.3}}, {1, []float64{0.2, 0.2}, []float64{0.4, 0.4}},
	},
	latencies: []point{{0.1, []float64{5, 6}, []float64{7, 7}}, {0.3, []float64{8, 8}, []float64{9, 11}}},
}

func TestTablesHaveEachSimulatorsHighestThroughput(t *testing.T) {
	var tables strings.Builder
	printTables(&tables, []outcome{twoLoads})
	for _, row := range []string{
		"| `test` | 0.500 ±0.100 | 0.400 ±0.000 | −20.0% |\n",
		"| `test` | 0.1, 0.3 | 5.5, 8.0 | 7.0, 10.0 |\n",
		"| `test` | 0.5, 1 | 0.500, 0.200 | 0.300, 0.400 |\n",
	} {
		if !strings.Contains(tables.String(), row) {
			t.Errorf("got\n%swant the row\n%s", &tables, row)
		}
	}
}

func TestPictureHasAPanelForEachCase(t *testing.T) {
	path := filepath.Join(t.TempDir(), "latency.svg")
	if err := drawLatencies(path, slices.Repeat([]outcome{twoLoads}, panelsInRow+1)); err != nil {
		t.Fatal(err)
	}
	svg, err := os.ReadFile(path)
	if got := strings.Count(string(svg), ">test<"); err != nil || got != panelsInRow+1 {
		t.Errorf("the picture has %d panels, want %d; error %v", got, panelsInRow+1, err)
	}
}
