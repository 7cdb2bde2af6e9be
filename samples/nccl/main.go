// Nccl replays the allreduces of published nccl-tests results, and prints the times beside the measured ones as
// Markdown. docs/validation.md says where the figures come from. Run it from the repository's root:
//
//	go run ./samples/nccl -data allreduce.tsv -plot docs/validation-nccl.png
//
// systems.go lists the machines, reads their results and replays them, and report.go prints the tables.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/vefkit/vefkit/analysis/calibrate"
)

func main() {
	data := flag.String("data", "", "the `file` of measurements")
	plot := flag.String("plot", "", "draw the errors in this `file`, which ends in .png, .svg or .pdf")
	flag.Parse()
	if *data == "" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *data, *plot)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "nccl:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, data, plot string) error {
	var groups []calibrate.Group
	for _, s := range systems {
		fmt.Fprintln(os.Stderr, s.name)
		sizes, err := s.compare(ctx, data, 0)
		if err != nil {
			return err
		}
		groups = append(groups, calibrate.Group{Name: s.name, Sizes: sizes})
	}
	printTimes(os.Stdout, groups[:twoServerSystems])
	fmt.Println()
	printRatios(os.Stdout, groups[twoServerSystems:])
	if plot == "" {
		return nil
	}
	file, err := os.Create(plot)
	if err != nil {
		return err
	}
	const title = "NCCL's allreduce, with nothing fitted"
	return cmp.Or(calibrate.PlotErrors(file, strings.TrimPrefix(filepath.Ext(plot), "."), title, groups), file.Close())
}
