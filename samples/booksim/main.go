// Booksim compares vefkit's latency against load, and its saturation throughput, with those of BookSim 2, and prints
// the tables of docs/validation.md. Run it from the repository's root:
//
//	go run ./samples/booksim -booksim PATH/booksim -dir DIR -plot docs/booksim.png
//
// DIR keeps both simulators' inputs and BookSim's outputs. Without -booksim, only vefkit runs, and is compared with the
// outputs in DIR.
//
// cases.go has the networks, peer.go runs BookSim, simulate.go runs vefkit, report.go prints the tables, and plot.go
// draws the picture.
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
	"github.com/vefkit/vefkit/vef/support/picture"
)

// A comparison says what to run, and where.
type comparison struct {
	peer      string // the path of BookSim's program, or "" to read its earlier outputs
	dir, plot string
	only      *regexp.Regexp // matches the names of the cases to run
	seeds     int
}

func main() {
	var c comparison
	flag.StringVar(&c.peer, "booksim", "", "`path` of BookSim's program")
	flag.StringVar(&c.dir, "dir", "", "the `folder` for the inputs and BookSim's outputs")
	flag.StringVar(&c.plot, "plot", "", "draw latency against load in this `file`, which ends in .png, .svg or .pdf")
	flag.IntVar(&c.seeds, "seeds", 3, "runs of each case at each load in each simulator")
	only := flag.String("only", "", "run only the cases whose names, such as crossbar-fifo, match this `pattern`")
	flag.Parse()
	var err error
	c.only, err = regexp.Compile(*only)
	if c.dir == "" || c.seeds < 1 || flag.NArg() > 0 || err != nil || c.plot != "" && picture.Format(c.plot) == "" {
		flag.Usage()
		os.Exit(2)
	}
	compare.Main("booksim", c.run)
}

func (c *comparison) run(ctx context.Context, stdout, stderr io.Writer) error {
	var outcomes []outcome
	for _, n := range networks {
		if !c.only.MatchString(n.name) {
			continue
		}
		fmt.Fprintln(stderr, n.name)
		throughputs, err := c.sweep(ctx, n, throughput, n.overloads)
		if err != nil {
			return err
		}
		latencies, err := c.sweep(ctx, n, latency, n.loads)
		if err != nil {
			return err
		}
		outcomes = append(outcomes, outcome{n.name, throughputs, latencies})
	}
	if len(outcomes) == 0 {
		return fmt.Errorf("no case's name matches %s", c.only)
	}
	printTables(stdout, outcomes)
	if c.plot == "" {
		return nil
	}
	return drawLatencies(c.plot, outcomes)
}

// sweep measures a network at some loads in both simulators, with each seed.
func (c *comparison) sweep(ctx context.Context, n network, m measure, loads []float64) (points []point, _ error) {
	for _, load := range loads {
		p := point{load: load}
		for seed := 1; seed <= c.seeds; seed++ {
			dir := filepath.Join(c.dir, n.name, fmt.Sprint(m, "-", load, "-", seed))
			theirs, ours, err := c.runBoth(ctx, run{n, m, load, seed, dir})
			if err != nil {
				return nil, err
			}
			p.theirs, p.ours = append(p.theirs, theirs), append(p.ours, ours)
		}
		points = append(points, p)
	}
	return points, nil
}

func (c *comparison) runBoth(ctx context.Context, r run) (theirs, ours float64, err error) {
	if c.peer != "" {
		if err := r.runPeer(ctx, c.peer); err != nil {
			return 0, 0, err
		}
	}
	theirs, err = r.readPeer()
	if err != nil {
		return 0, 0, err
	}
	ours, err = r.simulate(ctx)
	return theirs, ours, err
}
