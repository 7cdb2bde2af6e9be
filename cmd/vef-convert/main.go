// Vef-convert turns MPI traces into VEF.
package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/convert"
)

func main() { command.Main(newApp()) }

func newApp() *cli.App {
	return &cli.App{
		Name:      "vef-convert",
		Usage:     "turn an MPI trace into VEF",
		UsageText: "vef-convert INPUT -o OUT.vef[.zst|.gz] [options]",
		Description: `INPUT is a binary SST DUMPI run: its folder, its meta file or any rank file.

Examples:
  vef-convert traces/lulesh -o lulesh.vef.zst
  vef-convert traces/lulesh/dumpi-2026.01.31.meta -o lulesh.vef --json
  vef-convert traces/lulesh -o - | vef-replay -`,
		Flags: append(command.OutputFlags("the counts"),
			&cli.StringFlag{Name: "format", Usage: "read the input as `NAME`: " + strings.Join(convert.Formats(), ", "), DefaultText: "detected"}),
		Action: run,
	}
}

func run(c *cli.Context) error {
	input, err := command.OnlyArgument(c, "input")
	if err != nil {
		return err
	}
	if input == "-" {
		return command.Usagef(c, "a DUMPI run is several files, so it cannot come from standard input: name its folder")
	}
	if err := command.CheckOutput(c); err != nil {
		return err
	}
	progress := command.NewProgress(c.App.ErrWriter)
	trace, report, err := convert.Convert(c.Context, input, convert.Options{
		Format: c.String("format"), Progress: func(fraction float64) { progress.Update(fraction, "converting") },
	})
	progress.Clear()
	if err != nil {
		return err
	}
	defer trace.Close()
	command.Warn(c, report.Warnings...)
	output := c.String("output")
	if err := command.WriteTrace(c, trace, report.Files); err != nil || output == "-" {
		return err
	}
	return command.Print(c, report, describe(report, output))
}

func describe(r *convert.Report, output string) string {
	return fmt.Sprintf("format       %s\ntasks        %s\nsends        %s, %s in all\ncollectives  %s\nskipped      %s\nwritten to   %s\n",
		r.Format, humanize.Comma(int64(r.Tasks)), humanize.Comma(r.P2PSends), unit.Size(r.P2PBytes).Rounded(),
		listCounts(r.Collectives), listCounts(r.Skipped), output)
}

func listCounts(counts map[string]int64) string {
	if len(counts) == 0 {
		return "none"
	}
	var items []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, humanize.Comma(counts[name])+" "+name)
	}
	return strings.Join(items, ", ")
}
