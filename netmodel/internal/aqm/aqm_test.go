package aqm

import (
	"math"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

func TestREDSpacesItsDropsEvenly(t *testing.T) {
	// A weight of 1 holds the average at the middle, where the probability is 0.02.
	settings := &config.RED{Min: 1000, Max: 3000, Probability: 0.04, Weight: 1}
	var (
		r      RED
		random sim.Stream
		gaps   [52]float64
	)
	const drops = 100_000
	for range drops {
		gap := 1
		for !r.Drops(settings, 2000, &random) {
			gap++
		}
		gaps[min(gap, 51)] += 1.0 / drops
	}
	for gap := 1; gap <= 50; gap++ {
		if math.Abs(gaps[gap]-0.02) > 0.002 {
			t.Errorf("%.4f of the gaps are %d packets long, want 0.02", gaps[gap], gap)
		}
	}
	if gaps[51] > 0 || r.Drops(settings, 999, &random) || !r.Drops(settings, 3000, &random) {
		t.Error("a gap is over 50, or a threshold is not kept")
	}
}

func TestECNMarksOnARamp(t *testing.T) {
	settings := &config.ECN{Min: 1000, Max: 3000, Probability: 0.2}
	var random sim.Stream
	for depth, want := range map[unit.Size]float64{1000: 0, 1500: 0.05, 3000: 0.2, 3001: 1} {
		const packets = 100_000
		marks := 0
		for range packets {
			if MarksECN(settings, depth, &random) {
				marks++
			}
		}
		fiveSigma := 5 * math.Sqrt(want*(1-want)/packets)
		if share := float64(marks) / packets; math.Abs(share-want) > fiveSigma {
			t.Errorf("at a depth of %d, %.4f of the packets are marked, want %v", depth, share, want)
		}
	}
}
