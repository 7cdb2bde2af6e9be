package convert

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/flows"
)

// Options say how to convert. The zero value of each is the default. Setting one
// that the format has no use for is an error, which names it by vef-convert's flag.
type Options struct {
	// Format is one of [Formats], or empty to detect it.
	Format string
	// Stream, if set, is read instead of the path, which then only names it in
	// messages. It holds a trace of one file, or an archive.
	Stream io.Reader
	// Progress, if set, is told the fraction done now and then, by one goroutine at a time.
	Progress func(fraction float64)

	// KeepRuntime keeps the UPC runtime's start-up and shut-down.
	KeepRuntime bool
	// RecordedLatencyPS is what a blocking call of a GASNet trace took where it was
	// recorded. It is taken off the computation that follows each. By default it is
	// estimated from the trace.
	RecordedLatencyPS int64
	// KeepLatency takes nothing off, as --recorded-latency 0 does.
	KeepLatency bool

	// FlopRate is the speed of a SimGrid trace's hosts, per second: 1e9 by default.
	FlopRate float64

	// SizeScale multiplies the sizes in a flow list: 1 by default.
	SizeScale float64
	// FromPS and UntilPS keep the flows of a list that start in that window, whose start
	// becomes time 0. UntilPS is 0 for no end.
	FromPS, UntilPS int64
	// TimeUnit is that of a flow list's times where the file names none: ps, ns, us, ms or s.
	TimeUnit string
}

func (o *Options) check() error {
	isFactor := func(x float64) bool { return x >= 0 && !math.IsInf(x, 0) }
	switch {
	case !isFactor(o.FlopRate), !isFactor(o.SizeScale), min(o.RecordedLatencyPS, o.FromPS, o.UntilPS) < 0:
		return errors.New("a rate, a scale or a time is negative or no number: correct it")
	case o.KeepLatency && o.RecordedLatencyPS > 0:
		return errors.New("the recorded latency is both given and to be kept: set only one of the two")
	case o.UntilPS > 0 && o.UntilPS <= o.FromPS:
		return errors.New("the time window is empty: make --until later than --from")
	case o.TimeUnit != "" && !flows.IsTimeUnit(strings.ToLower(o.TimeUnit)):
		return fmt.Errorf("--time-unit is %q, but must be ps, ns, us, ms or s", o.TimeUnit)
	}
	return nil
}

func (o *Options) checkFor(f *format) error {
	for _, option := range []struct {
		flag string
		set  bool
	}{
		{"keep-runtime", o.KeepRuntime}, {"recorded-latency", o.RecordedLatencyPS > 0 || o.KeepLatency},
		{"flop-rate", o.FlopRate > 0},
		{"size-scale", o.SizeScale > 0}, {"from", o.FromPS > 0}, {"until", o.UntilPS > 0}, {"time-unit", o.TimeUnit != ""},
	} {
		if option.set && !slices.Contains(strings.Fields(f.options), option.flag) {
			return fmt.Errorf("--%s has no meaning for a trace in the format %s: leave it out", option.flag, f.name)
		}
	}
	return nil
}
