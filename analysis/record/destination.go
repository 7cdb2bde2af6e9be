package record

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/staging"
	"github.com/vefkit/vefkit/replay"
)

// A Destination is a run folder that is reserved for one run. No other process writes to it until it is closed.
type Destination struct {
	opts   Options
	folder *staging.Folder // nil if nothing is to be written
	stage  string          // the hidden folder in which the files stay until all are complete
	// holdsFinishedRun means that the folder holds an earlier run that was not interrupted.
	holdsFinishedRun bool
}

// Reserve locks opts.Dir, which it creates if need be. It refuses a folder that another run is writing to, and one that
// is not empty, unless opts.Force is set and the folder holds an earlier run. A command calls it before it reads any
// trace, so that a refusal comes at once. The caller must close the result.
func Reserve(opts Options) (*Destination, error) {
	d := &Destination{opts: opts}
	if opts.Dir == "" {
		return d, nil
	}
	var err error
	d.folder, err = staging.Open(opts.Dir)
	if errors.Is(err, staging.ErrBusy) {
		return nil, fmt.Errorf("another run is writing to %s: wait for it, or name a new folder", opts.Dir)
	}
	if err != nil {
		return nil, err
	}
	err = d.checkContent()
	if err == nil {
		d.stage, err = d.folder.Stage()
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// checkContent refuses a folder whose content the run may not replace.
func (d *Destination) checkContent() error {
	dir := d.opts.Dir
	if len(d.folder.Entries) > 0 {
		switch earlier, err := folder.ReadManifest(dir); {
		case err == nil && !d.opts.Force:
			return fmt.Errorf("%s holds an earlier run: name a new folder, or replace it with --force", dir)
		case err == nil:
			d.holdsFinishedRun = earlier.Status != replay.Interrupted
		case !slices.ContainsFunc(d.folder.Stages, hasManifest):
			return fmt.Errorf("%s is neither empty nor a run folder, so it is never replaced: name a new folder", dir)
		}
	}
	if !d.opts.Force && d.folder.Contested {
		return fmt.Errorf("another run is writing to %s, or was killed while it did: "+
			"name a new folder, or take this one with --force", dir)
	}
	return nil
}

// hasManifest reports whether a stage is that of a complete run. The first release, if it was killed while it moved its
// files, left such a stage beside some tables.
func hasManifest(stage string) bool {
	_, err := folder.ReadManifest(stage)
	return err == nil
}

// Close unlocks the folder. Unless a run has been recorded, the folder is left as it was found.
func (d *Destination) Close() {
	if d.folder != nil {
		d.folder.Close()
	}
}
