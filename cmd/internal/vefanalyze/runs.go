package vefanalyze

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/report"
	"github.com/vefkit/vefkit/analysis/study"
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

// openAll opens the run folders, of which there must be at least least, under their labels, and reads --warmup.
func openAll(c *cli.Context, dirs []string, least int) (runs []*analysis.Run, warmup unit.Time, err error) {
	if i := slices.IndexFunc(dirs, study.IsFolder); i >= 0 {
		return nil, 0, command.Usagef(c,
			"%s is a study: name some of its runs, which are in %s, or give it alone to report",
			dirs[i], filepath.Join(dirs[i], "runs"))
	}
	if len(dirs) < least {
		return nil, 0, command.Usagef(c, "name %d or more run folders", least)
	}
	names, err := labels(c, dirs)
	if err != nil {
		return nil, 0, err
	}
	for i, dir := range dirs {
		run, err := analysis.Open(dir)
		if err != nil {
			return nil, 0, err
		}
		runs = append(runs, run.WithLabel(names[i]))
	}
	warmup, err = parsed(c, "warmup", unit.ParseTime)
	return runs, warmup, err
}

// timeWindow reads --from and --until. Each is 0 if it is not given.
func timeWindow(c *cli.Context) (from, until unit.Time, _ error) {
	from, badFrom := parsed(c, "from", unit.ParseTime)
	until, badUntil := parsed(c, "until", unit.ParseTime)
	if err := cmp.Or(badFrom, badUntil); err != nil {
		return 0, 0, err
	}
	if c.IsSet("until") && until <= from {
		return 0, 0, command.Usagef(c, "--until must be later than --from, and than 0")
	}
	return from, until, nil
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
	from, until, badWindow := timeWindow(c)
	if err := cmp.Or(err, badWindow); err != nil {
		return err
	}
	if strings.EqualFold(kind, "links") {
		warnOfChanges(c, runs)
	}
	return save(c, kind+".png", filesOf(runs), func(w io.Writer) error {
		opts := report.PlotOptions{Warmup: warmup, From: from, Until: until}
		return report.Plot(c.Context, w, format, kind, opts, runs...)
	})
}

func writeReport(c *cli.Context) error {
	if c.NArg() == 1 && study.IsFolder(c.Args().First()) {
		return writeStudyReport(c, c.Args().First())
	}
	runs, warmup, err := openAll(c, c.Args().Slice(), 1)
	if err != nil {
		return err
	}
	warnOfChanges(c, runs)
	return save(c, "report.html", filesOf(runs), func(w io.Writer) error {
		return report.WritePage(c.Context, w, warmup, runs...)
	})
}

func writeStudyReport(c *cli.Context, dir string) error {
	switch {
	case c.IsSet("label"):
		return command.Usagef(c, "a study's runs are labelled by what varies: for --label, name their folders in %s",
			filepath.Join(dir, "runs"))
	case c.IsSet("warmup"):
		return command.Usagef(c, "--warmup cannot change a study's results: set replay.warmup in the study")
	}
	page, err := study.OpenReport(c.Context, dir)
	if err != nil {
		return err
	}
	warnOfChanges(c, page.Shown)
	return save(c, "report.html", page.Files(), func(w io.Writer) error { return page.WritePage(c.Context, w) })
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

func filesOf(runs []*analysis.Run) (paths []string) {
	for _, run := range runs {
		paths = append(paths, run.Files()...)
	}
	return paths
}

// save writes the file that -o names, unless that is one of the inputs. example is a name to suggest if -o is missing.
func save(c *cli.Context, example string, inputs []string, write func(io.Writer) error) error {
	output := c.String("output")
	switch {
	case output == "":
		return command.Usagef(c, "name the output, as in -o %s", example)
	case output == "-" && c.Bool("json"):
		return command.Usagef(c, "--json needs standard output: name a file with -o")
	}
	if err := command.WriteFile(c, output, inputs, write); err != nil {
		return err
	}
	return command.Print(c, map[string]string{"output": output}, "")
}
