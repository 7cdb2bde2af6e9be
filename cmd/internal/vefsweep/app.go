// Package vefsweep is the command vef-sweep, as a function that its main and the tests call.
package vefsweep

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis/study"
	"github.com/vefkit/vefkit/analysis/study/hostselect"
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/vef/support/hostlist"
	"github.com/vefkit/vefkit/vef/support/picture"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

// Run is a [command.Func] for vef-sweep.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return command.Run(ctx, newApp(), args, stdin, stdout, stderr)
}

func completions() command.Choices {
	choices := command.ConfigChoices()
	choices["--vary"] = choices["--set"]
	choices["--x"] = []string{"variant", "job", "class", "component", "hosts", "switches", "ports", "cables"}
	return choices
}

func newApp() *cli.App {
	return &cli.App{
		Name:        "vef-sweep",
		Usage:       "run a study of many replays, or choose the best hosts for a job",
		UsageText:   "vef-sweep run|select STUDY.toml -o DIR [options]\nvef-sweep collect|plot DIR [options]",
		Description: overview,
		Metadata:    command.CompletionMetadata(completions),
		Commands: []*cli.Command{
			{
				Name: "run", Usage: "do the runs of a study that are not yet done",
				Description: runHelp, Action: runSweep,
				UsageText: "vef-sweep run STUDY.toml -o DIR [options] [--slurm [-- SBATCH-OPTION...]]",
				Flags: append(studyFlags(),
					&cli.StringSliceFlag{
						Name: "vary", Usage: "vary one `KEY=A,B,...` instead; part values that are lists by ;",
					},
					&cli.StringFlag{
						Name: "threads", Usage: "give each run at most `N` threads",
						DefaultText: "its share of the cores",
					},
					&cli.BoolFlag{
						Name: "dry-run", Usage: "check the study and list what is to do, and write nothing",
						DisableDefaultText: true,
					},
					&cli.BoolFlag{
						Name: "slurm", Usage: "submit the runs as a job array, with a job that collects them",
						DisableDefaultText: true,
					},
					&cli.BoolFlag{Name: "wait", Usage: "with --slurm, wait for the results", DisableDefaultText: true},
					&cli.StringFlag{
						Name: "runs-per-task", Usage: "with --slurm, give each task of the array `N` runs",
						DefaultText: "1",
					},
					command.JSONFlag("the results")),
			},
			{
				Name: "select", Usage: "search for the hosts on which a job takes least time",
				Description: selectHelp, Action: selectHosts,
				UsageText: "vef-sweep select STUDY.toml [-o DIR] [options]",
				Flags: append(studyFlags(),
					&cli.BoolFlag{
						Name: "force", Usage: "replace an earlier selection in DIR", DisableDefaultText: true,
					},
					command.JSONFlag("the selection")),
			},
			{
				Name: "collect", Usage: "write a sweep's tables and figures from the runs that are done",
				Description: collectHelp,
				UsageText:   "vef-sweep collect DIR [options]", Flags: []cli.Flag{command.JSONFlag("the results")},
				Action: func(c *cli.Context) error {
					dir, err := command.OnlyArgument(c, "folder of a sweep")
					if err != nil {
						return err
					}
					return collect(c, dir, nil)
				},
			},
			{
				Name: "plot", Usage: "show a metric of a sweep against a parameter",
				Description: plotHelp, Action: plot,
				UsageText: "vef-sweep plot DIR --y METRIC [--x PARAMETER] [-o FILE] [options]", Flags: plotFlags(),
			},
			workCommand(),
		},
		Action: func(c *cli.Context) error {
			if c.NArg() > 0 {
				return command.Usagef(c, "%q is not a command: use run, select, collect or plot", c.Args().First())
			}
			return command.Usagef(c, "name a command: run, select, collect or plot")
		},
	}
}

func studyFlags() []cli.Flag {
	return []cli.Flag{
		command.FolderFlag("write to the folder `DIR`"),
		&cli.StringSliceFlag{Name: "set", Usage: "override one `KEY=VALUE` in every run"},
		&cli.StringFlag{
			Name: "parallel", Aliases: []string{"j"}, Usage: "do at most `N` replays at once",
			DefaultText: "the cores",
		},
	}
}

// checkStudyFlags checks -o, and returns --parallel, which is 0 if it is not given.
func checkStudyFlags(c *cli.Context) (parallel int, _ error) {
	parallel, err := command.Count(c, "parallel", 1<<20)
	dir := c.String("output")
	if err == nil && c.IsSet("output") && (dir == "" || dir == "-") {
		err = command.Usagef(c, "-o is %q, but must name a folder", dir)
	}
	return parallel, err
}

