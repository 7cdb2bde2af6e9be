package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// peerRouter makes BookSim's router allocate only its crossbar, in one cycle, so that a VC can send a packet in every
// cycle. Thresholds below 0 turn off its tests for convergence, so that it measures for exactly three periods.
const peerRouter = "packet_size=1 routing_delay=0 speculative=1 vc_allocator=piggyback sw_allocator=islip " +
	"warmup_periods=1 stopping_thres=-1.0 acc_stopping_thres=-1.0 latency_thres=-1.0 deadlock_warn_timeout=2000 "

const peerConfigFile, peerOutputFile = "booksim.cfg", "booksim.txt"

// peerConfig returns the text of BookSim's configuration file.
func (r run) peerConfig() string {
	settings := fmt.Sprintf("%s%s sample_period=%d sim_type=%s injection_rate=%.4f seed=%d",
		peerRouter, r.peer, periodCycles, r.measure, r.load, r.seed)
	return strings.Join(strings.Fields(settings), ";\n") + ";\n"
}

// runPeer runs BookSim, and leaves its configuration and its output in the run's folder.
func (r run) runPeer(ctx context.Context, program string) error {
	config := filepath.Join(r.dir, peerConfigFile)
	// An earlier output must not pass for that of these settings if BookSim does not start.
	err := cmp.Or(os.MkdirAll(r.dir, 0o777), os.RemoveAll(filepath.Join(r.dir, peerOutputFile)),
		os.WriteFile(config, []byte(r.peerConfig()), 0o666))
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, config)
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting BookSim: %w: give -booksim the path of its program", err)
	}
	// A deadlocked BookSim would try for ever to drain its network.
	var output strings.Builder
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		output.WriteString(lines.Text() + "\n")
		if strings.Contains(lines.Text(), "Possible network deadlock") {
			break
		}
	}
	_, _ = cmd.Process.Kill(), cmd.Wait() // its exit status is not 0 even when it succeeds, so only its output tells
	return cmp.Or(ctx.Err(), os.WriteFile(filepath.Join(r.dir, peerOutputFile), []byte(output.String()), 0o666))
}

// BookSim prints its throughput since the warm-up after each period, and its latency in the summary at the end.
var (
	peerThroughput = regexp.MustCompile(`(?m)^Accepted flit rate average= (\S+)$`)
	peerLatency    = regexp.MustCompile(`(?m)^Packet latency average = (\S+) \(1 samples\)$`)
)

// readPeer returns BookSim's result, as [run.simulate] does vefkit's.
func (r run) readPeer() (float64, error) {
	path := filepath.Join(r.dir, peerOutputFile)
	output, noOutput := os.ReadFile(path)
	config, noConfig := os.ReadFile(filepath.Join(r.dir, peerConfigFile))
	if noOutput != nil || noConfig != nil || string(config) != r.peerConfig() {
		return 0, fmt.Errorf("%s has no run of BookSim with these settings: run with -booksim", r.dir)
	}
	line, index := peerLatency, 0
	if r.measure == throughput {
		line, index = peerThroughput, measuredPeriods
	}
	matches := line.FindAllSubmatch(output, -1)
	if index >= len(matches) {
		return 0, fmt.Errorf("%s has no %s, so BookSim has failed: see the end of that file", path, r.measure)
	}
	return strconv.ParseFloat(string(matches[index][1]), 64)
}
