package vefanalyze

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis/profile"
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel/unit"
)

func describeTrace(c *cli.Context) error {
	path, err := command.OnlyArgument(c, "trace")
	if err != nil {
		return err
	}
	rate, err := parsed(c, "rate", unit.ParseRate)
	switch {
	case err != nil:
		return err
	case rate <= 0:
		return command.Usagef(c, "--rate must be above 0, as in 100Gbps")
	case c.String("matrix") == "-":
		return command.Usagef(c, "the description needs standard output: give --matrix a file")
	}
	trace, err := command.LoadTrace(c, path)
	if err != nil {
		return err
	}
	defer trace.Close()
	progress := command.NewProgress(c.App.ErrWriter)
	opts := profile.Options{Rate: rate, Pairs: c.IsSet("matrix"), Progress: progress.Simulated}
	p, err := profile.Trace(c.Context, trace, opts)
	progress.Clear()
	if err == nil && c.IsSet("matrix") {
		err = command.WriteFile(c, c.String("matrix"), []string{path}, p.WritePairs)
	}
	if err == nil {
		err = command.Print(c, p, p.String())
	}
	if err == nil && p.Deadlock != "" {
		return command.Failed(errors.New(p.Deadlock))
	}
	return err
}
