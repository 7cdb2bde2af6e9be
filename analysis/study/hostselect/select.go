package hostselect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/analysis/study/hostselect/internal/search"
	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/analysis/study/internal/tracecache"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/parallel"
)

// Select searches for the hosts on which the study's first job takes least time. It writes
// what it has found to dir, unless that is "".
func (s *Study) Select(ctx context.Context, dir string, opts Options) (*Selection, error) {
	c, err := newRequest(s.file)
	if err != nil {
		return nil, err
	}
	var out *destination
	if dir != "" {
		out, err = reserve(dir, opts.Force)
		if err != nil {
			return nil, err
		}
		defer out.Close()
	}
	scratch, err := os.MkdirTemp("", "vefkit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	sel := &selector{request: c, opts: opts, cache: &tracecache.Cache{Dir: scratch}}
	sel.result = &Selection{Scalable: c.scalable, Warnings: append([]string{}, c.Changes...)}
	defer func() { sel.fixed.Close() }()
	if err := sel.prepare(ctx); err != nil {
		return nil, c.Locate(err)
	}
	if err := sel.search(ctx); err != nil || dir == "" {
		return sel.result, c.Locate(err)
	}
	return sel.result, sel.save(ctx, out)
}

// A selector holds the state of one call of [Study.Select].
type selector struct {
	*request
	opts  Options
	cache *tracecache.Cache
	fixed tracecache.Loaded // the traces of all jobs, except job 0 if that is scalable
	// nodeOf gives each task's node if job 0 keeps its recorded layout. The search then takes a node for one
	// task, and gives every host one slot.
	nodeOf  []int
	problem search.Problem
	result  *Selection

	mutex    sync.Mutex // guards refusals and result.Warnings while replays run in parallel
	refusals []refusal
}

// A refusal records why job 0 could not run, or did not finish, with some number of tasks or on some set of hosts.
type refusal struct {
	tasks int
	error
}

// load finds or generates the traces of some jobs in a cache, and opens them. The caller must close the result.
func (s *selector) load(
	ctx context.Context, from *tracecache.Cache, jobs ...studyfile.Source,
) (tracecache.Loaded, error) {
	var inputs []files.Input
	for _, job := range jobs {
		t, err := from.Find(ctx, job)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, tracecache.InputsOf([]*tracecache.Trace{t})...)
	}
	return tracecache.Load(ctx, inputs)
}

// prepare reads the traces, and probes the hosts.
func (s *selector) prepare(ctx context.Context) (err error) {
	fixed := s.Sources
	if s.scalable {
		fixed = fixed[1:]
	}
	s.fixed, err = s.load(ctx, s.cache, fixed...)
	if err != nil {
		return err
	}
	p := &s.problem
	if !s.scalable {
		p.Tasks = s.fixed[0].Ranks()
		if e := s.fixed[0].Endpoints(); (e.Numbering != "" || e.Names != nil) && s.Config.Topology.Path != "" {
			s.result.Warnings = append(s.result.Warnings, "job 0 is a flow list, but the hosts that it names are "+
				"ignored, since the selection chooses its hosts: vef-sweep run keeps them")
		}
	}
	placement, slotsNeeded := s.Config.Jobs[0].Placement, p.Tasks
	if placement == "recorded" {
		if s.scalable || s.fixed[0].Recording().Nodes == nil {
			return errors.New("job.0.placement is recorded, but job 0 does not say which ranks shared a node: " +
				"convert a DUMPI, Score-P or GASNet trace again without --plain, or use another placement")
		}
		recording := s.fixed[0].Recording()
		s.nodeOf, p.Tasks = recording.Nodes, len(recording.NodeSizes())
		slotsNeeded = p.Tasks * s.Config.Host.Slots
	}
	slots, err := s.settleFabric(slotsNeeded)
	if err != nil {
		return err
	}
	if s.nodeOf != nil && len(s.hosts) < p.Tasks {
		return s.hostsPlace.Errorf("job 0 was recorded on %d nodes, but there are only %d hosts to choose among: "+
			"give it more", p.Tasks, len(s.hosts))
	}
	if slots < p.Tasks {
		return s.hostsPlace.Errorf("job 0 has %d tasks, but the %d hosts to choose among have only %d slots: "+
			"raise their slots, or give it more hosts", p.Tasks, len(s.hosts), slots)
	}
	s.result.Probe, err = probe(ctx, s.Config, s.hosts)
	if err != nil {
		return err
	}
	for i := range s.result.Probe {
		p.Hosts = append(p.Hosts, s.result.Probe[i].forSearch())
		if s.nodeOf != nil {
			p.Hosts[i].Slots = 1
		}
	}
	p.Near, p.Far = latencies(s.result.Probe)
	p.Packed, p.Tolerance, p.MaxReplays = placement == "" || placement == "packed", s.tolerance, s.maxReplays
	return nil
}

