package calibrate

import (
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/parallel"
)

// This file decides which costs are fitted, to which sizes and from which first guess, and which results are kept.

// A fit replays each trial about a hundred times, so the trials' effort is bounded, in packet hops. effortForPairs is
// for each point-to-point table, and effortForCollectives for all other tables together.
const effortForPairs, effortForCollectives = 300_000, 4_000_000

// chooseTrials fills in f.trials with some sizes of each measurement. The caller must close the trials' traces, even
// after an error.
func (f *fit) chooseTrials(ctx context.Context, measurements []*Measurement) error {
	chosen := make([][]measured.Point, len(measurements))
	collectives := slices.DeleteFunc(slices.Clone(measurements), (*Measurement).isPaired)
	err := parallel.Do(ctx, len(measurements), runtime.GOMAXPROCS(0), func(i int) (err error) {
		effort := int64(effortForPairs)
		if !measurements[i].isPaired() {
			effort = max(effort, effortForCollectives/int64(len(collectives)))
		}
		chosen[i], err = measurements[i].sizesToFit(ctx, f.fabric, effort)
		return err
	})
	if err != nil {
		return err
	}
	for i, points := range chosen {
		for _, point := range points {
			t, err := newTrial(ctx, measurements[i], point)
			if err != nil {
				return err
			}
			f.trials = append(f.trials, t)
			f.weights = append(f.weights, min(independentSizes/float64(len(points)), 1))
		}
	}
	return nil
}

// sizesToFit returns the sizes of a table that the fit uses. It leaves out the sizes under 8 B, which take as long as 8
// B does, and those that are slow to replay. If the rest together exceed effortForTable, it takes every nth size,
// counted down from the largest.
func (m *Measurement) sizesToFit(
	ctx context.Context, fabric config.Config, effortForTable int64,
) (points []measured.Point, _ error) {
	const leastSizes = 6
	var total int64
	err := m.predictSizes(ctx, fabric, effortForTable/2, func(point measured.Point, _ unit.Time, effort int64) {
		if len(points) == 1 && point.Bytes <= 8 {
			points, total = nil, 0
		}
		points, total = append(points, point), total+effort
	})
	stride := int(min(total/effortForTable+1, max(int64(len(points))/leastSizes, 1)))
	var thinned []measured.Point
	for i := (len(points) - 1) % stride; err == nil && i < len(points); i += stride {
		thinned = append(thinned, points[i])
	}
	return thinned, err
}

// chooseUnknowns fills in f.unknowns with the costs that affect the measurements and are not held, and
// gives each its prior.
func (f *fit) chooseUnknowns(measurements []*Measurement, held []string) {
	has := func(is func(*Measurement) bool) bool { return slices.ContainsFunc(measurements, is) }
	for i := range parameters {
		p := &parameters[i]
		u := unknown{parameter: p, prior: p.get(&f.fabric.Costs), sigma: unidentifiedSigma, upperBound: math.Inf(1)}
		identified := has(p.identifiedBy)
		if p.key == hostRate && has(withSizeFrom(longMessage, (*Measurement).timesOneHop)) {
			// A collective falls somewhat short of the link's rate for many reasons, but not by half.
			identified = identified || f.link.reached < float64(f.link.capacity)/2
		}
		withFewRanks := func(m *Measurement) bool { return p.identifiedBy(m) && m.RanksPerNode < manyRanks }
		switch {
		case slices.Contains(held, p.key) || !has(p.affects):
			continue
		case p.key == hostRate && f.link.isBottleneck():
			f.removeCap(p)
			continue
		case !identified && (p.weakPrior || u.prior == 0 || p.directions > 0):
			continue
		case p.key == hostRate: // the cap cannot be below a rate that was measured
			u.sigma, u.upperBound = weakSigma, bitPicoseconds/f.link.reached
		case p.key == intraRate && identified && !has(withFewRanks):
		// On full nodes the memory's rate hides the rate of a single message, so the prior stays tight.
		case identified && (p.weakPrior || p.directions > 0):
			u.sigma = weakSigma
		case identified:
			u.sigma = identifiedSigma
		}
		f.unknowns = append(f.unknowns, u)
		if p.key == sendOverhead {
			startEqual := f.fabric.Costs.SendOverhead == f.fabric.Costs.ReceiveOverhead
			f.tiesOverheads = (identified || startEqual) && !slices.Contains(held, receiveOverhead)
		}
	}
}

