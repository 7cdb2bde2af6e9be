// Package vefgen is the command vef-gen, as a function that its main and the tests call.
package vefgen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/workloads"
)

// Run is a [command.Func] for vef-gen.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return command.Run(ctx, newApp(), args, stdin, stdout, stderr)
}

func newApp() *cli.App {
	app := &cli.App{
		Name:        "vef-gen",
		Usage:       "make data-center and HPC workloads as VEF",
		UsageText:   "vef-gen KIND --hosts N [options] -o OUT.vef[.zst|.gz]",
		Description: overview,
		Action: func(c *cli.Context) error {
			if c.NArg() == 0 {
				return command.Usagef(c, "say which kind of traffic to make, as in vef-gen flows")
			}
			_, err := workloads.New(c.Args().First())
			return command.Usagef(c, "%v, or mix", cmp.Or(err, errors.New("write the kind first, in lower case")))
		},
	}
	for _, kind := range workloads.Kinds() {
		app.Commands = append(app.Commands, kindCommand(kind))
	}
	app.Commands = append(app.Commands, mixCommand(), sizesCommand())
	return app
}

func commonFlags() []cli.Flag {
	seed := &cli.StringFlag{Name: "seed", Usage: "the `N` that decides all random draws", DefaultText: "1"}
	return append([]cli.Flag{seed}, command.OutputFlags("the report")...)
}

// kindCommand returns the subcommand for a kind of traffic, with a flag for each of its parameters.
func kindCommand(kind workloads.Kind) *cli.Command {
	var flags []cli.Flag
	names := []string{"seed"}
	for _, p := range kind.Parameters() {
		flags, names = append(flags, parameterFlag(p)), append(names, p.Name)
	}
	return &cli.Command{
		Name: kind.Name, Usage: kind.Summary, Description: describe(kind), Flags: append(flags, commonFlags()...),
		UsageText: usageText(kind),
		Action: func(c *cli.Context) error {
			spec, err := workloads.New(kind.Name)
			switch {
			case err != nil:
			case kind.Name == "pattern" && c.NArg() == 1 && !c.IsSet("pattern"):
				err = spec.Set("pattern", c.Args().First())
			case kind.Name == "pattern" && c.NArg() > 0:
				err = command.Usagef(c, "name one pattern")
			case c.NArg() > 0:
				err = command.Usagef(c, "%q is not a flag's value, and %s takes no further argument",
					c.Args().Get(c.NArg()-1), kind.Name)
			}
			if err != nil {
				return err
			}
			if err := setFlags(c, spec, names...); err != nil {
				return err
			}
			return generate(c, spec)
		},
	}
}

func mixCommand() *cli.Command {
	return &cli.Command{
		Name: "mix", Usage: "any of these together, as a TOML file describes them", Description: mixHelp,
		UsageText: "vef-gen mix SPEC.toml [options] -o OUT.vef[.zst|.gz]",
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{
				Name: "set", Usage: "override one `KEY=VALUE` of the mix, or NAME.KEY=VALUE of a component",
			},
			&cli.StringFlag{Name: "hosts", Usage: "override the mix's hosts with `N`"},
			&cli.StringFlag{Name: "rate", Usage: "override its link `RATE`"},
			&cli.StringFlag{Name: "duration", Usage: "override the `TIME` that it lasts"},
		}, commonFlags()...),
		Action: func(c *cli.Context) error {
			path, err := command.OnlyArgument(c, "TOML file")
			if err != nil {
				return err
			}
			spec, err := workloads.Load(path)
			if err != nil {
				return err
			}
			entries, err := command.Assignments(c, "set", "web.load=0.5")
			if err != nil {
				return err
			}
			for _, e := range entries {
				if err := spec.Set(e.Key, e.Value); err != nil {
					return fmt.Errorf("--set: %w", err)
				}
			}
			if err := setFlags(c, spec, "seed", "hosts", "rate", "duration"); err != nil {
				return err
			}
			return generate(c, spec)
		},
	}
}

// setFlags passes on those of the named flags that were given.
func setFlags(c *cli.Context, spec *workloads.Spec, names ...string) error {
	for _, name := range names {
		if c.IsSet(name) {
			if err := spec.Set(name, c.String(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func generate(c *cli.Context, spec *workloads.Spec) error {
	if err := command.CheckOutput(c); err != nil {
		return err
	}
	progress := command.NewProgress(c.App.ErrWriter)
	trace, report, err := spec.Generate(c.Context, func(fraction float64) { progress.Update(fraction, "generating") })
	progress.Clear()
	if err != nil {
		return err
	}
	defer trace.Close()
	command.Warn(c, report.Warnings...)
	if c.Bool("plain") && report.Agents > 0 {
		command.Warn(c, fmt.Sprintf("with --plain each agent is a task with a host of its own (%d more), "+
			"and does one thing at a time, so timings will differ", report.Agents))
	}
	if c.String("output") == "-" {
		// The report comes first, so that it does not run into what the pipe's reader prints.
		_, _ = io.WriteString(c.App.ErrWriter, report.String())
		return command.WriteTrace(c, trace, nil)
	}
	if err := command.WriteTrace(c, trace, report.Files); err != nil {
		return err
	}
	return command.Print(c, report, fmt.Sprintf("%v%-12s %s\n", report, "written to", c.String("output")))
}

func sizesCommand() *cli.Command {
	flags := []cli.Flag{command.JSONFlag("the descriptions")}
	for _, p := range workloads.Kinds()[0].Parameters() {
		if slices.Contains([]string{"sampling", "size-unit"}, p.Name) {
			flags = append(flags, parameterFlag(p))
		}
	}
	return &cli.Command{
		Name: "sizes", Usage: "describe the built-in size distributions, or how others are read", Flags: flags,
		UsageText: "vef-gen sizes [SIZES...] [options]", Description: sizesHelp + sizesExamples,
		Action: func(c *cli.Context) error {
			names := c.Args().Slice()
			if len(names) == 0 {
				names = workloads.BuiltinSizes()
			}
			var all struct {
				Sizes []*workloads.Sizes `json:"sizes"`
			}
			text := ""
			for _, name := range names {
				s, err := workloads.DescribeSizes(name, c.String("sampling"), c.String("size-unit"))
				if err != nil {
					return err
				}
				if s.Warning != "" {
					command.Warn(c, s.Warning)
				}
				all.Sizes, text = append(all.Sizes, s), text+s.String()
			}
			return command.Print(c, all, text)
		},
	}
}
