package convert_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef/convert"
	"github.com/vefkit/vefkit/vef/convert/internal/timeline"
)

// repeat joins n copies of a text. In copy i, from 1, {i} is i and {r} is n+1-i.
func repeat(n int, text string) string {
	var all strings.Builder
	for i := 1; i <= n; i++ {
		all.WriteString(strings.ReplaceAll(strings.ReplaceAll(text, "{i}", fmt.Sprint(i)), "{r}", fmt.Sprint(n+1-i)))
	}
	return all.String()
}

// lines returns a shape of one file, in which each part that starts with * is repeated, and {n} is the number of
// copies plus one.
func lines(parts ...string) func(n int) files {
	return func(n int) files {
		var text strings.Builder
		for _, part := range parts {
			if part, repeats := strings.CutPrefix(part, "*"); repeats {
				text.WriteString(repeat(n, part))
			} else {
				text.WriteString(strings.ReplaceAll(part, "{n}", fmt.Sprint(n+1)))
			}
		}
		return one(text.String())
	}
}

// growthShapes are programs with n open requests, ranks or accesses. In SimGrid's, the source -555 and the tag -444
// are wildcards, and the source -333 may also be MPI_PROC_NULL. A barrier decides whether the messages or the receives
// come first.
var growthShapes = []struct {
	name  string
	trace func(n int) files
}{
	{"simgrid-waitany", lines("*0 irecv 1 {i} 8 2|", "*0 waitAny 9|", "*1 compute 1000|1 send 0 {r} 8 2|")},
	{"simgrid-waitany-arrived", lines("*0 irecv 1 0 8 2|1 send 0 0 8 2|", "0 barrier|1 barrier|", "*0 waitAny 9|")},
	{"simgrid-waitany-rolling", lines("0 irecv 1 0 8 2|1 send 0 0 8 2|", "*0 irecv 1 {i} 8 2|0 waitAny 2|1 send 0 {i} 8 2|")},
	{"simgrid-any-source-posted", lines("*0 irecv -555 {r} 8 2|", "0 barrier|1 barrier|0 waitall|", "*1 send 0 {i} 8 2|")},
	{"simgrid-any-source-arrived", lines("*1 send 0 {i} 8 2|", "0 barrier|1 barrier|", "*0 recv -555 {r} 8 2|")},
	{"simgrid-both-wildcards", lines("*0 irecv -555 -444 8 2|", "0 barrier|1 barrier|0 waitall|", "*1 send 0 {i} 8 2|")},
	{"simgrid-any-tag-many-sources", lines("*{i} send 0 7 8 2|{i} barrier|", "0 barrier|", "*0 recv {r} -444 8 2|")},
	{"simgrid-wildcards-behind-named", lines("*1 send 0 {i} 8 2|", "*1 send 0 0 8 2|", "0 barrier|1 barrier|",
		"*0 recv -555 -444 8 2|", "*0 recv 1 {i} 8 2|")},
	{"simgrid-persistent", lines("*0 start 0 {r} 8 2|", "0 barrier|1 barrier|0 waitall|", "*1 start 0 {i} 8 2|1 wait 1 0 {i}|")},
	{"simgrid-unsent", lines("1 init|", "*0 irecv 1 0 8 2|", "0 waitall|")},
	{"simgrid-unsent-many-sources", lines("*{i} init|0 irecv {i} 0 8 2|", "0 waitall|")},
	{"simgrid-null-peers", lines("*1 send 0 {i} 8 2|0 recv -555 {i} 8 2|", "*0 irecv -333 -444 8 2|", "0 waitall|")},
	{"simgrid-null-peers-many-ranks", lines("0 barrier|",
		"*{i} irecv -333 0 8 2|{i} waitall|{i} barrier|0 send {i} 0 8 2|{i} recv -555 0 8 2|")},
	{"simgrid-swapped-guesses", lines("*1 send 0 {i} 8 2|2 compute 1000|2 send 0 {i} 8 2|0 recv -555 {i} 8 2|", "*0 recv 1 -444 8 2|")},
	{"simgrid-small-steps-after-large", lines("*0 irecv 1 {i} 8 2|1 send 0 {i} 8 2|", "*0 waitall|0 irecv 1 0 8 2|1 send 0 0 8 2|")},
	{"simgrid-reverse-waits", lines("*0 irecv 1 {i} 8 2|1 isend 0 {i} 8 2|", "*0 wait 1 0 {r}|1 wait 1 0 {r}|")},
	{"simgrid-polls", lines("*0 irecv 1 {i} 8 2|1 send 0 {r} 8 2|", "*0 test 1 0 {r}|0 testany|0 waitsome|")},
	{"goal-any-source", lines("num_ranks 2|rank 0 {|", "*recv 8b from -1 tag {r}|", "}|rank 1 {|", "*send 8b to 0 tag {i}|", "}")},
	{"goal-any-tag-many-sources", lines("num_ranks {n}|", "*rank {i} { send 8b to 0 tag 7 }|", "rank 0 {|", "*recv 8b from {r} tag -1|", "}")},
	{"goal-large-rank-first", lines("num_ranks {n}|rank 0 {|", "*a{i}: calc 1|", "}|", "*rank {i} { a: calc 1 }|")},
	{"otf2-flushes", func(n int) files {
		return scoreP.archive(repeat(n, "put 0 1 8 {i}|")+repeat(n, "44 0 2 b0|"), "", "")
	}},
	{"simgrid-locks-many-targets", lines("0 win_lock|", "*{i} init|0 put {i} 0 8 2|", "0 win_unlock|", "*0 win_lock|0 put 1 0 8 2|0 win_unlock|")},
	{"otf2-cancels-and-reverse-waits", func(n int) files {
		return scoreP.archive(repeat(n, "post {i}|post 9999999|cancelled 9999999|")+repeat(n, "irecv 1 0 {r} 8 {r}|"), repeat(n, "send 0 0 {i} 8|"))
	}},
	{"otf2-matched-probes", func(n int) files {
		return scoreP.archive(repeat(n, call("Mprobe", "")+call("Imrecv", ""))+repeat(n, call("Wait", "")), repeat(n, "send 0 0 {i} 8|"))
	}},
	{"eztrace-receives", func(n int) files {
		return ezTrace.archive(repeat(n, call("Irecv", "post {i}"))+repeat(n, call("Wait", "")), repeat(n, call("Send", "send 0 0 {r} 8")))
	}},
	{"gasnet-handles", func(n int) files {
		return gasnet(repeat(n, "0 (P) PUT_NB: sz = 8, node = 1|")+repeat(n, "1 (S) WAIT_SYNCNB: waittime = 0us|"), "")
	}},
}

