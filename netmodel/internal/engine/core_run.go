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

// This file is the main loop of a run. It alternates between handling events and the serial steps, and decides when and
// how the run ends.

// Options say how to run a network. None of them changes a result.
type Options struct {
	// Threads is the most threads to use; 0 means 1.
	Threads int
	// Checkpoint, if set, is called every few milliseconds of work, while no Program runs. The programs have seen all
	// that happens before now, and nothing later. delivered is the payload delivered so far, in the warm-up too, though
	// it may lag behind for messages whose packets are being skipped. An error ends the run, and Run returns it.
	Checkpoint func(now unit.Time, delivered unit.Size) error
	// Series, if set, receives the ports' samples in batches, ordered by time and port. It must not keep the slice.
	Series func([]model.Sample) error
	// Isolations, if set, receives isolate and release events in batches, in time order. It must not keep the slice.
	Isolations func([]model.Isolation) error
	// Hops, if set, receives the hops that the packets.* keys select, in batches ordered by time and port. It must not
	// keep the slice.
	Hops func([]model.Hop) error
	// Ports, if set, receives the ports of the Outcome in batches, and the Outcome has none. It must not keep the
	// slice.
	Ports func([]model.Port) error
	// NoShortcuts simulates every packet, by the general handlers. It is slow, and serves to check the shortcuts.
	NoShortcuts bool
	// Shortcuts, if set, is called after the run with how often each shortcut was taken. The names are for people to
	// read, and may change.
	Shortcuts func(counts map[string]int64)
}

// Run starts the attached programs and simulates until nothing is left to happen, replay.until is reached, the fabric
// deadlocks, the [Supervisor] stops it, an outside program fails or ctx is cancelled. None of these is an error: the
// Outcome's Ending says which it was. A Network can be run only once.
func (n *Network) Run(ctx context.Context, opts Options) (model.Outcome, error) {
	if n.shards != nil {
		return model.Outcome{}, errors.New("a network can be run only once: build another")
	}
	if opts.Hops != nil {
		n.logHops()
	}
	if !opts.NoShortcuts && n.cosimulation == nil {
		n.chooseShortcuts()
	}
	n.start(max(opts.Threads, 1))
	w := newWindows(n)
	defer w.close()
	var events scheduler = w
	if n.cosimulation != nil {
		events = newCosimulator(w, n.cosimulation)
	} else if !opts.NoShortcuts && n.canSkip() {
		events = newSkipper(w)
	}
	outcome, err := n.run(ctx, opts, events)
	if opts.Shortcuts != nil {
		opts.Shortcuts(n.countShortcuts())
	}
	return outcome, err
}

// start makes the shards and queues the start of each program.
func (n *Network) start(threads int) {
	n.measured = measurements{stalls: make([]*stall, len(n.ports))}
	n.measured.hostBusy = make([]unit.Time, n.hostPorts)
	if !n.creditOnly {
		n.measured.incidents = make([]model.Incidents, len(n.ports))
	}
	if n.behaviour.Marking == cc.FECNMarking && n.ibccMonitored {
		n.measured.monitor = newIBCCMonitor(n)
	}
	n.partition(threads)
	for i := range n.Topology().Hosts() {
		if u := &n.nodes[i]; u.host.program != nil {
			u.post(0, hostTimerEvent, int(programOwner), startTimer, 0)
		}
	}
}

// A runner alternates between the scheduler and the serial steps: the end of the warm-up, a sample of the series, the
// monitor, and the search for a deadlock. These happen at fixed simulated times, and may read every node.
type runner struct {
	*Network
	opts   Options
	events scheduler
	series *series   // nil without Options.Series
	warmup unit.Time // when the warm-up ends; sim.Never once it is over, or if there is none
	until  unit.Time // replay.until, or unit.MaxTime
	// quiescent means that only credits are left, so that there is nothing more to count. No serial step may be taken
	// for their sake, since whether a credit is an event depends on the threads.
	quiescent bool
	// nextDeadlockCheck is when to search for a deadlock next, or sim.Never if the fabric cannot have one.
	nextDeadlockCheck unit.Time
	unpublished       int             // the events since all ports were last published
	stuck             bool            // no event is left, and the fabric is deadlocked
	cycle             []model.Channel // of the deadlock that ends the run
}

// mostUnpublished keeps the ports' 32-bit counts from overflowing, since every packet that is sent makes an event.
const mostUnpublished = 1 << 28

