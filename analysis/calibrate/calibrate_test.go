package calibrate

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fabric returns a preset with some settings, such as "roce link.rate=25Gbps".
func fabric(settings string) config.Config {
	fields := strings.Fields(settings)
	c := must(config.Preset(fields[0]))
	for _, field := range fields[1:] {
		key, value, _ := strings.Cut(field, "=")
		must(0, c.Set(key, value))
	}
	return c
}

// doubling returns a test at the powers of two up to a size, with the times that a function gives.
func doubling(test measured.Test, layout Layout, largest unit.Size, time func(unit.Size) unit.Time) Measurement {
	m := Measurement{Table: measured.Table{File: "log", Line: 1, Name: string(test), Test: test, Window: 64, Slowest: true}, Layout: layout}
	for size := unit.Size(4); size <= largest; size *= 2 {
		m.Points = append(m.Points, measured.Point{Bytes: size, Time: time(size)})
	}
	return m
}

// replayed returns what a benchmark would print on a fabric.
func replayed(t *testing.T, on config.Config, test measured.Test, layout Layout, largest unit.Size) Measurement {
	m := doubling(test, layout, largest, func(unit.Size) unit.Time { return 1 })
	m.CheckOnly = true
	for i, size := range must(Run(t.Context(), Options{Start: on, Measurements: []Measurement{m}})).Comparisons[0].Sizes {
		m.Points[i].Time = size.Predicted
	}
	m.CheckOnly = false
	return m
}

// linear returns a ping-pong of a latency and a rate.
func linear(latency unit.Time, rate unit.Rate) Measurement {
	return doubling(measured.PingPong, Layout{2, 1}, 4<<20, func(size unit.Size) unit.Time { return latency + rate.TimeFor(size) })
}

func TestEachBenchmarkIsReplayedAsItRuns(t *testing.T) {
	// A message of 8 B takes 150 + 400 + 302.72 + 150 ns, and the reply of 4 B a little less.
	c := fabric("infiniband host.mpi=openmpi-4.0")
	c.Costs = config.NoCosts()
	c.Costs.SendOverhead, c.Costs.ReceiveOverhead, c.Costs.Latency = 150_000, 150_000, 400_000
	const one, overhead unit.Time = 1_002_720, 150_000
	for test, want := range map[measured.Test]unit.Time{
		measured.PingPong:     one,
		measured.Window:       63*overhead + one + 1_002_400,
		measured.TwoWayWindow: 128 * overhead, // each core sends 64 and receives as many
		measured.Sendrecv:     one,
		measured.Allreduce:    one,
		measured.Broadcast:    one,
		measured.Reduce:       one,
		measured.Gather:       one,
		measured.Scatter:      one,
		measured.Allgather:    one,
		measured.Alltoall:     one,
		measured.Barrier:      one - 640,
	} {
		if got := replayed(t, c, test, Layout{2, 1}, 8).Points[1].Time; got != want {
			t.Errorf("%s takes %v, want %v", test, got, want)
		}
	}

	mean := doubling(measured.Broadcast, Layout{2, 1}, 8, func(unit.Size) unit.Time { return 1 })
	mean.Slowest, mean.CheckOnly = false, true
	if got := must(Run(t.Context(), Options{Start: c, Measurements: []Measurement{mean}})).Comparisons[0].Sizes[1].Predicted; got != (overhead+one)/2 {
		t.Errorf("the mean of a broadcast's root and its receiver is %v", got)
	}
}