// With 40 requests a rank has its indexes, which the small programs of other tests do without. Message i has i bytes,
// so the order in which rank 0 waits for them follows from MPI's rules.
func TestManyOpenRequestsMatchAsFewDo(t *testing.T) {
	const n, barrier = 40, "0 barrier|1 barrier|2 barrier|"
	const sends = "*1 send 0 {i} {i} 2|"
	for name, c := range map[string]struct {
		trace func(int) files
		order string
	}{
		"falling tags, arrived": {lines(sends, barrier, "*0 recv -555 {r} 99 2|"), repeat(n, "{r} ")},
		"falling tags, posted":  {lines("*0 irecv -555 {r} 99 2|", barrier, "0 waitall|", sends), repeat(n, "{r} ")},
		"any tag":               {lines(sends, barrier, "*0 recv 1 -444 99 2|"), repeat(n, "{i} ")},
		"wildcards leave what named receives need": {
			lines(sends, "*1 send 0 0 10{i} 2|", barrier, "*0 recv -555 -444 999 2|", "*0 recv 1 {r} 99 2|"),
			repeat(n, "10{i} ") + repeat(n, "{r} "),
		},
		"waitAny takes the earliest": {
			lines("*0 irecv 1 {r} 99 2|", "*1 compute 1000|1 send 0 {i} {i} 2|", barrier, "*0 waitAny 40|"), repeat(n, "{i} "),
		},
		"waitAny blocks": {
			lines("2 init|", "*0 irecv 1 {r} 99 2|", "*0 waitAny 40|", "*1 compute 1000|1 send 0 {i} {i} 2|"), repeat(n, "{i} "),
		},
		"the latest guess is swapped first": {
			lines(sends, "2 compute 1000|", "*2 send 0 {i} 10{i} 2|", "*0 recv -555 {i} 999 2|", "*0 recv 1 -444 999 2|"),
			repeat(n, "{i} ") + repeat(n, "10{r} "),
		},
		"null peers are dropped": {
			lines("2 init|", sends, "*0 irecv -333 -444 99 2|0 irecv -333 -444 99 2|", "0 waitall|"), repeat(n, "{i} "),
		},
	} {
		r := must(c.trace(n).convert(t, convert.Options{}))
		got := ""
		for _, step := range strings.Fields(must(timeline.Describe(t.Context(), r.text))[0]) {
			if size, waits := strings.CutPrefix(step, "<"); waits {
				got += size + " "
			}
		}
		if got != c.order {
			t.Errorf("%s: rank 0 waits for\n%s, want\n%s", name, got, c.order)
		}
	}
}

// Rank 1's message comes first in the file, but rank 2's is sent first, however many others wait.
func TestAGOALWildcardTakesTheEarliestOfMany(t *testing.T) {
	trace := lines("num_ranks 3|rank 0 {|a: calc 1000|b: recv 1b from -1 tag 0|c: send 5b to 2 tag 1|b requires a|c requires b|",
		"*r{i}: recv 1b from 2 tag 9|r{i} requires c|", "d: recv 1b from -1 tag 0|d requires c|}|",
		"rank 1 {|a: calc 900|b: send 7b to 0 tag 0|b requires a|}|",
		"rank 2 {|send 1b to 0 tag 0|recv 5b from 0 tag 1|", "*send 1b to 0 tag 9|", "}")(40)
	_, messages := must(trace.convert(t, convert.Options{})).play(t)
	// Rank 1's message would arrive only at 1,107 ns.
	if last := messages[len(messages)-1]; last.Bytes != 5 || nanoseconds(last.Issue) != 1000 {
		t.Errorf("the last message is %+v", last)
	}
}

// BenchmarkGrowth converts each shape at one and ten times its size, which should take about ten times as long.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range growthShapes {
		for _, n := range []int{5000, 50000} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) {
				trace := shape.trace(n)
				content := []byte(trace["f"])
				if len(trace) > 1 {
					content = trace.tar()
				}
				for b.Loop() {
					out, _, err := convert.Convert(b.Context(), "in", convert.Options{Stream: bytes.NewReader(content)})
					if err != nil {
						b.Fatal(err)
					}
					must(0, out.Close())
				}
			})
		}
	}
}
