//go:build unix

// Benchmark times vefkit's commands as whole processes, in turns with a peer
// simulator, and prints the table of docs/performance.md. Run it from the
// repository's root:
//
//	go run ./samples/benchmark -htsim PATH/htsim_roce
package main

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

func main() {
	htsim := flag.String("htsim", "", "`path` of htsim_roce, with htsim_ndp beside it; without it only vefkit is timed")
	runs := flag.Int("runs", 5, "runs of each job, of which the median is shown")
	only := flag.String("only", "", "run only the jobs with this `text` in their name")
	flag.Parse()
	if err := run(*htsim, *only, max(*runs, 1)); err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

// A job is a command, and a piece of output that shows that it did all its work.
type job struct {
	name    string
	prepare func() error // writes its input, if it has one of its own
	command []string
	proof   string
	times   int  // that the proof must appear
	peer    *job // that it is compared with
	samples []sample
}

type sample struct {
	cpu, wall time.Duration
	peakMB    float64
}

func run(htsim, only string, runs int) error {
	samples, err := filepath.Abs("samples")
	if err != nil {
		return err
	}
	matrix := filepath.Join(samples, "benchmark", "perm_1024.cm")
	if _, err := os.Stat(matrix); err != nil {
		return fmt.Errorf("run this from the repository's root: %w", err)
	}
	dir, err := os.MkdirTemp("", "vefkit-benchmark-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if out, err := exec.Command("go", "build", "-o", dir, "./cmd/...").CombinedOutput(); err != nil {
		return fmt.Errorf("building: %w\n%s", err, out)
	}
	// Both simulators get the same flows.
	if out, err := exec.Command(filepath.Join(dir, "vef-convert"), matrix, "-o", filepath.Join(dir, "permutation.vef")).CombinedOutput(); err != nil {
		return fmt.Errorf("converting: %w\n%s", err, out)
	}

	replay := func(name, trace, threads string, messages int, args ...string) *job {
		command := []string{filepath.Join(dir, "vef-replay"), trace, "--threads", threads, "-o", "run", "--force", "--json"}
		return &job{name: name, command: append(command, args...), proof: fmt.Sprintf(`"messages": %d,`, messages), times: 1}
	}
	pingPong := func(count string, messages int) *job {
		j := replay(count+" ping-pong messages", count+".vef", "1", messages)
		j.prepare = func() error { return writePingPong(filepath.Join(dir, count+".vef"), messages) }
		return j
	}
	// Both the total and the component's count must start with the given digits.
	generate := func(name, digits, args string) *job {
		command := append([]string{filepath.Join(dir, "vef-gen"), "--hosts", "10000", "--json"}, strings.Fields(args)...)
		return &job{name: name, command: command, proof: `"messages": ` + digits, times: 2}
	}
	// The first of these to run makes the run that all read, which takes minutes.
	analyze := func(proof string, args ...string) *job {
		j := &job{name: "Analyze 20,000,000 messages: " + args[0], command: append([]string{filepath.Join(dir, "vef-analyze")}, args...), proof: proof, times: 1}
		j.prepare = func() error { return recordRPCs(dir) }
		return j
	}
	const flows = "flows --sizes hadoop --load 0.5 --duration 96.45ms "
	fabricOf := func(name string) string { return "--fabric=" + filepath.Join(samples, "fabrics", name+".toml") }
	fabric := fabricOf("reference")
	credit := replay("Reference job, one thread", "permutation.vef", "1", 1024, fabric)
	roce := replay("Reference job with PFC and ACKs", "permutation.vef", "1", 1024, fabricOf("reference-roce"))
	ndp := replay("Reference job with NDP", "permutation.vef", "1", 1024, fabricOf("reference-ndp"))
	lulesh := func(where string, args ...string) *job {
		return replay("LULESH on "+where, filepath.Join(samples, "lulesh-8.vef"), "1", 1383, append(args, "--set=job.0.placement=random")...)
	}
	jobs := []*job{
		roce, ndp, credit,
		replay("Reference job, two threads", "permutation.vef", "2", 1024, fabric),
		lulesh("1,024 hosts", fabric),
		lulesh("a fat tree of 101,306 hosts", "--set=topology.radix=74", "--set=topology.levels=3"),
		lulesh("a dragonfly of 114,582 hosts", "--set=topology.kind=dragonfly", "--set=topology.global_links=13", "--set=routing.algorithm=ugal"),
		pingPong("100,000", 1e5), pingPong("10,000,000", 1e7),
		generate("Generate 50,000,000 flows", "500", flows+"-o made.vef"),
		generate("Generate 50,000,000 flows, zstd", "500", flows+"-o made.vef.zst"),
		generate("Generate 50,000,000 RPC messages", "50000000,", "rpc --requests 2500 -o made.vef"),
		analyze(`"groups": 10000000,`, "summary", "rpcs", "--json"), analyze("time of 20,000,000 messages", "explain", "rpcs"),
		analyze("time of 20,000,000 messages", "report", "rpcs", "-o", "-"),
	}
	if htsim != "" {
		if htsim, err = filepath.Abs(htsim); err != nil {
			return err
		}
		peer := func(path, options string) *job {
			options = "-nodes 1024 -linkspeed 100000 -mtu 4000 -hop_latency 1 -strat ecmp_host " + options
			command := append([]string{path, "-tm", matrix}, strings.Fields(options)...)
			return &job{name: "Reference job, " + filepath.Base(path), command: command, proof: "finished at", times: 1024}
		}
		roce.peer = peer(htsim, "-paths 1 -queue_type lossless_input -pfc_thresholds 12 15 -q 1000 -end 5000")
		ndp.peer = peer(filepath.Join(filepath.Dir(htsim), "htsim_ndp"), "-paths 128 -q 35 -cwnd 50 -end 1000")
		credit.peer = roce.peer
		jobs = slices.Concat([]*job{roce.peer, roce, credit, ndp.peer, ndp}, jobs[3:])
	}
	jobs = slices.DeleteFunc(append(jobs, conversions(dir)...), func(j *job) bool { return !strings.Contains(j.name, only) })
	if len(jobs) == 0 {
		return fmt.Errorf("no job has %q in its name", only)
	}
	for i := range runs {
		fmt.Fprintf(os.Stderr, "run %d of %d\n", i+1, runs)
		for _, j := range jobs {
			if err := j.measure(dir); err != nil {
				return fmt.Errorf("%s: %w", j.name, err)
			}
		}
	}
	report(jobs)
	return nil
}

func (j *job) measure(dir string) error {
	if j.prepare != nil && len(j.samples) == 0 {
		if err := j.prepare(); err != nil {
			return err
		}
	}
	cmd := exec.Command(j.command[0], j.command[1:]...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	start := time.Now()
	out, err := cmd.Output()
	if err != nil {
		return err
	}
	if n := bytes.Count(out, []byte(j.proof)); n != j.times {
		return fmt.Errorf("it did not do all its work: %q appears %d times in its output instead of %d", j.proof, n, j.times)
	}
	state := cmd.ProcessState
	peakMB := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
	if runtime.GOOS != "darwin" { // which counts bytes, where the others count KiB
		peakMB *= 1024
	}
	j.samples = append(j.samples, sample{state.UserTime() + state.SystemTime(), time.Since(start), peakMB})
	return nil
}

func (j *job) median(of func(sample) float64) float64 {
	sorted := slices.SortedFunc(slices.Values(j.samples), func(a, b sample) int { return cmp.Compare(of(a), of(b)) })
	return of(sorted[len(sorted)/2])
}

func report(jobs []*job) {
	cpu := func(s sample) float64 { return s.cpu.Seconds() }
	fmt.Println("| Job | CPU s | Wall s | Peak MB |\n|---|---|---|---|")
	for _, j := range jobs {
		fmt.Printf("| %s | %.2f | %.2f | %.0f |\n", j.name, j.median(cpu),
			j.median(func(s sample) float64 { return s.wall.Seconds() }), j.median(func(s sample) float64 { return s.peakMB }))
	}
	fmt.Println("\n| Job | Peer | Times less CPU | Lowest and highest pair |\n|---|---|---|---|")
	for _, j := range jobs {
		if j.peer == nil || len(j.peer.samples) == 0 {
			continue
		}
		var ratios []float64
		for i, peer := range j.peer.samples {
			ratios = append(ratios, cpu(peer)/cpu(j.samples[i]))
		}
		slices.Sort(ratios)
		fmt.Printf("| %s | %s | %.1f | %.1f, %.1f |\n", j.name, filepath.Base(j.peer.command[0]), ratios[len(ratios)/2], ratios[0], ratios[len(ratios)-1])
	}
}
