package traffic

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/sizes"
)

// MaxHosts is the most tasks that a trace holds.
const MaxHosts = 1 << 22

// declareSizes declares a distribution. Call declareTables after the last.
func (e *Env) declareSizes(field **sizes.Distribution, def, usage string, names ...string) {
	p := param.Param{Name: names[0], Aliases: names[1:], Value: "SIZES", Default: def, Usage: usage, Late: true}
	p.Parse = func(v param.Value) (err error) {
		*field, err = sizes.Parse(v.Text, v.Dir, e.tables)
		if err == nil {
			e.Distributions = append(e.Distributions, *field)
		}
		return err
	}
	e.Add(p)
}

func (e *Env) declareTables() {
	e.Choice(&e.tables.Sampling, "sampling", "(the dialect's own)", "how a table of sizes is sampled",
		sizes.Step, sizes.Linear)
	e.Size(&e.tables.Unit, "size-unit", "(what the file says, else 1460 in the ns-2 dialect, else 1)",
		"the bytes in one unit of a CDF file's sizes, such as 1kB")
}

// ParseSizes parses a distribution, given values for sampling and size-unit.
func ParseSizes(text string, values map[string]param.Value) (*sizes.Distribution, error) {
	e := &Env{Set: new(param.Set)}
	e.declareTables()
	if err := e.Parse(values); err != nil {
		return nil, err
	}
	d, err := sizes.Parse(text, "", e.tables)
	if err != nil {
		return nil, fmt.Errorf("the distribution is %.200q, but %w", text, err)
	}
	e.Distributions = append(e.Distributions, d)
	return d, e.CheckUnused()
}

// CheckUnused refuses sampling if no distribution is a table, and size-unit if none is a file. It warns about a rate
// that Prepare did not use.
func (e *Env) CheckUnused() error {
	if e.Given("rate") && !e.usesRate {
		unused := e.Errorf("{rate} has no effect without a load or a duration: " +
			"the fabric's rate is vef-replay's link.rate")
		e.Warnings = append(e.Warnings, unused.Error())
	}
	isTable := func(d *sizes.Distribution) bool { return d.About != "" }
	isFile := func(d *sizes.Distribution) bool { return d.File != "" }
	hasTable, hasFile := slices.ContainsFunc(e.Distributions, isTable), slices.ContainsFunc(e.Distributions, isFile)
	return cmp.Or(
		e.RefuseUnless(hasTable, "to a built-in table of sizes or a CDF file", "sampling"),
		e.RefuseUnless(hasFile, "to a CDF file", "size-unit"))
}

// transferPS returns the picoseconds that so many bytes take on a link.
func (e *Env) transferPS(bytes float64) float64 {
	return bytes * 8 * float64(unit.Second) / float64(e.Rate)
}

func (e *Env) declareLatency() {
	e.Time(&e.latency, "latency", "1us", "the one-way delay assumed in fitting a closed loop into its duration")
}

// fitRounds decides a closed loop's *count, which is the parameter called name. A count that the user has set is
// kept. Otherwise it is fitted to the duration, if there is one, or keeps its default. round is an estimate of one
// round in picoseconds, and a round does perRound of the counted things. pace is round as a Time.
func (e *Env) fitRounds(count *int, name string, round float64, perRound int) (pace unit.Time, err error) {
	pace = unit.Time(min(max(round, 1), float64(unit.MaxTime)))
	switch {
	case e.Given(name) && e.Given("duration"):
		return 0, e.Errorf("{" + name + "} and {duration} both say how long it runs: give one")
	case !e.Given(name) && e.NoDuration != nil:
		return 0, e.NoDuration
	case !e.Given(name) && e.Duration > 0:
		e.usesRate = true
		if round > 1.5*float64(e.Duration) {
			const tooLong = "even one round takes about %s, so it outlasts its duration of %v"
			e.Warnings = append(e.Warnings, fmt.Sprintf(tooLong, pace.Rounded(), e.Duration))
		}
		// The records' limit refuses what this cuts off.
		*count = int(min(max(math.Round(float64(e.Duration)/float64(pace)), 1)*float64(perRound), 1<<40))
	}
	return pace, e.RefuseUnless(!e.Given(name) && e.Duration > 0, "with {duration}", "latency")
}

func (e *Env) needTwoHosts() error {
	if e.Hosts < 2 {
		return e.Errorf("{hosts} is %d, but must be at least 2", e.Hosts)
	}
	return nil
}

// wholeNanoseconds rounds picoseconds down. Times that generators work out are
// rounded so, which lets a trace keep VEF's usual clock.
func wholeNanoseconds(ps float64) unit.Time {
	return unit.Time(min(ps, float64(unit.MaxTime))) / unit.Nanosecond * unit.Nanosecond
}
