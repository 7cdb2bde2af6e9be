// Package calibrate fits a fabric's host costs to the output of MPI benchmarks, and says how well replays then
// predict those and others. docs/calibration.md describes its use and its method.
package calibrate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/parallel"
)

// Options say what to calibrate.
type Options struct {
	// Start is the fabric whose costs are fitted. Those that the measurements do not show stay as they are.
	// The library of its job 0, if that has one, is taken to be the cluster's.
	Start config.Config
	// Held lists the keys that the user has set, and that the fit must not change.
	Held         []string
	Measurements []Measurement
	// AllSizes has every size predicted, however long that takes.
	AllSizes bool
	// Progress, which may be nil, is told what is being done and the fraction of that which is over.
	Progress func(fraction float64, label string)
}

// effortForSize bounds the packet hops of one replay in the final comparison: some seconds.
const effortForSize = 30_000_000

// Run fits the costs to the measurements that are not only for checking, if there are any, and predicts all.
func Run(ctx context.Context, opts Options) (*Result, error) {
	if len(opts.Measurements) == 0 {
		return nil, errors.New("there is no measurement to calibrate on")
	}
	if opts.Progress == nil {
		opts.Progress = func(float64, string) {}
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
	if err := adoptLibrary(&r.Fabric, len(fitted) > 0); err != nil {
		return nil, err
	}
	if err := slices.MaxFunc(all, func(a, b *Measurement) int { return a.Nodes - b.Nodes }).checkHosts(r.Fabric); err != nil {
		return nil, err
	}
	for _, m := range fitted {
		if m.minEffort(m.Points[0], r.Fabric.Packet.MTU) > effortForFirstSize {
			return nil, fmt.Errorf("%s: even its smallest size, %v on %s, takes too long to replay for a fit: "+
				"give it with --check, or measure from small sizes on fewer nodes", m.place(), m.Points[0].Bytes, m.Layout)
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

// adoptLibrary moves job 0's library to host.mpi. There it holds for every MPI program, and for no bare flow.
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

// overridden returns the keys of the costs that have no effect, since the user has set the host's key in their place.
func overridden(h *config.Host) (keys []string) {
	for key, isSet := range map[string]bool{
		"costs.latency": h.Latency != config.AutoTime, "costs.service": h.Adapter.Service != config.AutoTime, "costs.intra_rate": h.IntraRate != 0,
	} {
		if isSet {
			keys = append(keys, key)
		}
	}
	return keys
}

func (r *Result) fitCosts(ctx context.Context, measurements []*Measurement, opts *Options) error {
	fabric, held := &r.Fabric, slices.Concat(opts.Held, overridden(&r.Fabric.Host))
	measurements, link, err := r.checkLink(measurements, held)
	if err != nil {
		return err
	}
	shown := prepareCosts(&fabric.Costs, measurements, held)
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
		shown = append(shown, f.adopt(values)...)
	}
	fabric.Costs = f.fabric.Costs
	if slices.Contains(shown, hostRate) && fabric.Costs.HostRate < link.capacity/2 && !slices.Contains(held, "link.rate") {
		r.warn("the hosts reach only %s, and their links carry %s: if yours are slower, give their rate as --set link.rate",
			words.BitRate(float64(fabric.Costs.HostRate)), words.BitRate(float64(link.capacity)))
	}
	r.listCosts(shown, held)
	return nil
}

// prepareCosts sets the costs that are read off the measurements, and returns their keys.
func prepareCosts(costs *config.Costs, measurements []*Measurement, held []string) (keys []string) {
	if limit := findInlineLimit(measurements); limit > 0 && !slices.Contains(held, inlineLimit) {
		costs.InlineLimit, keys = limit, append(keys, inlineLimit)
	}
	cores := slices.MaxFunc(measurements, func(a, b *Measurement) int { return a.RanksPerNode - b.RanksPerNode }).RanksPerNode
	if cores > costs.MemoryCores && !slices.Contains(held, memoryCores) && !slices.Contains(held, memoryRate) {
		if costs.MemoryRate != unit.Unlimited { // which leaves it the same for such a host
			costs.MemoryRate = unit.Rate(min(float64(costs.MemoryRate)*float64(cores)/float64(costs.MemoryCores), 1e18))
		}
		costs.MemoryCores, keys = cores, append(keys, memoryCores)
	}
	return keys
}

// compare replays every size on the result's fabric.
func (r *Result) compare(ctx context.Context, measurements []*Measurement, opts *Options) error {
	limit := int64(effortForSize)
	if opts.AllSizes {
		limit = math.MaxInt64
	}
	r.Comparisons = make([]Comparison, len(measurements))
	var reporting sync.Mutex
	done := 0
	return parallel.Do(ctx, len(measurements), runtime.GOMAXPROCS(0), func(i int) error {
		c := newComparison(measurements[i])
		err := measurements[i].predictSizes(ctx, r.Fabric, limit, func(point measured.Point, predicted unit.Time, _ int64) {
			c.Sizes = append(c.Sizes, Size{point.Bytes, point.Time, predicted})
		})
		c.sumUp(measurements[i])
		r.Comparisons[i] = c
		reporting.Lock()
		defer reporting.Unlock()
		done++
		opts.Progress(float64(done)/float64(len(measurements)), "checking")
		return err
	})
}
