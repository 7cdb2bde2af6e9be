package convert_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/vefkit/vefkit/vef/convert"
	"github.com/vefkit/vefkit/vef/convert/internal/timeline"
)

// regionCounts returns each region's count on the rank that has most, and the sum over the ranks.
func (r *result) regionCounts() map[string][2]int64 {
	counts := map[string][2]int64{}
	for _, region := range r.Regions {
		counts[region.Path] = [2]int64{region.PerRank, region.Count}
	}
	return counts
}

// The counts are those of testdata/regions/phases.c on 4 ranks: 6 steps, and a norm in every third.
func TestRecordedRegions(t *testing.T) {
	each, third := [2]int64{6, 24}, [2]int64{2, 8}
	nested := map[string][2]int64{"step": each, "step/Halo": each, "step/work": each, `step/residual\/norm`: third}
	stretches := map[string][2]int64{"step": each, "Halo": each, "work": each, `residual\/norm`: third}
	functions := map[string][2]int64{
		"start": {1, 4}, "advance": each, "advance/exchange": each, "advance/relax": each, "advance/converge": third,
	}
	for name, c := range map[string]struct {
		counts         map[string][2]int64
		exchange, norm string // the names of the regions that communicate
	}{
		"scorep-macros": {nested, "Halo", "residual/norm"}, "scorep-pcontrol": {nested, "Halo", "residual/norm"},
		"eztrace-pcontrol": {nested, "Halo", "residual/norm"}, "scorep-functions": {functions, "exchange", "converge"},
		"dumpi-annotations": {stretches, "Halo", "residual/norm"}, "dumpi-annotations-text": {stretches, "Halo", "residual/norm"},
	} {
		r := must(convertPath(t, filepath.Join("testdata", "regions", name+".tgz"), convert.Options{}))
		if diff := cmp.Diff(c.counts, r.regionCounts()); diff != "" || r.warns("region") {
			t.Errorf("%s: warnings %q\n%s", name, r.Warnings, diff)
		}
		if r.warns("makes a topology") { // under the wrapper, EZTrace defines MPI_Cart_create, which is never called
			t.Errorf("%s: warnings %q", name, r.Warnings)
		}
		for rank, line := range must(timeline.Describe(t.Context(), r.text)) {
			line = regexp.MustCompile(` \+\d+`).ReplaceAllString(line, "")
			exchange := regexp.MustCompile(fmt.Sprintf(`%s\{ post:1000 i>%d:1000 (<1000 done:1000|done:1000 <1000) \}`, c.exchange, (rank+1)%4))
			if len(exchange.FindAllString(line, -1)) != 6 || strings.Count(line, c.norm+"{ allreduce") != 2 {
				t.Errorf("%s: rank %d communicates outside its regions: %s", name, rank, line)
			}
		}
	}
}

// in puts events inside a region of the program's.
func in(name, events string) string { return fmt.Sprintf("enter %s|%s|leave %[1]s|", name, events) }

var (
	sendOne    = call("Send", "send 1 0 0 1")
	receiveOne = call("Recv", "recv 0 0 0 1")
)

