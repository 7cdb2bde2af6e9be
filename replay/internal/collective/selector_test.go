package collective

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
)

func TestKeysNameExactlyTheAlgorithms(t *testing.T) {
	words := map[string][]string{}
	for _, key := range config.Keys() {
		if strings.HasPrefix(key.Name, "collectives.") {
			words[key.Name] = slices.Sorted(slices.Values(key.Words))
		}
	}
	if len(words) != int(operations) {
		t.Errorf("%d keys for %d operations", len(words), operations)
	}
	for name, library := range libraries {
		for op := range operations {
			built := append(slices.Collect(maps.Keys(library.variants[op])), "auto")
			slices.Sort(built)
			if offered := words["collectives."+op.String()]; !slices.Equal(built, offered) {
				t.Errorf("%s has %v for %v, but the key takes %v", name, built, op, offered)
			}
		}
	}
}

func TestTheKeyNamesExactlyTheLibraries(t *testing.T) {
	keys := config.Keys()
	key := keys[slices.IndexFunc(keys, func(k config.Key) bool { return k.Name == "job.0.library" })]
	built := append(slices.Collect(maps.Keys(libraries)), "auto")
	slices.Sort(built)
	if offered := slices.Sorted(slices.Values(key.Words)); !slices.Equal(built, offered) {
		t.Errorf("there are collectives for %v, but the key takes %v", built, offered)
	}
}

