package record

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/realpath"
)

// Options say where and how to record a replay.
type Options struct {
	// Dir is the run folder to write. If it is empty, nothing is written.
	Dir string
	// Force allows Dir to hold an earlier run, whose files are then replaced.
	Force bool
	// Threads and Progress are as in [replay.Options].
	Threads  int
	Progress func(now unit.Time, fraction float64)
	// FinalDir is where the caller will move the finished folder, if it will. run.json gives the inputs' paths from
	// there.
	FinalDir string
}

// Run runs a replay, writes the tables named by output.tables, and returns the run's summary. The files appear only
// once all are complete and synced, and a kill at any instant leaves either the earlier run whole or the new one.
//
// A run that is cancelled, cut short by its time limit or deadlocked is recorded like any other, with that status. The
// exception is that a cancelled run does not replace an earlier run that reached its end: Run then returns an error
// that wraps the context's.
func Run(ctx context.Context, r *replay.Replay, opts Options) (*summary.Report, error) {
	d, err := Reserve(opts)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return d.Run(ctx, r)
}

// Run is the function [Run] with the options that the folder was reserved with. It may be called once.
func (d *Destination) Run(ctx context.Context, r *replay.Replay) (*summary.Report, error) {
	opts := d.opts
	rec := &recorder{replay: r, config: r.Config(), threads: min(runtime.GOMAXPROCS(0), maxWriterThreads)}
	if opts.Threads > 0 {
		rec.threads = min(rec.threads, opts.Threads)
	}
	if err := rec.describe(); err != nil {
		return nil, err
	}
	if opts.Dir == "" {
		return rec.run(ctx, opts)
	}
	rec.dir = d.stage
	if err := rec.stageInputs(cmp.Or(opts.FinalDir, opts.Dir)); err != nil {
		return nil, err
	}
	report, err := rec.run(ctx, opts)
	err = cmp.Or(err, rec.closeTables())
	if err == nil && report.Status == replay.Interrupted && d.holdsFinishedRun {
		err = fmt.Errorf("the earlier run in %s stays, since this one did not finish%.0w", opts.Dir, ctx.Err())
	}
	if err == nil {
		err = files.StageJSON(filepath.Join(rec.dir, folder.ManifestFile), rec.manifest)
	}
	if err == nil {
		err = d.folder.Publish(folder.Files())
	}
	if err != nil {
		return nil, err
	}
	return report, nil
}

// maxWriterThreads bounds the threads that encode a table, since each needs the memory of a compressor.
const maxWriterThreads = 4

// A recorder holds the state of one call of [Run].
type recorder struct {
	replay   *replay.Replay
	config   config.Config
	manifest folder.Manifest
	dir      string      // the staging folder, or "" if nothing is written
	threads  int         // that encode a table
	open     []io.Closer // the writers of the tables
	err      error       // the first failure to create a table
}

// describe fills in the parts of the manifest that are known before the run. It also makes the paths in the
// configuration absolute, so that config.toml repeats the run from any folder.
func (rec *recorder) describe() error {
	c := &rec.config
	rec.manifest = folder.Manifest{
		SchemaVersion: folder.SchemaVersion, Version: folder.Version(), Warmup: c.Replay.Warmup,
		Fabric: rec.replay.Fabric().Describe(), External: rec.replay.External(),
		Tables: []string{}, Warnings: append([]string{}, rec.replay.Warnings()...),
	}
	err := c.MakePathsAbsolute()
	if err != nil {
		return err
	}
	c.Jobs = slices.Clone(c.Jobs)
	for i, trace := range rec.replay.Traces() {
		path := trace.Name()
		if path != "-" {
			path, err = realpath.Abs(path)
			if err != nil {
				return err
			}
		}
		c.Jobs[i].Trace = path
		input := folder.Input{Job: i, Input: files.Input{Path: path, SHA256: trace.SHA256()}, Tasks: trace.Ranks()}
		rec.manifest.Inputs = append(rec.manifest.Inputs, input)
	}
	return nil
}

// stageInputs adds to the manifest what identifies the inputs and finds them from dir, and stages config.toml. That
// comes before the replay, so that a configuration which cannot be saved costs no run.
func (rec *recorder) stageInputs(dir string) error {
	m := &rec.manifest
	from, err := files.NewOrigin(dir)
	if err == nil {
		m.FabricInputs, err = files.HashFabric(&rec.config.Topology)
	}
	if err != nil {
		return err
	}
	for i := range m.FabricInputs {
		m.FabricInputs[i].Relative = from.PathTo(m.FabricInputs[i].Path)
	}
	for i := range m.Inputs {
		in := &m.Inputs[i]
		in.Relative = from.PathTo(in.Path)
		in.Map, err = files.HashMap(&rec.config.Jobs[i])
		if err != nil {
			return err
		} else if in.Map != nil {
			in.Map.Relative = from.PathTo(in.Map.Path)
		}
	}
	// run.json has U+FFFD for each byte of a path that is not UTF-8. config.toml must agree, for the file to be found.
	c, asInJSON := &rec.config, func(path *string) { *path = string([]rune(*path)) }
	for _, path := range c.Paths() {
		asInJSON(path)
	}
	for i := range c.Jobs {
		asInJSON(&c.Jobs[i].Trace)
	}
	text, err := c.TOML()
	if err != nil {
		return err
	}
	if m.External != nil {
		text = append([]byte(files.ExternalComment+m.External.String()+"\n"), text...)
	}
	return os.WriteFile(filepath.Join(rec.dir, folder.ConfigFile), text, 0o666)
}
