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

// The fit has no analytic model. Each round estimates the Jacobian of the trials' times by finite differences of real
// replays, lets BFGS minimize the loss of the linearized model, and moves towards that minimum with a backtracking line
// search that replays judge.

const (
	maxRounds = 12
	// minGain is the fraction of the loss that a round must remove for another round to follow.
	minGain = 0.003
	// differenceStep is the fraction by which a cost is raised for its finite difference.
	differenceStep = 0.04

	// These are the standard deviations of the log-normal priors around the starting fabric's costs. A cost that the
	// measurements cannot tell from the others has a tight prior, so it moves only if nothing else can meet them.
	weakSigma, identifiedSigma, unidentifiedSigma = 10, 1, 0.2
	// independentSizes is the most independent observations that one table counts as, since the model's errors at
	// neighbouring sizes are correlated.
	independentSizes = 4
)

// tolerance returns the relative error that is usual for a trial. Larger errors count only linearly in the loss, so
// that a few sizes at which the library misbehaves do not distort the fit.
func tolerance(t *trial) float64 {
	if t.Test == measured.PingPong || t.Test.Windowed() && t.Bytes >= longMessage/2 {
		return 0.02
	}
	return 0.08
}

// residual returns the logarithm of a predicted time over the measured time, in units of the trial's tolerance.
func (t *trial) residual(time float64) float64 { return math.Log(time/float64(t.Time)) / tolerance(t) }

// An unknown is a parameter that the fit may change. Its values are in the parameter's unit.
type unknown struct {
	*parameter
	prior      float64 // the starting fabric's value
	sigma      float64 // the standard deviation of the logarithm around prior
	upperBound float64 // the largest value allowed, or +Inf
}

// A fit is the problem that solve works on. A slice of values has an entry for each unknown, and a slice of times has
// picoseconds for each trial.
type fit struct {
	fabric   config.Config
	unknowns []unknown
	// tiesOverheads means that the receive overhead is set equal to the send overhead.
	tiesOverheads bool
	link          linkRates
	// removedCaps holds the keys of the rate caps that were set to unlimited, because the link's rate
	// explains the measurements.
	removedCaps []string
	trials      []*trial
	weights     []float64 // by trial
	priorWeight float64   // scales the priors' part of the loss; see weighPriors
	progress    func(fraction float64)
}

// fabricWith returns a copy of the fit's fabric with the unknowns set to values.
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

// solve returns the best values that it finds, starting from the given first guess.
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

// predict replays all trials with the unknowns set to values, and returns each trial's time.
func (f *fit) predict(ctx context.Context, values []float64) ([]float64, error) {
	fabric, times := f.fabricWith(values), make([]float64, len(f.trials))
	return times, parallel.Do(ctx, len(f.trials), runtime.GOMAXPROCS(0), func(i int) error {
		time, _, err := f.trials[i].predict(ctx, fabric)
		times[i] = float64(time)
		return err
	})
}

// jacobian returns the derivative of each trial's time (row) by each unknown (column). times holds the
// predictions at values.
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

// weighPriors weakens the priors once the times agree better than the tolerances. Measurements that the model can meet
// exactly then decide the costs alone.
func (f *fit) weighPriors(times []float64) {
	var squares float64
	for i, t := range f.trials {
		squares += math.Pow(t.residual(times[i]), 2)
	}
	f.priorWeight = min(max(squares/float64(len(times)), 0.01), 1)
}

// loss returns the objective: a pseudo-Huber loss of the residuals, plus the squared distance of the values' logarithms
// from their priors. It stores the partial derivatives in byValue and byTime, unless those are nil.
func (f *fit) loss(values, times, byValue, byTime []float64) (loss float64) {
	for i, t := range f.trials {
		residual := t.residual(times[i])
		root := math.Sqrt(1 + residual*residual)
		loss += 2 * f.weights[i] * (root - 1)
		if byTime != nil {
			byTime[i] = 2 * f.weights[i] * residual / root / tolerance(t) / times[i]
		}
	}
	for j, u := range f.unknowns {
		distance := math.Log((values[j]+u.negligible)/(u.prior+u.negligible)) / u.sigma
		loss += f.priorWeight * distance * distance
		if byValue != nil {
			byValue[j] = 2 * f.priorWeight * distance / u.sigma / (values[j] + u.negligible)
		}
	}
	return loss
}

// linearOptimum returns the values that would minimize the loss if the Jacobian slopes held everywhere. It searches
// over the values' square roots, which keeps the values from being negative and still lets them reach 0.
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
		roots[j] = max(math.Sqrt(values[j]/scale(j)), 0.1) // at 0 the gradient vanishes, and BFGS would stay there
	}
	// An error means that the line search has stalled, as it does at a minimum. Replays judge the result in any case.
	best, _ := optimize.Minimize(problem, roots, &optimize.Settings{MajorIterations: 500}, &optimize.BFGS{})
	if best != nil {
		roots = best.X
	}
	evaluate(roots)
	for j, u := range f.unknowns {
		trying[j] = min(trying[j], u.upperBound)
	}
	return trying
}