func TestTheFitFindsTheCostsThatMadeItsInput(t *testing.T) {
	const delays = " costs.latency=900ns costs.inline_limit=64 costs.fetch_delay=300ns costs.first_segment_delay=2.5us " +
		"costs.next_segment_delay=100ns costs.rendezvous_delay=3us"
	for name, c := range map[string]struct {
		preset, truth string
		measure       func(truth config.Config) []Measurement
	}{
		"ping-pong": {"infiniband", delays, func(truth config.Config) []Measurement {
			return []Measurement{replayed(t, truth, measured.PingPong, Layout{2, 1}, 4<<20)}
		}},
		"ping-pong with a cap": {"roce", delays + " costs.host_rate=60Gbps", func(truth config.Config) []Measurement {
			return []Measurement{replayed(t, truth, measured.PingPong, Layout{2, 1}, 4<<20)}
		}},
		"windows too": {"infiniband", delays + " costs.send_overhead=220ns costs.receive_overhead=220ns costs.copy_rate=60Gbps",
			func(truth config.Config) []Measurement {
				return []Measurement{replayed(t, truth, measured.PingPong, Layout{2, 1}, 4<<20), replayed(t, truth, measured.Window, Layout{2, 1}, 64<<10)}
			}},
		"within a host": {"infiniband", " costs.intra_overhead=200ns costs.intra_segment=1us costs.intra_rate=70Gbps costs.reduce_rate=30Gbps",
			func(truth config.Config) []Measurement {
				return []Measurement{replayed(t, truth, measured.PingPong, Layout{1, 2}, 4<<20), replayed(t, truth, measured.Allreduce, Layout{1, 4}, 1<<20)}
			}},
	} {
		truth := fabric(c.preset + c.truth)
		got := must(Run(t.Context(), Options{Start: fabric(c.preset), Measurements: c.measure(truth)})).Fabric.Costs
		for _, p := range parameters {
			if got, want := p.get(&got), p.get(&truth.Costs); math.Abs(got-want) > 0.005*want {
				t.Errorf("%s: %s is %.5g, want %.5g", name, p.key, got, want)
			}
		}
		if got.InlineLimit != truth.Costs.InlineLimit || got.ReceiveOverhead != got.SendOverhead {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestWhatIsSetOrNotShownStays(t *testing.T) {
	start := fabric("infiniband costs.fetch_delay=1ns host.latency=100ns")
	r := must(Run(t.Context(), Options{Start: start, Held: []string{"costs.fetch_delay"}, Measurements: []Measurement{linear(700_000, 98e9)}}))
	origins := map[string]string{}
	for _, c := range r.Costs {
		origins[c.Key] = c.Origin
	}
	for key, want := range map[string]string{
		"costs.fetch_delay": originGiven, "costs.latency": originGiven, "costs.reduce_rate": originKept, "costs.intra_overhead": originKept, "costs.first_segment_delay": originFitted,
	} {
		if origins[key] != want {
			t.Errorf("%s is %s, want %s", key, origins[key], want)
		}
	}
	if got, want := r.Fabric.Costs, start.Costs; got.FetchDelay != want.FetchDelay || got.ReduceRate != want.ReduceRate || got.Latency != want.Latency {
		t.Errorf("got %+v", got)
	}
	var keys []string
	for _, key := range config.Keys() {
		if strings.HasPrefix(key.Name, "costs.") && origins[key.Name] == "" {
			keys = append(keys, key.Name)
		}
	}
	if len(keys) > 0 {
		t.Errorf("the fabric file lacks %v", keys)
	}
}

func TestRatesAreHeldAgainstTheLink(t *testing.T) {
	calibrate := func(rate unit.Rate, held ...string) (*Result, error) {
		return Run(t.Context(), Options{Start: fabric("infiniband"), Held: held, Measurements: []Measurement{linear(2*unit.Microsecond, rate)}})
	}
	if r := must(calibrate(98e9)); r.Fabric.Costs.HostRate != unit.Unlimited || len(r.Warnings) > 0 {
		t.Errorf("the link explains the rate, yet the cap is %v: %q", r.Fabric.Costs.HostRate, r.Warnings)
	}
	if r := must(calibrate(190e9)); r.Fabric.Link.Rate != 200e9 || !strings.Contains(strings.Join(r.Warnings, ""), "faster than the link") {
		t.Errorf("the link has %v: %q", r.Fabric.Link.Rate, r.Warnings)
	}
	if r := must(calibrate(190e9, "link.rate")); r.Fabric.Link.Rate != 100e9 || r.Fabric.Costs.HostRate != unit.Unlimited ||
		!strings.Contains(r.Warnings[0], "log:1: this ping-pong reaches 187.9 Gb/s, which is faster than the link's 100 Gb/s") {
		t.Errorf("with the link's rate set, it has %v: %q", r.Fabric.Link.Rate, r.Warnings)
	}
	r := must(calibrate(24e9))
	if rate := r.Fabric.Costs.HostRate; rate < 23.5e9 || rate > 24.5e9 || !strings.Contains(strings.Join(r.Warnings, ""), "--set link.rate") {
		t.Errorf("the cap is %v: %q", rate, r.Warnings)
	}
}

func TestAdviceNamesWhatIsLacking(t *testing.T) {
	c := fabric("infiniband")
	var given []Measurement
	for _, step := range []struct {
		test   measured.Test
		layout Layout
		advice string
	}{
		{measured.PingPong, Layout{1, 2}, "osu_latency"}, {measured.PingPong, Layout{2, 1}, "osu_allreduce"},
		{measured.Allreduce, Layout{1, 8}, "osu_bw"}, {measured.Window, Layout{2, 1}, "osu_mbw_mr"}, {measured.Window, Layout{2, 8}, "--check"},
	} {
		given = append(given, replayed(t, c, step.test, step.layout, 8<<10))
		if r := must(Run(t.Context(), Options{Start: c, Measurements: given})); !strings.Contains(r.Advice, step.advice) {
			t.Errorf("after %s on %s: %q, want %s", step.test, step.layout, r.Advice, step.advice)
		}
	}
}

func TestTheFabricFileReadsBackAsTheResult(t *testing.T) {
	dir := t.TempDir()
	for _, settings := range []string{
		"infiniband", "roce link.rate=200Gbps job.0.library=mpich job.0.hosts=0,5", "omni-path host.slots=16 collectives.allreduce=ring",
		"bxi topology.kind=dragonfly link.delays=50ns,300ns host.type.0.hosts=2-3 host.type.0.rate=50Gbps",
	} {
		m := linear(2*unit.Microsecond, 40e9)
		m.File = "a\nname = 'that is no key'"
		r := must(Run(t.Context(), Options{Start: fabric(settings), Measurements: []Measurement{m}}))
		path := filepath.Join(dir, "fabric.toml")
		must(0, os.WriteFile(path, must(r.FabricFile()), 0o666))
		r.Fabric.Jobs = nil
		if diff := cmp.Diff(string(must(r.Fabric.TOML())), string(must(must(config.Fabric(path)).TOML()))); diff != "" {
			t.Errorf("%s: %s", settings, diff)
		}
		if strings.Contains(settings, "mpich") && r.Fabric.Host.MPI != "mpich" {
			t.Errorf("the library is %s", r.Fabric.Host.MPI)
		}
	}
}

func TestWhatCannotBeFittedIsNamed(t *testing.T) {
	huge := Measurement{
		Table: measured.Table{File: "log", Test: measured.Alltoall, Points: []measured.Point{{Bytes: 1 << 20, Time: unit.Second}}}, Layout: Layout{8, 128},
	}
	checked := huge
	checked.CheckOnly = true
	for _, c := range []struct {
		settings string
		given    Measurement
		want     string
	}{
		{"infiniband", huge, "takes too long to replay"},
		{"infiniband", checked, "not replayed"},
		{"infiniband topology.kind=single-switch topology.hosts=4", checked, "ran on 8 nodes, and the fabric has only 4 hosts"},
		{"infiniband job.0.hosts=0-2", checked, "job.0.hosts lists only 3"},
		{"infiniband link.delay=1us", linear(unit.Microsecond, 98e9), "the fabric's own path takes too long"},
	} {
		r, err := Run(t.Context(), Options{Start: fabric(c.settings), Measurements: []Measurement{c.given}})
		said := fmt.Sprint(err)
		if err == nil {
			said = r.String() + fmt.Sprint(r.Warnings, r.Plot(new(bytes.Buffer), "svg"))
		}
		if !strings.Contains(said, c.want) {
			t.Errorf("%s: %s, want %q", c.settings, said, c.want)
		}
	}
}

func TestTheFabricFileLeavesOutARunsLimits(t *testing.T) {
	r := Result{Fabric: fabric("roce replay.until=5ms replay.compute_scale=0.5 output.tables=tasks replay.eager_limit=16KiB")}
	if text := string(must(r.FabricFile())); strings.Count(text, " = ") != 2 || !strings.Contains(text, "replay.eager_limit = '16KiB'") {
		t.Errorf("it must have only the preset and the eager limit:\n%s", text)
	}
}

func TestPlotsTakeAnySizes(t *testing.T) {
	barrier := Comparison{Benchmark: "osu_barrier", Test: measured.Barrier, Sizes: []Size{{0, 5, 5}}}
	r := Result{Comparisons: slices.Repeat([]Comparison{barrier}, linesInPanel+1)}
	var svg bytes.Buffer
	if err := r.Plot(&svg, "svg"); err != nil || strings.Count(svg.String(), "barrier: measured") != 2 {
		t.Errorf("%d panels: %v", strings.Count(svg.String(), "barrier: measured"), err)
	}
}

func TestLayouts(t *testing.T) {
	osu := func(name string, microseconds float64) string {
		return fmt.Sprintf("# OSU MPI %s Test v5.7\n# Size Avg Latency(us)\n8 %.2f\n16 %.2[2]f\n", name, microseconds)
	}
	imb := func(name string, ranks int) string {
		columns, times := "t_min[usec] t_max[usec] t_avg[usec]", "2.00 3.00 2.50"
		if name == "PingPong" {
			columns, times = "t[usec] Mbytes/sec", "2.00 4.00"
		}
		return fmt.Sprintf("# Benchmarking %s\n# #processes = %d\n#bytes #repetitions %s\n8 1000 %s\n\n", name, ranks, columns, times)
	}
	const bandwidth = "# OSU MPI Bandwidth Test v5.7\n# Size Bandwidth (MB/s)\n8 40.00\n16 80.00\n"
	path := filepath.Join(t.TempDir(), "job@home.out")
	for _, c := range []struct{ text, suffix, want string }{
		{osu("Latency", 1.2), "", "2x1"},
		{osu("Latency", 0.3), "", "1x2 ran within one node"},
		{osu("Latency", 0.7), "@2x1", "2x1 usual within one node"},
		{osu("Latency", 0.3), "@1x2", "1x2"},
		{osu("Multi Latency", 1.2), "@2X4", "2x4"},
		{osu("Multi Latency", 1.2), "@3x1", "odd number"},
		{osu("Allreduce Latency", 5), "", "2x1 does not say where"},
		{osu("Allreduce Latency", 5), "@4x32", "4x32"},
		{osu("Allreduce Latency", 5), "@4", "write FILE@NODESxRANKS"},
		{osu("Allreduce Latency", 5), "@0x4", "from 2 to"},
		{osu("Allreduce Latency", 5), "@99999x99999", "from 2 to"},
		{imb("Allreduce", 2) + imb("Allreduce", 8) + imb("Allreduce", 16), "@4x4", "1x2 2x4 4x4"},
		{osu("Latency", 1.2) + bandwidth + osu("Allreduce Latency", 5), "@2x32", "2x1 2x1 2x32"},
		{osu("Latency", 0.3) + bandwidth, "", "1x2 1x2 as the file's ping-pong did"},
		{imb("Allreduce", 64), "", "had 64 ranks, and 2x1 has only 2"},
		{imb("Allreduce", 8), "@2x6", "do not fill nodes of 6"},
		{imb("PingPong", 2), "@2x32", "1x2 ran within one node"},
	} {
		must(0, os.WriteFile(path, []byte(c.text), 0o666))
		found, warnings, err := Read(path + c.suffix)
		var layouts []string
		for _, m := range found {
			layouts = append(layouts, fmt.Sprint(m.Layout))
		}
		rest, hasLayouts := strings.CutPrefix(c.want, strings.Join(layouts, " "))
		said := strings.Join(warnings, "")
		if err != nil {
			said = err.Error()
		}
		rest = strings.TrimSpace(rest)
		if !hasLayouts || !strings.Contains(said, rest) || rest == "" && said != "" {
			t.Errorf("%q%s: got %v and %q, want %s", c.text, c.suffix, layouts, said, c.want)
		}
	}
}

func TestLinkEventsAreLeftOut(t *testing.T) {
	c := must(config.Preset(config.DefaultPreset))
	m := linear(unit.Microsecond, 100e9)
	m.CheckOnly, m.Points = true, m.Points[:2]
	healthy := must(Run(t.Context(), Options{Start: c, Measurements: []Measurement{m}}))
	c.Link.Events = []config.LinkEvent{{Link: "host0-switch0", State: "down"}}
	r := must(Run(t.Context(), Options{Start: c, Measurements: []Measurement{m}}))
	if !slices.Equal(r.Comparisons[0].Sizes, healthy.Comparisons[0].Sizes) || len(r.Warnings) != len(healthy.Warnings)+1 ||
		strings.Contains(string(must(r.FabricFile())), "event") {
		t.Errorf("got %+v, with the warnings %q", r.Comparisons[0].Sizes, r.Warnings)
	}
}
