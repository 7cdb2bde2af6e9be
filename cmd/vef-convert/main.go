// Vef-convert turns MPI traces into VEF.
package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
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
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write to `FILE`, compressed if it ends in .zst or .gz; - is standard output"},
			&cli.StringFlag{Name: "format", Usage: "read the input as `NAME`: " + strings.Join(convert.Formats(), ", "), DefaultText: "detected"},
			&cli.BoolFlag{Name: "plain", Usage: "write nothing but VEF3, as is always done for these inputs", DisableDefaultText: true},
			command.JSONFlag("the counts"),
		},
		Action: run,
	}
}

func run(c *cli.Context) error {
	input, err := command.OnlyArgument(c, "input")
	if err != nil {
		return err
	}
	output := c.String("output")
	if err := checkPaths(c, input, output); err != nil {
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
	if output == "-" {
		return trace.Encode(c.Context, c.App.Writer)
	}
	if slices.ContainsFunc(report.Files, func(file string) bool { return sameFile(file, output) }) {
		return fmt.Errorf("-o %s is one of the input's files: name a new one", output)
	}
	if err := trace.Save(c.Context, output); err != nil {
		return err
	}
	return command.Print(c, report, describe(report, output))
}

// checkPaths finds what it can before a conversion that may take minutes.
func checkPaths(c *cli.Context, input, output string) error {
	isDir := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	}
	switch {
	case input == "-":
		return command.Usagef(c, "a DUMPI run is several files, so it cannot come from standard input: name its folder")
	case output == "":
		return command.Usagef(c, "name the output, as in -o trace.vef.zst")
	case output == "-" && c.Bool("json"):
		return command.Usagef(c, "--json and -o - both need standard output: write the trace to a file")
	case output != "-" && isDir(output):
		return fmt.Errorf("-o %s is a folder: name a file, as in -o %s", output, filepath.Join(output, "trace.vef.zst"))
	case !isDir(filepath.Dir(output)):
		return fmt.Errorf("-o %s: there is no folder %s: create it first", output, filepath.Dir(output))
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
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
