package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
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
	Series func([]model.Sample) error
	// Isolations, if set, is given those likewise.
	Isolations func([]model.Isolation) error
	// Hops, if set, is given those that the packets keys select, likewise.
	Hops func([]model.Hop) error
}

// Run starts the attached programs and simulates until nothing is left to
// happen, replay.until is reached or ctx is cancelled.
func (n *Network) Run(ctx context.Context, opts Options) (model.Outcome, error) {
	if n.shards != nil {
		return model.Outcome{}, errors.New("a network can be run only once: build another")
	}
	if opts.Hops != nil {
		n.logHops()
	}
	n.start(max(opts.Threads, 1))
	w := newWindows(n)
	defer w.close()
	return n.run(ctx, opts, w)
}

func (n *Network) start(threads int) {
	n.measured = measurements{totals: make([]model.Counters, len(n.ports)), stalls: make([][]stall, len(n.ports))}
	if !n.creditOnly {
		n.measured.incidents = make([]model.Incidents, len(n.ports))
	}
	if n.behaviour.Marking == cc.FECNMarking && n.ibccMonitored {
		n.measured.monitor = newIBCCMonitor(n)
	}
	n.partition(threads)
	for i := range n.Topology().Hosts() {
		if u := &n.nodes[i]; u.host.program != nil {
			u.shard.post(u, sim.NewEvent(0, hostTimerEvent, int(programOwner), startTimer, 0))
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
	// quiescent means that nothing is left to count. No step may then be taken for credits that are still on
	// their way, since whether they are events depends on the threads.
	quiescent bool
	// nextDeadlockCheck is when to look for a deadlock next, or never if there can be none.
	nextDeadlockCheck unit.Time
	stuck             bool
	cycle             []model.Channel
}

func (n *Network) run(ctx context.Context, opts Options, events scheduler) (model.Outcome, error) {
	r := runner{Network: n, opts: opts, warmup: cmp.Or(n.config.Replay.Warmup, sim.Never), until: cmp.Or(n.config.Replay.Until, unit.MaxTime)}
	r.nextDeadlockCheck = sim.Never
	if layers, needed := n.config.Routes.Layers(); layers < needed && n.flowControl != noFlowControl {
		r.nextDeadlockCheck = minDeadlockCheckInterval
	}
	if opts.Series != nil {
		r.series = newSeries(n, opts.Series)
	}
	var now unit.Time
	for work := 0; ; {
		if work >= advanceEvents {
			work = 0
			if ctx.Err() != nil {
				return r.finish(model.Interrupted, now)
			}
			if err := r.checkpoint(now); err != nil {
				return model.Outcome{}, err
			}
		}
		switch next, step := events.next(), r.nextStep(); {
		case next == sim.Never && !r.isStuck():
			return r.finish(model.Drained, n.lastActivity())
		case next < step:
			var handled int
			now, handled = events.advance(step)
			work += handled
		case step == r.until && n.onlyTimersLeft():
			return r.finish(model.Drained, n.lastActivity())
		case !r.quiescent && n.onlyTimersLeft() && events.onlyCreditsLeft():
			r.quiescent = true
		case step == unit.MaxTime:
			return model.Outcome{}, fmt.Errorf("simulated time has reached its limit of %d days: "+
				"the traces' times, once scaled, or their transfers are too long", unit.MaxTime/unit.Second/86400)
		case r.nextDeadlockCheck != sim.Never && step == min(r.nextDeadlockCheck, r.until) && r.isDeadlocked(step):
			return r.finish(model.Deadlocked, step)
		case step == r.until:
			return r.finish(model.Limited, step)
		default:
			now = step
			work += 1 + n.activePorts()
			if err := r.step(now, min(next, r.nextDeadlockCheck)); err != nil {
				return model.Outcome{}, err
			}
		}
	}
}

// isStuck reports whether a fabric without events is deadlocked. The run then goes on to the next
// inspection, since the time of the last event depends on the threads.
func (r *runner) isStuck() bool {
	r.stuck = r.stuck || r.nextDeadlockCheck != sim.Never && r.findDeadlock(unit.MaxTime) != nil
	return r.stuck
}

func (r *runner) isDeadlocked(now unit.Time) bool {
	r.cycle = r.findDeadlock(now)
	return r.cycle != nil
}

func (r *runner) nextStep() unit.Time {
	if r.quiescent {
		return r.until
	}
	step := min(r.until, r.warmup, r.nextDeadlockCheck)
	if r.series != nil {
		step = min(step, r.series.end())
	}
	if m := r.measured.monitor; m != nil {
		step = min(step, m.next())
	}
	return step
}

// step does what is due at now. No event is left before next.
func (r *runner) step(now, next unit.Time) error {
	r.collect(now, r.series)
	if m := r.measured.monitor; m != nil {
		m.step(now, next)
	}
	if now == r.nextDeadlockCheck {
		r.nextDeadlockCheck = min(now+max(now/8, minDeadlockCheckInterval), unit.MaxTime)
	}
	if now == r.warmup {
		r.startMeasuring(now)
		r.warmup = sim.Never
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
	if err := cmp.Or(r.flushIsolations(r.opts.Isolations), r.flushHops(r.opts.Hops, now)); err != nil || r.opts.Checkpoint == nil {
		return err
	}
	return r.opts.Checkpoint(now, r.measured.earlierBytes+r.shardTotals().Bytes)
}

func (r *runner) finish(ending model.Ending, end unit.Time) (model.Outcome, error) {
	r.collect(end, r.series)
	if r.warmup != sim.Never {
		r.startMeasuring(end) // the measured window is empty
	}
	if err := cmp.Or(r.flushIsolations(r.opts.Isolations), r.flushHops(r.opts.Hops, sim.Never)); err != nil {
		return model.Outcome{}, err
	}
	if ending == model.Limited && r.pending() == 0 {
		ending = model.Drained // but for ACKs and copies that nobody needs
	}
	out := model.Outcome{Ending: ending, End: end, Unfinished: r.unfinished(end), Cycle: r.cycle}
	for i := range r.Topology().Hosts() {
		out.Done = max(out.Done, r.nodes[i].host.lastProgramCall)
	}
	out.Totals, out.Ports = r.report()
	if out.Bytes == model.TooManyBytes {
		return model.Outcome{}, errors.New("the messages, with those of the collectives, add up to more than 2^63 bytes: check the traces' sizes")
	}
	out.Energy = r.addEnergy(out.Ports, end)
	if r.series != nil {
		return out, r.series.finish(end)
	}
	return out, nil
}

// lastActivity is the end of a drained run. No packet moves later than a host gets
// it, and timers that find nothing to do are no activity.
func (n *Network) lastActivity() (last unit.Time) {
	for i := range n.Topology().Hosts() {
		h := n.nodes[i].host
		last = max(last, h.lastProgramCall, h.lastArrival)
	}
	for _, s := range n.shards {
		last = max(last, s.lastIncident)
	}
	return last
}

func (n *Network) pending() (sum int64) {
	for _, s := range n.shards {
		sum += s.pending
	}
	return sum
}

// onlyTimersLeft reports whether every message has arrived, no program waits for a
// time, and no packet is anywhere.
func (n *Network) onlyTimersLeft() bool {
	return n.pending() == 0 && !slices.ContainsFunc(n.shards, func(s *shard) bool { return len(s.freePackets) < len(s.packets)-1 })
}
