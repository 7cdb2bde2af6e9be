package lower

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/timeline"
)

// A program has a string for each rank, of calls separated by semicolons:
//
//	compute NS; send PEER TAG BYTES; recv PEER TAG; irecv PEER TAG REQUEST; wait REQUEST
//	isend PEER TAG BYTES REQUEST; free REQUEST; probe PEER TAG
//	barrier; bcast ROOT BYTES; scan BYTES; exchange RECEIVES...; spread SENT RECEIVED; reducescatter BYTES
type program struct {
	ranks []string
	world *Comm
}

func (p program) Ranks() int     { return len(p.ranks) }
func (p program) Races() Races   { return ByTime }
func (p program) Remedy() string { return "mend it" }

func (p program) Read(rank int) Reader {
	r := &callList{rank: rank}
	for text := range strings.SplitSeq(p.ranks[rank], ";") {
		words, n := append(strings.Fields(text), ""), make([]int64, 8)
		for i, word := range words[1:] {
			n[i], _ = strconv.ParseInt(word, 10, 64)
		}
		c := Call{Kind: Collective, Name: words[0], Comm: p.world, Rank: rank, Peer: int(n[0]), Tag: int(n[1])}
		switch size := len(p.ranks); words[0] {
		case "":
			continue
		case "compute":
			c = Call{Kind: Compute, TimePS: n[0] * 1000}
		case "send":
			c.Kind, c.Bytes = Send, n[2]
		case "isend":
			c.Kind, c.Bytes, c.Mode, c.Request = Send, n[2], vef.Nonblocking, n[3]
		case "free":
			c = Call{Kind: Free, Request: n[0]}
		case "irecv":
			c.Kind, c.Request, c.MaybeNull = Post, n[2], c.Peer == Any
		case "recv":
			c.Kind, c.Request, c.Blocking, c.MaybeNull = Post, -1, true, c.Peer == Any
			r.calls, c = append(r.calls, c), Call{Kind: Wait, Request: -1}
		case "wait":
			c = Call{Kind: Wait, Request: n[0]}
		case "barrier":
			c.Op = Barrier
		case "bcast":
			c.Op, c.Root, c.Bytes = Broadcast, int(n[0]), n[1]
		case "scan":
			c.Op, c.Bytes = Scan, n[0]
		case "exchange":
			c.Op, c.Blocks = AlltoallvReceived, n[:size]
		case "spread":
			c.Op, c.Bytes, c.RecvBytes = AlltoallvTotals, n[0], n[1]
		case "reducescatter":
			c.Op, c.Bytes = ReduceScatter, n[0]
		case "probe":
			c.Kind = Probe
		}
		r.calls = append(r.calls, c)
	}
	return r
}

type callList struct {
	rank, read int
	calls      []Call
}

func (l *callList) Place() string     { return fmt.Sprintf("rank%d:%d", l.rank, l.read) }
func (l *callList) Fraction() float64 { return 0 }

func (l *callList) Next() (*Call, error) {
	if l.read == len(l.calls) {
		return nil, io.EOF
	}
	l.read++
	return &l.calls[l.read-1], nil
}

// lower returns each task's timeline, as [timeline.Describe] does.
func lower(t *testing.T, ranks ...string) ([]string, Report, error) {
	p := program{ranks, World(len(ranks))}
	out, _ := vef.NewWriter(len(ranks))
	defer out.Close()
	out.SetLibrary(vef.MPI)
	report, err := Lower(t.Context(), p, vef.MPI, out, func(float64) {})
	if err != nil {
		return nil, report, err
	}
	var text strings.Builder
	if err := out.Encode(t.Context(), &text); err != nil {
		t.Fatal(err)
	}
	timelines, err := timeline.Describe(t.Context(), text.String())
	if err != nil {
		t.Fatal(err, "\n", &text)
	}
	return timelines, report, nil
}

