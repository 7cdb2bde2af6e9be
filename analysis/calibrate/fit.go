package calibrate

import (
	"context"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef/support/parallel"
)

// The fit has no model of its own. Each round replays the trials with one cost after another raised a little, lets
// BFGS find the best costs for the linear model that this gives, and moves towards them as far as real replays agree.

const (
	maxRounds = 12
	// minGain is the part of the loss that a round must remove for another to follow.
	minGain = 0.003
	// differenceStep is by how much a cost is raised to find its slope.
	differenceStep = 0.04

	// These say by how much, as a logarithm, a cost is expected to differ from the start's. One that the measurements
	// cannot tell from the others yields only if they cannot be met otherwise.
	weakSigma, identifiedSigma, unidentifiedSigma = 10, 1, 0.2
	// independentSizes is for how many independent observations a table counts. A model errs alike at neighbouring sizes.
	independentSizes = 4
)

// tolerance returns the relative error that is usual for a test. Larger ones count only linearly, so
// that a few sizes with a fault of the library's own do not bend the rest.
func tolerance(t *trial) float64 {
	if t.Test == measured.PingPong || t.Test.Windowed() && t.Bytes >= longMessage/2 {
		return 0.02
	}
	return 0.08
}

// residual returns by how many tolerances a time is too long.
func (t *trial) residual(time float64) float64 { return math.Log(time/float64(t.Time)) / tolerance(t) }

// An unknown is a parameter that the fit may change.
type unknown struct {
	*parameter
	prior, sigma float64
	upperBound   float64
}

// A fit holds what stays the same from round to round.
type fit struct {
	fabric   config.Config
	unknowns []unknown
	// tiesOverheads has the receiver's overhead follow the sender's.
	tiesOverheads bool
	link          linkRates
	// removedCaps holds the keys of the caps that have been taken away, since the link explains the measurements.
	removedCaps []string
	trials      []*trial
	weights     []float64 // by trial
	priorWeight float64
	progress    func(fraction float64)
}

// fabricWith returns the fabric with some values for the unknowns.
func (f *fit) fabricWith(values []float64) config.Config {
	fabric := f.fabric
	for j, u := range f.unknowns {
		u.set(&fabric.Costs, values[j])
	}
	if f.tiesOverheads {
		fabric.Costs.ReceiveOverhead = fabric.Costs.SendOverhead
	}
	return fabric
}

// solve returns the best values that it finds from a first guess.
func (f *fit) solve(ctx context.Context, values []float64) ([]float64, error) {
	times, err := f.predict(ctx, values)
	if err != nil {
		return nil, err
	}
	for round := range maxRounds {
		f.weighPriors(times)
		loss := f.loss(values, times, nil, nil)
		f.progress(float64(round) / maxRounds)
		slopes, err := f.jacobian(ctx, values, times)
		if err != nil {
			return nil, err
		}
		target, before := f.linearOptimum(values, times, slopes), loss
		for stride := 1.0; stride > 0.1 && loss == before; stride /= 2 {
			next := slices.Clone(target)
			floats.AddScaled(next, 1-stride, floats.SubTo(make([]float64, len(values)), values, target))
			nextTimes, err := f.predict(ctx, next)
			if err != nil {
				return nil, err
			}
			if nextLoss := f.loss(next, nextTimes, nil, nil); nextLoss < loss {
				values, times, loss = next, nextTimes, nextLoss
			}
		}
		if before-loss <= minGain*before {
			break
		}
	}
	return values, nil
}

// predict returns each trial's time.
func (f *fit) predict(ctx context.Context, values []float64) ([]float64, error) {
	fabric, times := f.fabricWith(values), make([]float64, len(f.trials))
	return times, parallel.Do(ctx, len(f.trials), runtime.GOMAXPROCS(0), func(i int) error {
		time, _, err := f.trials[i].predict(ctx, fabric)
		times[i] = float64(time)
		return err
	})
}

