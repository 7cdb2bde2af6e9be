package study

import (
	"testing"

	"github.com/vefkit/vefkit/analysis/study/internal/studytest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A bench is a folder with a study, its inputs and its results.
type bench struct{ studytest.Bench }

func newBench(t *testing.T) bench { return bench{studytest.NewBench(t)} }

const simple = studytest.Simple

func (b bench) plan(text string) (*Sweep, error) {
	s, err := Load(b.Write("study.toml", text))
	if err != nil {
		return nil, err
	}
	sweep, err := s.Plan(b.Context(), b.Out, Options{})
	if err != nil {
		return nil, err
	}
	return sweep, sweep.Close()
}

// run does a whole sweep.
func (b bench) run(text string) (*Sweep, *Results) {
	b.Helper()
	sweep, err := b.plan(text)
	if err != nil {
		b.Fatal(err)
	}
	for n := range sweep.Pending {
		must(Work(b.Context(), b.Out, n, 1, nil))
	}
	return sweep, must(Collect(b.Context(), b.Out))
}