func TestWhichRegionsAreKept(t *testing.T) {
	for _, c := range []struct {
		name          string
		tracer        otf2
		events        string // of rank 0, which sends one message
		want, warning string
	}{{
		name:   "a region's marks lie where the program passed them",
		events: "@5|" + in("A", "@7|"+in("B", "@10|"+sendOne+"@14")+"@19") + "@25|future",
		want:   "+5 A{ +2 B{ +3 >1:1 +4 } +5 } +6",
	}, {
		name: "the program itself is no region, and neither is what lies before MPI_Init or after MPI_Finalize",
		events: in("App", in("Early", "@5")+in("Setup", "@9|"+call("Init", "@50")+"@53")+sendOne+
			in("Stop", "@57|"+call("Finalize", "@80")+"@90")+in("Late", "@99")),
		want: "Setup{ +3 } >1:1 Stop{ +4",
	}, {
		name: "nor are main and EZTrace's own", tracer: ezTrace,
		events: in("Working", in("main", in("A", sendOne))), want: "A{ >1:1 }", warning: "EZTrace logs nothing",
	}, {
		name:   "nor is a callback inside an MPI call",
		events: call("Send", in("Operator", "@9")+"send 1 0 0 1"), want: ">1:1",
	}, {
		name:   "a recursive call belongs to the outermost one",
		events: in("A", in("B", in("A", "@3|"+in("B", in("C", sendOne)))+"@4")), want: "A{ B{ +3 C{ >1:1 } +1 } }",
	}, {
		name:   "an exit ends the regions inside, and one without an entry does nothing",
		events: "enter A|enter B|@2|leave A|@5|leave B|" + in("C", sendOne),
		want:   "A{ B{ +2 } } +3 C{ >1:1 }", warning: "exits from regions that were not the innermost one",
	}, {
		name:   "a region goes on while measurement is off, but its time does not",
		events: in("A", "@2|measure b2|@500|measure b1|@503|"+sendOne), want: "A{ +5 >1:1 }", warning: "switched off",
	}, {
		name:   "an exit that a pause hides is reported",
		events: "enter A|measure b2|measure b1|" + in("B", sendOne), want: "A{ B{ >1:1 }", warning: "left while measurement was off",
	}, {
		name:   "another thread's call falls into the main thread's region, and its own regions are left out",
		tracer: otf2{creator: "Score-P 8", thread: "@4|" + in("Worker", call("Send", "send 1 0 0 1|@20"))},
		events: in("A", "@10") + "@23|future", want: "A{ +4 >1:1 } +3", warning: "several threads",
	}} {
		if c.tracer.creator == "" && !strings.Contains(c.name, "EZTrace") {
			c.tracer = scoreP
		}
		r := must(c.tracer.archive(c.events, receiveOne).convert(t, convert.Options{}))
		if got := must(timeline.Describe(t.Context(), r.text))[0]; got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
		if !r.warns(c.warning) || c.warning == "" && len(r.Warnings) > 0 {
			t.Errorf("%s: warnings %q, want %q", c.name, r.Warnings, c.warning)
		}
	}
}

