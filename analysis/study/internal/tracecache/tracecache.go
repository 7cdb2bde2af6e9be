// Package tracecache finds the traces of a study's jobs: it hashes the files that the study names, and generates
// each workload once, into a folder that later sweeps use again.
package tracecache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/realpath"
	"github.com/vefkit/vefkit/workloads"
)

// A Trace identifies the VEF file of a job. The JSON form is the note that a Cache keeps beside a generated trace.
type Trace struct {
	Path   string `json:"-"` // absolute
	SHA256 string `json:"sha256"`
	// ID is a hash of the file's content, or of the workload and the contents of its inputs. It does not depend on any
	// absolute path, so a study can be moved.
	ID string `json:"id"`
	// The remaining fields are set only for a generated trace. Inputs are the files that the generator read.
	Bytes    int64             `json:"bytes"`
	Inputs   []files.Input     `json:"inputs"`
	Report   *workloads.Report `json:"report"`
	Warnings []string          `json:"warnings"`
}

// A Cache finds each source's trace once. It keeps generated traces in Dir, each with a JSON note of what it was made
// from, so that a later sweep need not generate it again.
type Cache struct {
	Dir   string
	found sync.Map // from a source's key to a func() (*Trace, error) that does the work once
}

// Folder is the name of the Cache's folder among the results of a sweep or a selection.
const Folder = "traces"

const traceExtension = ".vef.zst"

// Find returns the trace of a source, which it generates if need be. It is safe for concurrent use.
func (c *Cache) Find(ctx context.Context, from studyfile.Source) (*Trace, error) {
	var values, folders []string
	for _, e := range from.Keys {
		folder, err := realpath.Abs(filepath.Dir(e.File))
		if err != nil {
			return nil, err
		}
		values, folders = append(values, e.Key, e.Value), append(folders, folder)
	}
	spec := studyfile.Fingerprint(folder.Version(), values, from.Only)
	key := studyfile.Fingerprint(from.Path, spec, folders)
	once, _ := c.found.LoadOrStore(key, sync.OnceValues(func() (*Trace, error) {
		if from.Path != "" {
			return hashTrace(from.Path)
		}
		note := filepath.Join(c.Dir, key+".json")
		if t := c.reuse(note); t != nil {
			return t, nil
		}
		t, err := c.generate(ctx, from, spec)
		if err != nil {
			return nil, err
		}
		return t, files.WriteJSON(note, t)
	}))
	t, err := once.(func() (*Trace, error))()
	return t, from.Locate(err)
}

func hashTrace(path string) (t *Trace, err error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, fmt.Errorf("cannot read the trace %s (%w): a path in a study is relative to its file",
			path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("the trace %s is a folder or a pipe: "+
			"give a VEF file, which vef-convert makes from other traces", path)
	}
	t = new(Trace)
	t.Path, err = realpath.Abs(path)
	if err == nil {
		t.SHA256, err = files.Hash(path)
	}
	t.ID = t.SHA256
	return t, err
}

// reuse returns the trace that an earlier sweep generated, from the path of its note. It returns nil if the trace is
// missing or has another size, or if its inputs have changed.
func (c *Cache) reuse(note string) *Trace {
	t := new(Trace)
	if files.ReadJSON(note, t) != nil || t.Report == nil {
		return nil
	}
	t.Path = filepath.Join(c.Dir, t.ID+traceExtension)
	if info, err := os.Stat(t.Path); err != nil || info.Size() != t.Bytes || checkUnchanged(t.Inputs) != nil {
		return nil
	}
	return t
}

// checkUnchanged returns an error if an input no longer has its hash.
func checkUnchanged(inputs []files.Input) error {
	for _, in := range inputs {
		if sum, err := files.Hash(in.Path); err != nil {
			return err
		} else if sum != in.SHA256 {
			return changed(in.Path)
		}
	}
	return nil
}

// CheckConfigured returns an error unless c has the files that [files.HashConfigured] found, with the same hashes.
func CheckConfigured(c *config.Config, planned []files.Input) error {
	now, err := files.HashConfigured(c)
	if err != nil || slices.Equal(now, planned) {
		return err
	}
	// The first file that differs is the one that has changed, come or gone.
	i := 0
	for i < min(len(now), len(planned)) && now[i] == planned[i] {
		i++
	}
	if len(now) > len(planned) {
		return changed(now[i].Path)
	}
	return changed(planned[i].Path)
}

func changed(path string) error {
	return fmt.Errorf("%s has changed since the study was checked: run the study again", path)
}

// generate writes a workload's trace into the cache. specID is the hash of the workload's keys.
func (c *Cache) generate(ctx context.Context, from studyfile.Source, specID string) (*Trace, error) {
	spec, err := from.Spec()
	if err != nil {
		return nil, err
	}
	records, report, err := spec.Generate(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("in the workload: %w", err)
	}
	defer records.Close()
	t, sums := &Trace{Report: report, Warnings: report.Warnings}, []string{}
	for _, path := range report.Files {
		in := files.Input{}
		in.Path, err = realpath.Abs(path)
		if err == nil {
			in.SHA256, err = files.Hash(path)
		}
		if err != nil {
			return nil, err
		}
		t.Inputs, sums = append(t.Inputs, in), append(sums, in.SHA256)
	}
	t.ID = studyfile.Fingerprint(specID, sums)
	t.Path = filepath.Join(c.Dir, t.ID+traceExtension)
	if err := os.MkdirAll(c.Dir, 0o777); err != nil {
		return nil, err
	}
	if err := records.Save(ctx, t.Path); err != nil {
		return nil, err
	}
	info, err := os.Stat(t.Path)
	if err != nil {
		return nil, err
	}
	t.Bytes = info.Size()
	t.SHA256, err = files.Hash(t.Path)
	return t, err
}

// Loaded holds the open traces of a run, by job.
type Loaded []*vef.Trace

// Load opens the traces and checks their hashes. A file that several jobs name is read once. The caller must close the
// result.
func Load(ctx context.Context, inputs []files.Input) (_ Loaded, err error) {
	var traces Loaded
	defer func() {
		if err != nil {
			traces.Close()
		}
	}()
	byPath := map[string]*vef.Trace{}
	for _, in := range inputs {
		if byPath[in.Path] == nil {
			byPath[in.Path], err = vef.LoadFile(ctx, in.Path)
			if err != nil {
				return nil, err
			}
		}
		traces = append(traces, byPath[in.Path])
		if byPath[in.Path].SHA256() != in.SHA256 {
			return nil, changed(in.Path)
		}
	}
	return traces, nil
}

// Close frees the traces.
func (l Loaded) Close() {
	for _, t := range l {
		_ = t.Close() // it was only read, and may be closed twice
	}
}

// InputsOf returns the path and hash of each trace, for [Load].
func InputsOf(traces []*Trace) (inputs []files.Input) {
	for _, t := range traces {
		inputs = append(inputs, files.Input{Path: t.Path, SHA256: t.SHA256})
	}
	return inputs
}
