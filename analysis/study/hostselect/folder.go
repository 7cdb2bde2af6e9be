package hostselect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/staging"
	"github.com/vefkit/vefkit/analysis/record"
	"github.com/vefkit/vefkit/analysis/study/hostselect/internal/search"
	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/analysis/study/internal/tracecache"
	"github.com/vefkit/vefkit/vef/support/realpath"
)

// What a selection's folder holds, besides its tables and its generated traces.
const (
	selectionFile = "selection.json"
	figureFile    = "figure.png"
	chosenDir     = "chosen"
	allDir        = "all"
)

// selectionFiles lists every file that a selection may have, with selectionFile last.
func selectionFiles() (names []string) {
	for _, run := range []string{chosenDir, allDir} {
		for _, name := range folder.Files() {
			names = append(names, run+"/"+name)
		}
	}
	return append(names, stepsTable.File(), hostsTable.File(), figureFile, selectionFile)
}

// A destination is a selection's folder, which is locked from before the search until it is closed.
type destination struct {
	*staging.Folder
	dir   string // absolute
	stage string
}

// reserve refuses a folder that is in use or not empty, unless force is set and it holds an earlier selection.
func reserve(dir string, force bool) (*destination, error) {
	f, err := staging.Open(dir)
	if errors.Is(err, staging.ErrBusy) {
		return nil, fmt.Errorf("another selection is writing to %s: wait for it, or name a new folder", dir)
	}
	if err != nil {
		return nil, err
	}
	d := &destination{Folder: f}
	// A selection that did not end may have left its generated traces, and nothing else.
	isEmpty := len(f.Entries) == 0 || len(f.Entries) == 1 && f.Has(tracecache.Folder)
	switch {
	case !isEmpty && !f.Has(selectionFile):
		err = fmt.Errorf("%s is neither empty nor the folder of a selection, so it is never replaced: "+
			"name a new folder", dir)
	case !isEmpty && !force:
		err = fmt.Errorf("%s holds an earlier selection: name a new folder, or replace it with --force", dir)
	case f.Contested && !force:
		err = fmt.Errorf("another selection is writing to %s, or was killed while it did: "+
			"name a new folder, or take this one with --force", dir)
	default:
		d.stage, err = f.Stage()
	}
	if err == nil {
		d.dir, err = realpath.Abs(dir)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return d, nil
}

// save writes the selection's folder. It replays the chosen hosts and all hosts once more, this time with their tables.
// An earlier selection stays until the new files are complete.
func (s *selector) save(ctx context.Context, to *destination) error {
	var chosen search.Set
	for i, host := range s.result.Probe {
		if host.Chosen {
			chosen = append(chosen, i)
		}
	}
	err := s.record(ctx, to, chosenDir, chosen)
	if err == nil && s.result.AllTime != nil {
		err = s.record(ctx, to, allDir, s.problem.All())
	}
	if err != nil {
		return err
	}
	draw := func(w io.Writer) error { return chart.Write(w, "png", s.result.panel()) }
	err = cmp.Or(
		stepsTable.Stage(to.stage, s.result.Steps),
		hostsTable.Stage(to.stage, s.result.Probe),
		files.Stage(filepath.Join(to.stage, figureFile), draw),
		files.StageJSON(filepath.Join(to.stage, selectionFile), s.result))
	if err != nil {
		return err
	}
	return to.Publish(selectionFiles())
}

// record stages the run folder of the given name, with job 0 on a set of hosts.
func (s *selector) record(ctx context.Context, to *destination, name string, set search.Set) error {
	kept := &tracecache.Cache{Dir: filepath.Join(to.dir, tracecache.Folder)} // where the run's config.toml will look
	traces, err := s.load(ctx, kept, append([]studyfile.Source{s.job(s.tasksOn(set))}, s.Sources[1:]...)...)
	if err != nil {
		return err
	}
	defer traces.Close()
	r, err := s.place(set, traces)
	if err == nil {
		_, err = record.Run(ctx, r, record.Options{
			Dir: filepath.Join(to.stage, name), FinalDir: filepath.Join(to.dir, name), Threads: s.opts.Parallel,
		})
	}
	return cmp.Or(err, ctx.Err())
}
