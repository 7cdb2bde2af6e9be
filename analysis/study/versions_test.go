package study

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// firstRelease holds a study, its fabric, its annotated trace and its runs, as the first release wrote
// them. They must never be written anew: they stand for the files that users have kept.
const firstRelease = "testdata/first-release"

func TestStudyOfTheFirstReleaseOpensAndRunsAgain(t *testing.T) {
	b := newBench(t)
	must(0, os.CopyFS(b.Dir, os.DirFS(firstRelease)))
	// The second of two requests waits for the first, takes a packet and 200 ns each way, and is served in 10 us.
	want := []any{int64(3*1_000_000 + 10_400_000), int64(3*500_000 + 10_400_000)}
	check := func() {
		t.Helper()
		if got := b.Column("runs", "makespan_ps"); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", b.Out, got, want)
		}
		if got := b.Column("runs", "ports"); !reflect.DeepEqual(got, []any{int64(2), int64(2)}) {
			t.Errorf("%s: the switch of two hosts has %v ports", b.Out, got)
		}
		if got := b.Column("components", "groups"); !reflect.DeepEqual(got, []any{int64(2), int64(2)}) {
			t.Errorf("%s: the labels give %v groups", b.Out, got)
		}
	}
	b.run(string(must(os.ReadFile(filepath.Join(b.Dir, "study.toml")))))
	check()
	b.Out = filepath.Join(b.Dir, "sweep")
	must(Collect(t.Context(), b.Out))
	check()
}
