// Vef-analyze checks VEF traces and summarizes run folders.
package main

import (
	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/cmd/internal/command"
)

func main() { command.Main(newApp()) }

func newApp() *cli.App {
	return &cli.App{
		Name:      "vef-analyze",
		Usage:     "check VEF traces and summarize runs",
		UsageText: "vef-analyze COMMAND ARGUMENT [options]",
		Description: `Examples:
  vef-analyze check app.vef.zst
  vef-analyze summary run --json`,
		Commands: []*cli.Command{{
			Name:      "check",
			Usage:     "validate a trace and run it on an ideal network",
			UsageText: "vef-analyze check TRACE [options]",
			Description: `On the ideal network every message arrives as it is issued. A trace that
finishes there cannot deadlock by itself on any fabric.

Examples:
  vef-analyze check app.vef.zst
  vef-convert dumpi-folder -o - | vef-analyze check -`,
			Flags:  []cli.Flag{command.JSONFlag("the findings")},
			Action: check,
		}, {
			Name:      "summary",
			Usage:     "summarize a run folder that vef-replay -o wrote",
			UsageText: "vef-analyze summary RUN [options]",
			Description: `Example:
  vef-replay app.vef -o run && vef-analyze summary run`,
			Flags:  []cli.Flag{command.JSONFlag("the summary")},
			Action: summary,
		}},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return command.Usagef(c, "%q is not a command: use check or summary", c.Args().First())
			}
			return command.Usagef(c, "name a command: check or summary")
		},
	}
}

func summary(c *cli.Context) error {
	dir, err := command.OnlyArgument(c, "run folder")
	if err != nil {
		return err
	}
	run, err := analysis.Open(dir)
	if err != nil {
		return err
	}
	report, err := run.Report(c.Context)
	if err != nil {
		return err
	}
	text := report.String()
	if why := report.Deadlock + report.Undelivered; why != "" {
		text += why + "\n"
	}
	return command.Print(c, report, text)
}