// tasksOn returns the size of job 0 on some hosts.
func (s *selector) tasksOn(set search.Set) int {
	if s.nodeOf != nil {
		return len(s.nodeOf)
	}
	return s.problem.TasksOn(set)
}

// withTraces calls use with the traces of all jobs. If job 0 is scalable, it is generated with the given number of
// tasks.
func (s *selector) withTraces(ctx context.Context, tasks int, use func(tracecache.Loaded) error) error {
	if !s.scalable {
		return use(s.fixed)
	}
	first, err := s.load(ctx, s.cache, s.job(tasks))
	if err != nil {
		return err
	}
	defer first.Close()
	return use(slices.Concat(first, s.fixed))
}

// tolerate records an error that rules out only one size or set of hosts, and returns nil so that the search goes on.
// An I/O error or a cancellation is returned, and ends the search.
func (s *selector) tolerate(ctx context.Context, tasks int, err error) error {
	if _, isIO := errors.AsType[*fs.PathError](err); err == nil || isIO || ctx.Err() != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.refusals = append(s.refusals, refusal{tasks, err})
	return nil
}

// hostsOf turns the search's indexes into host numbers of the fabric.
func (s *selector) hostsOf(set search.Set) (hosts []int) {
	for _, i := range set {
		hosts = append(hosts, s.hosts[i])
	}
	return hosts
}

// place builds the replay that has job 0 on a set of hosts.
func (s *selector) place(set search.Set, traces tracecache.Loaded) (*replay.Replay, error) {
	c := s.Config
	c.Jobs = slices.Clone(c.Jobs)
	c.Jobs[0].Hosts = s.hostsOf(set)
	return replay.New(c, traces...)
}

var errUnfinished = errors.New("job 0 did not finish by replay.until")

// time replays with job 0 on a set of hosts. It returns the picoseconds from the job's start until its last task has
// ended and its last message has arrived, or +Inf with an error.
func (s *selector) time(ctx context.Context, set search.Set, traces tracecache.Loaded, threads int) (float64, error) {
	r, err := s.place(set, traces)
	if err != nil {
		return math.Inf(1), err
	}
	var finish unit.Time
	unfinished := false
	result, err := r.Run(ctx, replay.Options{Threads: threads, Messages: func(messages []replay.Message) error {
		for i := range messages {
			if m := &messages[i]; m.Job == 0 {
				finish, unfinished = max(finish, m.Finish), unfinished || m.Finish < 0
			}
		}
		return nil
	}})
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return math.Inf(1), err
	}
	if unfinished || result.Finishes[0] < 0 {
		return math.Inf(1), cmp.Or(result.Deadlock, result.Undelivered, errUnfinished)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.result.Warnings = append(s.result.Warnings, r.Warnings()...)
	return float64(max(finish, result.Finishes[0]) - s.Config.Jobs[0].Start), nil
}

