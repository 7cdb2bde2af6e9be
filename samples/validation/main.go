// Validation calibrates vefkit on published measurements of real clusters, predicts their other measurements,
// and prints the errors as Markdown. docs/validation.md says where to get the files. Run it from the repository's root:
//
//	go run ./samples/validation -data DIR -plot docs/validation.png
//
// clusters.go lists the clusters and reads their files, run.go calibrates one, and report.go prints the table.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/vefkit/vefkit/analysis/calibrate"
)

func main() {
	data := flag.String("data", "", "the `folder` that has one of measurements for each cluster")
	fabrics := flag.String("fabrics", "samples/validation/fabrics", "the `folder` of the clusters' fabric files")
	only := flag.String("clusters", "", "take only the clusters whose names match this `pattern`")
	plot := flag.String("plot", "", "draw the collectives' errors in this `file`, which ends in .png, .svg or .pdf")
	flag.Parse()
	pattern, err := regexp.Compile(*only)
	if *data == "" || flag.NArg() > 0 || err != nil {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err = run(ctx, folders{*data, *fabrics}, pattern, *plot)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "validation:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, from folders, pattern *regexp.Regexp, plot string) error {
	var outcomes []outcome
	for _, c := range clusters {
		if !pattern.MatchString(c.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, c.name)
		o := outcome{cluster: c}
		for stage := range o.results {
			result, err := c.validate(ctx, from, calibration(stage))
			if err != nil {
				return err
			}
			o.results[stage] = result
		}
		outcomes = append(outcomes, o)
	}
	if len(outcomes) == 0 {
		return fmt.Errorf("no cluster's name matches %s", pattern)
	}
	printErrors(os.Stdout, outcomes)
	if plot == "" {
		return nil
	}
	var groups []calibrate.Group
	for _, o := range outcomes {
		groups = append(groups, calibrate.Group{Name: o.name, Sizes: o.sizes(inFull, collectives)})
	}
	file, err := os.Create(plot)
	if err != nil {
		return err
	}
	const title = "Collectives that were predicted after calibration"
	return cmp.Or(calibrate.PlotErrors(file, strings.TrimPrefix(filepath.Ext(plot), "."), title, groups), file.Close())
}