func TestRegionsOfOtherLibrariesAreLeftOutAndFunctionsHaveShortNames(t *testing.T) {
	const function, artificial, user, compiler, openMP = 1, 31, 1, 2, 3
	tracer, events := scoreP, ""
	for i, d := range []struct {
		name, symbol   string
		role, paradigm int
	}{
		{"void_ns::f(int)", "_ZN2ns1fEi", function, compiler}, {"solver::step", "__solver_MOD_step", function, compiler},
		{"f(x)", "other", function, user}, {"!$omp_for", "", function, openMP}, {"FLUSH", "", artificial, user},
	} {
		id := 100 + 2*i
		tracer.definitions += fmt.Sprintf("10 %d '%s|10 %d '%s|15 %[1]d %[1]d 0 b0 0 0 0 %[3]d b%[5]d b%[6]d|",
			id, d.name, id+1, d.symbol, d.role, d.paradigm)
		events += in(fmt.Sprint(id), "")
	}
	r := must(tracer.archive(events+sendOne, receiveOne).convert(t, convert.Options{}))
	if got, want := must(timeline.Describe(t.Context(), r.text))[0], "ns::f{ } solver::step{ } f(x){ } >1:1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Two ranks and ten messages allow 2,100 occurrences. Tiny has 3,000 on rank 0 and only 10 on rank 1, and goes on both.
// Rare, which it encloses, stays. Halo computes nothing, but communicates.
func TestBriefRegionsAreLeftOutOnAllRanks(t *testing.T) {
	program := func(tiny int, transfer string) string {
		var events strings.Builder
		now := 0
		after := func(ns int) string { now += ns; return fmt.Sprintf("@%d|", now) }
		for range 10 {
			events.WriteString("enter Step|" + in("Tiny", in("Rare", after(1000))))
			for range tiny - 1 {
				events.WriteString(in("Tiny", after(2)))
			}
			events.WriteString(in("Halo", transfer) + "leave Step|")
		}
		return events.String()
	}
	r := must(scoreP.archive(program(300, sendOne), program(1, receiveOne)).convert(t, convert.Options{}))
	want := []string{
		strings.Repeat("Step{ Rare{ +1000 } +598 Halo{ >1:1 } } ", 10), strings.Repeat("Step{ Rare{ +1000 } Halo{ <1 } } ", 10),
	}
	for rank, got := range must(timeline.Describe(t.Context(), r.text)) {
		if got+" " != want[rank] {
			t.Errorf("rank %d: %s", rank, got)
		}
	}
	if !r.warns(`1 region is left out as too brief, such as "Tiny" with 3,010 entries`) {
		t.Errorf("warnings %q", r.Warnings)
	}
}

func TestRegionsThatAreTooManyOrTooDeepAreLeftOut(t *testing.T) {
	var wide, deep strings.Builder
	now := 0
	for i := range 1005 {
		now += 1 + i
		wide.WriteString(in(fmt.Sprint("R", i), fmt.Sprint("@", now)))
	}
	r := must(scoreP.archive(wide.String()+sendOne, receiveOne).convert(t, convert.Options{}))
	if len(r.Regions) != 1000 || r.Regions[0].Path != "R5" || !r.warns("5 regions are left out") {
		t.Errorf("%d regions from %v on, and warnings %q", len(r.Regions), r.Regions[0], r.Warnings)
	}
	for i := range 103 {
		fmt.Fprintf(&deep, "enter R%d|", i)
	}
	r = must(scoreP.archive(deep.String()+sendOne, receiveOne).convert(t, convert.Options{}))
	if len(r.Regions) != 100 || r.Regions[99].Depth != 99 || !r.warns("nested too deeply") {
		t.Errorf("%d regions, and warnings %q", len(r.Regions), r.Warnings)
	}
}

// Under EZTrace the receives are wildcards, so the order in which the lowering runs the ranks decides their messages.
// Entries and exits are drawn freely, and need not nest.
func TestRegionsChangeNoMessageAndNoTime(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		const ranks = 3
		var plain, marked [ranks]string
		var now [ranks]int
		add := func(rank int, events string) {
			for range rapid.IntRange(0, 2).Draw(rt, "marks") {
				now[rank] += rapid.IntRange(0, 2).Draw(rt, "before the mark") * 50
				mark := rapid.SampledFrom([]string{"enter A", "enter B", "leave A", "leave B"}).Draw(rt, "mark")
				marked[rank] += fmt.Sprintf("@%d|%s|", now[rank], mark)
			}
			now[rank] += rapid.IntRange(0, 1).Draw(rt, "before the call") * 70
			events = fmt.Sprintf("@%d|%s|", now[rank], events)
			plain[rank], marked[rank] = plain[rank]+events, marked[rank]+events
		}
		for step := range rapid.IntRange(1, 12).Draw(rt, "steps") {
			to := rapid.IntRange(0, ranks-1).Draw(rt, "receiver")
			for i := 1; i < ranks; i++ {
				from, bytes := (to+i)%ranks, 1+2*step+i+rapid.IntRange(0, 1).Draw(rt, "is large")*100_000
				add(to, call("Irecv", "post 1"))
				add(from, call("Send", fmt.Sprintf("send %d 0 0 %d", to, bytes)))
			}
			add(to, call("Wait", ""))
			add(to, call("Wait", ""))
		}
		for rank := range ranks {
			add(rank, "future")
			marked[rank] += "enter A|enter B|" // which also defines them
		}
		var outcomes [2]string
		for i, events := range [][ranks]string{plain, marked} {
			r := must(ezTrace.archive(events[:]...).convert(t, convert.Options{}))
			ends, messages := r.play(t)
			outcomes[i] = fmt.Sprint(ends, r.P2PSends, r.GuessedReceives, *r.RecordedMPIPS)
			for _, m := range messages {
				outcomes[i] += fmt.Sprintln(m.SrcTask, m.DstTask, m.Bytes, m.Issue, m.Finish)
			}
		}
		if diff := cmp.Diff(outcomes[0], outcomes[1]); diff != "" {
			rt.Fatal(diff)
		}
	})
}