func TestLowering(t *testing.T) {
	for _, c := range []struct {
		name        string
		ranks, want []string
		warning     string
	}{{
		name:  "computation stays on its side of a wait",
		ranks: []string{"compute 5; recv 1 0; compute 7; recv 1 0; compute 9", "send 0 0 11; compute 3; send 0 0 22"},
		want:  []string{"+5 <11 +7 <22 +9", ">0:11 +3 >0:22"},
	}, {
		name:  "receives match in the order of posting, by tag",
		ranks: []string{"irecv 1 0 1; irecv 1 0 2; recv 1 5; wait 2; wait 1", "send 0 0 11; send 0 0 22; send 0 5 33"},
		want:  []string{"post:11 post:22 <33 <22 <11", ">0:11 >0:22 >0:33"},
	}, {
		name:  "to itself",
		ranks: []string{"send 0 0 8; send 0 1 0; recv 0 1; recv 0 0"},
		want:  []string{">0:8 <8"},
	}, {
		name:    "a wildcard takes the earliest message",
		ranks:   []string{"compute 99; recv -1 0; recv -1 0", "compute 50; send 0 0 11", "compute 20; send 0 0 22"},
		want:    []string{"+99 <22 <11", "+50 >0:11", "+20 >0:22"},
		warning: "was guessed: 2",
	}, {
		name:    "a wildcard leaves what a later receive needs",
		ranks:   []string{"recv -1 0; recv 1 0", "send 0 0 11", "compute 20; send 0 0 22"},
		want:    []string{"<22 <11", ">0:11", "+20 >0:22"},
		warning: "was guessed: 1",
	}, {
		name:    "a wildcard takes nothing from beyond a collective",
		ranks:   []string{"recv -1 0; bcast 1 4; recv -1 0", "bcast 1 4; send 0 0 11", "compute 20; send 0 0 22; bcast 1 4"},
		want:    []string{"<22 broadcast <11", "broadcast >0:11", "+20 >0:22 broadcast"},
		warning: "was guessed: 2",
	}, {
		name:    "a wildcard finds the earliest among many that are spoken for",
		ranks:   []string{"compute 99; recv -1 0; recv -1 0" + strings.Repeat("; irecv 1 7 1", 30), strings.Repeat("send 0 7 1; ", 30) + "compute 50; send 0 0 11", "compute 20; send 0 0 22"},
		want:    []string{"+99 <22 <11" + strings.Repeat(" post:1", 30), strings.Repeat(">0:1 ", 30) + "+50 >0:11", "+20 >0:22"},
		warning: "was guessed: 2",
	}, {
		name:  "any tag from one source is no guess",
		ranks: []string{"recv 1 -1; recv 1 -1", "send 0 9 11; send 0 3 22"},
		want:  []string{"<11 <22", ">0:11 >0:22"},
	}, {
		name:    "MPICH's null peer at the edge of a halo",
		ranks:   []string{"irecv -1 0 1; irecv 1 0 2; wait 1; wait 2; send 1 0 5; recv 1 0", "send 0 0 11; recv 0 0; send 0 0 22"},
		want:    []string{"<11 >1:5 <22", ">0:11 <5 >0:22"},
		warning: "MPI_PROC_NULL, for want of a send: 1",
	}, {
		name:    "a send that nobody receives",
		ranks:   []string{"send 1 0 11", ""},
		want:    []string{">1:11", ""},
		warning: "sent all the same: 1",
	}, {
		name:    "a non-blocking receive with no send",
		ranks:   []string{"irecv 1 0 1; wait 1; send 1 0 11", "recv 0 0"},
		want:    []string{">1:11", "<11"},
		warning: "dropped for want of a send: 1, the first at rank0:2",
	}, {
		name:    "a stalled wildcard is dropped once an older one has taken the last message",
		ranks:   []string{"irecv 1 -1 1; irecv 1 -1 2; wait 2; wait 1", "irecv 2 0 1; wait 1; send 0 0 11", ""},
		want:    []string{"post:11 <11", ">0:11", ""},
		warning: "dropped for want of a send: 2",
	}, {
		name:    "a stalled receive is dropped once its sender has ended",
		ranks:   []string{"irecv 1 0 1; irecv 1 0 2; wait 2; wait 1", "irecv 2 0 1; wait 1; send 0 0 11", ""},
		want:    []string{"post:11 <11", ">0:11", ""},
		warning: "dropped for want of a send: 2",
	}, {
		name:  "a scan that must be left early is left by one rank after another",
		ranks: []string{"scan 8", "scan 8; send 2 0 11", "recv 1 0; scan 8"},
		want:  []string{"i>1:8 i>2:8", "i>2:8 <8 >2:11", "<11 <8 <8"},
	}, {
		name:    "a root that runs ahead of its broadcast",
		ranks:   []string{"bcast 0 4; send 1 0 11", "recv 0 0; bcast 0 4"},
		want:    []string{"broadcast >1:11", "<11 broadcast"},
		warning: "must return before other ranks enter",
	}, {
		name:  "an exchange keeps its sizes and skips its zeros",
		ranks: []string{"exchange 9 0 4", "exchange 1 0 0", "exchange 0 2 0"},
		want:  []string{"alltoallv[1:1]", "alltoallv[2:2]", "alltoallv[0:4]"},
	}, {
		name:  "reduce-scatter",
		ranks: []string{"reducescatter 1", "reducescatter 0", "reducescatter 3"},
		want:  []string{"reduce_scatter[1]", "reduce_scatter[0]", "reduce_scatter[3]"},
	}, {
		name:  "totals are shared out as their product", // 60 * (15 30 45) / 90, and half of that
		ranks: []string{"spread 60 15", "spread 30 30", "spread 0 45"},
		want:  []string{"alltoallv[1:20 2:30]", "alltoallv[0:5 2:15]", "alltoallv[]"},
	}, {
		name:  "without received totals, evenly",
		ranks: []string{"spread 60 0", "spread 30 0", "spread 0 0"},
		want:  []string{"alltoallv[1:20 2:20]", "alltoallv[0:10 2:10]", "alltoallv[]"},
	}, {
		name:  "without sent totals, as in place", // 30 * 60 / 90
		ranks: []string{"spread 0 30", "spread 0 60"},
		want:  []string{"alltoallv[1:20]", "alltoallv[0:20]"},
	}, {
		name:    "received totals that disagree are only weights",
		ranks:   []string{"spread 40 1", "spread 80 3"},
		want:    []string{"alltoallv[1:30]", "alltoallv[0:20]"},
		warning: "were scaled: 1, the first at rank0:1",
	}, {
		name:  "totals whose product passes 64 bits",
		ranks: []string{"spread 400000000000000 200000000000000", "spread 400000000000000 600000000000000"},
		want:  []string{"alltoallv[1:300000000000000]", "alltoallv[0:100000000000000]"},
	}, {
		name: "posts and completions lie where they are in the computation",
		ranks: []string{
			"compute 1; irecv 1 0 1; compute 2; isend 1 0 22 2; compute 3; wait 2; compute 4; wait 1",
			"recv 0 0; send 0 0 11",
		},
		want: []string{"+1 post:11 +2 i>1:22 +3 done:22 +4 <11", "<22 >0:11"},
	}, {
		name:  "a completion stays on its side of a wait",
		ranks: []string{"isend 1 0 22 1; isend 1 0 33 2; wait 1; recv 1 0; wait 2", "send 0 0 11; recv 0 0; recv 0 0"},
		want:  []string{"i>1:22 i>1:33 done:22 <11 done:33", ">0:11 <22 <33"},
	}, {
		name:  "a post precedes the completion that follows it",
		ranks: []string{"isend 1 0 22 1; irecv 1 0 2; wait 1; wait 2", "send 0 0 11; recv 0 0"},
		want:  []string{"i>1:22 post:11 done:22 <11", ">0:11 <22"},
	}, {
		name:  "a freed send never completes",
		ranks: []string{"isend 1 0 22 1; free 1; wait 1", "recv 0 0"},
		want:  []string{"i>1:22", "<22"},
	}, {
		name:  "an empty message to itself has no events",
		ranks: []string{"irecv 0 0 1; isend 0 0 0 2; isend 0 1 0 3; irecv 0 1 4; compute 5; wait 1; wait 2; wait 3; wait 4"},
		want:  []string{"+5"},
	}, {
		name:  "a probed message is posted, and taken at its wait",
		ranks: []string{"send 1 0 11", "probe 0 0; probe 0 0; compute 1; irecv 0 0 1; compute 2; wait 1"},
		want:  []string{">1:11", "?11 +1 post:11 +2 take:11"},
	}, {
		name:  "a scan that a rank must leave early does not wait for its sends",
		ranks: []string{"scan 8; send 1 0 11", "recv 0 0; scan 8"},
		want:  []string{"i>1:8 >1:11", "<11 <8"},
	}, {
		name:  "scan",
		ranks: []string{"scan 8", "scan 8", "scan 8"},
		want:  []string{"i>1:8 i>2:8 done:8 done:8", "i>2:8 <8 done:8", "<8 <8"},
	}, {
		name:    "a probe waits, and its receive need not",
		ranks:   []string{"compute 50; send 1 0 11", "probe -1 0; send 0 0 22; recv 0 0; probe 0 1"},
		want:    []string{"+50 >1:11", "?11 >0:22 take:11"},
		warning: "probes dropped for want of a message: 1, the first at rank1:5\nsends that no rank receives",
	}, {
		name:    "a probe outlasts its sender's receive from a null peer",
		ranks:   []string{"recv -1 0; send 1 0 11", "probe 0 0; compute 5; recv 0 0"},
		want:    []string{">1:11", "?11 +5 take:11"},
		warning: "MPI_PROC_NULL",
	}, {
		name:    "a guess that took what a named receive needs before a barrier",
		ranks:   []string{"recv -1 0; recv 1 0; barrier; recv -1 0", "send 0 0 11; barrier; send 0 0 33", "compute 5; send 0 0 22; barrier"},
		want:    []string{"<11 <22 barrier <33", ">0:11 barrier >0:33", "+5 >0:22 barrier"},
		warning: "was guessed: 2",
	}, {
		name:    "a guess that took what another wildcard needs",
		ranks:   []string{"recv -1 -1; recv 1 -1", "send 0 5 11", "compute 5; send 0 0 22"},
		want:    []string{"<11 <22", ">0:11", "+5 >0:22"},
		warning: "was guessed: 1",
	}, {
		name:    "a null peer on a channel that true wildcards use later",
		ranks:   []string{"recv -1 0; recv 1 0; send 1 0 5; recv -1 0", "send 0 0 11; recv 0 0; send 0 0 22"},
		want:    []string{"<11 >1:5 <22", ">0:11 <5 >0:22"},
		warning: "MPI_PROC_NULL, for want of a send: 1, the first at rank0:4\nreceives from any source whose",
	}, {
		name:    "a receive that surely has no send is dropped before one that may have none",
		ranks:   []string{"recv -1 0", "irecv 0 9 1; wait 1; send 0 0 11"},
		want:    []string{"<11", ">0:11"},
		warning: "rank1:2\nreceives from any source whose",
	}} {
		got, report, err := lower(t, c.ranks...)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", c.name, err, diff)
		}
		if all := strings.Join(report.Warnings, "\n"); !strings.Contains(all, c.warning) || len(report.Warnings) != len(slices.Collect(strings.Lines(c.warning))) {
			t.Errorf("%s: warnings %q, want %q", c.name, all, c.warning)
		}
	}
}

func TestImpossibleProgramsAreRefused(t *testing.T) {
	for want, ranks := range map[string][]string{
		"rank0:2: rank 0 waits for a message from rank 1 with tag 7, which is never sent": {"recv 1 7", "send 0 8 1"},
		"rank1:2: rank 1 waits for a message from rank 0 with tag 0\n":                    {"recv 1 0; send 1 0 1", "recv 0 0; send 0 0 1"},
		"rank0:1: rank 0 waits in a barrier that 1 of its 2 ranks have entered":           {"barrier", "compute 1"},
		"rank0:1: only 1 of the 2 ranks have this bcast":                                  {"bcast 0 4", ""},
		"rank1:1: this is bcast with root 0, but another rank has barrier":                {"barrier", "bcast 0 4"},
		"rank1:1: the spread moves more than 2^50 bytes":                                  {"spread 1 4611686018427387904", "spread 1 4611686018427387904"},
		"rank1:1: the reducescatter moves more than 2^50 bytes":                           {"reducescatter 1125899906842624", "reducescatter 1"},
		"rank0:1: the size in bytes is over 2^50":                                         {"send 0 0 4611686018427387904"},
	} {
		if _, _, err := lower(t, ranks...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}
