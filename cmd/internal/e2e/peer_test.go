//go:build unix

package e2e

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis"
)

// The expected times are htsim's, in microseconds; docs/validation.md has its commands.
func TestAgreementWithHtsim(t *testing.T) {
	const ackReturn = 6.03 // which htsim's times include, on an idle path
	for _, c := range []struct {
		matrix, fabric            string
		quantile, want, tolerance float64
	}{
		{"one_1024", "roce", 1, 176.216, 1e-5},
		{"incast_1024_255", "roce", 1, 41_461, 0.01},
		{"perm_1024", "roce", 0.5, 502.7, 0.15},
		{"perm_1024", "ndp", 0.5, 206.4, 0.10},
	} {
		t.Run(c.matrix+" "+c.fabric, func(t *testing.T) {
			t.Parallel()
			s := newShell(t)
			s.ok(`vef-convert "$1" -o a.vef`, referenceData(t)+"/recorded/benchmark/"+c.matrix+".cm")
			s.ok(`vef-replay a.vef --fabric "$ROOT/samples/fabrics/reference-$1.toml" --threads 1 -o run`, c.fabric)
			var times []float64
			for m, err := range must(analysis.Open(s.dir + "/run")).Messages() {
				times = append(times, float64(must(m, err).Finish)/1e6+ackReturn)
			}
			slices.Sort(times)
			if got := times[int(c.quantile*float64(len(times)-1))]; math.Abs(got/c.want-1) > c.tolerance {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestLossFromTheCommandLine(t *testing.T) {
	s := newShell(t)
	s.ok(`vef-gen incast --hosts 9 --size 300kB --queries 2 -o a.vef
		for preset in roce ethernet ndp; do
			vef-replay a.vef --fabric $preset --set link.error_rate=0.01 -o $preset --threads 1
			vef-replay --config $preset/config.toml -o again --force --threads 2
			diff -r $preset again
			change="--set rate.control=dctcp --set link.delay=2us --set drop.policy=tail --force"
			vef-replay a.vef --fabric $preset --set link.error_rate=0.01 $change -o changed
			vef-replay --config $preset/config.toml $change -o again
			diff -r changed again
		done`)
	stdout, stderr, status := s.run(`vef-replay a.vef --fabric ethernet --set link.error_rate=1 -o run --json`)
	if status != 1 || !strings.Contains(stdout, `"undelivered"`) || !strings.Contains(stderr, "a.vef: message 0, from host 0 to host") {
		t.Errorf("status %d\n%s%s", status, stdout, stderr)
	}
	if summary := s.ok("vef-analyze summary run"); !strings.Contains(summary, "168 timeouts") { // 21 for each of 8 requests
		t.Error(summary)
	}
}
