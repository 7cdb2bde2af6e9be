package vefanalyze

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/report"
	"github.com/vefkit/vefkit/analysis/study"
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/vef/support/picture"
)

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
