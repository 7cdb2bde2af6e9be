// Package analysis says what happened in a run folder, which the package record writes.
//
// [Open] reads one. [Run.Statistics], [Run.Explain] and [Compare] return
// what vef-analyze prints: their String methods give its text, and encoding/json its JSON. [Plot] and [WritePage]
// draw runs. docs/results.md describes the files.
package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// The rows of the tables.
type (
	message    = replay.Message
	task       = replay.Task
	wait       = replay.Wait
	collective = replay.Collective
	sample     = netmodel.Sample
	port       = folder.Port
)

// A Run is a run folder. Its methods read the tables anew, and may be called at the same time.
type Run struct {
	dir      string
	name     string // among several
	manifest *folder.Manifest
}

// Open reads a run folder's run.json. It refuses a folder whose schema is newer than this version of vefkit.
func Open(dir string) (*Run, error) {
	m, err := folder.ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	return &Run{dir, filepath.Clean(dir), m}, nil
}

// Summary returns the run's totals.
func (r *Run) Summary() replay.Summary { return r.manifest.Summary }

// Files returns the path of every file that a run folder may have, whether or not this one does.
func (r *Run) Files() (paths []string) {
	for _, name := range folder.Files() {
		paths = append(paths, filepath.Join(r.dir, name))
	}
	return paths
}

// Messages yields the rows of the messages table, and ends at the first error.
func (r *Run) Messages() iter.Seq2[replay.Message, error] {
	return func(yield func(message, error) bool) {
		for batch, err := range folder.Messages.Batches(r.dir, false) {
			if err != nil {
				yield(message{}, err)
			}
			for _, m := range batch {
				if !yield(m, nil) {
					return
				}
			}
		}
	}
}

func (r *Run) has(table string) bool { return slices.Contains(r.manifest.Tables, table) }

// A lackError says that a run does not hold what something needs. A report goes on without that.
type lackError struct{ error }

func isLack(err error) bool { return errors.As(err, new(lackError)) }

func (r *Run) needs(tables ...string) error {
	if lacking := slices.DeleteFunc(slices.Clone(tables), r.has); len(lacking) > 0 {
		return lackError{fmt.Errorf("%s has no %s table: repeat the run with output.tables=all", r.name, strings.Join(lacking, " or "))}
	}
	return nil
}

// end returns when the run stopped: at its makespan, or after the last ACKs.
func (r *Run) end() unit.Time {
	m := r.manifest
	if m.Summary.Measured == 0 {
		return m.Summary.Makespan
	}
	return m.Warmup + m.Summary.Measured
}

// orEnd takes a time that is null, since something never finished, for the run's end.
func (r *Run) orEnd(t unit.Time) unit.Time {
	if t < 0 {
		return r.end()
	}
	return t
}

// scan shows add each row of a table, if the run has that.
func scan[Row any](ctx context.Context, r *Run, t *table.Table[Row], add func(*Row)) error {
	if !r.has(t.Name) {
		return nil
	}
	for batch, err := range t.Batches(r.dir, false) {
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for i := range batch {
			add(&batch[i])
		}
	}
	return nil
}

// together does several scans at once, and returns the first one's error that has any.
func together(scans ...func() error) error {
	var group sync.WaitGroup
	errs := make([]error, len(scans))
	for i, scan := range scans {
		group.Go(func() { errs[i] = scan() })
	}
	group.Wait()
	return cmp.Or(errs...)
}
