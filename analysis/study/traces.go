package study

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/workloads"
)

// A trace is a job's file.
type trace struct {
	path   string // absolute
	SHA256 string `json:"sha256"`
	// ID follows what it holds, and not where it or its inputs are.
	ID string `json:"id"`
	// Of a generated one:
	Bytes    int64             `json:"bytes"`
	Inputs   []files.Input     `json:"inputs"`
	Report   *workloads.Report `json:"report"`
	Warnings []string          `json:"warnings"`
}

// A shelf finds each source's trace once. It keeps generated ones in a folder, each with a
// note of what it was made from, so that a later sweep need not make it again.
type shelf struct {
	dir   string
	found sync.Map // of func() (*trace, error)
}

const traceExtension = ".vef.zst"

func (s *shelf) find(ctx context.Context, from source) (*trace, error) {
	var values, folders []string
	for _, e := range from.keys {
		folder, err := filepath.Abs(filepath.Dir(e.File))
		if err != nil {
			return nil, err
		}
		values, folders = append(values, e.Key, e.Value), append(folders, folder)
	}
	spec := fingerprint(folder.Version(), values, from.only)
	key := fingerprint(from.path, spec, folders)
	once, _ := s.found.LoadOrStore(key, sync.OnceValues(func() (*trace, error) {
		if from.path != "" {
			return hashTrace(from.path)
		}
		note := filepath.Join(s.dir, key+".json")
		if t := s.recall(note); t != nil {
			return t, nil
		}
		t, err := s.generate(ctx, from, spec)
		if err != nil {
			return nil, err
		}
		return t, files.WriteJSON(note, t)
	}))
	return once.(func() (*trace, error))()
}

func hashTrace(path string) (t *trace, err error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, fmt.Errorf("cannot read the trace %s (%w): a path in a study is relative to its file", path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("the trace %s is a folder or a pipe: give a VEF file, which vef-convert makes from other traces", path)
	}
	t = new(trace)
	t.path, err = filepath.Abs(path)
	if err == nil {
		t.SHA256, err = files.Hash(path)
	}
	t.ID = t.SHA256
	return t, err
}

// recall returns nil unless the trace is there and its inputs are unchanged.
func (s *shelf) recall(note string) *trace {
	t := new(trace)
	if files.ReadJSON(note, t) != nil || t.Report == nil {
		return nil
	}
	t.path = filepath.Join(s.dir, t.ID+traceExtension)
	if info, err := os.Stat(t.path); err != nil || info.Size() != t.Bytes || checkUnchanged(t.Inputs) != nil {
		return nil
	}
	return t
}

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

func changed(path string) error {
	return fmt.Errorf("%s has changed since the study was checked: run the study again", path)
}

func (s *shelf) generate(ctx context.Context, from source, specID string) (*trace, error) {
	spec, err := from.spec()
	if err != nil {
		return nil, err
	}
	records, report, err := spec.Generate(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("in the workload: %w", err)
	}
	defer records.Close()
	t, sums := &trace{Report: report, Warnings: report.Warnings}, []string{}
	for _, path := range report.Files {
		in := files.Input{}
		in.Path, err = filepath.Abs(path)
		if err == nil {
			in.SHA256, err = files.Hash(path)
		}
		if err != nil {
			return nil, err
		}
		t.Inputs, sums = append(t.Inputs, in), append(sums, in.SHA256)
	}
	t.ID = fingerprint(specID, sums)
	t.path = filepath.Join(s.dir, t.ID+traceExtension)
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return nil, err
	}
	if err := records.Save(ctx, t.path); err != nil {
		return nil, err
	}
	info, err := os.Stat(t.path)
	if err != nil {
		return nil, err
	}
	t.Bytes = info.Size()
	t.SHA256, err = files.Hash(t.path)
	return t, err
}

// loaded is the traces of a run's jobs, in memory.
type loaded []*vef.Trace

// loadTraces reads a file once, however often it is named. The caller must close the result, even after an error.
func loadTraces(ctx context.Context, inputs []files.Input) (traces loaded, _ error) {
	byPath := map[string]*vef.Trace{}
	for _, in := range inputs {
		if byPath[in.Path] == nil {
			file, err := os.Open(in.Path)
			if err != nil {
				return traces, err
			}
			byPath[in.Path], err = vef.Load(ctx, file, in.Path)
			file.Close()
			if err != nil {
				return traces, err
			}
		}
		traces = append(traces, byPath[in.Path])
		if byPath[in.Path].SHA256() != in.SHA256 {
			return traces, changed(in.Path)
		}
	}
	return traces, nil
}

func (l loaded) close() {
	for _, t := range l {
		_ = t.Close() // it was only read, and may be closed twice
	}
}

func inputsOf(traces []*trace) (inputs []files.Input) {
	for _, t := range traces {
		inputs = append(inputs, files.Input{Path: t.path, SHA256: t.SHA256})
	}
	return inputs
}
