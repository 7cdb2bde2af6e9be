package replay_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// Any text is either refused with its line, or runs to an end.
func FuzzLoadAndRun(f *testing.F) {
	f.Add("VEF3 3 3 2 2 5 0 1000\nC0 0 1 2\nC1 2 0\n0 0 1 86 4 40 -1\nG0 C1 3 2 64 70 0 7 -1\n2 1 1 0 2 5 0\nG0 C1 3 0 6 0 1 3 0\n" +
		"G1 C0 7 0 9 1 1 0 0\nG1 C0 7 1 5 0 1 0 2\nG1 C0 7 2 0 0 3 1 G0\n1 0 2 0 3 1 G0\n")
	f.Add("VEF3 4 5 1 1 2 0 1000\nC0 2 3\n0 0 3 8 4 0 -1\n1 0 2 0 5 0 0\n2 3 0 9 2 5 0\n3 3 3 0 0 5 -1\n4 3 1 0 2 0 3\n" +
		"G0 C0 2 2 8 8 2 0 1\nG0 C0 2 3 8 8 1 0 2\n#@ annotations 1\n#@ label 0-3 component=\"a\" class=1 group=0 per=2\n" +
		"#@ agent 2 0\n#@ agent 3 1\n#@ chains 3 0 1 2 0\n#@ end\n")
	f.Add("VEF3 2 4 1 2 4 0 1000\nC0 0 1\n0 0 1 100000 4 9 -1\n1 1 0 300 6 5 0\n2 0 0 0 2 7 1\n3 1 1 0 1 0 1\n" +
		"G0 C0 7 0 10000 1 1 0 2\nG0 C0 7 1 0 1 1 0 3\nG1 C0 7 0 6 1 3 0 G0\nG1 C0 7 1 4 1 3 0 G0\n#@ annotations 2\n#@ library mpi\n" +
		"#@ calls 0 p+1@4 i w-1@1 .*3\n#@ calls 1 m+0@5 es .*3\n#@ alltoallv G0 0 10000\n#@ alltoallv G0 0*2\n#@ reduce_scatter G1 4 6\n#@ end\n")
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := vef.NewReader(strings.NewReader(text), ""); err == nil && r.Header().Tasks > 1000 {
			t.Skip("valid, but slow")
		}
		tr, err := vef.Load(t.Context(), strings.NewReader(text), "f.vef")
		if err != nil {
			if _, ok := errors.AsType[*vef.Error](err); !ok {
				t.Errorf("%v names no line", err)
			}
			return
		}
		defer tr.Close()
		if r, err := replay.Ideal(t.Context(), tr, replay.Options{}); err == nil && r.Summary.Unfinished != 0 {
			t.Errorf("messages are lost: %+v", r.Summary)
		}
	})
}
