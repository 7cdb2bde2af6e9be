// Package hostselect searches a heterogeneous cluster for the hosts on which a job takes least time. It probes the
// hosts, starts from an estimate, and includes, excludes and swaps hosts by replaying the job. docs/selection.md
// describes the study file and what is written.
//
// request.go reads the [select] table, probe.go measures the hosts and the job, select.go runs the replays that
// internal/search asks for, selection.go prints the result, and folder.go saves it.
package hostselect

import (
	"cmp"
	"runtime"

	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
)

// A Study is a study file of one run, whose first job needs hosts.
type Study struct{ file *studyfile.File }

// Load reads a study file. Paths in it are relative to it.
func Load(path string) (*Study, error) {
	file, err := studyfile.Load(path)
	if err != nil {
		return nil, err
	}
	return &Study{file}, nil
}

// Set gives a key a value, whatever the file says. Paths are relative to the working folder.
func (s *Study) Set(key, value string) error { return s.file.Set(key, value) }

// Options say how to search. None of them changes the selection.
type Options struct {
	// Parallel is the most replays to run at once. With 0 it follows the machine's cores.
	Parallel int
	// Progress, if not nil, receives the name of the current step and the fraction of it that is done. Calls never
	// overlap.
	Progress func(step string, fraction float64)
	// Force allows [Study.Select] to replace an earlier selection.
	Force bool
}

func (o Options) parallel() int { return cmp.Or(o.Parallel, runtime.GOMAXPROCS(0)) }
