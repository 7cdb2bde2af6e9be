package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/record"
	"github.com/vefkit/vefkit/analysis/study/internal/tracecache"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/atomicfile"
)

// Work carries out work order n of the sweep in dir, unless that has been done, and returns how the replay ended. The
// replay's folder appears by one rename, so any number of processes may work at once, and may be killed. A failure is
// recorded as by [Fail]. threads is as in [replay.Options], and progress may be nil.
func Work(ctx context.Context, dir string, n, threads int, progress func(fraction float64)) (replay.Status, error) {
	o := new(workOrder)
	if err := files.ReadJSON(orderPath(dir, n, orderExtension), o); err != nil {
		return "", fmt.Errorf("%s has no order %d (%w): run the study again", dir, n, err)
	}
	target := filepath.Join(dir, o.Folder)
	if r := readResult(target); r != nil && r.Fingerprint == o.Fingerprint {
		return r.Statistics.Status, nil
	}
	opts := record.Options{Threads: threads}
	if progress != nil {
		opts.Progress = func(_ unit.Time, fraction float64) { progress(fraction) }
	}
	status, err := o.execute(ctx, dir, opts)
	if err != nil && ctx.Err() == nil {
		_ = Fail(dir, n, err.Error()) // the first error says more
	}
	return status, err
}

// Fail records why order n could not be carried out, for [Collect]. The next plan has it tried again.
func Fail(dir string, n int, reason string) error {
	return atomicfile.Write(orderPath(dir, n, errorExtension), func(w io.Writer) error {
		_, err := io.WriteString(w, reason)
		return err
	})
}

// execute checks that nothing has changed since the plan, replays into a staging folder, and publishes that.
func (o *workOrder) execute(ctx context.Context, dir string, opts record.Options) (replay.Status, error) {
	start := time.Now()
	if v := folder.Version(); v != o.Version {
		return "", fmt.Errorf("the sweep was planned by vefkit %s, and this is %s: run the study again", o.Version, v)
	}
	c, err := config.Fabric(orderPath(dir, o.Order, configExtension))
	if err != nil {
		return "", err
	}
	traces, err := tracecache.Load(ctx, o.Traces)
	if err != nil {
		return "", err
	}
	defer traces.Close()
	r, err := replay.New(c, traces...)
	// The fabric's files and the maps are checked once they have been read, so that no change can come in between.
	if err := cmp.Or(tracecache.CheckConfigured(&c, o.Configured), err); err != nil {
		return "", err
	}
	stage, err := os.MkdirTemp(filepath.Join(dir, ordersDir), atomicfile.PartialPrefix)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(stage)
	opts.Dir = filepath.Join(stage, "run") // MkdirTemp's own folder could be read by no other user
	opts.FinalDir = filepath.Join(dir, o.Folder)
	done, err := recordRun(ctx, r, opts)
	if err != nil {
		return "", err
	}
	done.Fingerprint, done.Seconds = o.Fingerprint, time.Since(start).Seconds()
	if err := files.StageJSON(filepath.Join(opts.Dir, resultFile), done); err != nil {
		return "", err
	}
	return done.Statistics.Status, o.publish(dir, opts.Dir)
}

// recordRun writes the run folder, and returns the content of its result.json without the fingerprint and the wall
// time.
func recordRun(ctx context.Context, r *replay.Replay, opts record.Options) (*result, error) {
	report, err := record.Run(ctx, r, opts)
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return nil, err
	}
	run, err := analysis.Open(opts.Dir)
	if err != nil {
		return nil, err
	}
	done := &result{Bytes: map[string]int64{}, Warnings: append(r.Warnings(), report.LoadNotes()...)}
	done.Statistics, err = run.Statistics(ctx, 0)
	if err != nil {
		return nil, err
	}
	done.Statistics.Report = report // which is complete even if the run kept no tables
	for _, path := range run.Files() {
		if info, err := os.Stat(path); err == nil {
			done.Bytes[filepath.Base(path)] = info.Size()
		} else if !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	done.Identity, err = identify(opts.Dir)
	return done, err
}

// publish moves the finished folder from to its place in the sweep. If another worker has already put the same replay
// there, that copy stays. A folder with another fingerprint comes from a worker of an earlier plan, and is retired.
func (o *workOrder) publish(dir, from string) error {
	target := filepath.Join(dir, o.Folder)
	err := moveInto(from, target, atomicfile.Publish)
	if r := readResult(target); err == nil || r == nil {
		return err
	} else if r.Fingerprint == o.Fingerprint {
		return nil
	}
	if _, err := retire(dir, o.Folder); err != nil {
		return err
	}
	return moveInto(from, target, atomicfile.Publish)
}
