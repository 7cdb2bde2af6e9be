package convert

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/flows"
	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
)

// Options say how to convert. The zero value of each field is its default. Setting a field that does not apply to the
// trace's format is an error, which names the field by its flag in vef-convert.
type Options struct {
	// Format is one of [Formats], or empty to detect it.
	Format string
	// Stream, if set, is read instead of the path, which then only names the input in messages. It must hold a trace
	// of one file, or an archive.
	Stream io.Reader
	// Progress, if set, is called now and then with the fraction done, from 0 to 1. Calls never overlap.
	Progress func(fraction float64)

	// Region keeps only the Occurrences ("10-20", or "" for all) of the region with that path or name. Between keeps
	// only the stretch between two global collectives ("G12,G40"). With either, the input may also be VEF.
	Region, Occurrences, Between string

	// Ranks is the size of the job that is made from a trace of GPUs, by repeating the ranks that have a file. The
	// default is the size of the recorded job.
	Ranks int
	// Grow has the names or the descriptions of the process groups that grow to fit Ranks, beside the default group.
	// By default those are the ones that seem to be data-parallel.
	Grow []string

	// KeepRuntime keeps the traffic of the UPC runtime's start-up and shut-down in a GASNet trace.
	KeepRuntime bool
	// RecordedLatencyPS is how long a blocking call of a GASNet trace took on the machine where it was recorded. It
	// is subtracted from the computation after each such call, since a replay adds the simulated latency. By default
	// it is estimated from the trace.
	RecordedLatencyPS int64
	// KeepLatency subtracts no latency, like --recorded-latency 0. It excludes RecordedLatencyPS.
	KeepLatency bool

	// FlopRate is the speed of a SimGrid trace's hosts in flop/s, which turns its computation into time. The default
	// is 1e9. For the nodes of a Chakra trace that have no duration it is the GPU's peak rate, by default an H100's.
	FlopRate float64
	// MemoryBandwidth is that of the GPU for those nodes, in bytes per second. The default is an H100's.
	MemoryBandwidth float64

	// SizeScale multiplies the sizes in a flow list or a Chakra trace: 1 by default.
	SizeScale float64
	// FromPS and UntilPS keep only the flows of a list that start in that window, and FromPS becomes time 0. An
	// UntilPS of 0 means no end.
	FromPS, UntilPS int64
	// TimeUnit is the unit of a flow list's times, if the file names none: ps, ns, us, ms or s.
	TimeUnit string
	// Columns names the columns of a table or of an ns-3 flow file, in their order ("id,src,dst,bytes,time_ns") or by
	// number or title ("time=5,src=From Node"). Any file that is not ns-3's is then read as a table.
	Columns string
	// DateOrder is "dmy" or "mdy", for a table whose dates do not show whether the day or the month comes first.
	DateOrder string
}

// check refuses values that are wrong for any format.
func (o *Options) check() error {
	isFactor := func(x float64) bool { return x >= 0 && !math.IsInf(x, 0) }
	switch {
	case !isFactor(o.FlopRate), !isFactor(o.MemoryBandwidth), !isFactor(o.SizeScale),
		min(o.RecordedLatencyPS, o.FromPS, o.UntilPS) < 0:
		return errors.New("a rate, a scale or a time is negative or no number: correct it")
	case o.Ranks < 0 || o.Ranks > gpu.MaxRanks:
		return fmt.Errorf("--ranks is %d, but must be from 1 to %d", o.Ranks, gpu.MaxRanks)
	case len(o.Grow) > 0 && o.Ranks == 0:
		return errors.New("--grow has no meaning unless the job changes its size: give --ranks too")
	case o.KeepLatency && o.RecordedLatencyPS > 0:
		return errors.New("the recorded latency is both given and to be kept: set only one of the two")
	case o.UntilPS > 0 && o.UntilPS <= o.FromPS:
		return errors.New("the time window is empty: make --until later than --from")
	case o.TimeUnit != "" && !flows.IsTimeUnit(strings.ToLower(o.TimeUnit)):
		return fmt.Errorf("--time-unit is %q, but must be ps, ns, us, ms or s", o.TimeUnit)
	case !slices.Contains([]string{"", flows.DayFirst, flows.MonthFirst}, strings.ToLower(o.DateOrder)):
		return fmt.Errorf("--date-order is %q, but must be %s or %s", o.DateOrder, flows.DayFirst, flows.MonthFirst)
	}
	_, err := flows.ParseColumns(o.Columns)
	return err
}

// checkFor refuses the options that are set but do not apply to f.
func (o *Options) checkFor(f *format) error {
	for _, option := range []struct {
		flag string
		set  bool
	}{
		{"keep-runtime", o.KeepRuntime}, {"recorded-latency", o.RecordedLatencyPS > 0 || o.KeepLatency},
		{"flop-rate", o.FlopRate > 0}, {"memory-bandwidth", o.MemoryBandwidth > 0}, {"ranks", o.Ranks > 0},
		{"size-scale", o.SizeScale > 0}, {"from", o.FromPS > 0}, {"until", o.UntilPS > 0},
		{"time-unit", o.TimeUnit != ""}, {"columns", o.Columns != ""}, {"date-order", o.DateOrder != ""},
	} {
		if option.set && !f.takes(option.flag) {
			return fmt.Errorf("--%s has no meaning for a trace in the format %s: leave it out", option.flag, f.name)
		}
	}
	return nil
}
