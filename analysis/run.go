// Package analysis records a replay as a run folder of Parquet tables, reads
// such folders back, and summarizes them. docs/results.md describes the files.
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

	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// schemaVersion rises when a run folder changes in a way that older readers
// would misread. Added fields and columns do not count.
const schemaVersion = 1

// A manifest is the content of run.json.
type manifest struct {
	SchemaVersion int                  `json:"schema_version"`
	Status        replay.Status        `json:"status"`
	Version       string               `json:"version"`
	Inputs        []input              `json:"inputs"`
	FabricInputs  []fabricInput        `json:"fabric_inputs"`
	Fabric        netmodel.Description `json:"fabric"`
	Warmup        unit.Time            `json:"warmup_ps"`
	Tables        []string             `json:"tables"`
	Warnings      []string             `json:"warnings"`
	Deadlock      string               `json:"deadlock,omitempty"`
	Undelivered   string               `json:"undelivered,omitempty"`
	Jobs          []JobReport          `json:"jobs"`
	Summary       replay.Summary       `json:"summary"`
}

type input struct {
	Job    int    `json:"job"`
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Tasks  int    `json:"tasks"`
}

// A Run is a run folder.
type Run struct {
	dir      string
	manifest manifest
}

// Open reads a run folder's run.json.
func Open(dir string) (*Run, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, not a run folder: give the folder that vef-replay -o wrote", dir)
	}
	r, path := &Run{dir: dir}, filepath.Join(dir, manifestFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a run folder, since there is no %s: give the folder that vef-replay -o wrote", dir, path)
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &r.manifest); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): copy it again, or repeat the run", path, err)
	}
	switch m := &r.manifest; {
	case m.SchemaVersion > schemaVersion:
		return nil, fmt.Errorf("%s has schema_version %d, and this vefkit reads up to %d: upgrade it", path, m.SchemaVersion, schemaVersion)
	case m.SchemaVersion < 1 || m.Summary.Status == "" || len(m.Inputs) == 0:
		return nil, fmt.Errorf("%s was not written by vef-replay: give the folder that vef-replay -o wrote", path)
	}
	return r, nil
}

// Summary returns the run's totals.
func (r *Run) Summary() replay.Summary { return r.manifest.Summary }

// Messages yields the rows of the messages table, and ends at the first error.
func (r *Run) Messages() iter.Seq2[replay.Message, error] { return messagesTable.Rows(r.dir) }

// Report summarizes the tables that the run has, in bounded memory.
func (r *Run) Report(ctx context.Context) (*Report, error) {
	d := &digest{manifest: &r.manifest}
	err := cmp.Or(scan(ctx, r, &messagesTable, d.addMessage), scan(ctx, r, &portsTable, d.addPort))
	if err != nil {
		return nil, err
	}
	return d.report(), nil
}

func scan[Row any](ctx context.Context, r *Run, t *table.Table[Row], add func(*Row)) error {
	if !slices.Contains(r.manifest.Tables, t.Name) {
		return nil
	}
	var (
		row Row // declared once, since its address escapes
		err error
	)
	for row, err = range t.Rows(r.dir) {
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		add(&row)
	}
	return nil
}
