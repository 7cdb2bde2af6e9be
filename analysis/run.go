// Package analysis says what happened in a run folder, which the package record writes.
//
// [Open] reads one. [Run.Statistics], [Run.Explain] and [Compare] return what vef-analyze prints: their String methods
// give its text, and encoding/json its JSON. The package report draws runs, and the package profile describes a trace
// without a fabric. docs/results.md describes the files.
package analysis

import (
	"context"
	"iter"
	"path/filepath"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/parallel"
)

// The rows of the tables.
type (
	message = replay.Message
	sample  = netmodel.Sample
	port    = folder.Port
)

// A Run is a run folder. Its methods read the tables anew, and may be called at the same time.
type Run folder.Run

// Open reads a run folder's run.json. It refuses a folder whose schema is newer than this version of vefkit.
func Open(dir string) (*Run, error) {
	m, err := folder.ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	return (*Run)(folder.NewRun(dir, filepath.Clean(dir), m)), nil
}

// folder returns the run with the methods that only this module may call.
func (r *Run) folder() *folder.Run { return (*folder.Run)(r) }

// Summary returns the run's totals.
func (r *Run) Summary() replay.Summary { return r.folder().Manifest().Summary }

// Files returns the path of every file that a run folder may have, whether or not this one does.
func (r *Run) Files() (paths []string) {
	for _, name := range folder.Files() {
		paths = append(paths, filepath.Join(r.folder().Dir(), name))
	}
	return paths
}

// Messages yields the rows of the messages table, and ends at the first error.
func (r *Run) Messages() iter.Seq2[replay.Message, error] {
	return func(yield func(message, error) bool) {
		for batch, err := range folder.Messages.Batches(r.folder().Dir(), false) {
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

// runConcurrently runs several scans of tables at once, and returns the error of the first that has one.
func runConcurrently(scans ...func() error) error {
	return parallel.Do(context.Background(), len(scans), len(scans), func(i int) error { return scans[i]() })
}
