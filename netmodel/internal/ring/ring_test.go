package ring

import (
	"testing"

	"pgregory.net/rapid"
)

func TestSetAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set Set
		members, floor := map[int64]bool{}, int64(0)
		for range 400 {
			n := max(floor+rapid.OneOf(rapid.Int64Range(-2, 3), rapid.Int64Range(-70, 200)).Draw(t, "ahead"), 0)
			if set.Add(n) == members[n] {
				t.Fatalf("Add(%d) is wrong", n)
			}
			for members[n] = true; members[floor]; {
				floor++
			}
			probe := rapid.Int64Range(0, floor+300).Draw(t, "probe")
			if set.FirstMissing() != floor || set.Has(probe) != members[probe] {
				t.Fatalf("the floor is %d, want %d; or Has(%d) is wrong", set.FirstMissing(), floor, probe)
			}
		}
	})
}
