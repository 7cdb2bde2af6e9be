package traffic

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/workloads/internal/script"
)

// arrivals say when the events of an open loop happen.
type arrivals struct {
	process string
	sigma   float64
	on, off unit.Time
}

var arrivalParams = []string{"arrivals", "sigma", "on", "off"}

func (a *arrivals) declare(e *Env) {
	e.Choice(&a.process, "arrivals", "poisson", "the gaps between arrivals",
		"poisson", "lognormal", "on-off", "periodic")
	e.Number(&a.sigma, "sigma", "2", 4, "the deviation of the logarithm of lognormal gaps")
	e.PositiveTime(&a.on, "on", "100us", "the mean length of the periods in which on-off arrivals come")
	e.PositiveTime(&a.off, "off", "400us", "the mean length of the silences between them")
}

func (a *arrivals) check(e *Env, loaded bool) error {
	return cmp.Or(
		e.RefuseUnless(loaded, "with {load}", arrivalParams...),
		e.RefuseUnless(a.process == "lognormal", "with {arrivals} lognormal", "sigma"),
		e.RefuseUnless(a.process == "on-off", "with {arrivals} on-off", "on", "off"))
}

// each advances the script to each event before end, and yields its source and
// time. The sources are independent, and together have a mean gap in picoseconds.
func (a *arrivals) each(s *script.Script, sources int, gap float64, end unit.Time) iter.Seq2[int, unit.Time] {
	return func(yield func(int, unit.Time) bool) {
		r := s.Random("arrivals")
		emit := func(source int, at float64) bool {
			t := wholeNanoseconds(at)
			return at < float64(end) && s.Advance(t) && yield(source, t)
		}
		if a.process == "poisson" { // the sum of Poisson processes is one too
			for at := r.ExpFloat64() * gap; emit(r.IntN(sources), at); {
				at += r.ExpFloat64() * gap
			}
			return
		}
		first, next := a.gaps(r, gap*float64(sources))
		due := make(eventHeap, sources)
		for i := range due {
			due[i] = event{first(), i}
		}
		slices.SortStableFunc(due, func(a, b event) int { return cmp.Compare(a.at, b.at) })
		for emit(due[0].source, due[0].at) {
			due.postpone(next())
		}
	}
}

// gaps returns functions that draw one source's inter-arrival times, with the given mean. first draws the residual
// time from a random moment, so that the load is right from the start.
func (a *arrivals) gaps(r *rand.Rand, mean float64) (first, next func() float64) {
	switch a.process {
	case "lognormal":
		// A random moment favours long gaps, which shifts the logarithm by the variance.
		variance := a.sigma * a.sigma
		draw := func(shift float64) float64 { return mean * math.Exp(a.sigma*r.NormFloat64()+shift) }
		return func() float64 { return draw(variance/2) * r.Float64() }, func() float64 { return draw(-variance / 2) }
	case "on-off":
		// Poisson arrivals during exponential periods have gaps from a mixture of two
		// exponentials (Kuczura's interrupted Poisson process), so no period is drawn.
		on, off := float64(a.on), float64(a.off)
		peak := (on + off) / on / mean
		sum := peak + 1/on + 1/off
		fast := (sum + math.Sqrt(max(sum*sum-4*peak/off, 0))) / 2
		slow := peak / off / fast
		draw := func(fastShare float64) float64 {
			if r.Float64() < fastShare {
				return r.ExpFloat64() / fast
			}
			return r.ExpFloat64() / slow
		}
		share := (peak - slow) / (fast - slow)
		return func() float64 { return draw(share / fast / mean) }, func() float64 { return draw(share) }
	case "periodic":
		return func() float64 { return mean * r.Float64() }, func() float64 { return mean }
	}
	panic("the arrival process " + a.process + " has no gaps")
}

type event struct {
	at     float64
	source int
}

// An eventHeap holds each source's next event, as a heap.
type eventHeap []event

// postpone moves the earliest event to a later time.
func (a eventHeap) postpone(by float64) {
	moved, hole := event{a[0].at + by, a[0].source}, 0
	for child := 1; child < len(a); child = 2*hole + 1 {
		second := 0 // set rather than branched on, since it cannot be predicted
		if a[min(child+1, len(a)-1)].at < a[child].at {
			second = 1
		}
		child += second
		if a[child].at >= moved.at {
			break
		}
		a[hole], hole = a[child], child
	}
	a[hole] = moved
}
