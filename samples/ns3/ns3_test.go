package main

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/samples/internal/compare"
)

// Two flows share a pair of hosts on one leaf, and the third crosses a spine.
var threeFlows = []flow{{src: 0, dst: 1, size: 1000}, {src: 17, dst: 2, size: 500}, {src: 0, dst: 1, size: 2000}}

const threeLines = `0b000001 0b000101 10001 101 2000 0 5000 4327
0b001101 0b000201 10000 101 500 0 9000 8363
0b000001 0b000101 10000 101 1000 0 7000 4243
`

// An ACK of 60 B takes 1,004.8 ns on each link.
func TestPeerFlowsEndAtTheirLastByte(t *testing.T) {
	got, err := parseFCTs(strings.NewReader(threeLines), "fct.txt", threeFlows)
	want := []unit.Time{7000_000 - 2*1004_800, 9000_000 - 4*1004_800, 5000_000 - 2*1004_800}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}

func TestOutputOfAnotherRunIsRefused(t *testing.T) {
	first, rest, _ := strings.Cut(threeLines, "\n")
	for _, c := range []struct{ output, want string }{
		{rest, "fct.txt: 1 of 3 flows did not finish"},
		{threeLines + first, "fct.txt:4: the workload has no such flow"},
		{strings.Replace(threeLines, " 500 ", " 501 ", 1), "fct.txt:2: the workload has no such flow"},
		{"0b000001 0b000101 10001", "fct.txt:1: not a flow"},
	} {
		_, err := parseFCTs(strings.NewReader(c.output), "fct.txt", threeFlows)
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestTablePoolsSeedsBySize(t *testing.T) {
	flows := []flow{{size: 1}, {size: 100e3}, {size: 100e3 + 1}, {size: 1e6 + 1}}
	var table strings.Builder
	printTable(&table, []outcome{{
		workload: workload{"test", flows}, control: "dctcp",
		theirs: [][]float64{{1, 4, 10, 20}, {2, 5, 10, 20}},
		ours:   [][]float64{{3, 3, 8, 20}, {3, 4, 12, 20}},
	}})
	const want = "| test | `dctcp` | to 100 kB | 2 | 2.00 ±25% | 3.00 ±0% | +50.0% | 5.00 ±10% | 4.00 ±12% | −20.0% |\n" +
		"| test | `dctcp` | to 1 MB | 1 | 10.0 ±0% | 8.00 ±25% | −20.0% | 10.0 ±0% | 12.0 ±17% | +20.0% |\n" +
		"| test | `dctcp` | larger | 1 | 20.0 ±0% | 20.0 ±0% | +0.0% | 20.0 ±0% | 20.0 ±0% | +0.0% |\n"
	if !strings.HasSuffix(table.String(), want) {
		t.Errorf("got\n%swant it to end with\n%s", &table, want)
	}
}

// The expected slowdowns are ns-3's in docs/validation.md: the median and the 99th percentile of each size class.
func TestIncastsAgreeWithNS3(t *testing.T) {
	for control, want := range map[string][][2]float64{
		"dcqcn_paper_vwin": {{7.03, 8.17}, {13.7, 14.9}, {14.6, 16.3}},
		"dcqcn":            {{7.03, 8.17}, {13.7, 20.1}, {18.3, 20.5}},
		"dctcp":            {{7.03, 8.17}, {14.0, 15.1}, {15.1, 15.8}},
	} {
		dir, flows := t.TempDir(), incasts().flows
		if err := writeInputs(dir, flows, 1); err != nil {
			t.Fatal(err)
		}
		messages, err := replayFlows(t.Context(), dir, filepath.Join("fabrics", control+".toml"), 1)
		if err != nil {
			t.Fatal(err)
		}
		for i, class := range sizeClasses {
			ours := class.pick(flows, [][]float64{slowdowns(messages)})[0]
			for j, percent := range []int{50, 99} {
				got := compare.Percentile(ours, percent)
				if math.Abs(got/want[i][j]-1) > 0.04 {
					t.Errorf("%s, %s: percentile %d is %.3g, and in ns-3 %v", control, class.name, percent, got, want[i][j])
				}
			}
		}
	}
}
