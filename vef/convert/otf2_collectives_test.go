package convert_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef/convert"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

var otf2Operations = strings.Fields("barrier bcast gather gatherv scatter scatterv allgather allgatherv alltoall " +
	"alltoallv " +
	"alltoallw allreduce reduce reduce_scatter scan exscan reduce_scatter_block")

// scorePEvent ends a collective with root 0 as Score-P 9 does. blocks holds each rank's.
func scorePEvent(name string, blocks []int64, rank int64, inPlace bool) string {
	n, own, sum, out := int64(len(blocks)), blocks[rank], int64(0), int64(0)
	for _, block := range blocks {
		sum += block
	}
	if inPlace || name == "exscan" {
		out = 1
	}
	sent, received := (n-out)*own, sum-out*own
	switch name {
	case "reduce_scatter":
		sent, received = received, sent
	case "scan", "exscan":
		sent, received = (n-rank-out)*own, (rank+1-out)*own
	case "gather", "gatherv", "reduce", "scatter", "scatterv":
		sent = (1 - out) * own
		if rank > 0 {
			sent, received = own, 0
		}
		if name[0] == 's' {
			sent, received = received, sent
		}
	}
	return fmt.Sprintf("collective b%d 0 0 %d %d|", slices.Index(otf2Operations, name), sent, received)
}

type scorePCall struct {
	blocks  []int64
	inPlace bool
}

// checkBlocks demands that the last of some calls gets its true blocks, and reports whether they are called a guess.
func checkBlocks(t *testing.T, writer otf2, name string, made ...scorePCall) (guessed bool) {
	t.Helper()
	last := made[len(made)-1]
	events := make([]string, len(last.blocks))
	for rank := range events {
		for _, c := range made {
			events[rank] += scorePEvent(name, c.blocks, int64(rank), c.inPlace)
		}
	}
	calls, warnings := readOTF2(t, writer.archive(events...).tar(), "t.otf2")
	for rank, want := range last.blocks {
		c := calls[rank][len(made)-1]
		switch {
		case c.Op == lower.AlltoallvTotals:
			want *= int64(len(events))
		case rank == 0 && last.inPlace && (name == "gatherv" || name == "scatterv"):
			want = 0 // the root's block is not logged, and does not move
		}
		if c.Bytes != want || c.Op == lower.AlltoallvTotals && c.RecvBytes != want {
			t.Errorf("%s %v: rank %d has %d and %d bytes, want %d", name, made, rank, c.Bytes, c.RecvBytes, want)
		}
	}
	return strings.Contains(warnings, "MPI_IN_PLACE")
}

func TestScorePsBlocksWithAndWithoutInPlace(t *testing.T) {
	for _, name := range otf2Operations[2:] {
		for _, ranks := range []int{3, 4, 5, 8} {
			for _, block := range []int64{8, 1 << 20, 8000, 8 * 1009} {
				for _, inPlace := range []bool{false, true} {
					checkBlocks(t, scoreP, name, scorePCall{slices.Repeat([]int64{block}, ranks), inPlace})
				}
			}
		}
	}
}

func TestScorePsBlocksThatCanBeReadBothWays(t *testing.T) {
	equal := func(ranks int, block int64, inPlace bool) scorePCall {
		return scorePCall{slices.Repeat([]int64{block}, ranks), inPlace}
	}
	uneven := []int64{48, 240, 96, 1200} // whose totals on 4 ranks divide by 3 and by 4 either way
	for _, test := range []struct {
		name    string
		made    []scorePCall
		guessed bool
	}{
		{"allreduce", []scorePCall{equal(4, 8, true)}, false}, // 6 bytes are no whole elements
		{"allreduce", []scorePCall{equal(4, 1<<20, true)}, true},
		{"allreduce", []scorePCall{equal(4, 8, false), equal(4, 24, false)}, true},
		{"allreduce", []scorePCall{equal(4, 8, false), equal(4, 1<<20, true)}, true},
		{"allreduce", []scorePCall{equal(4, 8, true), equal(4, 80*37, true)}, true},
		{"allreduce", []scorePCall{equal(2, 16, false)}, true},
		{"scan", []scorePCall{equal(3, 48, true)}, false},
		{"scan", []scorePCall{equal(3, 48, false)}, false},
		{"allgatherv", []scorePCall{{uneven, true}}, false},
		{"allgatherv", []scorePCall{{uneven, false}}, false},
		{"reduce_scatter", []scorePCall{{uneven, true}}, false},
		{"reduce_scatter", []scorePCall{{uneven, false}}, false},
	} {
		if got := checkBlocks(t, scoreP, test.name, test.made...); got != test.guessed {
			t.Errorf("%s %v: called a guess: %v", test.name, test.made, got)
		}
	}
	if checkBlocks(t, otf2{creator: "Score-P 5.0"}, "allreduce", equal(4, 3<<18, false)) {
		t.Error("version 5 counts all ranks of an allreduce, so nothing is guessed")
	}
}

