package convert_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/vef/convert"
	"github.com/vefkit/vefkit/vef/convert/internal/timeline"
)

// checkTimelines compares the timelines of the first tasks.
func (r *result) checkTimelines(t *testing.T, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, must(timeline.Describe(t.Context(), r.text))[:len(want)]); diff != "" {
		t.Error(diff)
	}
}

func TestSimGridModesPostsAndCompletions(t *testing.T) {
	const takeOne, takeTwo = "|1 recv 0 0 9", "|1 recv 0 0 9|1 recv 0 1 9"
	const answer = takeOne + "|1 send 0 0 7"
	for name, c := range map[string]struct{ trace, want string }{
		"blocking modes": {
			"0 send 1 0 1|0 Ssend 1 0 2|0 bsend 1 0 3|0 rsend 1 0 4" + strings.Repeat(takeOne, 4), ">1:1 s>1:2 b>1:3 r>1:4",
		},
		"a wait names its send": {
			"0 ISsend 1 0 1|0 ibsend 1 1 2|0 wait 0 1 1|0 compute 5|0 wait 0 1 0" + takeTwo, "is>1:1 ib>1:2 done:2 +5 done:1",
		},
		"a waitall takes receives, then sends": {
			"0 irecv 1 0 9|0 isend 1 0 1|0 compute 5|0 waitall 2" + answer, "post:7 i>1:1 +5 <7 done:1",
		},
		"but not a send that a later wait names": {
			"0 irecv 1 0 9|0 isend 1 0 1|0 waitall 1|0 compute 5|0 wait 0 1 0" + answer, "post:7 i>1:1 <7 +5 done:1",
		},
		"the last test completes a send": {
			"0 isend 1 0 1|0 test 0 1 0|0 compute 5|0 test 0 1 0|0 compute 6" + takeOne, "i>1:1 +5 done:1 +6",
		},
		"so does the last poll before the next send": {
			"0 isend 1 0 1|0 testall|0 compute 5|0 testall|0 isend 1 1 2|0 compute 6|0 testall" + takeTwo,
			"i>1:1 +5 done:1 i>1:2 +6 done:2",
		},
		"a waitall that lists it shows that the test of a send failed": {
			"0 isend 1 0 1|0 test 0 1 0|0 compute 5|0 waitall 1|0 compute 6" + takeOne, "i>1:1 +5 done:1 +6",
		},
		"but not one that lists only others": {
			"0 isend 1 0 1|0 test 0 1 0|0 isend 1 1 2|0 compute 5|0 waitall 1" + takeTwo, "i>1:1 done:1 i>1:2 +5 done:2",
		},
		"waitAny among sends takes the smallest": {
			"0 isend 1 0 9|0 isend 1 0 1|0 waitAny 2|0 compute 5|0 waitAny 2" + takeOne + takeOne, "i>1:9 i>1:1 done:1 +5 done:9",
		},
		"and a synchronous one last": {
			"0 ISsend 1 0 1|0 isend 1 1 2|0 waitAny 2|0 compute 5|0 waitAny 2" + takeTwo, "is>1:1 i>1:2 done:2 +5 done:1",
		},
		"beside a receive, a send holds only the end of the series": {
			"0 irecv 1 0 9|0 isend 1 0 1|0 waitAny 2|0 compute 5|0 waitAny 2|0 compute 6" + answer,
			"post:7 i>1:1 +5 <7 done:1 +6",
		},
		"a send to no peer takes a waitAny": {
			"0 isend -333 0 2|0 isend 1 0 1|0 waitAny 2|0 compute 5|0 waitAny 2" + takeOne, "i>1:1 +5 done:1",
		},
		"to itself":        {"0 isend 0 0 1|0 irecv 0 0 9|0 compute 5|0 wait 0 0 0|0 wait 0 0 0", "i>0:1 post:1 +5 <1 done:1"},
		"persistent sends": {"0 Start 1 0 8 0|0 compute 5|0 wait 0 1 0" + takeOne, "i>1:8 +5 done:8"},
		"before tags":      {"0 Irecv 1 9|0 Isend 1 1|0 wait|0 compute 5|0 wait|1 recv 0 9|1 send 0 7", "post:7 i>1:1 done:1 +5 <7"},
		"sendRecv":         {"0 sendRecv 1 1 9 1" + answer, "post:7 >1:1 <7"},
		"an isendRecv's wait names other peers": {
			"0 isendRecv 1 1 9 1|0 compute 5|0 wait -333 -333 4" + answer, "post:7 i>1:1 +5 <7 done:1",
		},
		"an isendRecv is one request": {
			"0 isendRecv 1 1 9 1|0 waitAny 1|0 compute 5" + answer, "post:7 i>1:1 <7 done:1 +5",
		},
		"alltoallv":      {"0 alltoallv 0 5 3 0 9 9 1 1|1 alltoallv 0 2 0 0 9 9 1 1", "alltoallv[1:12]"},
		"reduce-scatter": {"0 reducescatter 3 5 0 1|1 reducescatter 3 5 0 1", "reduce_scatter[12]"},
	} {
		t.Run(name, func(t *testing.T) { must(one(c.trace).convert(t, convert.Options{})).checkTimelines(t, c.want) })
	}
}

// Two ranks keep 1,024 + 4 * 2 sends open.
func TestSimGridTakesTheOldestSendsForFreed(t *testing.T) {
	const kept = 1032
	trace := "0 isend 1 0 1|1 recv 0 0 9|" + strings.Repeat("0 isend 1 0 2|1 recv 0 0 9|", kept) + "0 waitall"
	want := "i>1:1" + strings.Repeat(" i>1:2", kept) + strings.Repeat(" done:2", kept)
	must(one(trace).convert(t, convert.Options{})).checkTimelines(t, want)
}

