// Package analysis says what happened in a run folder, which the package record writes.
//
// [Open] opens a folder. [Run.Statistics], [Run.Explain] and [Compare] return what vef-analyze prints: the results'
// String methods give its text, and encoding/json its JSON. Times are picoseconds of simulated time, and a moment
// counts from the start of the run. The package report draws runs, and the package profile describes a trace without a
// fabric. docs/results.md describes a folder's files, and docs/analysis.md the methods.
//
// The source files are:
//
//   - run.go, subject.go: a run folder, and what has been read of it.
//   - statistics.go: throughput, fairness, flow completion time (FCT) and slowdown by size, job, class and component.
//   - groups.go: the completion times of queries, requests, coflows and steps.
//   - tasktime.go, regions.go: why the tasks waited and for whom, in all and in each of the program's regions.
//   - explain.go: the [Explanation], which combines that with the next four.
//   - criticalpath.go: the chain of computation and messages that decided the makespan.
//   - congestiontrees.go: the roots of congestion with their causes and victims, found by stalls.go from the ports.
//   - verdict.go, verdicttransfer.go: the explanation's sentences about programs, and what a better network could save
//     them. slowlinks.go finds the links that are slower than others like them.
//   - findings.go: its sentences about messages and ports.
//   - linkcosts.go: what link events cost, with holdups.go for the part on a connection, and detours.go and
//     shortfalls.go for that on the remaining links. linkfindings.go has the sentences about that.
//   - compare.go, label.go: several runs side by side, and the labels that tell them apart.
//   - compareprograms.go: the rows of that about ideal times, regions and steps.
//   - statisticstext.go, explaintext.go, tasktimetext.go: the layout as text and tables.
package analysis

import (
	"context"
	"iter"
	"path/filepath"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/staging"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/parallel"
	"github.com/vefkit/vefkit/vef/support/realpath"
)

// These are short names for the rows of the tables messages, series and ports.
type (
	message = replay.Message
	sample  = netmodel.Sample
	port    = folder.Port
)

// A Run is an open run folder. Each call of a method reads the tables anew, and calls may be concurrent.
type Run folder.Run

// Open reads a run folder's run.json. It refuses a folder whose schema is newer than this version of vefkit.
func Open(dir string) (*Run, error) {
	current := staging.Current(realpath.Clean(dir))
	m, err := folder.ReadManifest(current)
	if err != nil {
		return nil, err
	}
	return (*Run)(folder.NewRun(current, filepath.Clean(dir), m)), nil
}

// folder returns the run with the methods that only this module may call.
func (r *Run) folder() *folder.Run { return (*folder.Run)(r) }

// Summary returns the run's totals.
func (r *Run) Summary() replay.Summary { return r.folder().Manifest().Summary }

// Files returns the path of every file that a run folder may have, whether or not this run wrote it.
func (r *Run) Files() (paths []string) {
	for _, name := range folder.Files() {
		paths = append(paths, filepath.Join(r.folder().Dir(), name))
	}
	return paths
}

// FabricChanges returns a clause, such as "a.edges has changed", for each file of the run's fabric that is no longer as
// the run read it. No analysis uses such a file.
func (r *Run) FabricChanges() []string {
	_, changes := r.folder().FabricFiles()
	return changes
}

// Messages yields the rows of the messages table in order of their finish, with unfinished messages last. The sequence
// ends after its first error.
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

// runConcurrently runs each scan of a table on its own goroutine, and returns the error of the first
// failed scan in the list.
func runConcurrently(scans ...func() error) error {
	return parallel.Do(context.Background(), len(scans), len(scans), func(i int) error { return scans[i]() })
}
