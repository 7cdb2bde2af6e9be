package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/analysis/provenance"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

// A Run is a run folder that is open for reading. The public analysis.Run is defined as this type, so the packages
// under analysis convert between the two. Its fields are unexported to keep them out of the public type.
type Run struct {
	dir      string
	name     string
	label    string // "" unless the user or a study has given it one
	manifest *Manifest
	reading  *Reading // nil unless this is the Run of a Reading
}

// NewRun returns the run in dir, whose run.json holds m. Tables, pictures and errors call it name.
func NewRun(dir, name string, m *Manifest) *Run { return &Run{dir: dir, name: name, manifest: m} }

// Dir returns the folder's path.
func (r *Run) Dir() string { return r.dir }

// Name returns what tables and pictures call the run: its label, or else its Path.
func (r *Run) Name() string { return cmp.Or(r.label, r.name) }

// Path returns the folder as the user named it.
func (r *Run) Path() string { return r.name }

// WithLabel returns a copy of the run that has the label for its Name.
func (r *Run) WithLabel(label string) *Run {
	labelled := *r
	labelled.label = label
	return &labelled
}

// Manifest returns the content of run.json, which the caller must not change.
func (r *Run) Manifest() *Manifest { return r.manifest }

// Has reports whether the run wrote the named table.
func (r *Run) Has(table string) bool { return slices.Contains(r.manifest.Tables, table) }

type lackError struct{ error }

// Lackf returns an error which says that a run does not hold what a result or picture needs.
// A report leaves that part out and goes on.
func Lackf(format string, args ...any) error { return lackError{fmt.Errorf(format, args...)} }

// IsLack reports whether err comes from [Lackf].
func IsLack(err error) bool { return errors.As(err, new(lackError)) }

// Needs returns an error of [Lackf] unless the run has all the tables.
func (r *Run) Needs(tables ...string) error {
	lacking := slices.DeleteFunc(slices.Clone(tables), r.Has)
	if len(lacking) > 0 {
		return Lackf("%s has no %s table: repeat the run with output.tables=all", r.name, strings.Join(lacking, " or "))
	}
	return nil
}

// End returns when the run stopped: at its makespan, or after the last ACKs.
func (r *Run) End() unit.Time { return r.manifest.End() }

// OrEnd returns t, or the run's end if t is negative, as the null time of something unfinished is.
func (r *Run) OrEnd(t unit.Time) unit.Time {
	if t < 0 {
		return r.End()
	}
	return t
}

// Settings returns the values in the run's config.toml by key, as the file spells them. An empty list is "none".
func (r *Run) Settings() (map[string]string, error) {
	file, err := tomlfile.Read(filepath.Join(r.dir, ConfigFile), config.MaxFileMiB)
	settings := map[string]string{}
	for _, e := range file.Entries {
		settings[e.Key] = e.Value
		if e.Items != nil && len(e.Items) == 0 {
			settings[e.Key] = "none"
		}
	}
	return settings, err
}

// FabricFiles finds the files of the run's fabric where they are now. It returns a clause for each that has changed,
// such as "a.edges has changed".
func (r *Run) FabricFiles() (saved *provenance.Inputs, changes []string) {
	saved = new(provenance.Inputs)
	if len(r.manifest.FabricInputs) > 0 {
		_ = saved.Add(filepath.Join(r.dir, ConfigFile)) // its run.json has been read once already
	}
	for _, in := range r.manifest.FabricInputs {
		changes = append(changes, saved.Changed(saved.Find(in.Path))...)
	}
	return saved, changes
}

// Scan calls add for each row of a table, in order, or never if the run lacks the table. add must not keep the row.
func Scan[Row any](ctx context.Context, r *Run, t *table.Table[Row], add func(*Row)) error {
	if !r.Has(t.Name) {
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

// HostNames returns the hosts' names by their numbers. It is empty for a run without the table ports.
func (r *Run) HostNames(ctx context.Context) (map[int]string, error) {
	names := map[int]string{}
	err := Scan(ctx, r, Ports.Only("from_host", "from_node"), func(p *Port) {
		if p.From.Host >= 0 {
			names[p.From.Host] = p.From.Name
		}
	})
	return names, err
}
