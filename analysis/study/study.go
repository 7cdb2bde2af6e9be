// Package study runs many replays that one file describes, and gathers their results in tables
// and figures. docs/studies.md describes the file and what is written.
//
// A sweep takes three steps, which may be done by different processes on different machines:
// [Study.Plan] checks every run and leaves an order for each that is not yet done, [Work]
// carries out one order, and [Collect] gathers whatever is there. The package launch starts those processes.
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

// Vary gives a key these values in turn, whatever the file says. The key "variant" keeps the variants so named.
func (s *Study) Vary(key string, values ...string) error { return s.file.Vary(key, values...) }
