package replay

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

func TestSortRowsAgreesWithAComparisonSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var sorter rowSorter
	for _, span := range []int64{1, 2, 100, 1 << 20, int64(unit.MaxTime)} {
		for _, count := range []int{0, 1, 2, 1000, 3, 64} {
			rows := make([]Collective, count)
			for i, task := range random.Perm(count) {
				exit := unit.Time(random.Int64N(span) - 1) // which may be none
				rows[i] = Collective{Exit: exit, Job: random.IntN(2), ID: random.Int64N(3) << 40, Task: task}
			}
			want := slices.SortedFunc(slices.Values(rows), func(a, b Collective) int {
				return cmp.Or(cmp.Compare(a.Exit, b.Exit), a.Job-b.Job, cmp.Compare(a.ID, b.ID), a.Task-b.Task)
			})
			sortRows(&sorter, rows, collectiveOrder)
			if !slices.Equal(rows, want) {
				t.Errorf("%d rows within %d ps are out of order", count, span)
			}
		}
	}
}
