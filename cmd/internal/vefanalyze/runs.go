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
	"github.com/vefkit/vefkit/vef/support/picture"
)

// parsed returns a flag's value, or the zero value if it has none.
func parsed[T any](c *cli.Context, flag string, parse func(string) (T, error)) (value T, err error) {
	if text := c.String(flag); text != "" || c.IsSet(flag) {
		value, err = parse(text)
		if err != nil {
			return value, command.Usagef(c, "--%s is %q, but %v", flag, text, err)
		}
	}
	return value, nil
}

func openOne(c *cli.Context) (*analysis.Run, error) {
	dir, err := command.OnlyArgument(c, "run folder")
	if err != nil {
		return nil, err
	}
	return analysis.Open(dir)
}

// openAll opens the run folders, of which there must be at least least, and reads --warmup.
func openAll(c *cli.Context, dirs []string, least int) (runs []*analysis.Run, warmup unit.Time, err error) {
	if len(dirs) < least {
		return nil, 0, command.Usagef(c, "name %d or more run folders", least)
	}
	for _, dir := range dirs {
		run, err := analysis.Open(dir)
		if err != nil {
			return nil, 0, err
		}
		runs = append(runs, run)
	}
	warmup, err = parsed(c, "warmup", unit.ParseTime)
	return runs, warmup, err
}

// show runs an analysis under [command.Await], and prints its result.
func show[T fmt.Stringer](c *cli.Context, work func() (T, error)) error {
	result, err := command.Await(c, "reading the tables", work)
	if err != nil {
		return err
	}
	return command.Print(c, result, result.String())
}

func summary(c *cli.Context) error {
	run, err := openOne(c)
	warmup, badWarmup := parsed(c, "warmup", unit.ParseTime)
	if err := cmp.Or(err, badWarmup); err != nil {
		return err
	}
	return show(c, func() (*analysis.Statistics, error) { return run.Statistics(c.Context, warmup) })
}

func explain(c *cli.Context) error {
	top, err := strconv.Atoi(c.String("top"))
	if !strings.EqualFold(c.String("top"), "all") && (err != nil || top < 1) {
		return command.Usagef(c, "--top is %q, but must be a whole number from 1, or all", c.String("top"))
	}
	run, err := openOne(c)
	warmup, badWarmup := parsed(c, "warmup", unit.ParseTime)
	if err := cmp.Or(err, badWarmup); err != nil {
		return err
	}
	return show(c, func() (*analysis.Explanation, error) { return run.Explain(c.Context, warmup, top) })
}

func compare(c *cli.Context) error {
	runs, warmup, err := openAll(c, c.Args().Slice(), 2)
	if err != nil {
		return err
	}
	return show(c, func() (*analysis.Comparison, error) { return analysis.Compare(c.Context, warmup, runs...) })
}

func plot(c *cli.Context) error {
	kind, format := c.Args().First(), picture.Format(c.String("output"))
	switch kinds := report.PlotKinds(); {
	case !slices.Contains(kinds, strings.ToLower(kind)):
		return command.Usagef(c, "name the kind of plot first, one of %s, and not %q", strings.Join(kinds, ", "), kind)
	case c.String("output") == "-":
		format = "svg"
	case format == "":
		return command.Usagef(c, "name a picture that ends in .png, .svg or .pdf, as in -o %s.png", kind)
	}
	if c.IsSet("warmup") && !slices.Contains([]string{"cdf", "slowdown", "matrix"}, strings.ToLower(kind)) {
		command.Warn(c, "--warmup has no effect on the plot "+kind)
	}
	runs, warmup, err := openAll(c, c.Args().Tail(), 1)
	if err != nil {
		return err
	}
	if strings.EqualFold(kind, "links") {
		warnOfChanges(c, runs)
	}
	return save(c, kind+".png", runs, func(w io.Writer) error {
		return report.Plot(c.Context, w, format, kind, warmup, runs...)
	})
}

func writeReport(c *cli.Context) error {
	runs, warmup, err := openAll(c, c.Args().Slice(), 1)
	if err != nil {
		return err
	}
	warnOfChanges(c, runs)
	return save(c, "report.html", runs, func(w io.Writer) error {
		return report.WritePage(c.Context, w, warmup, runs...)
	})
}

// warnOfChanges names, once each, the fabrics' files that have changed since the runs. It is for the commands that
// draw a fabric.
func warnOfChanges(c *cli.Context, runs []*analysis.Run) {
	var changes []string
	for _, run := range runs {
		changes = append(changes, run.FabricChanges()...)
	}
	for _, change := range slices.Compact(slices.Sorted(slices.Values(changes))) {
		command.Warn(c, change+" since the run, so the fabric is drawn as the ports table recorded it")
	}
}

// manySlices is about the most slices of a timeline that a viewer in a browser can load.
const manySlices = 2_000_000

func timeline(c *cli.Context) error {
	var (
		opts report.TimelineOptions
		errs [5]error
		run  *analysis.Run
	)
	run, errs[0] = openOne(c)
	opts.Jobs, errs[1] = parsed(c, "jobs", unit.ParseList)
	opts.Tasks, errs[2] = parsed(c, "tasks", unit.ParseList)
	opts.From, errs[3] = parsed(c, "from", unit.ParseTime)
	opts.Until, errs[4] = parsed(c, "until", unit.ParseTime)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	if c.IsSet("until") && opts.Until <= opts.From {
		return command.Usagef(c, "--until must be later than --from, and than 0")
	}
	return save(c, "timeline.json", []*analysis.Run{run}, func(w io.Writer) error {
		written, err := report.WriteTimeline(c.Context, w, run, opts)
		if written > manySlices {
			command.Warn(c, fmt.Sprintf("the timeline has %d slices, which a viewer may fail to load: "+
				"take a part with --tasks, --from and --until", written))
		}
		return err
	})
}

// save writes the file that -o names, unless that is a file of one of the runs. example is a name to suggest if -o is
// missing.
func save(c *cli.Context, example string, runs []*analysis.Run, write func(io.Writer) error) error {
	output := c.String("output")
	switch {
	case output == "":
		return command.Usagef(c, "name the output, as in -o %s", example)
	case output == "-" && c.Bool("json"):
		return command.Usagef(c, "--json needs standard output: name a file with -o")
	}
	var inputs []string
	for _, run := range runs {
		inputs = append(inputs, run.Files()...)
	}
	if err := command.WriteFile(c, output, inputs, write); err != nil {
		return err
	}
	return command.Print(c, map[string]string{"output": output}, "")
}