func TestSourceLinesAreRegions(t *testing.T) {
	for _, c := range []struct{ name, lines, want string }{{
		"a blocking call waits in its line, which keeps its letter case and loses its folder",
		"0 [/src/Heat.upc:1] (G) GET: sz = 8, peer = 1|5 [/src/Heat.upc:1] (G) GET: sz = 9, peer = 1",
		"Heat.upc:1{ >2:0 <8 } +5000 Heat.upc:1{ >2:0 <9",
	}, {
		"files of one name keep their folders, and a local access is no region",
		"0 [a/u.c:1] (G) GET: sz = 8, peer = 1|0 [u.c:7] (G) GET_LOCAL: sz = 8|0 [b/u.c:1] (G) GET: sz = 9, peer = 1",
		"a/u.c:1{ >2:0 <8 } b/u.c:1{ >2:0 <9",
	}, {
		"a non-blocking call is waited for in the line that syncs, which may be its own",
		"0 [a:1] (G) GET_NB: sz = 8, peer = 1|3 [a:2] (S) WAIT_SYNCNB: waittime = 0us|" +
			"4 [a:3] (G) GET_NB: sz = 9, peer = 1|6 [a:3] (S) WAIT_SYNCNB: waittime = 0us",
		"a:1{ >2:0 } +3000 a:2{ <8 } +1000 a:3{ >2:0 +2000 <9",
	}} {
		r := must(gasnet(upc(0, 2, c.lines), upc(1, 2, "")).convert(t, keepLatency))
		if got := must(timeline.Describe(t.Context(), r.text))[0]; got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestBarriersAreOneOccurrenceUnlessTheyAreSplit(t *testing.T) {
	const barriers = "2 [a:5] (B) BARRIER_NOTIFY(id=0)|9 [a:5] (B) BARRIER_WAIT: waittime = 6us|" +
		"10 [a:6] (B) BARRIER_NOTIFY(id=0)|20 [a:7] (B) BARRIER_WAIT: waittime = 6us"
	r := must(gasnet(upc(0, 2, "0 [a:1] (G) GET_NBI: sz = 8, peer = 1|"+barriers), upc(1, 2, barriers)).convert(t, keepLatency))
	const want = "a:1{ >2:0 } +2000 a:5{ <8 +1000 barrier } +1000 a:6{ >3:0 } +4000 a:7{ <0"
	if got := must(timeline.Describe(t.Context(), r.text))[0]; got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

// Each remote put or get, and each arrival at a barrier, has one line in the trace.
func TestSampleHasARegionForEachSourceLine(t *testing.T) {
	const sample = "../../samples/upc-heat-4"
	operation := regexp.MustCompile(`\[(\w+\.upc:\d+)\] \([GPB]\) ((GET|PUT)(_BULK|_VAL|_NBI?)*: sz|BARRIER_NOTIFY\()`)
	want, got := map[string]int64{}, map[string]int64{}
	for _, path := range must(filepath.Glob(sample + "/*")) {
		for _, m := range operation.FindAllStringSubmatch(string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path)))))))), -1) {
			want[m[1]]++
		}
	}
	for _, r := range must(convertPath(t, sample, convert.Options{})).Regions {
		got[r.Path] = r.Count
	}
	if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
		t.Error(diff)
	}
}
