//go:build unix

// Benchmark times vefkit's commands as whole processes, in turns with peer simulators and with an earlier vefkit, and
// prints the tables of docs/performance.md. Run it from the repository's root:
//
//	go run ./samples/benchmark -htsim PATH/htsim_roce -htsim-uec PATH/htsim_uec \
//		-baseline PATH/vef-replay -trace PATH/resnet50-4.vef
//
// replays.go lists the reference jobs and their targets, baseline.go adapts them to -baseline, and tools.go lists the
// jobs of -tools. inputs.go and traces.go write their inputs, job.go measures one run, and report.go prints the tables.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
)

// A bench is where the jobs run, and what they need from outside.
type bench struct {
	dir, samples                     string
	htsim, htsimUEC, baseline, trace string // "" if not given
}

func main() {
	var b bench
	flag.StringVar(&b.htsim, "htsim", "",
		"`path` of htsim_roce, with htsim_ndp beside it; without it htsim is not timed")
	flag.StringVar(&b.htsimUEC, "htsim-uec", "", "`path` of uet-htsim's htsim_uec; without it that is not timed")
	flag.StringVar(&b.baseline, "baseline", "",
		"`path` of the vef-replay to compare with, such as that of the first release, commit ea17616")
	flag.StringVar(&b.trace, "trace", "", "`path` of a real trace of large messages")
	tools := flag.Bool("tools", false,
		"time generating, analysis, and converting and replaying MPI traces, instead of the reference jobs")
	runs := flag.Int("runs", 3, "runs of each job, of which the median is shown; those that take minutes have one")
	only := flag.String("only", "", "run only the jobs whose names match this `regexp`")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, *tools, *only, max(*runs, 1))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, tools bool, only string, runs int) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	if _, err := os.Stat("samples/benchmark"); err != nil {
		return fmt.Errorf("run this from the repository's root: %w", err)
	}
	b.samples = "samples"
	for _, path := range []*string{&b.samples, &b.htsim, &b.htsimUEC, &b.baseline, &b.trace} {
		if err := locate(path); err != nil {
			return err
		}
	}
	b.dir, err = os.MkdirTemp("", "vefkit-benchmark-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	jobs, targets := b.replays()
	if tools {
		jobs, targets = b.tools(), nil
	}
	jobs = slices.DeleteFunc(jobs, func(j *job) bool { return j.command[0] == "" || !wanted.MatchString(j.name) })
	if len(jobs) == 0 {
		return fmt.Errorf("no job's name matches %q", only)
	}
	if _, _, err := execute(ctx, ".", "go", "build", "-o", b.dir, "./cmd/..."); err != nil {
		return fmt.Errorf("building: %w", err)
	}
	for round := range runs {
		for _, j := range jobs {
			if j.once && round != runs/2 {
				continue
			}
			fmt.Fprintf(os.Stderr, "round %d of %d: %s\n", round+1, runs, j.name)
			if err := j.measure(ctx, b.dir); err != nil {
				return fmt.Errorf("%s: %w", j.name, err)
			}
		}
	}
	printTargets(targets)
	printJobs(jobs)
	return nil
}

// locate makes a path absolute, unless it is empty.
func locate(path *string) (err error) {
	if *path == "" {
		return nil
	}
	*path, err = filepath.Abs(*path)
	if err == nil {
		_, err = os.Stat(*path)
	}
	return err
}

// vefkit returns the path of one of the commands that were built.
func (b *bench) vefkit(command string) string { return filepath.Join(b.dir, command) }
