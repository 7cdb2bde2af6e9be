package netmodel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// Options say how to run a network. None of them changes a result.
type Options struct {
	// Threads is the most threads to use; 0 means 1.
	Threads int
	// Checkpoint, if set, is called every few milliseconds of work, while no
	// Program runs. Everything before now has happened, and nothing else has.
	// delivered is the payload so far. An error ends the run.
	Checkpoint func(now unit.Time, delivered unit.Size) error
	// Series, if set, is given the ports' samples in order of time and port, in
	// batches that it must not keep.
	Series func([]Sample) error
}

// An Ending says why a run stopped.
type Ending int

// The ways in which a run ends.
const (
	Drained     Ending = iota // nothing was left to happen
	Limited                   // it reached replay.until
	Interrupted               // its context was cancelled
)

// An Outcome is the state of a network after its run.
type Outcome struct {
	Ending Ending
	// End is the time of the last thing that happened, or where the run was cut.
	End unit.Time
	Totals
	Ports      []Port     // by ID
	Unfinished []Delivery // in no particular order
}

// Run starts the attached programs and simulates until nothing is left to
// happen, replay.until is reached or ctx is cancelled.
func (n *Network) Run(ctx context.Context, opts Options) (Outcome, error) {
	if n.shards != nil {
		return Outcome{}, errors.New("a network can be run only once: build another")
	}
	n.start(max(opts.Threads, 1))
	w := newWindows(n)
	defer w.close()
	return n.run(ctx, opts, w)
}

func (n *Network) start(threads int) {
	n.measured = measurements{totals: make([]Counters, len(n.ports)), stalls: make([][]stall, len(n.ports))}
	n.partition(threads)
	for i := range n.tree.Hosts() {
		if u := &n.nodes[i]; u.host.program != nil {
			u.shard.post(u, newEvent(0, startEvent, 0, 0, 0))
		}
	}
}

// A runner alternates between the scheduler and the serial steps, which happen
// at fixed simulated times and may read every node.
type runner struct {
	*Network
	opts   Options
	series *series   // nil if nobody wants one
	warmup unit.Time // never once it is over
	until  unit.Time
}

func (n *Network) run(ctx context.Context, opts Options, events scheduler) (Outcome, error) {
	r := runner{Network: n, opts: opts, warmup: cmp.Or(n.config.Replay.Warmup, never), until: cmp.Or(n.config.Replay.Until, unit.MaxTime)}
	if opts.Series != nil {
		r.series = newSeries(n, opts.Series)
	}
	var now unit.Time
	for work := 0; ; {
		if work >= advanceEvents {
			if work = 0; ctx.Err() != nil {
				return r.finish(Interrupted, now)
			}
			if err := r.checkpoint(now); err != nil {
				return Outcome{}, err
			}
		}
		switch next, step := events.next(), r.nextStep(); {
		case next == never:
			return r.finish(Drained, n.lastHostEvent())
		case next < step:
			var handled int
			now, handled = events.advance(step)
			work += handled
		case step == unit.MaxTime:
			return Outcome{}, fmt.Errorf("simulated time has reached its limit of %d days: "+
				"the traces' times, once scaled, or their transfers are too long", unit.MaxTime/unit.Second/86400)
		case step == r.until:
			return r.finish(Limited, step)
		default:
			now = step
			work += 1 + n.activePorts()
			if err := r.step(now, next); err != nil {
				return Outcome{}, err
			}
		}
	}
}

func (r *runner) nextStep() unit.Time {
	step := min(r.until, r.warmup)
	if r.series != nil {
		step = min(step, r.series.end())
	}
	return step
}

// step does what is due at now. No event is left before next.
func (r *runner) step(now, next unit.Time) error {
	r.collect(now, r.series)
	if now == r.warmup {
		r.startMeasuring()
		r.warmup = never
	}
	if r.series == nil || now < r.series.end() {
		return nil
	}
	if !r.anyActive(r.series.wants) {
		now = min(next, r.until)
	}
	return r.series.moveTo(now)
}

func (r *runner) checkpoint(now unit.Time) error {
	if r.opts.Checkpoint == nil {
		return nil
	}
	return r.opts.Checkpoint(now, r.measured.earlierBytes+r.delivered().Bytes)
}

func (r *runner) finish(ending Ending, end unit.Time) (Outcome, error) {
	r.collect(end, r.series)
	if r.warmup != never {
		r.startMeasuring() // the measured window is empty
	}
	out := Outcome{Ending: ending, End: end, Unfinished: r.unfinished(end)}
	if out.Totals, out.Ports = r.report(); out.Bytes == tooManyBytes {
		return Outcome{}, errors.New("the messages, with those of the collectives, add up to more than 2^63 bytes: check the traces' sizes")
	}
	if r.series != nil {
		return out, r.series.finish(end)
	}
	return out, nil
}

func (n *Network) activePorts() (count int) {
	for _, s := range n.shards {
		count += len(s.activePorts)
	}
	return count
}

func (n *Network) anyActive(wanted func(port int32) bool) bool {
	return slices.ContainsFunc(n.shards, func(s *shard) bool { return slices.ContainsFunc(s.activePorts, wanted) })
}

// lastHostEvent is the end of a drained run: no switch or credit acts later
// than the host that the packet is for.
func (n *Network) lastHostEvent() (last unit.Time) {
	for i := range n.tree.Hosts() {
		last = max(last, n.nodes[i].host.now)
	}
	return last
}