// run is the main loop, for a network that has been started.
func (n *Network) run(ctx context.Context, opts Options, events scheduler) (model.Outcome, error) {
	r := runner{
		Network: n, opts: opts, events: events, nextDeadlockCheck: sim.Never,
		warmup: cmp.Or(n.config.Replay.Warmup, sim.Never), until: cmp.Or(n.config.Replay.Until, unit.MaxTime),
	}
	// While the routes change, packets on the old and on the new ones can close a cycle that neither has alone.
	mayDeadlock := n.config.Routing.Layers < n.config.NeededLayers() || len(n.config.Reroutes.Changes) > 0
	if mayDeadlock && n.config.HasLosslessLinks() {
		r.nextDeadlockCheck = minDeadlockCheckInterval
	}
	if opts.Series != nil {
		r.series = newSeries(n, opts.Series, events.forEachShard)
	}
	if r.series == nil || !r.series.keepsAll() || r.warmup != sim.Never {
		n.measured.totals = make([]model.Counters, len(n.ports))
	}
	var now unit.Time
	for work := 0; ; {
		if work >= advanceEvents {
			r.unpublished, work = r.unpublished+work, 0
			if r.unpublished >= mostUnpublished {
				n.publishAll()
				r.unpublished = 0
			}
			if ctx.Err() != nil {
				events.catchUp(now)
				return r.finish(model.Interrupted, now)
			}
			if err := r.checkpoint(now); err != nil {
				return model.Outcome{}, err
			}
		}
		supervision := n.nextSupervision() // which counts as an event, and goes before the others of its instant
		step := r.nextStep()
		switch next := min(events.next(min(step, supervision)), supervision); {
		case next == sim.Never && !r.isStuck():
			return r.finish(model.Drained, n.lastActivity())
		case next < step && next == supervision:
			now = supervision
			work++
			if n.supervisor.Step(now) {
				return r.finish(model.Stopped, now)
			}
		case next < step:
			reached, handled := events.advance(min(step, supervision))
			now, work = max(now, reached), work+handled
			if err := n.refusal(); err != nil {
				return model.Outcome{}, err
			}
			if r.cosimulation != nil && r.cosimulation.fault != nil {
				return r.finish(model.Faulted, now)
			}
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

// isStuck reports whether a fabric without events is deadlocked. The run then goes on to the next search for a deadlock
// and ends there, since the time of the last event depends on the threads.
func (r *runner) isStuck() bool {
	r.stuck = r.stuck || r.nextDeadlockCheck != sim.Never && r.findDeadlock(unit.MaxTime) != nil
	return r.stuck
}

func (r *runner) isDeadlocked(now unit.Time) bool {
	r.cycle = r.findDeadlock(now)
	return r.cycle != nil
}

// nextStep returns the time of the next serial step.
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

// step takes the serial steps that are due now. Nothing happens before next, so idle intervals can be skipped.
func (r *runner) step(now, next unit.Time) error {
	r.collect(now)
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

// checkpoint hands the observers their rows so far, and calls Options.Checkpoint.
func (r *runner) checkpoint(now unit.Time) error {
	err := cmp.Or(r.flushIsolations(r.opts.Isolations), r.flushHops(r.opts.Hops, now))
	if err != nil || r.opts.Checkpoint == nil {
		return err
	}
	return r.opts.Checkpoint(now, r.measured.earlierBytes+r.shardTotals().Bytes)
}

// finish collects the Outcome of a run that ends at the given time.
func (r *runner) finish(ending model.Ending, end unit.Time) (model.Outcome, error) {
	r.collect(end)
	if r.warmup != sim.Never {
		r.startMeasuring(end) // the measured window is empty
	}
	if err := cmp.Or(r.flushIsolations(r.opts.Isolations), r.flushHops(r.opts.Hops, sim.Never)); err != nil {
		return model.Outcome{}, err
	}
	if ending == model.Limited && r.pending() == 0 {
		ending = model.Drained // only ACKs and needless retransmissions were cut off
	}
	out := model.Outcome{Ending: ending, End: end, Unfinished: r.unfinished(end), Cycle: r.cycle}
	if r.cosimulation != nil {
		out.Ending, out.Fault = r.cosimulation.conclude(ending, end)
	}
	for i := range r.allHosts {
		h := &r.allHosts[i]
		h.now, out.Done = end, max(out.Done, h.lastProgramCall)
	}
	r.leaveTotalsInPorts(r.series)
	if r.shardTotals().Bytes == model.TooManyBytes || r.mayOverflow() {
		return model.Outcome{}, errors.New("the messages, with those of the collectives, " +
			"add up to more than 2^63 bytes: check the traces' sizes")
	}
	if err := r.report(&out, r.opts.Ports); err != nil {
		return model.Outcome{}, err
	}
	if r.series != nil {
		return out, r.series.finish(end)
	}
	return out, nil
}

// lastActivity returns the end of a drained run: the last call of a program, arrival at a host or incident. Switches
// need not be asked, since every packet ends at a host. Timers that find nothing to do are no activity.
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

// pending returns how many messages are undelivered, plus the wake-ups that programs, and the supervisor, still wait
// for.
func (n *Network) pending() (sum int64) {
	if n.nextSupervision() != sim.Never {
		sum++
	}
	for _, s := range n.shards {
		sum += s.pending
	}
	return sum
}

// onlyTimersLeft reports whether every message has arrived, no program waits for a
// time, and no packet is anywhere.
func (n *Network) onlyTimersLeft() bool {
	hasPackets := func(s *shard) bool { return len(s.freePackets) < len(s.packets)-1 }
	return n.pending() == 0 && !slices.ContainsFunc(n.shards, hasPackets)
}
