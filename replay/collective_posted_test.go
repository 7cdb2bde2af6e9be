package replay

import (
	"math/rand/v2"
	"testing"

	"github.com/vefkit/vefkit/replay/internal/collective"
)

func TestPostedReceivesCountLikeAMap(t *testing.T) {
	random, want := rand.New(rand.NewPCG(1, 2)), map[int]int{}
	var posted postedReceives
	for step := range 2000 {
		tag := random.IntN(6)
		if got := posted.has(tag); got != (want[tag] > 0) {
			t.Fatalf("step %d: has(%d) is %v with %d messages missing", step, tag, got, want[tag])
		}
		if want[tag] == 0 && random.IntN(2) == 0 {
			want[tag] = 1 + random.IntN(3)
			posted.add(collective.Post{Tag: tag, Messages: want[tag]})
			continue
		}
		if got := posted.match(tag); got != want[tag] {
			t.Fatalf("step %d: match(%d) is %d, want %d", step, tag, got, want[tag])
		}
		want[tag] = max(want[tag]-1, 0)
	}
}
