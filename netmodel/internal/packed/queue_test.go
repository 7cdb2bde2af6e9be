package packed

import (
	"math/rand/v2"
	"testing"
)

type largest [64 * maskWords]uint64

func TestRecordsComeBackInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var (
		q      Queue[largest]
		want   []largest
		record largest
	)
	for step := range 20000 {
		if filling := step/500%2 == 0; len(want) == 0 || random.IntN(4) > 0 == filling {
			for range []int{0, 1, 5, 1000}[random.IntN(4)] {
				record[random.IntN(len(record))] += random.Uint64() >> random.IntN(64)
			}
			q.Push(&record)
			want = append(want, record)
		} else if got := q.Pop(); *got != want[0] {
			t.Fatalf("step %d: got %v, want %v", step, *got, want[0])
		} else {
			want = want[1:]
		}
		if q.Len() != len(want) {
			t.Fatalf("step %d: the length is %d, want %d", step, q.Len(), len(want))
		}
	}
}

// Two words that move by less than 64 take a byte each, and the two lists of new words one each.
func TestSimilarRecordsTakeFewBytes(t *testing.T) {
	const records = 100 * chunkBytes / 4
	var q Queue[largest]
	for i := range uint64(records) {
		q.Push(&largest{3: i, 100: -i})
	}
	if got := q.chunks.Len(); got > 101 {
		t.Errorf("%d chunks, want 100 or one more", got)
	}
	cycle := func() {
		for range chunkBytes {
			record := *q.Pop()
			q.Push(&record)
		}
	}
	if allocations := testing.AllocsPerRun(10, cycle); allocations > 0 {
		t.Errorf("a queue of steady length allocates %v times", allocations)
	}
}
