// Package vefconvert is the command vef-convert, as a function that its main and the tests call.
package vefconvert

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/convert"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// Run is a [command.Func] for vef-convert.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return command.Run(ctx, newApp(), args, stdin, stdout, stderr)
}

func newApp() *cli.App {
	return &cli.App{
		Name:      "vef-convert",
		Usage:     "turn a trace of MPI, UPC or GPUs, a schedule or a flow list into VEF",
		UsageText: "vef-convert INPUT -o OUT.vef[.zst|.gz] [options]",
		Description: `INPUT is a trace's folder, one of its files, a tar or zip archive of it, or - for
standard input. Files may be compressed with gzip, zstd, bzip2 or xz. The formats:

  dumpi, dumpi-ascii   MPI, from SST DUMPI and its dumpi2ascii
  otf2                 MPI, from Score-P and EZTrace
  simgrid-ti           MPI, from smpirun -trace-ti
  gasnet               Berkeley UPC and GASNet, from upcrun -trace
  pytorch              GPUs, from torch.profiler: one rank's file, or a folder
  chakra               GPUs, the execution traces that ASTRA-sim reads
  goal                 schedules of LogGOPSim and ATLAHS
  htsim, ns3, coflow   flow lists of htsim, HPCC, ns3-rdma and the coflow benchmark
  csv                  a table of time, source, destination and bytes: your own, or
                       from tshark, Wireshark, nfdump, Zeek or a cloud's flow log

With --region or --between only a part is kept, and INPUT may also be VEF.

Examples:
  vef-convert scorep-20260131_1200 -o lulesh.vef.zst
  vef-convert upc-traces.tar.gz -o heat.vef --json
  vef-convert rank0.pt.trace.json.gz --ranks 256 -o training.vef.zst
  vef-convert llm.0.et --flop-rate 400Tf --size-scale 2 -o llm.vef
  vef-convert lulesh.vef.zst --region step --occurrences 10-20 -o steps.vef.zst
  vef-convert lulesh.vef.zst --between G9,G20 -o stretch.vef.zst
  vef-convert trace.txt --flop-rate 20Gf -o stencil.vef
  vef-convert FB2010-1Hr-150-0.txt --size-scale 0.001 --until 600s -o shuffle.vef.zst
  vef-convert schedule.csv --columns id,src,dst,bytes,time_ns -o flows.vef
  vef-convert flows.csv -o - | vef-replay -`,
		Flags:  append(command.OutputFlags("the counts"), optionFlags()...),
		Action: convertInput,
		Metadata: command.CompletionMetadata(func() command.Choices {
			return command.Choices{"--format": convert.Formats(), "--date-order": {"dmy", "mdy"}}
		}),
	}
}

func convertInput(c *cli.Context) error {
	input, err := command.OnlyArgument(c, "input")
	if err != nil {
		return err
	}
	if err := command.CheckOutput(c); err != nil {
		return err
	}
	opts, err := readOptions(c)
	if err != nil {
		return err
	}
	if command.IsStream(input) {
		stream, err := command.OpenStream(c, input)
		if err != nil {
			return err
		}
		defer stream.Close()
		opts.Stream = stream
	}
	progress := command.NewProgress(c.App.ErrWriter)
	opts.Progress = func(fraction float64) { progress.Update(fraction, "converting") }
	trace, report, err := convert.Convert(c.Context, input, opts)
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
	output := c.String("output")
	if output == "-" { // there is no report to hold them
		command.Warn(c, report.Assumptions...)
	}
	if err := command.WriteTrace(c, trace, report.Files); err != nil || output == "-" {
		return err
	}
	return command.Print(c, report, describe(report, output))
}

