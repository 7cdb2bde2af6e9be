package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/staging"
	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/analysis/study/internal/tracecache"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef/support/atomicfile"
	"github.com/vefkit/vefkit/vef/support/parallel"
	"github.com/vefkit/vefkit/vef/support/realpath"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// Options control how [Study.Plan] works. None of them changes a result.
type Options struct {
	// Parallel is the most traces to prepare, or runs to check, at once. With 0 it is the number of cores.
	Parallel int
	// Progress, if not nil, receives the name of the current step and the fraction of it that is done. Calls never
	// overlap.
	Progress func(step string, fraction float64)
	// DryRun makes [Study.Plan] check the runs and count what is to do, without changing the folder.
	DryRun bool
}

func (o Options) parallel() int { return cmp.Or(o.Parallel, runtime.GOMAXPROCS(0)) }

// A Sweep is a study that has been checked and planned. It keeps its folder locked until it is closed.
type Sweep struct {
	Runs int `json:"runs"`
	// Replays counts the replays of the runs, and of their jobs alone.
	Replays int `json:"replays"`
	// Pending holds the folder of each replay that is not yet done, by the number of its order.
	Pending []string `json:"pending"`
	// Retired counts the earlier replays that the study no longer has, and that have now been moved aside.
	Retired  int      `json:"retired"`
	Warnings []string `json:"warnings"`

	lock *staging.Folder
}

// Close unlocks the sweep's folder.
func (s *Sweep) Close() error {
	if s.lock != nil {
		s.lock.Close()
	}
	return nil
}

// Plan generates the workloads, checks every run that dir does not yet hold, and leaves an order for
// each of its replays. If a run is refused, the results in dir stay as they were.
func (s *Study) Plan(ctx context.Context, dir string, opts Options) (_ *Sweep, err error) {
	drafts, err := s.drafts()
	if err != nil {
		return nil, err
	}
	p := &planner{study: s, opts: opts, drafts: drafts, sweep: &Sweep{Runs: len(drafts), Pending: []string{}}}
	p.plan, err = s.outline(drafts)
	if err != nil {
		return nil, err
	}
	p.dir, err = realpath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if opts.DryRun {
		return p.sweep, p.dryRun(ctx, dir != "")
	}
	lock, earlier, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	p.sweep.lock = lock
	if err := p.writePlan(ctx, earlier); err != nil {
		if earlier == nil && ctx.Err() == nil { // the folder was new or empty, so leave it as it was
			for _, name := range []string{tracesDir, ordersDir, planFile} {
				_ = os.RemoveAll(filepath.Join(p.dir, name))
			}
		}
		lock.Close()
		return nil, err
	}
	return p.sweep, nil
}

// outline returns the plan without its runs.
func (s *Study) outline(drafts []*draft) (*plan, error) {
	if len(s.file.Selection) > 0 {
		return nil, s.file.Selection[0].Errorf("the study has a [select] table: " +
			"use vef-sweep select, or take the table out")
	}
	path, err := realpath.Abs(s.file.Path)
	if err != nil {
		return nil, err
	}
	p := &plan{SchemaVersion: schemaVersion, Version: folder.Version(), Study: path}
	p.Dimensions, p.Parameters = s.file.Dimensions(), s.file.Parameters()
	p.Plots, err = s.checkPlots(drafts)
	return p, err
}

// A planner holds the state of one call of [Study.Plan].
type planner struct {
	study     *Study
	opts      Options
	dir       string // absolute
	drafts    []*draft
	plan      *plan
	sweep     *Sweep
	inventory inventory
	reused    map[string]string // from the folder that a replay should have to the folder that has its results now
}

