// Ns3 compares vefkit's DCQCN and DCTCP with those of HPCC's ns-3 model of RDMA, on the same topology and flow files,
// and prints the slowdowns as the table of docs/validation.md. Run it from the repository's root:
//
//	go run ./samples/ns3 -ns3 PATH/third -dir DIR
//
// DIR keeps the inputs and ns-3's outputs. Without -ns3, only vefkit runs, and is compared with the outputs in DIR.
//
// inputs.go writes the files that both simulators read, peer.go runs ns-3, replay.go runs vefkit, and report.go prints
// the table.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/vefkit/vefkit/samples/internal/compare"
)

// A comparison says what to run, and where.
type comparison struct {
	peer         string // the path of ns-3's program, or "" to read its earlier outputs
	dir, fabrics string
	only         *regexp.Regexp // matches the names of the cases to run
	seeds        int
	queuedACKs   bool // ns-3's switches queue ACKs with data
}

func main() {
	var c comparison
	flag.StringVar(&c.peer, "ns3", "", "`path` of the program built from HPCC's scratch/third.cc")
	flag.StringVar(&c.dir, "dir", "", "the `folder` for the inputs and ns-3's outputs")
	flag.StringVar(&c.fabrics, "fabrics", "samples/ns3/fabrics", "the `folder` that has a fabric file for each control")
	flag.IntVar(&c.seeds, "seeds", 3, "runs of each case in each simulator, which differ in ECMP's paths and the marks")
	flag.BoolVar(&c.queuedACKs, "queued-acks", false, "let ns-3's switches queue ACKs with data, as they do by default")
	only := flag.String("only", "", "run only the cases whose names, such as incast-dcqcn, match this `pattern`")
	flag.Parse()
	var err error
	c.only, err = regexp.Compile(*only)
	if c.dir == "" || c.seeds < 1 || flag.NArg() > 0 || err != nil {
		flag.Usage()
		os.Exit(2)
	}
	compare.Main("ns3", c.run)
}

func (c *comparison) run(ctx context.Context, stdout, stderr io.Writer) error {
	search, err := webSearch(ctx)
	if err != nil {
		return err
	}
	var outcomes []outcome
	for _, w := range []workload{incasts(), search} {
		for _, control := range controls {
			o := outcome{workload: w, control: control.name}
			name := w.name + "-" + control.name
			if !c.only.MatchString(name) {
				continue
			}
			for seed := 1; seed <= c.seeds; seed++ {
				dir := filepath.Join(c.dir, fmt.Sprint(name, "-", seed))
				fmt.Fprintln(stderr, dir)
				theirs, ours, err := c.runBoth(ctx, dir, w.flows, control, seed)
				if err != nil {
					return err
				}
				o.theirs, o.ours = append(o.theirs, theirs), append(o.ours, ours)
			}
			outcomes = append(outcomes, o)
		}
	}
	if len(outcomes) == 0 {
		return fmt.Errorf("no case's name matches %s", c.only)
	}
	printTable(stdout, outcomes)
	return nil
}

// runBoth returns each flow's slowdown in ns-3 and in vefkit. Both are the time until the flow's last byte has arrived,
// over vefkit's time for that flow alone. The time alone that ns-3 prints is not used: it counts a full packet at every
// hop, whatever the flow's size, and one hop too many.
func (c *comparison) runBoth(
	ctx context.Context, dir string, flows []flow, control control, seed int,
) (theirs, ours []float64, err error) {
	if c.peer != "" {
		if err := writeInputs(dir, flows, seed); err != nil {
			return nil, nil, err
		}
		if err := c.runPeer(ctx, dir, control, seed); err != nil {
			return nil, nil, err
		}
	}
	peerFCTs, err := readPeerFCTs(dir, flows)
	if err != nil {
		return nil, nil, err
	}
	messages, err := replayFlows(ctx, dir, filepath.Join(c.fabrics, control.name+".toml"), seed)
	if err != nil {
		return nil, nil, err
	}
	if len(messages) != len(flows) {
		return nil, nil, fmt.Errorf("%s has %d flows, not %d: run again with -ns3", dir, len(messages), len(flows))
	}
	for i, m := range messages {
		theirs = append(theirs, float64(peerFCTs[i])/float64(m.Ideal))
	}
	return theirs, slowdowns(messages), nil
}
