package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/parallel"
)

// create starts a table's file and returns the function that writes its rows. It returns nil if the table is not
// wanted, or if creating it or an earlier table has failed; rec.err then has that failure.
func create[Row any](rec *recorder, t *table.Table[Row]) func([]Row) error {
	if rec.dir == "" || rec.err != nil || !slices.Contains(rec.config.Output.Tables, t.Name) {
		return nil
	}
	w, err := t.Create(rec.dir, rec.threads)
	rec.err = err
	if err != nil {
		return nil
	}
	rec.open, rec.manifest.Tables = append(rec.open, w), append(rec.manifest.Tables, t.Name)
	return w.Write
}

// closeTables completes the open tables, several at a time. It closes every file, whichever fail.
func (rec *recorder) closeTables() error {
	errs := make([]error, len(rec.open))
	err := parallel.Do(context.Background(), len(rec.open), rec.threads, func(i int) error {
		errs[i] = rec.open[i].Close()
		return nil
	})
	return cmp.Or(err, cmp.Or(errs...))
}

// run replays with a writer on each wanted table, and completes the manifest. Tasks and ports have their rows only at
// the end.
func (rec *recorder) run(ctx context.Context, opts Options) (*summary.Report, error) {
	d, jobs := folder.NewDigest(&rec.manifest), make(jobDigests, len(rec.manifest.Inputs))
	displaced := newDisplacement(rec.replay.Fabric(), rec.manifest.Fabric.LinkHistories)
	messages := table.Tee(func(m *replay.Message) {
		d.AddMessage(m)
		displaced.addMessage(m)
		jobs.addFinish(m.Job, m.Finish)
	}, create(rec, &folder.Messages))
	tasks := table.Tee(jobs.addTask, create(rec, &folder.Tasks))
	waits := create(rec, &folder.Waits)
	steps := newStepDigests(rec.replay)
	collectives, visits := steps.tee(create(rec, &folder.Collectives), create(rec, &folder.Regions))
	ports := asPorts(table.Tee(d.AddPort, create(rec, &folder.Ports)), rec.replay.Fabric().Topology())
	series := create(rec, &folder.Series)
	events := newEventMerger(create(rec, &folder.Events), rec.manifest.Fabric.LinkHistories)
	hops := create(rec, &folder.Packets)
	if rec.err != nil {
		return nil, rec.err
	}
	for _, name := range rec.config.Output.Tables {
		if rec.dir != "" && !slices.Contains(rec.manifest.Tables, name) {
			return nil, fmt.Errorf("output.tables=%s is not implemented: leave it out", name)
		}
	}
	result, err := rec.replay.Run(ctx, replay.Options{
		Threads: opts.Threads, Progress: opts.Progress, Messages: messages, Collectives: collectives,
		Series: series, Isolations: events.isolations(), Waits: waits, Visits: visits, Hops: hops, Ports: ports,
	})
	if err != nil {
		return nil, err
	}
	rec.manifest.Summary, rec.manifest.Status, rec.manifest.Last = result.Summary, result.Summary.Status, result.Last
	if result.Deadlock != nil {
		rec.manifest.Deadlock = result.Deadlock.Error()
	}
	if result.Undelivered != nil {
		rec.manifest.Undelivered = result.Undelivered.Error()
	}
	if result.Fault != nil {
		rec.manifest.Fault = result.Fault.Error()
	}
	rec.manifest.DisplacedPorts = displaced.ports()
	if err := cmp.Or(tasks(result.Tasks), events.finish(rec.manifest.End())); err != nil {
		return nil, err
	}
	for job, finish := range result.Finishes {
		jobs.addFinish(job, finish)
	}
	rec.manifest.Jobs = jobs.reports(&rec.manifest, result)
	if err := rec.addIdeal(ctx, jobs, steps); err != nil {
		return nil, err
	}
	for job, trace := range rec.replay.Traces() {
		if steps[job] != nil {
			steps[job].report(&rec.manifest.Jobs[job], unit.Time(trace.Starts().FirstPS))
		}
	}
	return d.Report(), nil
}
