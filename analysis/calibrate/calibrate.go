// Package calibrate fits a fabric's host costs to the output of MPI benchmarks, and says how well replays then predict
// those benchmarks and others. [Read] reads a file of measurements, and [Run] returns a [Result]. docs/calibration.md
// describes its use and its method.
//
// The source files are:
//
//   - calibrate.go: [Run], which calls the steps in order.
//   - measurement.go: a benchmark's table with the nodes and ranks that it ran on. The package measured parses it.
//   - program.go, predict.go: the trace of a benchmark at one size, and its replay.
//   - parameters.go: the table of the costs that can be fitted, and of the measurements that identify each.
//   - link.go: whether the link or the host limits the measured bandwidth.
//   - plan.go: the choice of the sizes, the unknowns, their priors and the first guess.
//   - fit.go: the loss function and the optimizer.
//   - result.go: the result's types, its advice and its warnings.
//   - report.go, plot.go, fabricfile.go: the result as text, as a picture and as TOML.
package calibrate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/parallel"
)

// Options say what to calibrate.
type Options struct {
	// Start is the fabric whose costs are fitted. A cost that the measurements do not identify keeps its value. If
	// Start has a job 0 with a library, the benchmarks are taken to have used that library.
	Start config.Config
	// Held lists the configuration keys that the fit must not change, usually because the user has set them.
	Held []string
	// Measurements holds the tables to fit and to check, as [Read] returns them. It must not be empty.
	Measurements []Measurement
	// AllSizes includes in the comparisons the large sizes that would take more than some seconds to replay.
	AllSizes bool
	// Progress, if not nil, receives the current step ("fitting" or "checking") and the fraction of it that is done.
	// Calls do not overlap.
	Progress func(fraction float64, label string)
}

// effortForSize bounds the effort of one replay in the final comparison, to some seconds. Effort is counted in packet
// hops, so that no result depends on the machine's speed.
const effortForSize = 30_000_000

// Run fits the costs to the measurements that are not CheckOnly, and then predicts all measurements on the fitted
// fabric. If all are CheckOnly, it predicts them on the starting fabric.
func Run(ctx context.Context, opts Options) (*Result, error) {
	if len(opts.Measurements) == 0 {
		return nil, errors.New("there is no measurement to calibrate on")
	}
	if opts.Progress == nil {
		opts.Progress = func(float64, string) {}
	}
	if len(opts.Start.Jobs) > 0 { // each measurement has its own ranks, so of names or a map only the hosts count
		hosts, err := replay.ListedHosts(opts.Start, 0)
		if err != nil {
			return nil, err
		}
		opts.Start.Jobs = slices.Clone(opts.Start.Jobs)
		first := &opts.Start.Jobs[0]
		first.Hosts, first.HostNames, first.Map = hosts, "", ""
	}
	var all, fitted []*Measurement
	for i := range opts.Measurements {
		m := &opts.Measurements[i]
		all = append(all, m)
		if !m.CheckOnly {
			fitted = append(fitted, m)
		}
	}
	r := &Result{Fabric: opts.Start, Costs: []Cost{}, Warnings: []string{}}
	if len(r.Fabric.Link.Events) > 0 {
		r.Fabric.Link.Events = nil
		r.warn("the link events are left out, here and in the fabric's file, since the benchmarks are taken to have " +
			"run on a healthy fabric: add them to a replay with --config")
	}
	if err := adoptLibrary(&r.Fabric, len(fitted) > 0); err != nil {
		return nil, err
	}
	widest := slices.MaxFunc(all, func(a, b *Measurement) int { return a.Nodes - b.Nodes })
	if err := widest.checkHosts(r.Fabric); err != nil {
		return nil, err
	}
	for _, m := range fitted {
		if m.minEffort(m.Points[0], r.Fabric.Packet.MTU) > effortForFirstSize {
			return nil, fmt.Errorf("%s: even its smallest size, %v on %s, takes too long to replay for a fit: "+
				"give it with --check, or measure from small sizes on fewer nodes",
				m.place(), m.Points[0].Bytes, m.Layout)
		}
	}
	if len(fitted) > 0 {
		if err := r.fitCosts(ctx, fitted, &opts); err != nil {
			return nil, err
		}
	}
	if err := r.compare(ctx, all, &opts); err != nil {
		return nil, err
	}
	r.advise(fitted)
	r.warnOfMisfits()
	return r, nil
}