// search gives the search its two callbacks, runs it, and fills in the result.
func (s *selector) search(ctx context.Context) error {
	p, result := &s.problem, s.result
	p.Profiles = func(sizes []int) ([]*search.Profile, error) {
		profiles := make([]*search.Profile, len(sizes))
		step := parallel.Counter(s.opts.Progress, "estimating", len(sizes))
		result.Profiles += len(sizes)
		return profiles, parallel.Do(ctx, len(sizes), s.opts.parallel(), func(i int) error {
			defer step()
			return s.tolerate(ctx, sizes[i], s.withTraces(ctx, sizes[i], func(traces tracecache.Loaded) (err error) {
				profiles[i], err = profile(ctx, s.Config, traces[0], s.nodeOf)
				return err
			}))
		})
	}
	p.Replay = func(sets []search.Set) ([]float64, error) {
		times := slices.Repeat([]float64{math.Inf(1)}, len(sets))
		label := fmt.Sprintf("replays %d to %d", result.Replays+1, result.Replays+len(sets))
		step := parallel.Counter(s.opts.Progress, label, len(sets))
		result.Replays += len(sets)
		return times, parallel.Do(ctx, len(sets), s.opts.parallel(), func(i int) error {
			defer step()
			tasks := s.tasksOn(sets[i])
			return s.tolerate(ctx, tasks, s.withTraces(ctx, tasks, func(traces tracecache.Loaded) (err error) {
				times[i], err = s.time(ctx, sets[i], traces, max(s.opts.parallel()/len(sets), 1))
				return err
			}))
		})
	}
	steps, err := p.Run()
	if err != nil {
		return err
	}
	return s.conclude(steps)
}

// conclude fills in the result from the search's steps. It returns an error if the job finished on no set of hosts.
func (s *selector) conclude(steps []*search.Step) error {
	result := s.result
	var best *search.Step
	for i, step := range steps {
		out := Step{
			Step: i + 1, Move: step.Move, Hosts: unit.FormatList(s.hostsOf(step.Set)), HostCount: len(step.Set),
			Tasks: s.tasksOn(step.Set), Estimate: unit.Time(min(step.Estimate, float64(unit.MaxTime))), Kept: step.Kept,
		}
		if !math.IsInf(step.Time, 1) {
			out.Time = new(unit.Time(step.Time))
		}
		result.Steps = append(result.Steps, out)
		if step.Kept {
			best = step
			result.Hosts, result.HostCount, result.Tasks, result.Time = out.Hosts, out.HostCount, out.Tasks, *out.Time
		}
		if step.Move == search.MoveAll {
			result.AllTime = out.Time
		}
	}
	slices.SortFunc(s.refusals, func(a, b refusal) int {
		return cmp.Or(b.tasks-a.tasks, cmp.Compare(a.Error(), b.Error()))
	})
	if best == nil {
		return fmt.Errorf("job 0 can run on none of the hosts that were tried: with %d tasks, %w",
			s.refusals[0].tasks, s.refusals[0].error)
	}
	for _, i := range best.Set {
		result.Probe[i].Chosen = true
	}
	if result.AllTime != nil {
		result.Speedup = new(float64(max(*result.AllTime, 1)) / float64(max(result.Time, 1)))
	}
	result.Warnings = append([]string{}, slices.Compact(slices.Sorted(slices.Values(result.Warnings)))...)
	// Most workloads need at least two tasks, so a refusal of one task is not worth a warning.
	refusals := slices.DeleteFunc(s.refusals, func(r refusal) bool { return s.scalable && r.tasks == 1 })
	warn := func(format string, args ...any) {
		result.Warnings = append(result.Warnings, fmt.Sprintf(format, args...))
	}
	if len(refusals) > 0 {
		warn("%d of the sizes or sets of hosts were passed over, such as one of %d tasks: %v",
			len(refusals), refusals[0].tasks, refusals[0].error)
	}
	if result.Replays >= s.maxReplays {
		warn("the search stopped at select.max_replays=%d: raise that to let it go on", s.maxReplays)
	}
	return nil
}