// applyEach calls apply with each KEY=VALUE of a flag. An error about the form shows example.
func applyEach(c *cli.Context, flag, example string, apply func(key, value string) error) error {
	entries, err := command.Assignments(c, flag, example)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := apply(e.Key, e.Value); err != nil {
			return fmt.Errorf("--%s: %w", flag, err)
		}
	}
	return nil
}

// loadStudy reads the study that the first argument names, and applies --set and --vary.
func loadStudy(c *cli.Context) (*study.Study, error) {
	s, err := study.Load(c.Args().First())
	if err != nil {
		return nil, err
	}
	if err := applyEach(c, "set", "link.rate=400Gbps", s.Set); err != nil {
		return nil, err
	}
	vary := func(key, values string) error { return s.Vary(key, splitValues(values)...) }
	return s, applyEach(c, "vary", "seed=1,2,3", vary)
}

// splitValues splits a flag's values at semicolons if it has any, so that a value can be a list, and otherwise at
// commas. A comma in the brackets of a host list, as in node[1,4-7], is a part of its value.
func splitValues(text string) []string {
	separator := ","
	if strings.Contains(text, ";") {
		separator = ";"
	}
	if strings.HasPrefix(text, "[") { // those brackets are not a host list's
		return strings.FieldsFunc(text, func(r rune) bool { return string(r) == separator })
	}
	return hostlist.Split(text, separator)
}

func selectHosts(c *cli.Context) error {
	path, err := command.OnlyArgument(c, "study file")
	if err != nil {
		return err
	}
	parallel, err := checkStudyFlags(c)
	if err != nil {
		return err
	}
	s, err := hostselect.Load(path)
	if err != nil {
		return err
	}
	if err := applyEach(c, "set", "link.rate=400Gbps", s.Set); err != nil {
		return err
	}
	progress := command.NewProgress(c.App.ErrWriter)
	opts := hostselect.Options{Parallel: parallel, Progress: progress.Step, Force: c.Bool("force")}
	selection, err := s.Select(c.Context, c.String("output"), opts)
	progress.Clear()
	if err != nil {
		return err
	}
	command.Warn(c, selection.Warnings...)
	text := selection.String()
	if c.IsSet("output") {
		text += fmt.Sprintf("%-13s %s\n", "results in", c.String("output"))
	}
	return command.Print(c, selection, text)
}

func plotFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "y", Usage: "show the column `METRIC`"},
		&cli.StringFlag{
			Name: "x", Usage: "against a `PARAMETER`; job, class or component; or hosts, switches, ports or cables",
			DefaultText: "the first that varies",
		},
		&cli.StringFlag{Name: "job", Usage: "of the job `N`, or each"},
		&cli.StringFlag{Name: "class", Usage: "of the class `N`, or each"},
		&cli.StringFlag{Name: "component", Usage: "of the component `NAME`, or each"},
		&cli.StringSliceFlag{Name: "where", Usage: "keep the runs with `KEY=A,B,...`"},
		&cli.StringFlag{Name: "title", Usage: "put `TEXT` above it"},
		&cli.BoolFlag{Name: "log-x", Usage: "make that axis logarithmic", DefaultText: "if the values span 25-fold"},
		&cli.BoolFlag{Name: "log-y", Usage: "likewise", DisableDefaultText: true},
		&cli.StringFlag{
			Name: "output", Aliases: []string{"o"},
			Usage: "also draw it in `FILE`, which ends in .png, .svg or .pdf",
		},
		command.JSONFlag("the points"),
	}
}

func plot(c *cli.Context) error {
	dir, err := command.OnlyArgument(c, "folder of a sweep")
	if err != nil {
		return err
	}
	output := c.String("output")
	format := picture.Format(output)
	if c.IsSet("output") && format == "" {
		return command.Usagef(c, "name a picture that ends in .png, .svg or .pdf, as in -o figure.png")
	}
	keys, err := command.Assignments(c, "where", "isolation.scheme=none,dvl")
	if err != nil {
		return err
	}
	for i, e := range keys {
		keys[i].Key = "where." + strings.ToLower(e.Key)
		for _, value := range splitValues(e.Value) {
			keys[i].Items = append(keys[i].Items, tomlfile.Entry{Value: value})
		}
	}
	for _, flag := range []string{"x", "y", "job", "class", "component", "title", "log-x", "log-y"} {
		if c.IsSet(flag) {
			keys = append(keys, tomlfile.Entry{Key: strings.ReplaceAll(flag, "-", "_"), Value: c.String(flag)})
		}
	}
	p, err := study.Gather(c.Context, dir, keys...)
	if err == nil && output != "" {
		err = command.WriteFile(c, output, nil, func(w io.Writer) error { return p.Draw(w, format) })
	}
	if err != nil {
		return err
	}
	return command.Print(c, p, p.String())
}
