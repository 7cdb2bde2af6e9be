package histogram

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestPercentilesAgreeWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.OneOf(rapid.Float64Range(1, 1.01), rapid.Float64Range(1, 1e18), rapid.Just(0.0)), 1, 300).Draw(t, "values")
		var h Histogram
		for _, v := range values {
			h.Add(v)
		}
		slices.Sort(values)
		for _, percent := range []int64{1, 50, 99, 100} {
			exact := values[int(math.Ceil(float64(percent)*float64(len(values))/100))-1]
			if got := h.Percentile(float64(percent)); got < exact || got > exact*1.001 || !slices.Contains(values, got) {
				t.Fatalf("percentile %d is %v, want %v", percent, got, exact)
			}
		}
	})
}
