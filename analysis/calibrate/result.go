package calibrate

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Result is a calibrated fabric, and how well it predicts the measurements.
type Result struct {
	// Fabric is the starting configuration with the fitted costs, and with link.rate raised if a
	// measurement required that.
	Fabric config.Config `json:"-"`
	// Costs lists every key under costs, in the order of a fabric file. It is empty if nothing was fitted.
	Costs []Cost `json:"costs"`
	// Comparisons has an entry for each of [Options.Measurements], in the same order.
	Comparisons []Comparison `json:"comparisons"`
	// Advice names the further measurement that would help most, or is "".
	Advice string `json:"advice"`
	// Warnings names the measurements that contradict the fabric, or that the fit could not meet.
	Warnings []string `json:"warnings"`
}

// A Cost is one host cost of the calibrated fabric.
type Cost struct {
	// Key is the configuration key, such as "costs.latency".
	Key string `json:"key"`
	// Value is the value as a fabric file spells it, with its unit.
	Value string `json:"value"`
	// Origin is "fitted" to the measurements, "given" by the user, or "kept" from the starting fabric because the
	// measurements do not identify the cost.
	Origin string `json:"origin"`

	meaning string
}

// The values of Cost.Origin.
const (
	originFitted = "fitted"
	originGiven  = "given"
	originKept   = "kept"
)

// A Comparison sets one measured table beside its prediction.
type Comparison struct {
	// File is the path of the benchmark's output.
	File string `json:"file"`
	// Line is the line of the table's title in File, from 1.
	Line int `json:"line"`
	// Benchmark is the program's name, such as "osu_latency" or "IMB PingPong".
	Benchmark string `json:"benchmark"`
	// Test is the pattern of communication that the benchmark times.
	Test measured.Test `json:"test"`
	// Layout says where the table's ranks are taken to have run.
	Layout
	// Fitted is true if the table was given for the fit, and false if it was only checked.
	Fitted bool `json:"fitted"`
	// MedianError is the median of |predicted / measured - 1| over Sizes, so 0.1 is 10%. It is 0 if Sizes is empty.
	MedianError float64 `json:"median_error"`
	// WorstError is the largest of those errors.
	WorstError float64 `json:"worst_error"`
	// Sizes holds the rows that were replayed, smallest first.
	Sizes []Size `json:"sizes"`
	// LeftOut counts the table's largest sizes that are not in Sizes, because they would have taken long to replay.
	LeftOut int `json:"sizes_left_out"`

	worst Size // the row that has WorstError
}

// A Size is one row of a benchmark's table, with its prediction.
type Size struct {
	// Bytes is the message size that the benchmark prints, or 0 for a barrier.
	Bytes unit.Size `json:"bytes"`
	// Measured is the benchmark's time in picoseconds: half a round trip, one window, or one call.
	Measured unit.Time `json:"measured_ps"`
	// Predicted is the same time in the replay.
	Predicted unit.Time `json:"predicted_ps"`
}

// Excess returns the signed relative error, predicted / measured - 1. It is positive if the replay is too slow.
func (s Size) Excess() float64 { return float64(s.Predicted)/float64(s.Measured) - 1 }

// ErrorAt returns a quantile, from 0 to 1, of |predicted / measured - 1| over sizes. It interpolates between the two
// nearest errors. sizes must not be empty.
func ErrorAt(quantile float64, sizes []Size) float64 {
	var errors []float64
	for _, s := range sizes {
		errors = append(errors, math.Abs(s.Excess()))
	}
	slices.Sort(errors)
	place, fraction := math.Modf(quantile * float64(len(errors)-1))
	below := int(place)
	return errors[below] + fraction*(errors[min(below+1, len(errors)-1)]-errors[below])
}

func newComparison(m *Measurement) Comparison {
	return Comparison{
		File: m.File, Line: m.Line, Benchmark: m.Name, Test: m.Test, Layout: m.Layout, Fitted: !m.CheckOnly,
		Sizes: []Size{},
	}
}

