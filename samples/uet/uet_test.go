package main

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// In the tree of 128 hosts, these flows stay under one leaf, stay in one pod, and cross the core.
const threeFlows = `Nodes: 128 Connections: 3 Triggers: 0 Failures: 0
Flow Uec_4_7 flowId 1 uecSrc 0 finished at 100 total messages 1
.Flow Uec_3_4 flowId 2 uecSrc 1 finished at 200.5 total messages 1
Flow Uec_16_15 flowId 3 uecSrc 2 finished at 300 total messages 1
New: 1470 Rtx: 9 RTS: 0 Bounced: 0
`

// An ACK of 64 B takes 1.00512 µs on each link.
func TestPeerFlowsEndAtTheirLastByte(t *testing.T) {
	got, err := permutation.parsePeer(threeFlows)
	want := []float64{100 - 2*1.00512, 200.5 - 4*1.00512, 300 - 6*1.00512}
	if err != nil || got.resent != 9 || !cmp.Equal(got.finishes, want, cmpopts.EquateApprox(0, 1e-9)) {
		t.Errorf("got %v and %v, want %v and 9 packets resent", got, err, want)
	}
}

func TestUnusableOutputIsRefused(t *testing.T) {
	c, s := comparison{dir: t.TempDir()}, newScenario("test", permutation, reps)
	for output, want := range map[string]string{
		s.peerCommand(2) + threeFlows:                                        "is no run of htsim_uec with these",
		s.peerCommand(1) + strings.Replace(threeFlows, "New:", "Abort:", 1):  "has not run to its end",
		s.peerCommand(1) + strings.Replace(threeFlows, "ns: 3", "ns: 40", 1): "only 3 of 40 flows have finished",
	} {
		if err := os.WriteFile(c.peerOutputPath(s, 1), []byte(output), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := c.readPeer(s, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTableGivesMeansOverTheFirstSeeds(t *testing.T) {
	outcomes := []outcome{{
		name:   "test",
		theirs: []result{{[]float64{9, 30, 1}, 1}, {[]float64{10, 40, 2}, 2}, {[]float64{11, 50, 3}, 6}},
		ours:   []result{{[]float64{9, 42, 1}, 0}, {[]float64{9, 44, 2}, 0}, {[]float64{9, 46, 3}, 30}},
	}}
	for seeds, want := range map[int]string{
		3: "| `test` | 10.0 ±1.0 | 9.0 ±0.0 | −10.0% | 40.0 ±10.0 | 44.0 ±2.0 | +10.0% | 3 | 10 |\n",
		1: "| `test` | 9.0 | 9.0 | +0.0% | 30.0 | 42.0 | +40.0% | 1 | 0 |\n",
	} {
		var table strings.Builder
		printTable(&table, outcomes, seeds)
		if !strings.HasSuffix(table.String(), want) {
			t.Errorf("got\n%swant it to end with\n%s", &table, want)
		}
	}
}

// replaySeeds runs vefkit on the named scenario with the first seeds.
func replaySeeds(t *testing.T, name string, seeds int) (runs []result) {
	t.Helper()
	c := comparison{
		matrices: "../../../shared/data/public/flows/uet-reference", fabric: "../fabrics/reference-uet.toml",
	}
	if _, err := os.Stat(c.matrices); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("uet-htsim's matrices are not beside this checkout:", err)
	}
	s := scenarios[slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })]
	for seed := 1; seed <= seeds; seed++ {
		r, err := c.replay(t.Context(), s, seed)
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, r)
	}
	return runs
}

// The expected times are htsim_uec's means in docs/validation.md, in µs: over 100 seeds for oblivious spraying and
// REPS, whose last flow varies most and which therefore get more seeds here too, and otherwise over 10.
func TestFlowsEndWhenTheyDoInHtsimUEC(t *testing.T) {
	for _, c := range []struct {
		name                           string
		seeds                          int
		median, last                   float64
		medianTolerance, lastTolerance float64
	}{
		{"lone-flow", 1, 170.17, 170.17, 0.0001, 0.0001},
		{"128-mixed", 2, 187.9, 197.6, 0.03, 0.05},
		{"128-bitmap", 2, 188.2, 198.5, 0.03, 0.05},
		{"128-reps", 10, 193.7, 212.9, 0.03, 0.05},
		{"128-oblivious", 10, 197.1, 239.5, 0.03, 0.05},
		{"128-rccc", 2, 188.7, 199.1, 0.03, 0.05},
		{"128-nscc+rccc", 2, 189.0, 199.6, 0.03, 0.05},
		{"128-no-trimming", 2, 187.9, 197.7, 0.03, 0.05},
		{"incast-nscc", 2, 4872.6, 5242.2, 0.03, 0.015},
		{"incast-rccc", 2, 5244.5, 5256.9, 0.015, 0.015},
		{"incast-nscc+rccc", 2, 5242.3, 5257.4, 0.015, 0.015},
	} {
		runs := replaySeeds(t, c.name, c.seeds)
		if got, _ := measure(medianFlow).overSeeds(runs); math.Abs(got/c.median-1) > c.medianTolerance {
			t.Errorf("%s: the median flow ends at %.2f µs, and in htsim_uec at %v", c.name, got, c.median)
		}
		if got, _ := measure(lastFlow).overSeeds(runs); math.Abs(got/c.last-1) > c.lastTolerance {
			t.Errorf("%s: the last flow ends at %.2f µs, and in htsim_uec at %v", c.name, got, c.last)
		}
	}
}

// Each list is in the order of htsim_uec's last flows. Mixed spraying and the bitmap tie there on slow links.
func TestRoutingsRankAsInHtsimUEC(t *testing.T) {
	const seeds = 3
	lasts := map[string]float64{}
	for _, ranking := range [][]string{
		{"128-mixed", "128-oblivious", "128-flowlets", "128-ecmp"},
		{"128-mixed", "slow-mixed", "slow-reps", "slow-oblivious"},
		{"slow-bitmap", "slow-reps"},
	} {
		for i, name := range ranking {
			if _, isKnown := lasts[name]; !isKnown {
				lasts[name], _ = measure(lastFlow).overSeeds(replaySeeds(t, name, seeds))
			}
			if i > 0 && lasts[name] <= lasts[ranking[i-1]] {
				t.Errorf("%s ends at %.1f µs, before %s at %.1f", name, lasts[name], ranking[i-1], lasts[ranking[i-1]])
			}
		}
	}
}
