// Package analysis records a replay as a run folder of Parquet tables, and says what happened in it.
//
// [Record] writes a folder and [Open] reads one back. [Run.Statistics], [Run.Explain] and [Compare] return
// what vef-analyze prints: their String methods give its text, and encoding/json its JSON. [Plot] and [WritePage]
// draw runs, and [ProfileTrace] describes a trace without a fabric. docs/results.md describes the files.
package analysis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// schemaVersion rises when a run folder changes in a way that older readers
// would misread. Added fields, columns, tables and keys do not count: readers ignore those that they
// do not know, and must do without any that the folder in testdata/schema-1 lacks.
const schemaVersion = 1

// A manifest is the content of run.json.
type manifest struct {
	SchemaVersion int                  `json:"schema_version"`
	Status        replay.Status        `json:"status"`
	Version       string               `json:"version"`
	Inputs        []input              `json:"inputs"`
	FabricInputs  []files.Input        `json:"fabric_inputs"`
	Fabric        netmodel.Description `json:"fabric"`
	Warmup        unit.Time            `json:"warmup_ps"`
	Tables        []string             `json:"tables"`
	Warnings      []string             `json:"warnings"`
	Deadlock      string               `json:"deadlock,omitempty"`
	Undelivered   string               `json:"undelivered,omitempty"`
	Jobs          []JobReport          `json:"jobs"`
	Last          replay.LastTask      `json:"last_task"`
	Summary       replay.Summary       `json:"summary"`
}

type input struct {
	Job    int    `json:"job"`
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Tasks  int    `json:"tasks"`
}

// A Run is a run folder. Its methods read the tables anew, and may be called at the same time.
type Run struct {
	dir      string
	name     string // among several
	manifest manifest
}

// Open reads a run folder's run.json. It refuses a folder whose schema is newer than this version of vefkit.
func Open(dir string) (*Run, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, not a run folder: give the folder that vef-replay -o wrote", dir)
	}
	r, path := &Run{dir: dir, name: filepath.Clean(dir)}, filepath.Join(dir, manifestFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a run folder, since there is no %s: give the folder that vef-replay -o wrote", dir, path)
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &r.manifest) // it goes on past a field of another type, as a later schema may have
	switch m := &r.manifest; {
	case m.SchemaVersion > schemaVersion:
		return nil, fmt.Errorf("%s has schema_version %d, and this vefkit reads up to %d: upgrade it", path, m.SchemaVersion, schemaVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w): copy it again, or repeat the run", path, err)
	case m.SchemaVersion < 1 || m.Summary.Status == "" || len(m.Inputs) == 0 || len(m.Jobs) != len(m.Inputs) || m.Fabric.Hosts < 1:
		return nil, fmt.Errorf("%s was not written by vef-replay: give the folder that vef-replay -o wrote", path)
	}
	return r, nil
}

// Summary returns the run's totals.
func (r *Run) Summary() replay.Summary { return r.manifest.Summary }

// Files returns the path of every file that a run folder may have, whether or not this one does.
func (r *Run) Files() (paths []string) {
	for _, name := range append(tableFiles(), configFile, manifestFile) {
		paths = append(paths, filepath.Join(r.dir, name))
	}
	return paths
}

// Messages yields the rows of the messages table, and ends at the first error.
func (r *Run) Messages() iter.Seq2[replay.Message, error] {
	return func(yield func(message, error) bool) {
		for batch, err := range messagesTable.Batches(r.dir, false) {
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
	m := &r.manifest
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
