//go:build unix

package main

import (
	"math"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

// The expected times are htsim's, in microseconds; docs/validation.md has its commands.
func TestAgreementWithHtsim(t *testing.T) {
	const ackReturn = 6.03 // which htsim's times include, on an idle path
	for _, c := range []struct {
		matrix, fabric            string
		quantile, want, tolerance float64
	}{
		// Link rates and delays decide these two, so they must agree to the last digit of htsim's figure.
		{"one_1024", "roce", 1, 176.216, 0.001 / 176.216},
		{"incast_1024_255", "roce", 1, 41_461, 1.0 / 41_461},
		// htsim_roce seeds ECMP from the clock, and its own medians run from 502.7 to 517, which is 2.8% more.
		{"perm_1024", "roce", 0.5, 502.7, 0.03},
		// NDP sprays packets over all paths, so the median does not hang on which flows collide.
		{"perm_1024", "ndp", 0.5, 206.4, 0.01},
	} {
		t.Run(c.matrix+" "+c.fabric, func(t *testing.T) {
			s := clitest.New(t)
			s.OK(`vef-convert "$1" -o ./a.vef`, clitest.ReferenceData(t)+"/recorded/benchmark/"+c.matrix+".cm")
			s.OK(`vef-replay ./a.vef --fabric "$ROOT/samples/fabrics/reference-$1.toml" --threads 1 -o ./run`, c.fabric)
			var times []float64
			for m, err := range clitest.Must(analysis.Open(s.Dir + "/run")).Messages() {
				times = append(times, float64(clitest.Must(m, err).Finish)/1e6+ackReturn)
			}
			slices.Sort(times)
			if got := times[int(c.quantile*float64(len(times)-1))]; math.Abs(got/c.want-1) > c.tolerance {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}
