package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay/internal/library"
	"github.com/vefkit/vefkit/vef"
)

// A Replay is a set of jobs placed on a fabric. It can be run once.
type Replay struct {
	config  config.Config // resolved: the derived values are filled in
	network *netmodel.Network
	jobs    []*job
	// warnings are those of the replay itself, without the fabric's.
	warnings []string

	external *netmodel.External // nil unless an outside program simulates some switches

	opts       Options
	threads    []threadState // by thread; nil until Run
	supervisor *supervisor   // nil unless background jobs repeat
	// horizon is the time before which every finished message's row has been given to opts.Messages.
	horizon   unit.Time
	sorter    rowSorter
	visitRows []Visit // scratch space for a batch
}

// New builds the fabric and places one job for each trace, in order: the first trace is job.0. It returns an error for
// a configuration that cannot run, such as one that names a policy which is not implemented. The traces must stay open
// until the run is over, and the same trace may be given several times.
func New(c config.Config, traces ...*vef.Trace) (*Replay, error) {
	if len(traces) == 0 {
		return nil, errors.New("there is no trace to replay")
	}
	if len(c.Jobs) > len(traces) {
		return nil, fmt.Errorf("job.%d has settings, but the last trace is job.%d: jobs count from 0",
			len(c.Jobs)-1, len(traces)-1)
	}
	c.Jobs = slices.Concat(c.Jobs, make([]config.Job, len(traces)-len(c.Jobs)))
	for i, trace := range traces {
		// The fabric needs lanes for each traffic class that the trace's labels name, and for the job's own class if
		// some message has no such label.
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
	network, warnings, err := newNetwork(c, requests)
	if err != nil {
		return nil, err
	}
	r := &Replay{config: network.Config(), network: network, warnings: warnings}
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
	isConnected := network.IsConnected()
	for _, j := range r.jobs {
		if isConnected || j.role == idle {
			continue
		}
		if err := j.checkRoutes(); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Config returns the configuration with every derived value filled in.
func (r *Replay) Config() config.Config { return r.config }

// Fabric returns the fabric on which the jobs are placed.
func (r *Replay) Fabric() *netmodel.Fabric { return r.network.Fabric }

// Warnings lists the settings that work but probably do not do what was meant.
func (r *Replay) Warnings() []string { return slices.Concat(r.network.Warnings(), r.warnings) }

// Traces returns the traces in the order of their jobs.
func (r *Replay) Traces() []*vef.Trace {
	var traces []*vef.Trace
	for _, j := range r.jobs {
		traces = append(traces, j.trace)
	}
	return traces
}

// Options say how to run a replay and what to report while it runs. No option changes a result.
//
// Any of the functions may be nil, and they are never called concurrently. Those that receive a batch of rows must not
// keep the slice, and can end the run by returning an error, which [Replay.Run] then returns.
type Options struct {
	// Threads is the most threads to use. With 0 it is GOMAXPROCS, but at most 8, and on Linux at most the cores that
	// are idle when the run starts.
	Threads int
	// Messages receives a row for every message, in order of finish time, job and id. Messages that did not finish
	// come last.
	Messages func([]Message) error
	// Collectives receives a row for each task's part in each collective, in order of exit time, job, id and task.
	// Parts that did not finish come last.
	Collectives func([]Collective) error
	// Waits receives a row for every wait of a rank, in order of end time, job and task. Waits that did not end come
	// last.
	Waits func([]Wait) error
	// Visits receives a row for every occurrence of a region on a rank. Each rank's come in the order in which it left
	// them, and those that did not end come last.
	Visits func([]Visit) error
	// Series receives the samples of the ports' time series, in order of time and port.
	Series func([]netmodel.Sample) error
	// Isolations receives the switches' isolate and release events, in order of time and port.
	Isolations func([]netmodel.Isolation) error
	// Hops receives a row each time that a packet starts on a link or is lost, in order of time and port. The
	// packets.* keys select the packets.
	Hops func([]netmodel.Hop) error
	// Ports, if set, receives the counters of every output port, in order of ID, once the network has stopped.
	// [Result.Ports] is then empty, which on a million hosts saves a gigabyte.
	Ports func([]netmodel.Port) error
	// Progress is called from time to time with the simulated time and an estimate of the fraction done.
	Progress func(now unit.Time, fraction float64)
	// NoShortcuts and Shortcuts are as in [netmodel.Options].
	NoShortcuts bool
	Shortcuts   func(counts map[string]int64)
}

// Run replays the jobs. A deadlock, undelivered messages, the time limit, the fault of an outside program and the
// cancellation of ctx are not errors: each gives a result with the corresponding [Status].
//
// The exception is a cancellation during the dry run, in which Run first reads a trace through to find the sends that
// must be buffered. Run then returns the context's error and no result.
func (r *Replay) Run(ctx context.Context, opts Options) (*Result, error) {
	if r.threads != nil {
		return nil, errors.New("a replay can be run only once: make another")
	}
	if opts.Threads <= 0 {
		opts.Threads = defaultThreads()
	}
	opts.Threads = min(opts.Threads, cmp.Or(r.network.Topology().Switches(), r.network.Topology().Hosts()))
	r.opts, r.threads = opts, make([]threadState, opts.Threads)
	if err := r.makePlans(ctx); err != nil {
		return nil, err
	}
	if err := r.supervise(); err != nil {
		return nil, err
	}
	outcome, err := r.network.Run(ctx, netmodel.Options{
		Threads: opts.Threads, Checkpoint: r.checkpoint, NoShortcuts: opts.NoShortcuts, Shortcuts: opts.Shortcuts,
		Series: opts.Series, Isolations: opts.Isolations, Hops: opts.Hops, Ports: opts.Ports,
	})
	if err == nil {
		err = r.flush(true)
	}
	if err != nil {
		return nil, err
	}
	return r.finish(&outcome)
}

// makePlans decides which sends of each job go by rendezvous, and which must be buffered. Jobs that replay the same
// trace under the same library rules share one plan.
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
		}
		if j.plan != nil {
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

// checkpoint reports progress and hands over the rows gathered so far. The network calls it between lookahead windows,
// while no task runs.
func (r *Replay) checkpoint(now unit.Time, delivered unit.Size) error {
	if r.opts.Progress != nil {
		r.opts.Progress(now, r.fractionDone(now, delivered))
	}
	return r.flush(false)
}

// fractionDone estimates the progress as the share of records issued or of bytes delivered, whichever is smaller.
// Jobs that repeat do not count. Under replay.until it is at least the share of that time that has passed.
func (r *Replay) fractionDone(now unit.Time, delivered unit.Size) float64 {
	var records, bytes, issued float64
	if r.supervisor != nil {
		delivered = r.supervisor.applications.delivered
	}
	for _, j := range r.jobs {
		if h := j.trace.Header(); j.role != idle && j.repetition == nil {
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