func TestBlocksInTheArchivesOfTheLibrary(t *testing.T) {
	sizes := func(file, anchor string, rank int) (all []string) {
		calls, _ := readOTF2(t, must(os.ReadFile("testdata/otf2/"+file+".tgz")), anchor)
		for _, c := range calls[rank] {
			all = append(all, fmt.Sprint(c.Name, ":", c.Bytes))
		}
		return all
	}
	const ezTraceAnchor = "inplace_trace/eztrace_log.otf2"
	const rest = " allgather:40 allgatherv:40 alltoall:40 alltoallv:160 reduce_scatter:40]"
	for _, test := range []struct {
		file, anchor string
		rank         int
		want         string
	}{
		{"scorep-inplace-4", "otf2-inplace-4/traces.otf2", 0, "[allreduce:1048576]"},
		{"scorep-inplace8-4", "otf2-inplace8-4/traces.otf2", 0, "[allreduce:8]"},
		{"scorep-inplace-scan-4", "otf2-inplace-scan-4/traces.otf2", 0, "[scan:1048576]"},
		{"scorep-inplace-scan-4", "otf2-inplace-scan-4/traces.otf2", 2, "[scan:1048576]"},
		{"eztrace-inplace", ezTraceAnchor, 0, "[allreduce:40 reduce:40 gather:40 scatter:40 gatherv:0 scatterv:0" + rest},
		{"eztrace-inplace", ezTraceAnchor, 2, "[allreduce:40 reduce:40 gather:40 scatter:40 gatherv:120 " +
			"scatterv:120" + rest},
	} {
		if got := fmt.Sprint(sizes(test.file, test.anchor, test.rank)); got != test.want {
			t.Errorf("%s, rank %d\n got %s\nwant %s", test.file, test.rank, got, test.want)
		}
	}
}

func TestAHotReceiverIsFoundInTheTotalsOfAnAlltoallv(t *testing.T) {
	_, messages := must(convertPath(t, "testdata/otf2/eztrace-skewed-alltoallv.tgz", convert.Options{})).play(t)
	got, want := map[[2]int]int64{}, map[[2]int]int64{}
	for _, m := range messages {
		got[[2]int{m.SrcTask, m.DstTask}] += int64(m.Bytes)
	}
	for from := range 8 {
		for to := 1; to < 8; to++ {
			want[[2]int{from, to}] = 5 * 8
		}
		want[[2]int{from, 0}] = 5 << 20
		delete(want, [2]int{from, from})
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

// withGrid defines a Cartesian topology on the world. A negative size makes its dimension periodic.
func withGrid(sizes ...int) otf2 {
	o, ids := scoreP, ""
	for i, size := range sizes {
		o.definitions += fmt.Sprintf("30 %d 0 %d b%d|", i, max(size, -size), min(max(-size, 0), 1))
		ids += fmt.Sprint(" ", i)
	}
	o.definitions += fmt.Sprintf("31 0 0 0 b%d%s", len(sizes), ids)
	return o
}

func TestNeighborhoodCollectivesGoToTheNeighbors(t *testing.T) {
	ring := make([][]int, 16)
	for rank := range ring {
		ring[rank] = []int{(rank + 15) % 16, (rank + 1) % 16}
	}
	for _, test := range []struct {
		sizes     []int
		neighbors [][]int
	}{
		{[]int{-16}, ring},
		{[]int{3}, [][]int{{1}, {0, 2}, {1}}},
		{[]int{2, -3}, [][]int{{3, 2, 1}, {4, 0, 2}, {5, 1, 0}, {0, 5, 4}, {1, 3, 5}, {2, 4, 3}}},
		{[]int{-2, 1, 2}, [][]int{{2, 2, 1}, {3, 3, 0}, {0, 0, 3}, {1, 1, 2}}},
	} {
		for _, name := range []string{"allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw"} {
			const block = 1000
			var events []string
			want, got := map[[2]int]int{}, map[[2]int]int{}
			for rank, neighbors := range test.neighbors {
				end := fmt.Sprintf("b%d 0 -1 %d %[2]d", slices.Index(otf2Operations, name), block*len(neighbors))
				events = append(events, call("Neighbor_"+name, "collective "+end)+call("Ineighbor_"+name,
					"start 1")+call("Wait", "end "+end+" 1"))
				for _, neighbor := range neighbors {
					want[[2]int{rank, neighbor}] += 2
				}
			}
			r := must(withGrid(test.sizes...).archive(events...).convert(t, convert.Options{}))
			_, messages := r.play(t)
			for _, m := range messages {
				if m.Bytes != block {
					t.Errorf("%s on %v: a message of %d bytes", name, test.sizes, m.Bytes)
				}
				got[[2]int{m.SrcTask, m.DstTask}]++
			}
			if !maps.Equal(got, want) || r.Other["ineighbor_"+name] != int64(len(events)) ||
				(len(r.Warnings) > 0) != (name > "alltoall") {
				t.Errorf("%s on %v: %v with warnings %q\n got %v\nwant %v", name, test.sizes, r.Other, r.Warnings,
					got, want)
			}
		}
	}
}

func TestNeighborhoodCollectives(t *testing.T) {
	both := func(o otf2, events string) files { return o.archive(events, events) }
	derived := withGrid(2)
	derived.definitions += "|22 5 0 1 0"
	const onDerived = "collective b8 5 -1 8 8"
	checkAll(t, []scenario{{
		name:     "a non-blocking one overlaps with computation",
		files:    both(withGrid(2), "@10|"+call("Ineighbor_alltoall", "start 1")+"@110|"+call("Wait", "end b8 0 -1 8 8 1")),
		messages: "0>1:8@10 1>0:8@10", ends: "218 218",
	}, {
		name:     "a duplicate has its parent's topology",
		files:    both(derived, call("Comm_dup", "87 5")+call("Neighbor_alltoall", onDerived)),
		messages: "0>1:8@0 1>0:8@0",
	}, {
		name:   "a graph has not",
		files:  both(derived, call("Dist_graph_create", "87 5")+call("Neighbor_alltoall", onDerived)),
		counts: "map[] map[] map[MPI_Neighbor_alltoall:2]", warning: "skipped",
	}, {
		name:   "nor does a non-blocking one on a graph become a plain collective",
		files:  both(scoreP, call("Ineighbor_allgather", "start 1")+call("Wait", "end b6 0 -1 8 8 1")),
		counts: "map[] map[] map[MPI_Ineighbor_allgather:2]", warning: "skipped",
	}})
}
