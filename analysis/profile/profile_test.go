package profile

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestProfileByHand(t *testing.T) {
	trace := "VEF3 4 4 1 1 4 0 1000\nC0 0 1 2 3\n0 1 0 1000 0 0 -1\n1 2 0 1000 0 1500 -1\n2 3 0 1000 0 2200 -1\n3 1 0 5 0 9000 -1\n"
	for task := range 4 {
		trace += fmt.Sprintf("G0 C0 %d %d 8 8 0 20000 -1\n", vef.Allreduce, task)
	}
	loaded := must(vef.Load(t.Context(), strings.NewReader(trace), "t.vef"))
	defer loaded.Close()
	// A message of 1000 B lasts 2 us, so two overlap. The allreduce has two rounds, which brings two at once too, but later.
	p := must(Trace(t.Context(), loaded, Options{Rate: 8e9, Pairs: true}))
	operations := []Operation{{"p2p", 4, 4, 3005}, {"allreduce", 4, 8, 64}}
	if diff := cmp.Diff(operations, p.Operations) + cmp.Diff(FanIn{2, 0, 1500 * unit.Nanosecond}, p.FanIn) + cmp.Diff([]SizeRange{{16, 9, 69}, {1024, 3, 3000}}, p.Sizes) +
		cmp.Diff(Period{20 * unit.Microsecond, operations[1:]}, p.OverTime[20]) + cmp.Diff([]float64{1005, 0, 0, 0}, p.Matrix.P2PBytes[1]); diff != "" {
		t.Error(diff)
	}
	if b := p.Balance; b.Compute.Mean != 20e6 || b.Wait.Max != 0 || b.Transfer.Max != 3021e3 {
		t.Errorf("got %+v", b)
	}
	if _, err := Trace(t.Context(), loaded, Options{}); err == nil || new(Profile).WritePairs(io.Discard) == nil {
		t.Error("a missing option passes in silence")
	}
	var pairs strings.Builder
	must(0, p.WritePairs(&pairs))
	if !strings.Contains(pairs.String(), "\n1,0,2,1005,1,8\n") {
		t.Errorf("got %s", &pairs)
	}
}

// Task 0 computes for 2 us in step/halo and sends, twice, with 6 us of step between. Task 1 is in the fifth step for
// 4 us, and in a region that task 0 never enters for 2 us. The outer regions are not defined next to their inner ones.
func TestRegionsByHand(t *testing.T) {
	const trace = `VEF3 2 3 1 0 0 0 1000
C0 0 1
0 0 1 100 0 2000 -1
1 0 1 50 1 8000 0
2 1 0 7 0 6000 -1
#@ annotations 2
#@ region 0 step
#@ region 1 "\x1b[2Jend"
#@ region 2 halo in 0
#@ region 3 "never entered" in 0
#@ marks 0 +0 +2 . - +2@6000 .
#@ marks 1 +0=5 -@4000 +1 .
#@ end
`
	loaded := must(vef.Load(t.Context(), strings.NewReader(trace), "t.vef"))
	defer loaded.Close()
	p := must(Trace(t.Context(), loaded, Options{Rate: 8e9}))
	want := []Region{{"step", 2, 1, 5, 7e6, 2, 150}, {"step/halo", 2, 1, 2, 2e6, 2, 150}, {"\x1b[2Jend", 1, 1, 1, 1e6, 1, 7}}
	if diff := cmp.Diff(want, p.Regions); diff != "" {
		t.Error(diff)
	}
	if text := p.String(); !strings.Contains(text, "  1-2         2 us         2  150 B  step/halo\n") || strings.Contains(text, "\x1b") {
		t.Errorf("got\n%s", text)
	}
}