// dryRun checks the runs with their workloads in a temporary folder, and writes no orders.
func (p *planner) dryRun(ctx context.Context, hasDir bool) error {
	scratch, err := os.MkdirTemp("", "vefkit-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	var earlier *plan
	if hasDir {
		p.inventory = takeInventory(p.dir)
		earlier, _ = readPlan(p.dir) // the folder may be new
	}
	if err := p.check(ctx, scratch, func(*workOrder, config.Config) error { return nil }); err != nil {
		return err
	}
	return p.noteInputs(earlier)
}

// writePlan checks the runs, and brings the sweep's folder into line with them. It may be killed between any two steps:
// every replay's folder is then still whole, and its fingerprint tells the next plan what it holds.
func (p *planner) writePlan(ctx context.Context, earlier *plan) error {
	planPath, traces := filepath.Join(p.dir, planFile), filepath.Join(p.dir, tracesDir)
	if err := errors.Join(removePartials(p.dir), removePartials(traces)); err != nil {
		return err
	}
	if earlier == nil { // so that the folder is known as a sweep's
		if err := files.WriteJSON(planPath, p.plan); err != nil {
			return err
		}
	}
	stage, err := os.MkdirTemp(p.dir, atomicfile.PartialPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	p.inventory = takeInventory(p.dir)
	err = os.Mkdir(filepath.Join(stage, ordersDir), 0o777)
	if err == nil {
		err = p.check(ctx, traces, func(o *workOrder, c config.Config) error { return o.write(stage, c) })
	}
	if err == nil {
		err = p.noteInputs(earlier)
	}
	if err != nil {
		return err
	}
	for _, name := range gatheredFiles(earlier) {
		if err := os.RemoveAll(filepath.Join(p.dir, name)); err != nil {
			return err
		}
	}
	// Moving the old orders aside is atomic. Deleting them would race with a worker that has outlived its sweep.
	err = os.Rename(filepath.Join(p.dir, ordersDir), filepath.Join(stage, "old"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := p.arrange(); err != nil {
		return err
	}
	if err := files.WriteJSON(planPath, p.plan); err != nil || len(p.sweep.Pending) == 0 {
		return err
	}
	return atomicfile.Publish(filepath.Join(stage, ordersDir), filepath.Join(p.dir, ordersDir))
}

// check generates the workloads into tracesAt, fingerprints every replay and adds the runs to the plan. It then builds
// each run that has a replay to do, and passes the work orders to leave, from several goroutines.
func (p *planner) check(ctx context.Context, tracesAt string, leave func(*workOrder, config.Config) error) error {
	traces, fabrics := &tracecache.Cache{Dir: tracesAt}, new(sync.Map)
	step := parallel.Counter(p.opts.Progress, "preparing traces", len(p.drafts))
	err := parallel.Do(ctx, len(p.drafts), p.opts.parallel(), func(i int) error {
		defer step()
		if err := p.drafts[i].fingerprint(ctx, traces, fabrics, p.study.file.Alone); err != nil {
			return p.study.file.Blame(p.drafts[i].Name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	p.match()
	// Runs that have the same traces are checked together, so that the traces are read once.
	var groups [][]*draft
	numbers, count := map[string]int{}, 0
	for _, d := range p.drafts {
		p.plan.Runs = append(p.plan.Runs, d.plannedRun)
		if !d.isDone() {
			key := studyfile.Fingerprint(tracecache.InputsOf(d.traces))
			if _, known := numbers[key]; !known {
				numbers[key], groups = len(groups), append(groups, nil)
			}
			groups[numbers[key]], count = append(groups[numbers[key]], d), count+1
		}
	}
	step = parallel.Counter(p.opts.Progress, "checking runs", count)
	err = parallel.Do(ctx, len(groups), p.opts.parallel(), func(i int) error {
		traces, err := tracecache.Load(ctx, tracecache.InputsOf(groups[i][0].traces))
		if err != nil {
			return err
		}
		defer traces.Close()
		return parallel.Do(ctx, len(groups[i]), p.opts.parallel()/len(groups), func(k int) error {
			defer step()
			if err := groups[i][k].check(traces, leave); err != nil {
				return p.study.file.Blame(groups[i][k].Name, err)
			}
			return nil
		})
	})
	p.sweep.Warnings = append(p.sizeChange().warnings(), mergeWarnings(p.drafts)...)
	return err
}

// sizeChange compares the hosts of the runs that have been checked and of those that are done.
func (p *planner) sizeChange() sizeChange {
	var hosts []reading
	for _, d := range p.drafts {
		if d.hosts > 0 {
			hosts = append(hosts, reading{d.Values, d.hosts})
		} else if done := p.reused[d.Folder]; done != "" {
			if m, err := folder.ReadManifest(filepath.Join(p.dir, done)); err == nil {
				hosts = append(hosts, reading{d.Values, m.Fabric.Hosts})
			}
		}
	}
	return findSizeChange(p.plan, hosts)
}

// match finds the replays whose results are already there, in their own folder or in another with the same fingerprint.
// It numbers the work orders of the rest.
func (p *planner) match() {
	var replays []*plannedReplay
	for _, d := range p.drafts {
		replays = append(replays, d.replays()...)
	}
	spare, unused := map[string][]string{}, maps.Clone(p.inventory)
	p.reused, p.sweep.Replays = map[string]string{}, len(replays)
	for _, t := range replays {
		if p.inventory[t.Folder] == t.Fingerprint {
			p.reused[t.Folder] = t.Folder
			delete(unused, t.Folder)
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(unused)) {
		spare[unused[folder]] = append(spare[unused[folder]], folder)
	}
	for _, t := range replays {
		t.Order = -1
		switch {
		case p.reused[t.Folder] != "":
		case len(spare[t.Fingerprint]) > 0:
			p.reused[t.Folder], spare[t.Fingerprint] = spare[t.Fingerprint][0], spare[t.Fingerprint][1:]
			delete(unused, p.reused[t.Folder])
		default:
			t.Order, p.sweep.Pending = len(p.sweep.Pending), append(p.sweep.Pending, t.Folder)
		}
	}
	for folder := range unused {
		if !strings.HasPrefix(folder, retiredDir+"/") {
			p.sweep.Retired++
		}
	}
}

// arrange retires every replay's folder that is not where the plan wants it, and then moves the reused folders to their
// new names.
func (p *planner) arrange() (err error) {
	moved := map[string]string{}
	for folder := range p.inventory {
		moved[folder] = folder
		if p.reused[folder] != folder && !strings.HasPrefix(folder, retiredDir+"/") {
			moved[folder], err = retire(p.dir, folder)
			if err != nil {
				return err
			}
		}
	}
	for to, from := range p.reused {
		if to != from {
			err := moveInto(filepath.Join(p.dir, moved[from]), filepath.Join(p.dir, to), os.Rename)
			if err != nil {
				return err
			}
		}
	}
	for _, part := range []string{retiredDir, aloneDir} {
		_ = os.Remove(filepath.Join(p.dir, part)) // only if it is empty
	}
	return nil
}

// moveInto creates the parent of to, and then moves a replay's folder there by calling rename.
func moveInto(from, to string, rename func(from, to string) error) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return rename(from, to)
}

// maxWarnings bounds the warnings that a plan prints. A study may have thousands of runs, each with different figures
// in its warning.
const maxWarnings = 10

// mergeWarnings returns each distinct warning once. Unless all runs have it, it names the first run that does.
func mergeWarnings(drafts []*draft) []string {
	var texts []string
	runs := map[string][]string{}
	for _, d := range drafts {
		for _, w := range slices.Compact(slices.Concat(d.Warnings, d.otherWarnings)) {
			if runs[w] == nil {
				texts = append(texts, w)
			}
			runs[w] = append(runs[w], d.Name)
		}
	}
	merged := []string{}
	for _, w := range texts[:min(len(texts), maxWarnings)] {
		switch others := len(runs[w]) - 1; {
		case others+1 >= len(drafts):
			merged = append(merged, w)
		case others == 0:
			merged = append(merged, fmt.Sprintf("run %s: %s", runs[w][0], w))
		default:
			rest := wording.Count(others, "other", "others")
			merged = append(merged, fmt.Sprintf("run %s and %s: %s", runs[w][0], rest, w))
		}
	}
	if more := len(texts) - maxWarnings; more > 0 {
		merged = append(merged, fmt.Sprintf("and %d more: the column warnings of runs.parquet has all", more))
	}
	return merged
}
