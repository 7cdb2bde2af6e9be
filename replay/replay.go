// Package replay runs VEF traces on a simulated network: it places their tasks
// on hosts, issues each record when its dependency allows, and turns
// collectives into messages. docs/model.md and docs/protocols.md give the rules.
package replay

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay/internal/library"
	"github.com/vefkit/vefkit/vef"
)

// A Replay is a set of jobs placed on a fabric. It can be run once.
type Replay struct {
	config  config.Config
	network *netmodel.Network
	jobs    []*job

	opts    Options
	threads []threadState
	horizon unit.Time // before which the rows of all finished messages have been handed over
}

// New builds the fabric and places one job for each trace. The traces must stay
// open until the run is over; the same one may be given several times.
func New(c config.Config, traces ...*vef.Trace) (*Replay, error) {
	if len(traces) == 0 {
		return nil, errors.New("there is no trace to replay")
	}
	if len(c.Jobs) > len(traces) {
		return nil, fmt.Errorf("job.%d has settings, but the last trace is job.%d: jobs count from 0", len(c.Jobs)-1, len(traces)-1)
	}
	c.Jobs = slices.Concat(c.Jobs, make([]config.Job, len(traces)-len(c.Jobs)))
	for i, trace := range traces {
		j := &c.Jobs[i]
		classes, complete := trace.Classes()
		j.Classes = classes
		if len(classes) > 0 && !complete && !slices.Contains(classes, j.Class) {
			j.Classes = append(classes, j.Class)
		}
	}
	requests, err := placementRequests(c.Jobs, traces)
	if err != nil {
		return nil, err
	}
	network, err := netmodel.New(c, hostsNeeded(&c, requests))
	if err != nil {
		return nil, err
	}
	r := &Replay{config: network.Config(), network: network}
	for i, trace := range traces {
		j, err := newJob(r, i, trace)
		if err != nil {
			return nil, err
		}
		r.jobs = append(r.jobs, j)
	}
	if err := r.place(requests); err != nil {
		return nil, err
	}
	return r, nil
}

// Config returns the configuration with every derived value filled in.
func (r *Replay) Config() config.Config { return r.config }

// Fabric returns what the jobs are placed on.
func (r *Replay) Fabric() *netmodel.Fabric { return r.network.Fabric }

// Warnings lists the settings that work but probably do not do what was meant.
func (r *Replay) Warnings() []string { return r.network.Warnings() }

// Traces returns each job's trace.
func (r *Replay) Traces() []*vef.Trace {
	var traces []*vef.Trace
	for _, j := range r.jobs {
		traces = append(traces, j.trace)
	}
	return traces
}

// Options say how to run a replay and what to report while it runs. None of
// them changes a result. The functions may be nil. They are called one at a
// time, must not keep their batch, and end the run by returning an error.
type Options struct {
	// Threads is the most threads to use. With 0 it follows the machine's cores.
	Threads int
	// Messages is given every message in order of finish, job and id. Those that
	// did not finish come last.
	Messages func([]Message) error
	// Collectives is given every task's part in a collective, in order of exit,
	// job, id and task. Those that did not finish come last.
	Collectives func([]Collective) error
	// Waits is given every wait of a task, in order of end, job and task. Those that did not end come last.
	Waits func([]Wait) error
	// Series is given the ports' samples in order of time and port.
	Series func([]netmodel.Sample) error
	// Isolations is given what the switches set apart and release, likewise.
	Isolations func([]netmodel.Isolation) error
	// Hops is given those of the packets that the packets keys select, likewise.
	Hops func([]netmodel.Hop) error
	// Progress is told the simulated time and an estimate of the fraction done.
	Progress func(now unit.Time, fraction float64)
}

// defaultThreads is the most that a run takes unasked: every window ends at a
// barrier, so further threads gain less and less.
const defaultThreads = 8

// Run replays the jobs. A deadlock, undelivered messages, the time limit and the
// cancelling of ctx are not errors: they give a result with that [Status]. Only, a long
// MPI trace is first gone through without a clock, and cancelling that returns the context's error.
func (r *Replay) Run(ctx context.Context, opts Options) (*Result, error) {
	if r.threads != nil {
		return nil, errors.New("a replay can be run only once: make another")
	}
	if opts.Threads <= 0 {
		opts.Threads = min(runtime.GOMAXPROCS(0), defaultThreads)
	}
	opts.Threads = min(opts.Threads, r.network.Topology().Switches())
	r.opts, r.threads = opts, make([]threadState, opts.Threads)
	if err := r.makePlans(ctx); err != nil {
		return nil, err
	}
	outcome, err := r.network.Run(ctx, netmodel.Options{
		Threads: opts.Threads, Checkpoint: r.checkpoint, Series: opts.Series, Isolations: opts.Isolations, Hops: opts.Hops,
	})
	if err == nil {
		err = r.flush(true)
	}
	if err != nil {
		return nil, err
	}
	return r.finish(&outcome)
}

// makePlans gives each job its plan. Jobs that replay one trace under the same rules share theirs.
func (r *Replay) makePlans(ctx context.Context) error {
	type key struct {
		trace   *vef.Trace
		library library.Library
	}
	plans := map[key]*library.Plan{}
	for _, j := range r.jobs {
		k := key{j.trace, j.library}
		if j.role == idle {
			j.plan = new(library.Plan)
			continue
		}
		if plans[k] == nil {
			plan, err := library.NewPlan(ctx, &j.library, j.trace)
			if err != nil {
				return err
			}
			plans[k] = plan
		}
		j.plan = plans[k]
	}
	return nil
}

func (r *Replay) checkpoint(now unit.Time, delivered unit.Size) error {
	if r.opts.Progress != nil {
		r.opts.Progress(now, r.fractionDone(now, delivered))
	}
	return r.flush(false)
}

// fractionDone goes by the records issued and the bytes delivered, whichever lags.
func (r *Replay) fractionDone(now unit.Time, delivered unit.Size) float64 {
	var records, bytes, issued float64
	for _, j := range r.jobs {
		if h := j.trace.Header(); j.role != idle {
			records += float64(h.Messages + h.CollectiveLines)
			bytes += float64(j.trace.Bytes())
		}
	}
	for i := range r.threads {
		issued += float64(r.threads[i].records)
	}
	fraction := min(issued/max(records, 1), (float64(delivered)+1)/(bytes+1))
	if until := r.config.Replay.Until; until != 0 {
		fraction = max(fraction, float64(now)/float64(until))
	}
	return fraction
}

// Ideal replays a trace on a network in which every message arrives as it is
// issued. Its makespan is what computation and dependencies alone take, and a
// trace that deadlocks there deadlocks on any network.
func Ideal(ctx context.Context, trace *vef.Trace, opts Options) (*Result, error) {
	c, err := config.Preset(config.DefaultPreset)
	if err != nil {
		return nil, err
	}
	// One host that holds every task and copies in no time is such a network.
	c.Host.Slots, c.Host.IntraLatency, c.Host.IntraRate = trace.Ranks(), 0, unit.Unlimited
	c.Host.Costs = "none"
	c.QoS.SL2SC = []int{0} // however many classes the trace has
	r, err := New(c, trace)
	if err != nil {
		return nil, err
	}
	return r.Run(ctx, opts)
}