// sumUp fills in the errors and LeftOut, once Sizes is complete.
func (c *Comparison) sumUp(m *Measurement) {
	for _, s := range c.Sizes {
		if err := math.Abs(s.Excess()); err >= c.WorstError {
			c.WorstError, c.worst = err, s
		}
	}
	c.LeftOut = len(m.Points) - len(c.Sizes)
	if len(c.Sizes) > 0 {
		c.MedianError = ErrorAt(0.5, c.Sizes)
	}
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// listCosts fills in r.Costs, given the keys that the measurements decided and the keys that were held.
func (r *Result) listCosts(fitted, held []string) {
	costs := &r.Fabric.Costs
	add := func(key, value, meaning string) {
		origin := originKept
		if slices.Contains(held, key) {
			origin = originGiven
		} else if slices.Contains(fitted, key) {
			origin = originFitted
		}
		r.Costs = append(r.Costs, Cost{key, value, origin, meaning})
	}
	for i := range parameters {
		p := &parameters[i]
		add(p.key, p.text(costs), p.meaning)
		switch p.key {
		case sendOverhead:
			add(receiveOverhead, costs.ReceiveOverhead.String(),
				"occupies the receiver's core for each message between hosts")
		case "costs.latency":
			add(inlineLimit, costs.InlineLimit.String(), "the most payload that goes to the adapter with the request")
		case memoryRate:
			add(memoryCores, strconv.Itoa(costs.MemoryCores), "the cores of a host that has that memory_rate")
		}
	}
}

// advise sets r.Advice to the first missing measurement. The cases are in order of the error that each lack causes.
func (r *Result) advise(fitted []*Measurement) {
	has := func(is func(*Measurement) bool) bool { return slices.ContainsFunc(fitted, is) }
	switch {
	case len(fitted) == 0:
	case !has(oneHopInRange(1, 8<<10)) || !has(oneHopInRange(256, 2<<10)):
		r.Advice = "osu_latency with one rank on each of two nodes. " +
			"Without it, the delays between hosts are mostly the starting fabric's."
	case !has(func(m *Measurement) bool { return m.reduces() && m.RanksPerNode > 1 }):
		r.Advice = "osu_allreduce -f with a rank on every core of two nodes. " +
			"It shows the costs of reducing and of messages within a host, " +
			"which take most of a collective's time on full nodes."
	case !has((*Measurement).streamsAcrossHosts):
		r.Advice = "osu_bw with one rank on each of two nodes. " +
			"It tells the time that occupies a core from the time that only delays a message."
	case !has(func(m *Measurement) bool { return m.hasIntraNodeTraffic() && m.RanksPerNode >= manyRanks }):
		r.Advice = "osu_allgather -f with a rank on every core of one node, if your jobs fill theirs. " +
			"It shows the rate of the host's memory."
	case !has(func(m *Measurement) bool { return m.streamsAcrossHosts() && m.RanksPerNode >= manyRanks }):
		r.Advice = "osu_mbw_mr with a rank on every core of two nodes. " +
			"It shows how many messages a second the adapter takes."
	case !slices.ContainsFunc(r.Comparisons, func(c Comparison) bool { return !c.Fitted }):
		r.Advice = "a collective on as many nodes as your jobs have, given with --check. " +
			"It shows how far the fit carries."
	}
}

// warnOfMisfits names the fitted measurements that are further off than the model's own errors explain.
func (r *Result) warnOfMisfits() {
	for _, c := range r.Comparisons {
		place, pingPong := fmt.Sprintf("%s:%d", document.Printable(c.File), c.Line), c.Test == measured.PingPong
		switch {
		case !c.Fitted || len(c.Sizes) == 0:
		case pingPong && c.Nodes > 1 && c.Sizes[0].Excess() > 0.1 && r.Fabric.Costs.Latency == 0:
			r.warn("%s: this ping-pong is %.0f%% too slow at %v even without costs.latency, "+
				"since the fabric's own path takes too long: "+
				"check link.delay, switch.latency, job.0.hosts and the keys under host",
				place, 100*c.Sizes[0].Excess(), c.Sizes[0].Bytes)
		case pingPong && c.Nodes > 1 && c.MedianError > 0.1, c.MedianError > 0.4:
			r.warn("%s: this %s is off by %.0f%% even after the fit. "+
				"Check that it ran on %s, and that the other files are of the same nodes and library",
				place, c.Test, 100*c.MedianError, c.Layout)
		case c.Test.Collective() && c.WorstError > 1:
			r.warn("%s: this %s is %.1f times too slow at %v even after the fit, "+
				"so its library probably chose another algorithm than %s does: "+
				"try another host.mpi, or set collectives.%[2]s",
				place, c.Test, 1+c.WorstError, c.worst.Bytes, r.Fabric.Host.MPI)
		}
	}
}
