// Uet compares the uet preset with htsim_uec, the simulator of uet-htsim, on the same connection matrices, and
// prints the table of docs/validation.md. Run it from the repository's root:
//
//	go run ./samples/uet -htsim-uec PATH/htsim_uec -matrices MATRICES -dir DIR
//
// DIR keeps htsim_uec's outputs. Without -htsim-uec, only vefkit runs, and is compared with the outputs in DIR.
// A second table has the first seed alone.
//
// cases.go has both simulators' settings, peer.go runs htsim_uec, replay.go runs vefkit, and report.go prints a table.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/vefkit/vefkit/samples/internal/compare"
)

// A comparison says what to run, and where.
type comparison struct {
	peer                  string // the path of htsim_uec, or "" to read its earlier outputs
	matrices, dir, fabric string
	only                  *regexp.Regexp // matches the names of the cases to run
	seeds                 int
}

func main() {
	var c comparison
	flag.StringVar(&c.peer, "htsim-uec", "", "`path` of uet-htsim's htsim_uec")
	flag.StringVar(&c.matrices, "matrices", "", "the `folder` of the connection matrices that cases.go names")
	flag.StringVar(&c.dir, "dir", "", "the `folder` for htsim_uec's outputs")
	flag.StringVar(&c.fabric, "fabric", "samples/fabrics/reference-uet.toml", "the `file` of our fabric")
	flag.IntVar(&c.seeds, "seeds", 10, "runs of each case in each simulator, which differ in the paths and the marks")
	only := flag.String("only", "", "run only the cases whose names, such as 128-reps, match this `pattern`")
	flag.Parse()
	var err error
	c.only, err = regexp.Compile(*only)
	if c.matrices == "" || c.dir == "" || c.seeds < 1 || flag.NArg() > 0 || err != nil {
		flag.Usage()
		os.Exit(2)
	}
	compare.Main("uet", c.run)
}

func (c *comparison) run(ctx context.Context, stdout, stderr io.Writer) error {
	var outcomes []outcome
	for _, s := range scenarios {
		if !c.only.MatchString(s.name) {
			continue
		}
		fmt.Fprintln(stderr, s.name)
		o := outcome{name: s.name}
		for seed := 1; seed <= c.seeds; seed++ {
			theirs, ours, err := c.runBoth(ctx, s, seed)
			if err != nil {
				return err
			}
			o.theirs, o.ours = append(o.theirs, theirs), append(o.ours, ours)
		}
		outcomes = append(outcomes, o)
	}
	if len(outcomes) == 0 {
		return fmt.Errorf("no case's name matches %s", c.only)
	}
	printTable(stdout, outcomes, c.seeds)
	if c.seeds > 1 {
		fmt.Fprint(stdout, "\nWith seed 1 alone:\n\n")
		printTable(stdout, outcomes, 1)
	}
	return nil
}

// runBoth runs vefkit first, since it says best what is wrong with a matrix.
func (c *comparison) runBoth(ctx context.Context, s scenario, seed int) (theirs, ours result, err error) {
	ours, err = c.replay(ctx, s, seed)
	if err == nil && c.peer != "" {
		err = c.runPeer(ctx, s, seed)
	}
	if err == nil {
		theirs, err = c.readPeer(s, seed)
	}
	return theirs, ours, err
}
