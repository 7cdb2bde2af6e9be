// Package study runs many replays that one file describes, and gathers their results in tables and figures.
// docs/studies.md describes the file and what is written.
//
// A run is one combination of the study's parameters. It needs one replay, and with alone = true a further replay of
// each job by itself. A sweep is the carrying out of a study in a folder. It takes three steps, which may be done by
// different processes on different machines. [Study.Plan] checks every run, and writes a numbered work order for each
// replay that is not yet done. [Work] carries out one order, and [Collect] gathers whatever results are there. The
// package launch starts the workers.
//
// Planning is in plan.go, draft.go and inputs.go, and the sweep's files are in folder.go, planfile.go and order.go. The
// columns of its tables are in metrics.go and parameters.go, and their rows in rows.go. A figure is checked in
// plotspec.go, computed in plot.go and plotcost.go, and drawn in figure.go. sizes.go compares the runs' hosts.
// report.go has the page on a whole sweep, and labels.go the labels of its runs.
package study

import (
	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

type entry = tomlfile.Entry

// A Study is a set of runs: each of its variants, with every combination of the values that vary.
type Study struct{ file *studyfile.File }

// Load reads a study file. Paths in it are relative to it.
func Load(path string) (*Study, error) {
	file, err := studyfile.Load(path)
	if err != nil {
		return nil, err
	}
	return &Study{file}, nil
}

// Set gives a key one value in every run, whatever the file says. Paths are relative to the working folder.
func (s *Study) Set(key, value string) error { return s.file.Set(key, value) }

// Vary makes a key take each of the values in turn, whatever the file says. With the key "variant", it instead keeps
// only the variants that have those names.
func (s *Study) Vary(key string, values ...string) error { return s.file.Vary(key, values...) }
