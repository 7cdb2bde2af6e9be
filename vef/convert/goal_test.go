package convert_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert"
)

var goalScenarios = []scenario{{
	name: "the order of the lines is no dependency",
	files: one("num_ranks 3|rank 0 {|a: recv 1b from 1|b: send 10b to 1|b requires a|c: recv 1b from 2|d: send 20b to 2|d requires c|}|" +
		"rank 1 {|w: calc 5000|s: send 1b to 0|s requires w|recv 10b from 0|}|rank 2 {|send 1b to 0|recv 20b from 0|}"),
	messages: "2>0:1@0 0>2:20@201 1>0:1@5000 0>1:10@5201", ends: "5201 5411 421",
}, {
	name:  "computation overlaps with a receive that it does not need",
	files: one("num_ranks 2|rank 0 {|r: recv 1b from 1|late: calc 100|late requires r|free: calc 150|free irequires r|}|rank 1 {|send 1b to 0|}"),
	ends:  "301 0",
}, {
	name:     "operations on one cpu take turns, and those on two do not",
	files:    one("num_ranks 2|rank 0 {|calc 100|calc 100|a: calc 150 cpu 1|send 1b to 1|s: send 2b to 1 cpu 2nic 0|s requires a|}|rank 1 {recv 1b from 0 recv 2b from 0}"),
	messages: "0>1:2@150 0>1:1@200", ends: "200 401",
}, {
	name: "receives that are ready together match in the order of their lines",
	files: one("NUM_RANKS 2 // two|rank 0 {|a: recv 9 b from 1 tag 7|b: recv 9b from -1 tag -1 /* any|thing */|x: send 1b to 1|x requires b|}|" +
		"rank 1 {|send 3b to 0 tag 7|c: calc 900|d: send 4b to 0 tag 7|d requires c|recv 1b from 0|}"),
	messages: "1>0:3@0 1>0:4@900 0>1:1@1104", warning: "guessed: 1",
}, {
	name: "tags have 64 bits, and one that a send has is no wildcard",
	files: one("num_ranks 2|rank 0 {|a: recv 1b from 1 tag 18446744073709551615|b: recv 1b from 1 tag 4294967295|" +
		"c: recv 1b from 1 tag 42949672950|x: send 1b to 1|x requires a|y: send 2b to 1|y requires b|" +
		"z: send 3b to 1|z requires c|}|" +
		"rank 1 {|send 0b to 0 tag 9223372036854775807|recv 1b from 0|recv 2b from 0|recv 3b from 0|" +
		"t: calc 1000|u: calc 1000|v: calc 1000|c: send 0b to 0 tag 42949672950 cpu 1|c requires t|" +
		"b: send 0b to 0 tag 4294967295 cpu 1|b requires u|a: send 0b to 0 tag 18446744073709551615|a requires v|}"),
	messages: "1>0:0@0 1>0:0@1000 0>1:3@1201 1>0:0@2000 0>1:2@2201 1>0:0@3000 0>1:1@3201",
	warning:  "no rank receives, which are sent all the same: 1",
}, {
	name: "an unsigned -1 is any tag",
	files: one("num_ranks 2|rank 0 {recv 1b from 1 tag 4294967295 recv 1b from 1 tag 18446744073709551615}|" +
		"rank 1 {send 1b to 0 tag 5000000000 send 1b to 0}"),
	ends: "202 0",
}, {
	name: "cpus whose numbers differ only in their high bits do not take turns",
	files: one("num_ranks 2|rank 0 {|calc 100|calc 100 cpu 256|calc 100 cpu 4294967296|a: calc 100 cpu 256|" +
		"b: calc 100 cpu 512|" +
		"x: send 1b to 1 cpu 256 nic 0|x requires a|y: send 2b to 1 cpu 70000|y requires b|}|" +
		"rank 1 {recv 1b from 0 recv 2b from 0}"),
	messages: "0>1:2@100 0>1:1@200",
}}

func TestGOAL(t *testing.T) { checkAll(t, goalScenarios) }

func TestSchedulesOfATLAHS(t *testing.T) {
	for _, name := range []string{"atlahs-tag", "atlahs-cpu"} {
		r := must(convertPath(t, "testdata/goal/"+name+".goal", convert.Options{}))
		if r.P2PSends != 1 || r.P2PBytes != 1<<20 || len(r.Warnings) > 0 {
			t.Errorf("%s: %+v", name, r.Report)
		}
	}
}

