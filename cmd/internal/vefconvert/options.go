package vefconvert

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/convert"
)

func optionFlags() []cli.Flag {
	text := func(name, usage, usual string) cli.Flag {
		return &cli.StringFlag{Name: name, Usage: usage, DefaultText: usual}
	}
	return []cli.Flag{
		text("format", "read the input as `NAME`", "detected"),
		text("region", "keep only the region `NAME`: a path such as step/halo, or the end of one", "all of the trace"),
		text("occurrences", "keep only that region's occurrences `RANGE`, counted from 1, as in 10-20, 10- or 10",
			"all"),
		text("between", "keep only what follows one global collective, up to the end of another: `FIRST,LAST`, "+
			"as in G12,G40, start,G40 or G12,end", "start,end"),
		text("ranks", "pytorch, chakra: repeat the ranks at hand for a job of `N`", "as recorded"),
		text("grow", "pytorch, chakra: with --ranks, let the process groups `NAMES` grow, as in dp,3",
			"the data-parallel ones"),
		&cli.BoolFlag{
			Name: "keep-runtime", Usage: "gasnet: keep the UPC runtime's start-up and shut-down",
			DisableDefaultText: true,
		},
		text("recorded-latency", "gasnet: take `TIME` off the computation after each blocking call; 0 leaves it in",
			"estimated"),
		text("flop-rate", "simgrid-ti, chakra: compute at `RATE`, such as 20Gf or 2e10",
			"1Gf, and in chakra an H100's 989Tf"),
		text("memory-bandwidth", "chakra: read the GPU's memory at `RATE`", "an H100's 3.35TB/s"),
		text("size-scale", "flow lists, chakra: multiply the sizes by `FACTOR`", "1"),
		text("from", "flow lists: keep the flows that start at `TIME` or later, and count from there", "0"),
		text("until", "flow lists: keep the flows that start before `TIME`", "the end"),
		text("time-unit", "htsim, ns3, csv: read times without a unit as `UNIT`", "ps in htsim, else s"),
		text("columns", "csv, ns3: the columns' `NAMES` in order, as in id,src,dst,bytes,time_ns, "+
			"or by number or title, as in time=5,src=From", "from the header"),
		text("date-order", "csv: read 03/04/2025 in `ORDER` dmy or mdy", "from the dates"),
	}
}

// flopRate splits a rate in lower case, such as "20gf" or "2e10 flop/s", into its number and its SI prefix. It matches
// any line.
var flopRate = regexp.MustCompile(`^(.*?) ?([kmgtp]?)(?:f|flops?)?(?:/s)?$`)

func readOptions(c *cli.Context) (opts convert.Options, err error) {
	opts = convert.Options{
		Format: c.String("format"), KeepRuntime: c.Bool("keep-runtime"), TimeUnit: c.String("time-unit"),
		Columns: c.String("columns"), DateOrder: c.String("date-order"),
		Region: c.String("region"), Occurrences: c.String("occurrences"), Between: c.String("between"),
	}
	refuse := func(flag, must string) { err = command.Usagef(c, "--%s is %q, but %s", flag, c.String(flag), must) }
	for _, flag := range []string{"region", "occurrences", "between"} {
		if c.IsSet(flag) && strings.TrimSpace(c.String(flag)) == "" { // as from a variable that a script has not set
			refuse(flag, "must say what to keep")
		}
	}
	if c.IsSet("ranks") {
		opts.Ranks, _ = strconv.Atoi(c.String("ranks"))
		if opts.Ranks < 1 {
			refuse("ranks", "must be a whole number from 1, such as 256")
		}
	}
	if c.IsSet("grow") {
		for name := range strings.SplitSeq(c.String("grow"), ",") {
			opts.Grow = append(opts.Grow, strings.TrimSpace(name))
		}
	}
	time := func(flag string) int64 {
		value, fault := unit.ParseTime(c.String(flag))
		if c.IsSet(flag) && fault != nil {
			refuse(flag, fault.Error())
		}
		return int64(value)
	}
	positive := func(flag, number string, factor float64, example string) float64 {
		value, fault := strconv.ParseFloat(number, 64)
		value *= factor
		if c.IsSet(flag) && (fault != nil || !(value > 0) || math.IsInf(value, 0)) {
			refuse(flag, "must be above 0, such as "+example)
		}
		return value
	}
	opts.RecordedLatencyPS, opts.FromPS, opts.UntilPS = time("recorded-latency"), time("from"), time("until")
	opts.KeepLatency = c.IsSet("recorded-latency") && opts.RecordedLatencyPS == 0
	if c.IsSet("until") && opts.UntilPS == 0 && err == nil {
		refuse("until", "must be later than that")
	}
	opts.SizeScale = positive("size-scale", c.String("size-scale"), 1, "0.001")
	rate := flopRate.FindStringSubmatch(strings.Join(strings.Fields(strings.ToLower(c.String("flop-rate"))), " "))
	prefix := math.Pow(1000, float64(strings.Index(" kmgtp", rate[2])))
	opts.FlopRate = positive("flop-rate", rate[1], prefix, "20Gf or 2e10")
	if c.IsSet("memory-bandwidth") {
		rate, fault := unit.ParseRate(c.String("memory-bandwidth"))
		if fault != nil || rate <= 0 || rate == unit.Unlimited {
			refuse("memory-bandwidth", "must be a rate above 0, such as 2TB/s")
		}
		opts.MemoryBandwidth = float64(rate) / 8
	}
	return opts, err
}
