package lower

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Small totals make the rounding matter most.
func TestFittedRowsKeepBothTotals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		ranks, most := 1+random.IntN(9), int64(2)<<random.IntN(42)
		m, unreceived := &openCollective{parts: make([]part, ranks)}, make([]int64, ranks)
		for range random.IntN(3 * ranks) {
			from, to, bytes := random.IntN(ranks), random.IntN(ranks), random.Int64N(most)
			m.parts[from].bytes += bytes
			m.parts[to].recvBytes += bytes
			unreceived[to] += bytes
			m.sum += bytes
		}
		fill, row := new(lowering).fitRows(m), make([]int64, ranks)
		for from := range ranks {
			fill(from, row)
			if total(row) != m.parts[from].bytes || slices.Min(row) < 0 {
				t.Fatalf("rank %d sends %v, want %d in all", from, row, m.parts[from].bytes)
			}
			for to, bytes := range row {
				unreceived[to] -= bytes
			}
		}
		if slices.Min(unreceived) != 0 || slices.Max(unreceived) != 0 {
			t.Fatalf("the ranks lack %v bytes", unreceived)
		}
	}
}
