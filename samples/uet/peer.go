package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// peerFlags returns htsim_uec's flags, but for the matrix. The end time, in µs, is well after the last flow's.
func (s scenario) peerFlags(seed int) string {
	flags := fmt.Sprint("-end 10000 -seed ", seed)
	for _, m := range s.mechanisms {
		flags += " " + m.flags
	}
	return flags
}

// peerCommand is the first line of the file that keeps a run's output, by which a later comparison recognises the run.
func (s scenario) peerCommand(seed int) string {
	return fmt.Sprintf("htsim_uec -tm %s %s\n", s.file, s.peerFlags(seed))
}

func (c *comparison) peerOutputPath(s scenario, seed int) string {
	return filepath.Join(c.dir, fmt.Sprint(s.name, "-", seed, ".txt"))
}

// runPeer runs htsim_uec and keeps its output. It runs in the comparison's folder, since it writes logs where it is.
func (c *comparison) runPeer(ctx context.Context, s scenario, seed int) error {
	program, noProgram := filepath.Abs(c.peer)
	matrixPath, noMatrix := filepath.Abs(filepath.Join(c.matrices, s.file))
	if err := cmp.Or(noProgram, noMatrix, os.MkdirAll(c.dir, 0o777)); err != nil {
		return err
	}
	arguments := append([]string{"-tm", matrixPath}, strings.Fields(s.peerFlags(seed))...)
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Dir = c.dir
	output, failure := cmd.CombinedOutput()
	path := c.peerOutputPath(s, seed)
	if err := os.WriteFile(path, append([]byte(s.peerCommand(seed)), output...), 0o666); err != nil {
		return err
	}
	if failure != nil {
		return fmt.Errorf("running htsim_uec, whose output is in %s: %w", path, failure)
	}
	return nil
}

// readPeer returns the result of an earlier runPeer.
func (c *comparison) readPeer(s scenario, seed int) (result, error) {
	path := c.peerOutputPath(s, seed)
	output, err := os.ReadFile(path)
	if err != nil || !strings.HasPrefix(string(output), s.peerCommand(seed)) {
		return result{}, fmt.Errorf("%s is no run of htsim_uec with these settings: run with -htsim-uec", path)
	}
	r, err := s.parsePeer(string(output))
	if err != nil {
		return result{}, fmt.Errorf("%s: %w: see the end of that file", path, err)
	}
	return r, nil
}

// htsim_uec prints how many flows the matrix has, a line for each flow that ends, and the totals of its packets.
var (
	peerFlowCount = regexp.MustCompile(`(?m)^Nodes: \d+ Connections: (\d+) `)
	peerFlow      = regexp.MustCompile(`Flow Uec_(\d+)_(\d+) flowId \d+ uecSrc \d+ finished at (\S+) `)
	peerResent    = regexp.MustCompile(`(?m)^New: \d+ Rtx: (\d+) `)
)

// ackPerLink is the time that an ACK of 64 B takes over an idle link of 100 Gb/s and 1 µs.
var ackPerLink = unit.Microsecond + unit.Rate(100e9).TimeFor(64)

// parsePeer reads htsim_uec's output. That simulator ends a flow when its last ACK is back, so the time that an ACK
// takes on the flow's idle path is taken off. An ACK goes before data, and waits at most for one packet on each link.
func (m matrix) parsePeer(output string) (r result, _ error) {
	count, resent := peerFlowCount.FindStringSubmatch(output), peerResent.FindStringSubmatch(output)
	if count == nil || resent == nil {
		return result{}, fmt.Errorf("htsim_uec has not run to its end")
	}
	for _, flow := range peerFlow.FindAllStringSubmatch(output, -1) {
		src, badSrc := strconv.Atoi(flow[1])
		dst, badDst := strconv.Atoi(flow[2])
		end, badEnd := strconv.ParseFloat(flow[3], 64)
		if err := cmp.Or(badSrc, badDst, badEnd); err != nil {
			return result{}, err
		}
		r.finishes = append(r.finishes, end-microseconds(ackPerLink.Times(m.links(src, dst))))
	}
	if strconv.Itoa(len(r.finishes)) != count[1] {
		return result{}, fmt.Errorf("only %d of %s flows have finished", len(r.finishes), count[1])
	}
	var err error
	r.resent, err = strconv.ParseInt(resent[1], 10, 64)
	return r, err
}