// Each rank exchanges 1,000 doubles.
func TestSimGridIsendrecv(t *testing.T) {
	r := must(convertPath(t, "testdata/simgrid-isendrecv.txt", convert.Options{}))
	r.checkTimelines(t, "post:8000 i>1:8000 <8000 done:8000", "post:8000 i>0:8000 <8000 done:8000")
	if len(r.Warnings) > 0 {
		t.Error(r.Warnings)
	}
}

// The program has a window on ranks 0 and 1, and one on 2 and 3.
func TestSimGridDoubtsTargetsOfUnknownWindows(t *testing.T) {
	r := must(convertPath(t, "testdata/simgrid-put-split", convert.Options{}))
	if !r.warns("only if the window spans all ranks: 4") {
		t.Error(r.Warnings)
	}
}

func TestSimGridCountsWhatTheTracerWritesAndIsNotConverted(t *testing.T) {
	r := must(files{
		"1_rank-1.txt": "0 init\n0 Neighbor_alltoall 8 8\n0 iteration_in\n0 migrate 99\n0 IO - read 8\n0 finalize",
		"1_rank-2.txt": "1 init\n1 Neighbor_alltoall 8 8\n1 finalize",
	}.convert(t, convert.Options{}))
	if want := (map[string]int64{"neighbor_alltoall": 2, "migrate": 1, "io": 1}); !maps.Equal(r.Skipped, want) {
		t.Errorf("skipped %v, want %v", r.Skipped, want)
	}
}

// A randomRank is a program being made up, with the timeline that its calls should tell.
type randomRank struct {
	lines, words []string
	open         [][2]string // each request's wait, and its word
}

func (r *randomRank) call(line, word string) {
	r.lines, r.words = append(r.lines, line), append(r.words, word)
}

// wait ends a request. A receive that is waited for at once has no post.
func (r *randomRank) wait(i int) {
	line, word := r.open[i][0], r.open[i][1]
	r.open = slices.Delete(r.open, i, i+1)
	if last := len(r.words) - 1; r.words[last] == strings.Replace(word, "<", "post:", 1) {
		r.words = r.words[:last]
	}
	r.call(line, word)
}

// Each message has its own tag and size. Its two calls are added together, so the program cannot deadlock.
func TestRandomProgramsKeepEveryCallInPlace(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		ranks := make([]randomRank, 2+random.IntN(4))
		for size := 1; size < 300; size++ {
			from := random.IntN(len(ranks))
			to := (from + 1 + random.IntN(len(ranks)-1)) % len(ranks)
			sender, receiver, wait := &ranks[from], &ranks[to], fmt.Sprint("wait ", from, to, size)
			mode := []string{"", "s", "b", "i", "is", "ib"}[random.IntN(6)]
			sender.call(fmt.Sprint(mode, "send ", to, size, size), fmt.Sprintf("%s>%d:%d", mode, to, size))
			if strings.HasPrefix(mode, "i") {
				sender.open = append(sender.open, [2]string{wait, fmt.Sprint("done:", size)})
			}
			receiver.call(fmt.Sprint("irecv ", from, size, size), fmt.Sprint("post:", size))
			receiver.open = append(receiver.open, [2]string{wait, fmt.Sprint("<", size)})
			for _, r := range []*randomRank{sender, receiver} {
				if random.IntN(3) == 0 {
					r.call(fmt.Sprint("compute ", size), fmt.Sprint("+", size))
				}
				for len(r.open) > 0 && random.IntN(2) == 0 {
					r.wait(random.IntN(len(r.open)))
				}
			}
		}
		var text strings.Builder
		var want []string
		for i, r := range ranks {
			for len(r.open) > 0 {
				r.wait(0)
			}
			fmt.Fprintf(&text, "%d %s\n", i, strings.Join(r.lines, fmt.Sprintf("\n%d ", i)))
			want = append(want, strings.Join(r.words, " "))
		}
		must(one(text.String()).convert(t, convert.Options{})).checkTimelines(t, want...)
	}
}

// Whatever the waits say, the output must be a valid trace that replays.
func TestSimGridWaitsAtRandom(t *testing.T) {
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 1))
		text := "0 init\n1 init\n2 init\n"
		for range 1 + random.IntN(60) {
			rank, peer, tag, size := random.IntN(3), random.IntN(3), random.IntN(2), 300_000*random.IntN(2)
			lines := []string{
				fmt.Sprint("isend ", peer, tag, size, 6), fmt.Sprint("Ssend ", peer, tag, size, 6),
				fmt.Sprint("irecv ", peer, tag, size, 6), fmt.Sprint("irecv -333 ", tag, size, 6),
				fmt.Sprint("isendRecv ", size, peer, size, peer), fmt.Sprint("sendRecv ", size, peer, size, peer),
				fmt.Sprint("wait ", rank, peer, tag), fmt.Sprint("wait ", peer, rank, tag),
				fmt.Sprint("test ", rank, peer, tag), fmt.Sprint("test ", peer, rank, tag),
				fmt.Sprint("Start ", peer, tag, size, 6), "waitall", "waitAny 3", "testall", "compute 5",
			}
			text += fmt.Sprintln(rank, lines[random.IntN(len(lines))])
		}
		checkAny(t, one(text), convert.Options{})
	}
}
