package compare

import (
	"slices"
	"testing"
)

func TestPercentilesAreByNearestRank(t *testing.T) {
	var values []float64
	for v := 200; v > 0; v-- {
		values = append(values, float64(v))
	}
	got := []float64{Percentile(values, 50), Percentile(values, 99), Percentile(values[1:], 99)}
	if want := []float64{100, 198, 198}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