// jacobian returns the derivative of each trial's time by each unknown.
func (f *fit) jacobian(ctx context.Context, values, times []float64) (*mat.Dense, error) {
	slopes := mat.NewDense(len(f.trials), len(f.unknowns), nil)
	return slopes, parallel.Do(ctx, len(f.trials), runtime.GOMAXPROCS(0), func(i int) error {
		for j, u := range f.unknowns {
			if !u.affects(f.trials[i].Measurement) {
				continue
			}
			raised, step := slices.Clone(values), differenceStep*(values[j]+u.negligible)
			raised[j] += step
			time, _, err := f.trials[i].predict(ctx, f.fabricWith(raised))
			if err != nil {
				return err
			}
			// A higher cost can happen to ease a collision, but no fit should count on that.
			slopes.Set(i, j, max(float64(time)-times[i], 0)/step)
		}
		return nil
	})
}

// weighPriors lets the start count for less once the times agree better than is usual, so that
// measurements which the model can meet exactly decide alone.
func (f *fit) weighPriors(times []float64) {
	var squares float64
	for i, t := range f.trials {
		squares += math.Pow(t.residual(times[i]), 2)
	}
	f.priorWeight = min(max(squares/float64(len(times)), 0.01), 1)
}

// loss returns how unlikely some values and their times are. It fills in the derivatives by each, unless those are nil.
func (f *fit) loss(values, times, byValue, byTime []float64) (loss float64) {
	for i, t := range f.trials {
		usual := tolerance(t)
		excess := t.residual(times[i])
		root := math.Sqrt(1 + excess*excess)
		loss += 2 * f.weights[i] * (root - 1)
		if byTime != nil {
			byTime[i] = 2 * f.weights[i] * excess / root / usual / times[i]
		}
	}
	for j, u := range f.unknowns {
		excess := math.Log((values[j]+u.negligible)/(u.prior+u.negligible)) / u.sigma
		loss += f.priorWeight * excess * excess
		if byValue != nil {
			byValue[j] = 2 * f.priorWeight * excess / u.sigma / (values[j] + u.negligible)
		}
	}
	return loss
}

// linearOptimum returns the values that would be best if the slopes held everywhere. It searches among
// their square roots, which keeps them from being negative and lets them reach 0.
func (f *fit) linearOptimum(values, times []float64, slopes *mat.Dense) []float64 {
	n := len(values)
	trying, change, byValue := make([]float64, n), mat.NewVecDense(n, nil), make([]float64, n)
	linear, byTime := mat.NewVecDense(len(times), nil), mat.NewVecDense(len(times), nil)
	scale := func(j int) float64 { return values[j] + f.unknowns[j].negligible }
	evaluate := func(roots []float64) float64 {
		for j, root := range roots {
			trying[j] = scale(j) * root * root
			change.SetVec(j, trying[j]-values[j])
		}
		linear.MulVec(slopes, change)
		for i, time := range times {
			linear.SetVec(i, max(time+linear.AtVec(i), time/100))
		}
		return f.loss(trying, linear.RawVector().Data, byValue, byTime.RawVector().Data)
	}
	problem := optimize.Problem{Func: evaluate, Grad: func(gradient, roots []float64) {
		evaluate(roots)
		change.MulVec(slopes.T(), byTime)
		for j, root := range roots {
			gradient[j] = (byValue[j] + change.AtVec(j)) * 2 * scale(j) * root
		}
	}}
	roots := make([]float64, n)
	for j := range roots {
		roots[j] = max(math.Sqrt(values[j]/scale(j)), 0.1) // at 0 there is no slope to leave by
	}
	// An error means that the line search has stalled, as it does at a minimum. Replays judge the result in any case.
	if best, _ := optimize.Minimize(problem, roots, &optimize.Settings{MajorIterations: 500}, &optimize.BFGS{}); best != nil {
		roots = best.X
	}
	evaluate(roots)
	for j, u := range f.unknowns {
		trying[j] = min(trying[j], u.upperBound)
	}
	return trying
}