// A library that lacks an algorithm stands in for a name that was added only to the configuration.
func TestAnAlgorithmThatIsNotBuiltIsAnError(t *testing.T) {
	lacking := library{variants: textbook.with(catalogue{})}
	delete(lacking.variants[vef.Allreduce], ring)
	libraries["lacking"] = &lacking
	defer delete(libraries, "lacking")
	for _, value := range []string{"ring", "ring:1KiB,auto", "auto:1KiB,linear:1GiB,ring"} {
		_, err := NewSelector("lacking", config.Collectives{Allreduce: value})
		if err == nil || !strings.Contains(err.Error(), "collectives.allreduce=ring is not implemented") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

func TestEveryVariantKeepsWithinItsTags(t *testing.T) {
	eachVariant(t, func(t *testing.T, library string, op vef.Op, name string) {
		if phases := len(libraries[library].variants[op][name].phases); phases > maxPhases {
			t.Errorf("%d phases", phases)
		}
	})
}

func TestRulesChooseAnAlgorithmOfTheOperation(t *testing.T) {
	for name, library := range libraries {
		for op := range operations {
			for n := 1; n < 10_000; n += 1 + n/3 {
				for bytes := int64(1); bytes < 1<<40; bytes *= 2 {
					for _, shares := range [][]int64{nil, {bytes, 0}} {
						c := shape{op: op, n: n, bytes: bytes, shares: shares, element: 1, hasLevels: n%2 == 0}
						if choice, _ := library.rule(c); library.variants[op][choice] == nil {
							t.Fatalf("%s, %+v: %q", name, c, choice)
						}
					}
				}
			}
		}
	}
}

// Each case has the sizes just under and at a threshold that the library's source gives. The size of an
// alltoall is that of one block. After a slash comes the segment size.
func TestThresholds(t *testing.T) {
	for _, c := range []struct {
		library      string
		op           vef.Op
		ranks        int
		under, at    int64
		below, above string
	}{
		{"none", vef.Broadcast, 8, 512*kib - 1, 512 * kib, "binomial", "ring"},
		{"gasnet", vef.Reduce, 8, 16*kib - 1, 16 * kib, "binomial", "rabenseifner"},
		{"none", vef.Allreduce, 8, mib - 1, mib, "rabenseifner", "ring"},
		{"none", vef.Alltoall, 8, 256, 257, "bruck", "linear"},
		{"none", vef.ReduceScatter, 8, 0, 1 << 30, "linear", "linear"},
		{"none", vef.Alltoallv, 8, 0, 1 << 30, "linear", "linear"},

		{"openmpi", vef.Allreduce, 8, 0, 1, "none", "recursive-doubling"},
		{"openmpi", vef.Allreduce, 32, 248, 256, "linear", "rabenseifner"}, // 31 and 32 elements
		{"openmpi", vef.Allreduce, 4096, 2047, 2048 + 4095, "non-overlapping", "ring"},
		{"openmpi", vef.Allgather, 33, 1023, 1024, "bruck", "ring"},
		{"openmpi", vef.Broadcast, 1024, 512*kib - 1, 512 * kib, "k-nomial", "scatter-allgather"},

		{"openmpi-4.0", vef.Allreduce, 8, 9999, 10_000, "recursive-doubling", "ring"},
		{"openmpi-4.0", vef.Allreduce, 8, 8 * mib, 8*mib + 8, "ring", "segmented-ring/1048576"},
		{"openmpi-4.0", vef.Allreduce, 2000, 16_000, 16_008, "non-overlapping", "ring"},
		{"openmpi-4.0", vef.Alltoall, 13, 199, 200, "bruck", "linear"},
		{"openmpi-4.0", vef.Alltoall, 12, 199, 3000, "linear", "pairwise"},
		{"openmpi-4.0", vef.Allgather, 8, 6249, 6250, "recursive-doubling", "neighbour-exchange"},
		{"openmpi-4.0", vef.Allgather, 5, 9999, 10_000, "bruck", "ring"},
		{"openmpi-4.0", vef.Broadcast, 8, 2047, 2048, "binomial", "split-binary-tree/1024"},
		{"openmpi-4.0", vef.Broadcast, 64, 370_727, 370_728, "split-binary-tree/1024", "pipeline/8192"},
		{"openmpi-4.0", vef.Broadcast, 8, 3_600_000, 3_700_000, "split-binary-tree/8192", "pipeline/131072"},
		{"openmpi-4.0", vef.Reduce, 7, 511, 512, "linear", "binomial"},
		{"openmpi-4.0", vef.Reduce, 64, 106_000, 107_000, "binomial/1024", "pipeline/1024"},
		{"openmpi-4.0", vef.Reduce, 8, 165_000, 167_000, "binary-tree/32768", "pipeline/32768"},
		{"openmpi-4.0", vef.Gather, 11, 1023, 1024, "binomial", "linear"},
		{"openmpi-4.0", vef.Gather, 8, 92_160, 92_161, "synchronous-linear/1024", "synchronous-linear/32768"},
		{"openmpi-4.0", vef.Scatter, 11, 299, 300, "binomial", "linear"},
		{"openmpi-4.0", vef.ReduceScatter, 8, 32 * kib, 32*kib + 1, "recursive-halving", "ring"},
		{"openmpi-4.0", vef.ReduceScatter, 6, 2 * kib, 2*kib + 1, "recursive-halving", "ring"},

		{"mpich", vef.Allreduce, 2, 8, 16, "recursive-doubling", "rabenseifner"},
		{"mpich", vef.Allreduce, 20, 120, 128, "recursive-doubling", "rabenseifner"},
		{"mpich", vef.Reduce, 8, 2048, 2049, "binomial", "rabenseifner"},
		{"mpich", vef.Broadcast, 8, 12 * kib, 12*kib + 1, "binomial", "scatter-allgather"},
		{"mpich", vef.Broadcast, 8, 512 * kib, 512*kib + 1, "scatter-allgather", "ring"},
		{"mpich", vef.Broadcast, 9, 12 * kib, 12*kib + 1, "binomial", "ring"},
		{"mpich", vef.Allgather, 8, 64*kib - 1, 64 * kib, "recursive-doubling", "ring"},
		{"mpich", vef.Allgather, 10, 8*kib - 1, 8 * kib, "bruck", "ring"},
		{"mpich", vef.Alltoall, 8, 256, 257, "bruck", "windowed-linear"},
		{"mpich", vef.Alltoall, 7, 32 * kib, 32*kib + 1, "windowed-linear", "pairwise"},
		{"mpich", vef.ReduceScatter, 8, 64*kib - 1, 64 * kib, "recursive-halving", "pairwise"},
	} {
		for size, want := range map[int64]string{c.under: c.below, c.at: c.above} {
			tr := newTrial(c.library, c.op, "", c.ranks, size)
			if c.op == vef.Alltoall {
				tr.call.Bytes *= int64(c.ranks - 1)
			}
			a := tr.choice()
			if got := strings.TrimSuffix(fmt.Sprint(a.Name(), "/", a.segment), "/0"); got != want {
				t.Errorf("%s, %v of %d bytes on %d ranks: got %s, want %s", c.library, c.op, size, c.ranks, got, want)
			}
		}
	}
}

func TestOwnThresholds(t *testing.T) {
	for size, want := range map[int64]string{
		8*kib - 1: "linear", 8 * kib: "recursive-doubling", 16 * kib: "rabenseifner",
		mib - 1: "rabenseifner", mib: "binomial",
	} {
		tr := newTrial("none", vef.Allreduce, "linear:8KiB,auto:1MiB,binomial", 16, size)
		if got := tr.choice().Name(); got != want {
			t.Errorf("allreduce of %d bytes: got %s, want %s", size, got, want)
		}
	}
	for block, want := range map[int64]string{99: "pairwise", 100: "linear"} {
		tr := newTrial("mpich", vef.Alltoall, "pairwise:100,linear", 5, 4*block)
		if got := tr.choice().Name(); got != want {
			t.Errorf("alltoall of %d bytes a block: got %s, want %s", block, got, want)
		}
	}
}

func TestUnknownNamesAreErrors(t *testing.T) {
	if _, err := NewSelector("lam", config.Collectives{}); err == nil || !strings.Contains(err.Error(), "openmpi-4.0") {
		t.Errorf("got %v", err)
	}
	_, err := NewSelector("none", config.Collectives{Gather: "ring"})
	if err == nil || !strings.Contains(err.Error(), "collectives.gather") {
		t.Errorf("got %v", err)
	}
}
