package calibrate

import (
	"context"
	"math"
	"slices"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file decides what is fitted, to which sizes, and from which first guess.

// These bound the packet hops of the trials, each of which a fit replays about a hundred times: those
// of one test in pairs, and those of all collectives together.
const effortForPairs, effortForCollectives = 300_000, 4_000_000

// chooseTrials gives the fit some sizes of each measurement. The caller must close them, even after an error.
func (f *fit) chooseTrials(ctx context.Context, measurements []*Measurement) error {
	chosen := make([][]measured.Point, len(measurements))
	collectives := slices.DeleteFunc(slices.Clone(measurements), (*Measurement).isPaired)
	err := inParallel(ctx, len(measurements), func(ctx context.Context, i int) (err error) {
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
			f.trials, f.weights = append(f.trials, t), append(f.weights, min(independentSizes/float64(len(points)), 1))
		}
	}
	return nil
}

// sizesToFit leaves out the sizes under 8 B, which only repeat that one, and those that take long to replay.
// If the rest still does, it takes every second or third of them, down from the largest.
func (m *Measurement) sizesToFit(ctx context.Context, fabric config.Config, effortForTable int64) (points []measured.Point, _ error) {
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

// chooseUnknowns gives the fit the costs on which the measurements depend, other than those that are held.
func (f *fit) chooseUnknowns(measurements []*Measurement, held []string) {
	has := func(is func(*Measurement) bool) bool { return slices.ContainsFunc(measurements, is) }
	for i := range parameters {
		p := &parameters[i]
		u := unknown{parameter: p, prior: p.get(&f.fabric.Costs), spread: hiddenSpread, most: math.Inf(1)}
		shown := has(p.shows)
		if p.key == hostRate && has(reaching(longMessage, (*Measurement).timesOneHop)) {
			// A collective falls somewhat short of the link's rate for many reasons, but not by half.
			shown = shown || fastestOf(measurements).bestRate() < float64(f.linkRate)/2
		}
		switch {
		case slices.Contains(held, p.key) || !has(p.acts):
			continue
		case p.key == hostRate && (f.outrunsLink || fastestOf(measurements).bestRate() >= nearlyLinkRate*float64(f.linkRate)):
			f.lift(p)
			continue
		case !shown && (p.isFree || u.prior == 0 || p.directions > 0):
			continue
		case p.key == hostRate: // no cap is under a rate that was reached
			u.spread, u.most = freeSpread, bitPicoseconds/fastestOf(measurements).bestRate()
		case p.key == intraRate && shown && !has(func(m *Measurement) bool { return p.shows(m) && m.RanksPerNode < crowd }):
			// On full nodes alone, the memory's rate hides that of one message.
		case shown && (p.isFree || p.directions > 0):
			u.spread = freeSpread
		case shown:
			u.spread = shownSpread
		}
		f.unknowns = append(f.unknowns, u)
		if costs := &f.fabric.Costs; p.key == sendOverhead {
			f.tiesOverheads = (shown || costs.SendOverhead == costs.ReceiveOverhead) && !slices.Contains(held, receiveOverhead)
		}
	}
}

// firstGuess returns the priors, except that the caps on the host's rate are made to bind, since they have no slope otherwise.
func (f *fit) firstGuess(measurements []*Measurement) (values []float64) {
	best := min(fastestOf(measurements).bestRate(), nearlyLinkRate*float64(f.linkRate))
	for _, u := range f.unknowns {
		if u.directions > 0 {
			u.prior = bitPicoseconds / (u.directions * best)
		}
		values = append(values, u.prior)
	}
	return values
}

// findInlineLimit returns the size after which the ping-pongs have their largest step, or 0 if they have none.
// Adapters take from some tens to some hundreds of bytes within a work request.
func findInlineLimit(measurements []*Measurement) (limit unit.Size) {
	const leastStep = 1.1 // of the time
	steps := map[unit.Size]float64{}
	for _, m := range measurements {
		points := m.Points
		for i := 1; m.isPingPongAcrossHosts() && i+2 < len(points); i++ {
			below, above, far := points[i], points[i+1], points[i+2]
			if below.Bytes < 8 || below.Bytes > 1<<10 || above.Bytes > 2*below.Bytes {
				continue
			}
			// The slope that follows says how much of the rise is for the bytes themselves.
			slope := max(float64(far.Time-above.Time)/float64(far.Bytes-above.Bytes), 0)
			// Noise is no step, so it counts from the slowest size below to the fastest above.
			step := (float64(slices.MinFunc(points[i+1:], byTime).Time) - slope*float64(above.Bytes-below.Bytes)) /
				float64(slices.MaxFunc(points[1:i+1], byTime).Time)
			steps[below.Bytes] = max(steps[below.Bytes], step)
			if step > leastStep && steps[below.Bytes] > steps[limit] {
				limit = below.Bytes
			}
		}
	}
	return limit
}
