package hostselect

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

func (b bench) choose(text, dir string, opts Options) (*Selection, error) {
	return must(Load(b.Write("study.toml", text))).Select(b.Context(), dir, opts)
}
