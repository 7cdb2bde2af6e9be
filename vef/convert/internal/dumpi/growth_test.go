package dumpi

import (
	"fmt"
	"strings"
	"testing"
)

// expand repeats n times each part that starts with *. In copy i, {i} rises from 10 and {r} falls to 10.
func expand(n int, parts []string) string {
	var program strings.Builder
	for _, part := range parts {
		part, repeats := strings.CutPrefix(part, "*")
		for i := 0; i == 0 || repeats && i < n; i++ {
			program.WriteString(strings.ReplaceAll(strings.ReplaceAll(part, "{i}", fmt.Sprint(10+i)), "{r}", fmt.Sprint(9+n-i)) + ";")
		}
	}
	return program.String()
}

// BenchmarkGrowth converts programs of two ranks with n open requests, communicators or windows, at one and ten times
// their size, which should take about ten times as long. A barrier decides whether the messages or the receives come
// first.
func BenchmarkGrowth(b *testing.B) {
	const sends = "*Send count=8 tag={i}"
	for _, shape := range []struct {
		name             string
		receiver, sender []string
	}{
		{"any-source-falling-tags", []string{"*Irecv source=-1 tag={r} request={i}", "Barrier", "*Wait request={i}"}, []string{"Barrier", sends}},
		{"any-source-rising-tags", []string{"*Irecv source=-1 tag={i} request={i}", "Barrier", "*Wait request={r}"}, []string{"Barrier", sends}},
		{"any-source-arrived", []string{"Barrier", "*Recv source=-1 tag={r}"}, []string{sends, "Barrier"}},
		{"probes", []string{"Barrier", "*Probe source=-1 tag={r}; Recv source=1 tag={r}"}, []string{sends, "Barrier"}},
		{"persistent", []string{"*Recv_init source=-1 tag={r} request={i}; Start request={i}", "Barrier", "*Wait request={i}"}, []string{"Barrier", sends}},
		{"null-peers", []string{"*Irecv source=-1 tag={i} request={i}", "*Wait request={r}"}, []string{"*Send count=8 tag=1"}},
		{"cancels", []string{"*Irecv source=-1 tag={i} request={i}", "*Cancel request={r}; Wait request={r}"}, []string{"Init"}},
		{
			"communicators", []string{"*Comm_dup newcomm={i}", "*Irecv comm={r} source=-1 tag=-1 request={i}", "Barrier", "*Wait request={i}"},
			[]string{"*Comm_dup newcomm={i}", "Barrier", "*Send count=8 comm={i}"},
		},
		{
			"windows", []string{"*Win_create win={i}; Win_lock win={i} winrank=1; Put win={i} targetrank=1 origincount=8", "*Win_unlock win={r} winrank=1"},
			[]string{"*Win_create win={i}"},
		},
	} {
		for _, n := range []int{5000, 50000} {
			b.Run(fmt.Sprint("dumpi-", shape.name, "/", n), func(b *testing.B) {
				dir := writeRun(b, expand(n, shape.receiver), expand(n, shape.sender))
				for b.Loop() {
					if _, _, err := convert(b, dir); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
