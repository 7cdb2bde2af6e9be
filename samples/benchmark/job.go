//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// A job is a command, and a piece of output that shows that it did all its work.
type job struct {
	name       string
	prepare    func(context.Context) error // writes the job's input; may be nil
	command    []string                    // starts with "" to skip the job, if its program or input was not given
	proof      string                      // text that a complete run prints
	proofCount int                         // how often proof must appear
	once       bool                        // the job takes minutes, so it runs in one round only
	busy       bool                        // the job runs while every core has other work

	samples []sample
	work    work
}

// work is what a replay's summary counts.
type work struct {
	Messages float64 `json:"messages"`
	Hops     float64 `json:"packet_hops"`
}

// A sample is one run. Its times are in seconds.
type sample struct{ cpu, wall, peakMB float64 }

// measure runs the job once in dir, checks its output, and appends a sample.
func (j *job) measure(ctx context.Context, dir string) error {
	if j.prepare != nil && len(j.samples) == 0 {
		if err := j.prepare(ctx); err != nil {
			return err
		}
	}
	if j.busy {
		stop, err := occupyCores(ctx)
		defer stop()
		if err != nil {
			return err
		}
	}
	out, s, err := execute(ctx, dir, j.command...)
	if err != nil {
		return err
	}
	if n := bytes.Count(out, []byte(j.proof)); n != j.proofCount {
		return fmt.Errorf("it did not do all its work: %q appears %d times in its output instead of %d",
			j.proof, n, j.proofCount)
	}
	j.samples = append(j.samples, s)
	if j.proof == replayProof {
		return json.Unmarshal(out, &j.work)
	}
	return nil
}

// execute runs a command in dir, and returns its standard output and the resources that it used.
func execute(ctx context.Context, dir string, command ...string) ([]byte, sample, error) {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = dir, &complaints
	start := time.Now()
	out, err := cmd.Output()
	if err != nil {
		return nil, sample{}, fmt.Errorf("%w\n%s", err, &complaints)
	}
	state := cmd.ProcessState
	peakMB := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
	if runtime.GOOS != "darwin" { // Maxrss is in bytes on macOS, and in KiB elsewhere
		peakMB *= 1024
	}
	return out, sample{(state.UserTime() + state.SystemTime()).Seconds(), time.Since(start).Seconds(), peakMB}, nil
}

// occupyCores starts an endless loop for each core.
func occupyCores(ctx context.Context) (stop func(), _ error) {
	ctx, cancel := context.WithCancel(ctx)
	var loops []*exec.Cmd
	stop = func() {
		cancel()
		for _, loop := range loops {
			_ = loop.Wait() // it was killed
		}
	}
	for range runtime.GOMAXPROCS(0) {
		loop := exec.CommandContext(ctx, "sh", "-c", "while :; do :; done")
		if err := loop.Start(); err != nil {
			return stop, err
		}
		loops = append(loops, loop)
	}
	return stop, nil
}