// firstGuess returns the priors, except that the caps on the host's rate start low enough to limit the replays. A cap
// that limits nothing has no derivative.
func (f *fit) firstGuess() (values []float64) {
	binding := min(f.link.reached, nearlyLinkRate*float64(f.link.capacity))
	for _, u := range f.unknowns {
		guess := u.prior
		if u.directions > 0 {
			guess = bitPicoseconds / (u.directions * binding)
		}
		values = append(values, guess)
	}
	return values
}

// removeCap sets a cap on the host's rate to unlimited.
func (f *fit) removeCap(p *parameter) {
	p.set(&f.fabric.Costs, 0)
	f.removedCaps = append(f.removedCaps, p.key)
}

// withoutIdleCaps removes the fitted caps on the host's rate that hardly limit anything, because they are near the
// link's rate or near twice the one-way cap. It then fits the remaining unknowns again, and returns their values.
func (f *fit) withoutIdleCaps(ctx context.Context, values []float64) ([]float64, error) {
	oneWay, before := float64(f.link.capacity), len(values)
	for j := 0; j < len(f.unknowns); j++ {
		u, rate := f.unknowns[j], bitPicoseconds/values[j]
		switch {
		case u.directions == 0:
		case rate < nearlyLinkRate*u.directions*oneWay:
			oneWay = min(oneWay, rate)
		default:
			f.removeCap(u.parameter)
			f.unknowns, values = slices.Delete(f.unknowns, j, j+1), slices.Delete(values, j, j+1)
			j--
		}
	}
	if len(values) == before || len(values) == 0 {
		return values, nil
	}
	return f.solve(ctx, values)
}

// adopt rounds the values into the fit's fabric, and returns the keys that the measurements have decided. An
// unidentified cost that has hardly moved keeps its starting value.
func (f *fit) adopt(values []float64) (keys []string) {
	const slight = 0.02
	costs := &f.fabric.Costs
	for j, u := range f.unknowns {
		if u.sigma == unidentifiedSigma && math.Abs(values[j]-u.prior) < slight*u.prior {
			continue
		}
		u.set(costs, values[j])
		u.round(costs)
		keys = append(keys, u.key)
	}
	if f.tiesOverheads && slices.Contains(keys, sendOverhead) {
		costs.ReceiveOverhead, keys = costs.SendOverhead, append(keys, receiveOverhead)
	}
	return append(keys, f.removedCaps...)
}

// findInlineLimit returns the size after which the ping-pongs' time has its largest step, or 0 if there is no step. It
// looks between 8 B and 1 KiB, since NICs take some tens to some hundreds of bytes inline in a work request.
func findInlineLimit(measurements []*Measurement) (limit unit.Size) {
	largest := 1.1 // a smaller factor on the time is no step
	for _, m := range measurements {
		points := m.Points
		for i := 1; m.isPingPongAcrossHosts() && i+2 < len(points); i++ {
			below, above, far := points[i], points[i+1], points[i+2]
			if below.Bytes < 8 || below.Bytes > 1<<10 || above.Bytes > 2*below.Bytes {
				continue
			}
			// The slope that follows says how much of the rise is for the bytes themselves.
			slope := max(float64(far.Time-above.Time)/float64(far.Bytes-above.Bytes), 0)
			// So that noise does not pass for a step, compare the fastest size above with the slowest size below.
			step := (float64(slices.MinFunc(points[i+1:], byTime).Time) - slope*float64(above.Bytes-below.Bytes)) /
				float64(slices.MaxFunc(points[1:i+1], byTime).Time)
			if step > largest {
				limit, largest = below.Bytes, step
			}
		}
	}
	return limit
}