// adoptLibrary copies job 0's library to host.mpi, where it applies to every MPI program but not to bare flows. fits
// says whether any costs are to be fitted.
func adoptLibrary(fabric *config.Config, fits bool) error {
	if fits && fabric.Host.Costs == "none" {
		return errors.New("host.costs is none, so there are no costs to fit: set it to auto")
	}
	if len(fabric.Jobs) == 0 || fabric.Jobs[0].Library == "" {
		return nil
	}
	if err := fabric.Set("host.mpi", fabric.Jobs[0].Library); err != nil {
		return fmt.Errorf("job.0.library stands for the benchmarks' MPI library here: %w", err)
	}
	return nil
}

// overridden returns the keys of the costs that have no effect, because a key under host is set in their place.
func overridden(h *config.Host) (keys []string) {
	for key, isSet := range map[string]bool{
		"costs.latency":    h.Latency != config.AutoTime,
		"costs.service":    h.Adapter.Service != config.AutoTime,
		"costs.intra_rate": h.IntraRate != 0,
	} {
		if isSet {
			keys = append(keys, key)
		}
	}
	return keys
}

// fitCosts fits the costs of r.Fabric to the measurements, and lists them in r.Costs.
func (r *Result) fitCosts(ctx context.Context, measurements []*Measurement, opts *Options) error {
	fabric, held := &r.Fabric, slices.Concat(opts.Held, overridden(&r.Fabric.Host))
	measurements, link, err := r.checkLink(measurements, held)
	if err != nil {
		return err
	}
	decided := prepareCosts(&fabric.Costs, measurements, held)
	f := &fit{fabric: *fabric, link: link, progress: func(fraction float64) { opts.Progress(fraction, "fitting") }}
	defer func() {
		for _, t := range f.trials {
			_ = t.trace.Close() // it was only read
		}
	}()
	if err := f.chooseTrials(ctx, measurements); err != nil {
		return err
	}
	f.chooseUnknowns(measurements, held)
	if len(f.unknowns) > 0 {
		values, err := f.solve(ctx, f.firstGuess())
		if err != nil {
			return err
		}
		values, err = f.withoutIdleCaps(ctx, values)
		if err != nil {
			return err
		}
		decided = append(decided, f.adopt(values)...)
	}
	fabric.Costs = f.fabric.Costs
	farBelowLink := slices.Contains(decided, hostRate) && fabric.Costs.HostRate < link.capacity/2
	if farBelowLink && !slices.Contains(held, "link.rate") {
		r.warn("the hosts reach only %s, and their links carry %s: "+
			"if yours are slower, give their rate as --set link.rate",
			words.BitRate(float64(fabric.Costs.HostRate)), words.BitRate(float64(link.capacity)))
	}
	r.listCosts(decided, held)
	return nil
}

// prepareCosts sets the costs that are read directly off the measurements instead of being fitted, which are the inline
// limit and the number of cores that memory_rate refers to. It returns the keys that it set.
func prepareCosts(costs *config.Costs, measurements []*Measurement, held []string) (keys []string) {
	if limit := findInlineLimit(measurements); limit > 0 && !slices.Contains(held, inlineLimit) {
		costs.InlineLimit, keys = limit, append(keys, inlineLimit)
	}
	fullest := slices.MaxFunc(measurements, func(a, b *Measurement) int { return a.RanksPerNode - b.RanksPerNode })
	cores := fullest.RanksPerNode
	if cores > costs.MemoryCores && !slices.Contains(held, memoryCores) && !slices.Contains(held, memoryRate) {
		// Scaling the rate with the cores leaves the memory of a host of that size as fast as before.
		if costs.MemoryRate != unit.Unlimited {
			scaled := float64(costs.MemoryRate) * float64(cores) / float64(costs.MemoryCores)
			costs.MemoryRate = unit.Rate(min(scaled, 1e18))
		}
		costs.MemoryCores, keys = cores, append(keys, memoryCores)
	}
	return keys
}

// compare fills in r.Comparisons by replaying the measurements on r.Fabric.
func (r *Result) compare(ctx context.Context, measurements []*Measurement, opts *Options) error {
	limit := int64(effortForSize)
	if opts.AllSizes {
		limit = math.MaxInt64
	}
	r.Comparisons = make([]Comparison, len(measurements))
	progress := func(step string, fraction float64) { opts.Progress(fraction, step) }
	countDone := parallel.Counter(progress, "checking", len(measurements))
	return parallel.Do(ctx, len(measurements), runtime.GOMAXPROCS(0), func(i int) error {
		m := measurements[i]
		c := newComparison(m)
		err := m.predictSizes(ctx, r.Fabric, limit, func(point measured.Point, predicted unit.Time, _ int64) {
			c.Sizes = append(c.Sizes, Size{point.Bytes, point.Time, predicted})
		})
		c.sumUp(m)
		r.Comparisons[i] = c
		countDone()
		return err
	})
}
