package traffic

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
	"github.com/vefkit/vefkit/workloads/internal/sizes"
)

const (
	defaultDuration = 10 * unit.Millisecond
	maxLoad         = 2
)

// An openLoop is a load, and the events that make it.
type openLoop struct {
	load     float64 // 0 if the generator is given none
	arrivals arrivals

	gap float64 // the mean between two events of all sources, in picoseconds
	end unit.Time
}

func (o *openLoop) declare(e *Env, def, usage string) {
	p := param.Param{Name: "load", Value: "SHARE", Default: def, Usage: usage}
	param.Add(e.Set, &o.load, p, func(text string) (float64, error) {
		if x := param.ParseShare(text); x > 0 && x <= maxLoad {
			return x, nil
		}
		return 0, fmt.Errorf("must be a share of the link rate, over 0 and at most %d, such as 0.3 or 30%%", maxLoad)
	})
	o.arrivals.declare(e)
}

func (o *openLoop) check(e *Env) error { return o.arrivals.check(e, o.load > 0) }

// plan sets the mean gap at which senders fill the load's share of their links. Each event makes the given number of
// messages, with sizes from d.
func (o *openLoop) plan(e *Env, senders int, d *sizes.Distribution, messages int) (Plan, error) {
	if d.Mean == 0 {
		return Plan{}, errors.New("empty messages cannot make a load: give them a size")
	}
	if e.NoDuration != nil {
		return Plan{}, e.NoDuration
	}
	e.Duration, e.usesRate = cmp.Or(e.Duration, defaultDuration), true
	o.gap, o.end = e.transferPS(d.SampleMean()*float64(messages))/(o.load*float64(senders)), e.Duration
	return Plan{
		Records: float64(o.end) / o.gap * float64(messages), Sizes: d, OpenLoop: true, Load: o.load, Senders: senders,
	}, nil
}

// events advances the script to each of the planned events, and yields its source and time.
func (o *openLoop) events(s *script.Script, sources int) iter.Seq2[int, unit.Time] {
	return o.arrivals.each(s, sources, o.gap, o.end)
}
