// Package vefreplay is the command vef-replay, as a function that its main and the tests call.
package vefreplay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis/record"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// Run is a [command.Func] for vef-replay.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return command.Run(ctx, newApp(), args, stdin, stdout, stderr)
}

func newApp() *cli.App {
	return &cli.App{
		Name:      "vef-replay",
		Usage:     "replay VEF traces through a packet-level network",
		UsageText: "vef-replay TRACE... [options]",
		Description: `Each trace is one job; - reads a trace from standard input. Settings apply in the
order --fabric, --config, --set. With no topology given, the smallest fat tree
that holds the jobs is used. A run's config.toml lists every key.

Examples:
  vef-replay app.vef.zst -o run
  vef-replay app.vef --set topology.radix=16 --set topology.levels=3 --set link.rate=400Gbps
  vef-replay app.vef noise.vef --set job.0.placement=random --set job.1.start=2ms
  vef-replay --config run/config.toml --set switch.architecture=voq -o run-voq
  vef-replay app.vef --external ./my-switch --external-switches 'switch[0-3]'`,
		Flags: slices.Concat(command.ConfigFlags(), []cli.Flag{
			&cli.StringFlag{
				Name: "threads", Usage: "use at most `N` threads; results do not depend on it",
				DefaultText: "the idle cores, up to 8",
			},
			command.FolderFlag("write the run's Parquet tables to `DIR`"),
			&cli.BoolFlag{Name: "force", Usage: "replace an earlier run in DIR", DisableDefaultText: true},
			command.JSONFlag("the summary"),
		}, externalFlags()),
		Action:   replayTraces,
		Metadata: command.CompletionMetadata(command.ConfigChoices),
	}
}

func replayTraces(c *cli.Context) (err error) {
	opts, err := options(c)
	if err != nil {
		return err
	}
	program, err := externalProgram(c)
	if err != nil {
		return err
	}
	progress := command.NewProgress(c.App.ErrWriter)
	opts.Progress = progress.Simulated
	destination, err := record.Reserve(opts)
	if err != nil {
		return err
	}
	defer destination.Close()
	cfg, saved, err := command.ConfigWithInputs(c)
	if err != nil {
		return err
	}
	paths := c.Args().Slice()
	if len(paths) == 0 {
		for _, job := range cfg.Jobs {
			paths = append(paths, saved.Find(job.Trace))
		}
	}
	var traces []*vef.Trace
	loaded := map[string]*vef.Trace{}
	for i, path := range paths {
		if path == "" {
			return command.Usagef(c, "job %d has no trace: name the files to replay", i)
		}
		if loaded[path] == nil {
			loaded[path], err = command.LoadTrace(c, path)
			if errors.Is(err, fs.ErrNotExist) && !c.Args().Present() {
				return fmt.Errorf("%w: put it back, or give its new place with --set job.%d.trace=FILE", err, i)
			}
			if err != nil {
				return err
			}
			defer loaded[path].Close()
			command.Warn(c, saved.CheckDigest(path, loaded[path].SHA256())...)
		}
		traces = append(traces, loaded[path])
	}
	if len(traces) == 0 {
		return command.Usagef(c, "name a VEF trace to replay")
	}
	r, err := command.Await(c, "building the fabric", func() (*replay.Replay, error) {
		return replay.New(cfg, traces...)
	})
	if err != nil {
		return err
	}
	if program != nil {
		stop, startErr := startExternal(c, r, *program)
		if startErr != nil {
			return startErr
		}
		defer func() { err = cmp.Or(err, stop()) }()
	}
	command.Warn(c, saved.CheckExternal(r.External())...)
	command.Warn(c, r.Warnings()...)

	report, err := destination.Run(c.Context, r)
	destination.Close() // so that a slow reader of the summary does not keep the folder locked
	progress.Clear()
	if errors.Is(err, context.Canceled) {
		command.Warn(c, err.Error())
	}
	if err != nil {
		return err
	}
	if report.Measured == 0 && cfg.Replay.Warmup > 0 {
		command.Warn(c, fmt.Sprintf("the run ended within replay.warmup=%v, so nothing was measured: lower it",
			cfg.Replay.Warmup))
	}
	return conclude(c, report, opts.Dir)
}

func options(c *cli.Context) (record.Options, error) {
	opts := record.Options{Dir: c.String("output"), Force: c.Bool("force")}
	if c.IsSet("output") && (opts.Dir == "" || opts.Dir == "-") {
		return opts, command.Usagef(c, "-o is %q, but must name a folder", opts.Dir)
	}
	var err error
	opts.Threads, err = command.Count(c, "threads", command.MaxThreads)
	return opts, err
}

// conclude prints the report and turns its status into the command's.
func conclude(c *cli.Context, report *summary.Report, dir string) error {
	text := report.String()
	if dir != "" {
		text += fmt.Sprintf("%-13s %s\n", "results in", dir)
	}
	totals := struct {
		replay.Summary
		Jobs     []summary.Job        `json:"jobs"`
		Fabric   netmodel.Description `json:"fabric"`
		External *netmodel.External   `json:"external,omitempty"`
	}{report.Summary, report.Jobs, report.Fabric, report.External}
	if err := command.Print(c, totals, text); err != nil {
		return err
	}
	switch report.Status {
	case replay.Interrupted:
		return context.Canceled
	case replay.Deadlock:
		return command.Failed(errors.New(report.Deadlock))
	case replay.Undelivered:
		return command.Failed(errors.New(report.Undelivered))
	case replay.ExternalFault:
		return command.ExternalFault(errors.New(report.Fault))
	}
	return nil
}
