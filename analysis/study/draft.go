package study

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/analysis/study/internal/tracecache"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/workloads"
)

// A draft is a run while it is being planned: what study.json will say of it, and what is needed to check it.
type draft struct {
	plannedRun
	*studyfile.Setup
	traces          []*tracecache.Trace // by job
	configured      []files.Input       // the fabric's files and the jobs' maps
	componentTraces []*tracecache.Trace // parallel to Alone: the component's trace, or nil for a whole job
	hosts           int                 // of its fabric, once that has been built; 0 if the run is done already
	otherWarnings   []string            // those not in Warnings, which has only the generators'
}

// drafts checks the keys of every run, and returns a draft of each. It reads no trace.
func (s *Study) drafts() ([]*draft, error) {
	runs, err := s.file.Runs()
	var drafts []*draft
	for _, r := range runs {
		planned := plannedRun{Name: r.Name, Values: r.Values}
		planned.Folder = runsDir + "/" + runPrefix + r.Name
		drafts = append(drafts, &draft{plannedRun: planned, Setup: r.Setup, otherWarnings: r.Setup.Changes})
	}
	return drafts, err
}

// fingerprint finds or generates the run's traces, and computes the fingerprints of its replays. fabrics caches the
// hashes of the fabrics' files and the maps between runs. With alone, it also adds the replays of the jobs alone.
func (d *draft) fingerprint(ctx context.Context, traces *tracecache.Cache, fabrics *sync.Map, alone bool) error {
	var ids []string
	for _, job := range d.Sources {
		t, err := traces.Find(ctx, job)
		if err != nil {
			return err
		}
		d.traces, d.Jobs, ids = append(d.traces, t), append(d.Jobs, describeJob(t.Report)), append(ids, t.ID)
		d.Warnings = append(d.Warnings, t.Warnings...)
	}
	anywhere := d.Config
	paths := anywhere.Paths()
	hash := sync.OnceValues(func() ([]files.Input, error) { return files.HashConfigured(&d.Config) })
	once, _ := fabrics.LoadOrStore(studyfile.Fingerprint(paths), hash)
	var err error
	d.configured, err = once.(func() ([]files.Input, error))()
	if err != nil {
		return err
	}
	for _, in := range d.configured {
		ids = append(ids, in.SHA256)
	}
	// The files count by their contents and not their paths, so that a study can be moved.
	for _, path := range paths {
		*path = fmt.Sprint(*path != "")
	}
	text, err := anywhere.TOML()
	d.Fingerprint = studyfile.Fingerprint(folder.Version(), text, ids)
	if err != nil || !alone {
		return err
	}
	return d.addAloneReplays(ctx, traces)
}

// describeJob returns the loads in a generator's report, which is nil for a trace from a file.
func describeJob(report *workloads.Report) (job plannedJob) {
	offered := func(t workloads.Traffic) offeredLoad {
		if t.AskedLoad == nil {
			return offeredLoad{}
		}
		return offeredLoad{*t.AskedLoad, *t.RealisedLoad, t.Capacity}
	}
	if report != nil {
		job = plannedJob{offered(report.Traffic), map[string]offeredLoad{}}
		for _, c := range report.Components {
			job.Components[c.Name] = offered(c.Traffic)
		}
	}
	return job
}

// addAloneReplays adds a replay for each job if the run has several, and for each component if a job has several. A
// job's only component needs none, since the job's replay serves.
func (d *draft) addAloneReplays(ctx context.Context, traces *tracecache.Cache) error {
	add := func(job int, component string, part *tracecache.Trace) {
		id := studyfile.Fingerprint(d.Fingerprint, job, component)
		folder := fmt.Sprintf("%s/%s_job-%d", aloneDir, d.Name, job)
		if component != "" {
			folder += "_" + studyfile.Slug(component, 32)
		}
		if slices.ContainsFunc(d.Alone, func(a aloneReplay) bool { return a.Folder == folder }) {
			folder += "_" + id[:8]
		}
		d.Alone = append(d.Alone, aloneReplay{plannedReplay{Folder: folder, Fingerprint: id}, job, component})
		d.componentTraces = append(d.componentTraces, part)
	}
	for job, t := range d.traces {
		if d.Config.Jobs[job].Role == config.Idle {
			continue
		}
		if len(d.traces) > 1 {
			add(job, "", nil)
		}
		if t.Report == nil || len(t.Report.Components) < 2 {
			continue
		}
		for _, c := range t.Report.Components {
			part, err := traces.Find(ctx, studyfile.Source{Keys: d.Sources[job].Keys, Only: c.Name})
			if err != nil {
				return err
			}
			add(job, c.Name, part)
		}
	}
	if len(d.Alone) == 0 {
		d.otherWarnings = append(d.otherWarnings, "alone has no effect on one job that is not a mix")
	}
	return nil
}

// check builds the fabric and places the jobs, and calls leave with the work order of each replay that is not yet done.
func (d *draft) check(traces tracecache.Loaded, leave func(*workOrder, config.Config) error) error {
	r, err := replay.New(d.Config, traces...)
	if err != nil {
		return d.Locate(err)
	}
	d.hosts = r.Fabric().Topology().Hosts()
	d.otherWarnings = append(d.otherWarnings, r.Warnings()...)
	for i, t := range d.replays() {
		if t.Order < 0 {
			continue
		}
		c, jobs := d.Config, slices.Clone(d.traces)
		if i > 0 { // a replay alone keeps the hosts and lanes of the whole run, so it takes the resolved configuration
			c = r.Config()
			c.Jobs = slices.Clone(c.Jobs)
			for job := range c.Jobs {
				if job != d.Alone[i-1].Job {
					c.Jobs[job].Role = config.Idle
				} else if part := d.componentTraces[i-1]; part != nil {
					jobs[job] = part
				}
			}
		}
		if err := leave(&workOrder{*t, folder.Version(), tracecache.InputsOf(jobs), d.configured}, c); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) isDone() bool {
	return !slices.ContainsFunc(d.replays(), func(t *plannedReplay) bool { return t.Order >= 0 })
}