func describe(r *convert.Report, output string) string {
	var text strings.Builder
	row := func(name, value string) { fmt.Fprintf(&text, "%-12s %s\n", name, value) }
	rows := func(name string, values []string) {
		for _, value := range values {
			row(name, value)
			name = "" // it stands in the first row only
		}
	}
	traffic := func(count, bytes int64) string {
		return fmt.Sprintf("%s, %s in all", humanize.Comma(count), unit.Size(bytes).Rounded())
	}
	row("format", r.Format)
	row("tasks", humanize.Comma(int64(r.Tasks)))
	if r.Cut != nil {
		row("kept", r.Cut.Part)
	}
	if r.P2PSends > 0 || r.RMAOps == 0 {
		row("sends", traffic(r.P2PSends, r.P2PBytes))
	}
	if r.RMAOps > 0 {
		row("one-sided", traffic(r.RMAOps, r.RMABytes))
	}
	row("collectives", listCounts(r.Collectives))
	if len(r.Other) > 0 {
		row("other", listCounts(r.Other))
	}
	if r.Cut != nil {
		title := "at the cut"
		for _, crossing := range describeCrossings(r) {
			row(title, crossing)
			title = ""
		}
	}
	row("skipped", listCounts(r.Skipped))
	if recorded := describeRecording(r); recorded != "" {
		row("recorded", recorded)
	}
	rows("regions", describeRegions(r.Regions))
	rows("assumed", r.Assumptions)
	row("written to", output)
	return text.String()
}

// describeCrossings returns a line for each kind of message or collective that crosses the edges of a part.
func describeCrossings(r *convert.Report) (lines []string) {
	messages := func(count, bytes int64, fate string) {
		if count > 0 {
			lines = append(lines, fmt.Sprintf("%s (%s) %s",
				wording.Count(count, "message", "messages"), unit.Size(bytes).Rounded(), fate))
		}
	}
	collectives := func(count int64, fate string) {
		if count > 0 {
			lines = append(lines, wording.Count(count, "collective ", "collectives ")+fate)
		}
	}
	cut := r.Cut
	messages(cut.SentBefore.Messages, cut.SentBefore.Bytes, "sent before the part and awaited in it: left out")
	messages(cut.SentAfter.Messages, cut.SentAfter.Bytes, "sent after the part and awaited in it: left out")
	messages(cut.AwaitedOutside.Messages, cut.AwaitedOutside.Bytes, "sent in the part and awaited outside it: kept")
	collectives(cut.CollectivesLeftOut, "begun before the part: left out")
	collectives(cut.CollectivesCompleted, "that some members enter after the part: kept whole")
	if lines == nil {
		return []string{"nothing crosses it"}
	}
	return lines
}

// describeRecording returns "" if the source says nothing about the run that was traced.
func describeRecording(r *convert.Report) string {
	var parts []string
	if r.RecordedPS != nil {
		inside := "inside MPI"
		switch r.Format {
		case "gasnet":
			inside = "inside GASNet"
		case "pytorch":
			inside = "waiting for NCCL"
		}
		parts = append(parts, unit.Time(*r.RecordedPS).Rounded(),
			fmt.Sprintf("a mean of %s %s", unit.Time(*r.RecordedMPIPS).Rounded(), inside))
	}
	if n := r.RecordedNodes; n != nil && *n == 1 {
		parts = append(parts, "on 1 node")
	} else if n != nil {
		parts = append(parts, "on "+humanize.Comma(int64(*n))+" nodes")
	}
	return strings.Join(parts, ", ")
}

// describeRegions returns a line for each of the first few regions: the outermost, and among those the most frequent.
func describeRegions(regions []convert.Region) (lines []string) {
	const shown = 6
	regions = slices.Clone(regions)
	slices.SortStableFunc(regions, func(a, b convert.Region) int {
		return cmp.Or(a.Depth-b.Depth, cmp.Compare(b.Count, a.Count))
	})
	for _, r := range regions[:min(len(regions), shown)] {
		if strings.ContainsFunc(r.Path, unicode.IsControl) { // as it may in a VEF file that is cut
			r.Path = fmt.Sprintf("%q", r.Path)
		}
		lines = append(lines, fmt.Sprintf("%s: %s, at most %s on a rank",
			r.Path, wording.Count(r.Count, "time", "times"), humanize.Comma(r.PerRank)))
	}
	if more := len(regions) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %s more, which vef-analyze trace lists", humanize.Comma(int64(more))))
	}
	return lines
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