func TestGOALsNICPicksAnAdapter(t *testing.T) {
	for sends, want := range map[string][]int{
		"send 1b to 1 nic 2|send 1b to 1 nic 2|calc 5|send 1b to 1|send 1b to 1 nic 1": {2, 2, 0, 1},
		"send 1b to 1|send 1b to 1 nic 0|send 1b to 1|send 1b to 1":                    {-1, -1, -1, -1},
	} {
		receives := strings.Repeat("recv 1b from 0 nic 3|", 4)
		r := must(one("num_ranks 2|rank 0 {|"+sends+"|}|rank 1 {|"+receives+"}").convert(t, convert.Options{}))
		trace := must(vef.Load(t.Context(), strings.NewReader(r.text), "output"))
		for id, adapter := range want {
			if got := trace.Label(false, int64(id)).Adapter; got != adapter || len(r.Warnings) > 0 {
				t.Errorf("%s: send %d has adapter %d, want %d; warnings %q", sends, id, got, adapter, r.Warnings)
			}
		}
		must(0, trace.Close())
	}
}

func TestARankHasAsManyCPUsAsItNames(t *testing.T) {
	var calcs strings.Builder
	for cpu := range 1000 {
		fmt.Fprint(&calcs, "calc 100 cpu ", cpu, "|")
	}
	scenario{name: "all compute at once", files: one("num_ranks 1|rank 0 {|" + calcs.String() + "}"), ends: "100"}.check(t)
}

func TestGOALRefusals(t *testing.T) {
	checkRefused(t, "goal", map[string]files{
		`in:3: no line above, in the block of rank 0, has the label "b"`: one("num_ranks 1|rank 0 {a: calc 1|a requires b|}"),
		"in:2: this can never start, since its dependencies lead":        one("num_ranks 1|rank 0 {a: calc 1|b: calc 1|a requires b|b requires a}"),
		"in:2: rank 0 waits for a message from rank 0 with tag 3":        one("num_ranks 1|rank 0 {a: recv 1b from 0 tag 3|b: calc 1|b requires a}"),
		`in:2: the peer is "1", but can be at most 0`:                    one("num_ranks 1|rank 0 {send 1b to 1}"),
		`in:2: "b" should stand at "kb to 0}"`:                           one("num_ranks 1|rank 0 {send 1kb to 0}"),
		"in:2: the file ends inside a rank's block":                      one("num_ranks 1|rank 0 {calc 1"),
		"in has blocks for 1 of its 2000000 ranks":                       one("num_ranks 2000000|rank 0 {}"),
	})
}

// Where each operation has a cpu of its own and each message a tag, a send starts
// at the end of the longest path to it. On fast links an empty message takes
// 200 ns and a few picoseconds.
func TestGOALSendsStartAtTheirLongestPath(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		const ranks = 3
		type operation struct{ start, end int64 }
		var (
			blocks [ranks]strings.Builder
			done   [ranks][]operation
			want   [ranks][]int64 // the starts of the sends
		)
		add := func(rank int, text string, cpu bool, end func(start int64) int64) int64 {
			label, start := len(done[rank]), int64(0)
			fmt.Fprintf(&blocks[rank], "l%d: %s", label, text)
			if !cpu {
				fmt.Fprint(&blocks[rank], " cpu ", label+1)
			}
			for before, op := range done[rank] {
				switch rapid.IntRange(0, 5).Draw(rt, "edge") {
				case 4:
					fmt.Fprintf(&blocks[rank], "\nl%d irequires l%d", label, before)
					start = max(start, op.start)
				case 5:
					fmt.Fprintf(&blocks[rank], "\nl%d requires l%d", label, before)
					start = max(start, op.end)
				}
			}
			blocks[rank].WriteString("\n")
			done[rank] = append(done[rank], operation{start, end(start)})
			return start
		}
		var usedCPU0 [ranks]bool
		for tag := range rapid.IntRange(1, 25).Draw(rt, "steps") {
			rank, other := rapid.IntRange(0, ranks-1).Draw(rt, "rank"), rapid.IntRange(0, ranks-1).Draw(rt, "peer")
			if rank == other {
				time := rapid.Int64Range(0, 3).Draw(rt, "time") * 700
				add(rank, fmt.Sprint("calc ", time), time > 0 && !usedCPU0[rank], func(start int64) int64 { return start + time })
				usedCPU0[rank] = usedCPU0[rank] || time > 0
				continue
			}
			sent := add(rank, fmt.Sprint("send 0b to ", other, " tag ", tag), false, func(start int64) int64 { return start })
			add(other, fmt.Sprint("recv 0b from ", rank, " tag ", tag), false, func(start int64) int64 { return max(start, sent+200) })
			want[rank] = append(want[rank], sent)
		}
		text, starts := "num_ranks 3", []int64{}
		for rank := range ranks {
			text, starts = text+fmt.Sprintf("\nrank %d {\n%s}", rank, &blocks[rank]), append(starts, want[rank]...)
		}
		_, messages := must(one(text).convert(t, convert.Options{})).play(t, "link.rate=8000Gbps")
		for _, m := range messages {
			if nanoseconds(m.Issue) != starts[m.ID] || len(messages) != len(starts) {
				rt.Fatalf("send %d of %d starts at %v, want %d of %d ns\n%s", m.ID, len(messages), m.Issue, starts[m.ID], len(starts), text)
			}
		}
	})
}

func FuzzGOAL(f *testing.F) { fuzzText(f, "goal", goalScenarios) }
