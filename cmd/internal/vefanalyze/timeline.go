package vefanalyze

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/report"
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// manySlices is about the most slices of a timeline that a viewer in a browser loads within a minute.
const manySlices = 1_000_000

// arrowKinds returns the values of --arrows.
func arrowKinds() []string { return []string{"p2p", "all", "none"} }

func timeline(c *cli.Context) error {
	var (
		opts report.TimelineOptions
		errs [4]error
		run  *analysis.Run
	)
	run, errs[0] = openOne(c)
	opts.Jobs, errs[1] = parsed(c, "jobs", unit.ParseList)
	opts.Tasks, errs[2] = parsed(c, "tasks", unit.ParseList)
	opts.From, opts.Until, errs[3] = timeWindow(c)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	links, err := strconv.Atoi(c.String("links"))
	if err != nil || links < 0 {
		return command.Usagef(c, "--links is %q, but must be a whole number from 0", c.String("links"))
	}
	arrows := strings.ToLower(c.String("arrows"))
	if !slices.Contains(arrowKinds(), arrows) {
		return command.Usagef(c, "--arrows is %q, but must be p2p, all or none", c.String("arrows"))
	}
	opts.Links, opts.Arrows, opts.CollectiveArrows = links, arrows != "none", arrows == "all"
	return save(c, "timeline.json", run.Files(), func(w io.Writer) error {
		written, leftOut, err := report.WriteTimeline(c.Context, w, run, opts)
		for _, clause := range leftOut {
			command.Warn(c, clause)
		}
		if written > manySlices {
			command.Warn(c, fmt.Sprintf("the timeline has %d slices, which a viewer may fail to load: "+
				"take a part with --tasks, --from and --until, or give --arrows none", written))
		}
		return err
	})
}
