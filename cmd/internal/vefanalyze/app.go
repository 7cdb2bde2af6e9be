// Package vefanalyze is the command vef-analyze, as a function that its main and the tests call.
package vefanalyze

import (
	"context"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis/report"
	"github.com/vefkit/vefkit/cmd/internal/command"
)

// Run is a [command.Func] for vef-analyze.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return command.Run(ctx, newApp(), args, stdin, stdout, stderr)
}

func newApp() *cli.App {
	warmup := &cli.StringFlag{
		Name: "warmup", Usage: "leave out the messages that finish before `TIME`, as in 100us",
		DefaultText: "the run's replay.warmup",
	}
	label := &cli.StringSliceFlag{
		Name: "label", Usage: "call a run `TEXT`; give one for each run, in their order",
	}
	from := &cli.StringFlag{Name: "from", Usage: "start at `TIME`"}
	until := &cli.StringFlag{Name: "until", Usage: "end at `TIME`"}
	output := func(usage string) cli.Flag {
		return &cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: usage, Action: command.CheckFileName}
	}
	commands := []*cli.Command{{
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
		Name:      "trace",
		Usage:     "describe a trace's traffic, without a fabric",
		UsageText: "vef-analyze trace TRACE [options]",
		Description: `Gives its operations, sizes, traffic over time, computation against
communication, largest fan-in and traffic matrix.

Examples:
  vef-analyze trace app.vef.zst
  vef-analyze trace app.vef.zst --rate 400Gbps --matrix matrix.csv`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "rate", Value: "100Gbps", Usage: "estimate the time of communication at this `RATE`"},
			&cli.StringFlag{
				Name: "matrix", Usage: "also write the messages and bytes of each pair of tasks to `FILE`, as CSV",
				Action: command.CheckFileName,
			},
			command.JSONFlag("the description"),
		},
		Action: describeTrace,
	}, {
		Name:      "summary",
		Usage:     "give a run's totals and percentiles",
		UsageText: "vef-analyze summary RUN [options]",
		Description: `RUN is a folder that vef-replay -o wrote. Its messages are taken by size, job,
class, component and group.

Examples:
  vef-analyze summary run
  vef-analyze summary run --warmup 100us --json`,
		Flags:  []cli.Flag{warmup, command.JSONFlag("the summary")},
		Action: summary,
	}, {
		Name:      "explain",
		Usage:     "say what made a run take its time",
		UsageText: "vef-analyze explain RUN [options]",
		Description: `Gives the parts of the messages' time, the critical path, and the congestion
trees with their causes and victims.

Examples:
  vef-analyze explain run
  vef-analyze explain run --top all --json`,
		Flags: []cli.Flag{
			&cli.StringFlag{
				Name: "top", Value: "10", Usage: "list at most `N` roots, flows, messages and collectives; or all",
			},
			warmup, command.JSONFlag("the explanation"),
		},
		Action: explain,
	}, {
		Name:      "compare",
		Usage:     "set the settings and results of runs side by side",
		UsageText: "vef-analyze compare RUN RUN... [options]",
		Description: `Examples:
  vef-analyze compare run other
  vef-analyze compare run other --label InfiniBand --label RoCE`,
		Flags:  []cli.Flag{label, warmup, command.JSONFlag("the comparison")},
		Action: compare,
	}, {
		Name:      "plot",
		Usage:     "draw runs as PNG, SVG or PDF",
		UsageText: "vef-analyze plot KIND RUN... -o FILE [options]",
		Description: `KIND is one of ` + strings.Join(report.PlotKinds(), ", ") + `.
The first three lay several runs over each other; the others put them one under
the other, on the same scale. Those over time take --from and --until.

Examples:
  vef-analyze plot cdf run other -o cdf.png
  vef-analyze plot queues run -o queues.pdf
  vef-analyze plot timeline run --from 1ms --until 5ms -o timeline.png`,
		Flags: []cli.Flag{
			output("write to `FILE`, which ends in .png, .svg or .pdf; - is SVG on standard output"),
			label, from, until, warmup, command.JSONFlag("the file's name"),
		},
		Action: plot,
	}, {
		Name:      "report",
		Usage:     "write findings, pictures and tables as one HTML page",
		UsageText: "vef-analyze report RUN...|STUDY -o FILE [options]",
		Description: `STUDY is a folder that vef-sweep run -o wrote. Its page starts with its figures
and its table of results. A study's runs are labelled by what varies.

Examples:
  vef-analyze report run other -o report.html
  vef-analyze report run other --label InfiniBand --label RoCE -o report.html`,
		Flags: []cli.Flag{
			output("write to `FILE`; - is standard output"), label, warmup, command.JSONFlag("the file's name"),
		},
		Action: writeReport,
	}, {
		Name:      "timeline",
		Usage:     "write the tasks' timeline in the Chrome trace format, for Perfetto",
		UsageText: "vef-analyze timeline RUN -o FILE [options]",
		Description: `It has each task's operations and regions, arrows for messages, and counters for
the busiest links.

Examples:
  vef-analyze timeline run -o timeline.json
  vef-analyze timeline run --tasks 0-3 --from 1ms --until 2ms -o part.json`,
		Flags: []cli.Flag{
			output("write to `FILE`; - is standard output"),
			&cli.StringFlag{Name: "jobs", Usage: "only the jobs in `LIST`, as in 0,2"},
			&cli.StringFlag{Name: "tasks", Usage: "only the tasks in `LIST`, as in 0-15,32"},
			from, until,
			&cli.StringFlag{
				Name: "arrows", Value: "p2p",
				Usage: "draw the messages of this `KIND`: p2p, all with those within collectives, or none",
			},
			&cli.StringFlag{Name: "links", Value: "8", Usage: "give counters to the `N` busiest links"},
			command.JSONFlag("the file's name"),
		},
		Action: timeline,
	}}
	var names []string
	for _, c := range commands {
		names = append(names, c.Name)
	}
	return &cli.App{
		Name:      "vef-analyze",
		Usage:     "describe VEF traces, and say what happened in runs and why",
		UsageText: "vef-analyze COMMAND ARGUMENT... [options]",
		Description: `Examples:
  vef-analyze trace app.vef.zst
  vef-analyze explain run
  vef-analyze report run other -o report.html`,
		Commands: commands,
		Metadata: command.CompletionMetadata(func() command.Choices {
			return command.Choices{"plot": report.PlotKinds(), "--arrows": arrowKinds()}
		}),
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return command.Usagef(c, "%q is not a command: use one of %s",
					c.Args().First(), strings.Join(names, ", "))
			}
			return command.Usagef(c, "name a command: %s", strings.Join(names, ", "))
		},
	}
}
