package report

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/randommpi"
	"github.com/vefkit/vefkit/analysis/internal/testrun"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// describe gives each event as a line, in alphabetical order.
func describe(events []*event) (lines []string) {
	for _, e := range events {
		lines = append(lines, fmt.Sprintf("%s: %s %d-%d %v", e.track, e.Name, e.start, e.end, e.Args))
	}
	slices.Sort(lines)
	return lines
}

// lateSender is a trace in which task 1 waits for 800 bytes that task 0 sends after 1 us, and which take 1 us. The
// inner region ends in the middle of task 0's computation, and the outer has the same times as that between them.
const lateSender = `VEF3 2 2 0 0 0 0 1000
0 0 1 800 0 1000 -1
1 1 1 0 2 500 0
#@ annotations 2
#@ region 0 "main"
#@ region 1 "step" in 0
#@ region 2 "in/out\\" in 1
#@ marks 0 +0 +1 +2@200 -@300 .
#@ end
`

func TestTimelineByHand(t *testing.T) {
	r := recorded(t, lateSender, testrun.Simple+"job.0.library=none")
	got := importTimeline(t, r, TimelineOptions{Arrows: true})
	if diff := cmp.Diff([]string{
		"task 0 (on host0): compute 0-1000 map[]",
		"task 0 (on host0): sent 1000-1000 map[bytes:800 id:0 to:1]",
		`task 0 (regions): in/out\ 200-500 map[occurrence:1 region:main/step/in\/out\\]`,
		"task 0 (regions): main 0-1000 map[occurrence:1 region:main]",
		"task 0 (regions): step 0-1000 map[occurrence:1 region:main/step]",
		"task 1 (on host1): arrived 2000-2000 map[bytes:800 from:0 id:0]",
		"task 1 (on host1): compute 2000-2500 map[]",
		"task 1 (on host1): receive 0-2000 map[bytes:800 from:0 id:0 late_sender_ps:1e+06 waited_for:0]",
	}, describe(got.slices)); diff != "" || len(got.arrows) != 1 {
		t.Errorf("%d arrows\n%s", len(got.arrows), diff)
	}
	got = importTimeline(t, r, TimelineOptions{Arrows: true, Tasks: []int{1}, From: 1500 * unit.Nanosecond, Until: 2100 * unit.Nanosecond})
	if diff := cmp.Diff([]string{
		"task 1 (on host1): arrived 2000-2000 map[bytes:800 from:0 id:0]",
		"task 1 (on host1): compute 2000-2100 map[]",
		"task 1 (on host1): receive 1500-2000 map[bytes:800 from:0 id:0 late_sender_ps:1e+06 waited_for:0]",
	}, describe(got.slices)); diff != "" || len(got.arrows) != 0 {
		t.Errorf("%d arrows\n%s", len(got.arrows), diff)
	}
}

func TestCountersFollowTheBusiestLink(t *testing.T) {
	// Host 0 sends from 0 to 1.5 us and from 4 to 4.5 us. The link to host 2 carries only the first, and 100 ns later.
	r := recorded(t, testrun.Trace(3, "0 0 2 1500 0 0 -1", "1 0 1 500 0 4000 -1", "2 1 1 0 0 6000 -1"), testrun.Simple)
	for _, c := range []struct {
		from unit.Time
		want string
	}{
		{0, "port 0 (host0 to switch0) 0:100 1000:50 2000:0 4000:50 5000:0"},
		{1500 * unit.Nanosecond, "port 0 (host0 to switch0) 1500:50 2000:0 4000:50 5000:0"},
	} {
		counters := importTimeline(t, r, TimelineOptions{Links: 1, From: c.from}).counters
		got := counters[0].Name
		for _, e := range counters {
			if percent, has := e.Args["utilization %"]; has {
				got += fmt.Sprintf(" %d:%v", e.start, percent)
			}
		}
		if got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestMessagesOfOneMomentShareAMark(t *testing.T) {
	const count = 600 // Perfetto stacks marks of one time, and refuses a depth of 512
	var lines []string
	for id := range count {
		lines = append(lines, fmt.Sprint(id, " 0 1 8 0 0 -1"))
	}
	r := recorded(t, testrun.Trace(2, lines...), testrun.Simple+"host.slots=2 host.intra_latency=0 host.intra_rate=unlimited")
	if got := importTimeline(t, r, TimelineOptions{Arrows: true}); len(got.slices) != 2 || len(got.arrows) != count {
		t.Errorf("%d slices and %d arrows", len(got.slices), len(got.arrows))
	}
}

// agentsBarrier is a trace in which the agents of two tasks do a barrier. Task 0 waits for its agent from the start,
// and task 1 hands over to its own after 5 us.
const agentsBarrier = `VEF3 4 6 1 1 2 0 1000
C0 2 3
0 0 2 0 0 0 -1
1 1 3 0 0 5000 -1
G0 C0 6 2 0 0 2 0 0
G0 C0 6 3 0 0 2 0 1
2 2 0 0 3 0 G0
3 3 1 0 3 0 G0
4 0 0 0 2 0 2
5 1 1 0 2 0 3
#@ annotations 2
#@ agent 2 0
#@ agent 3 1
#@ end
`

func TestWaitForAnAgentsCollectiveIsThatCollective(t *testing.T) {
	got := describe(importTimeline(t, recorded(t, agentsBarrier, testrun.Simple), TimelineOptions{}).slices)
	if !strings.HasPrefix(got[0], "task 0 (on host0): barrier 0-52") || !strings.HasSuffix(got[0], "ranks:2 waited_for:1]") {
		t.Errorf("got %q", got)
	}
}

func TestTimelineOfTheFirstRelease(t *testing.T) {
	got := importTimeline(t, must(analysis.Open("../testdata/schema-1")), TimelineOptions{Arrows: true, Links: 8})
	want := "task 3 (on host3): receive 0-3300 map[bytes:1000 from:2 id:2]"
	if !slices.Contains(describe(got.slices), want) || len(got.arrows) != 3 || len(got.counters) == 0 {
		t.Errorf("%d arrows and %d counters, with %q", len(got.arrows), len(got.counters), describe(got.slices))
	}
}

func TestTimelineSaysWhatItLeavesOut(t *testing.T) {
	opts := TimelineOptions{Arrows: true, Links: 1}
	const inRegion = "#@ annotations 2\n#@ region 0 \"main\"\n#@ marks 1 +0 .*2\n#@ end\n"
	plain := testrun.Trace(2, "0 0 1 800 0 1000 -1", "1 1 1 0 0 100 -1", "2 1 1 0 2 500 0")
	for _, c := range []struct {
		trace, tables string
		lacking       []string
	}{
		{plain, "tasks,waits", []string{"messages", "ports or series"}},
		{plain, "tasks,waits,messages,series", []string{"ports"}},
		{plain + inRegion, "tasks,waits,messages,ports,series", []string{"regions"}},
		{agentsBarrier, "tasks,waits,messages,ports,series", []string{"collectives"}},
	} {
		r := recorded(t, c.trace, "output.tables="+c.tables)
		_, leftOut, err := WriteTimeline(t.Context(), io.Discard, r, opts)
		names := func(clause, table string) bool { return strings.Contains(clause, "has no "+table+" table") }
		if err != nil || !slices.EqualFunc(leftOut, c.lacking, names) {
			t.Errorf("with %s: got %q, %v", c.tables, leftOut, err)
		}
	}
	checkAgainstTables(t, recorded(t, lateSender, "output.tables=tasks,waits"), opts)
}

func TestWaitThatWasCutShortSaysSo(t *testing.T) {
	r := recorded(t, lateSender, testrun.Simple+"job.0.library=none replay.until=600ns")
	want := "task 1 (on host1): receive 0-600 map[id:0 unfinished:true]"
	if got := describe(importTimeline(t, r, TimelineOptions{}).slices); !slices.Contains(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTimelinesAgreeWithTheTables(t *testing.T) {
	settings := []string{"", "host.costs=none host.slots=2", "job.0.library=none", "replay.until=90us", "replay.compute_scale=0.00003", "link.rate=7Gbps"}
	traces := []string{string(must(os.ReadFile("../testdata/agents.vef"))), string(must(os.ReadFile("../../samples/lulesh-8.vef")))}
	for seed := range 16 {
		w := must(randommpi.Write(rand.New(rand.NewPCG(uint64(seed), 0)), 3+seed%4, 200))
		var text bytes.Buffer
		must(0, w.Encode(t.Context(), &text))
		must(0, w.Close())
		traces = append(traces, text.String())
	}
	for i, trace := range traces {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			r := recorded(t, trace, settings[i%len(settings)])
			end := (*folder.Run)(r).End()
			checkAgainstTables(t, r, TimelineOptions{Arrows: true, CollectiveArrows: true, Until: end})
			checkAgainstTables(t, r, TimelineOptions{Arrows: true, Tasks: []int{0, 2}, From: end / 5, Until: end / 2})
			checkAgainstTables(t, r, TimelineOptions{Until: end})
		})
	}
}

// checkAgainstTables joins a run's tables in memory, and holds its timeline to them.
func checkAgainstTables(t *testing.T, run *analysis.Run, opts TimelineOptions) {
	t.Helper()
	r, got := (*folder.Run)(run), importTimeline(t, run, opts)
	if opts.Until == 0 {
		opts.Until = r.End()
	}
	ns := func(at unit.Time) int64 { return int64(min(max(r.OrEnd(at), opts.From), opts.Until)+500) / 1000 }
	hasTask := func(task int) bool { return opts.Tasks == nil || slices.Contains(opts.Tasks, task) }
	hasTime := func(at unit.Time) bool { return at >= opts.From && at <= opts.Until }
	balance := map[string]int64{} // what the tables have, less what the timeline has

	messages := map[int64]replay.Message{}
	must(0, folder.Scan(t.Context(), r, &folder.Messages, func(m *replay.Message) {
		messages[m.ID] = *m
		isDrawn := opts.Arrows && m.Kind == "p2p" || opts.CollectiveArrows
		if isDrawn && hasTask(m.SrcTask) && hasTask(m.DstTask) && hasTime(m.Issue) && hasTime(m.Finish) {
			balance[fmt.Sprintln("arrow", m.SrcTask, ns(m.Issue), m.DstTask, ns(m.Finish))]++
		}
	}))
	must(0, folder.Scan(t.Context(), r, &folder.Tasks, func(row *replay.Task) {
		if hasTask(row.Task) {
			balance[fmt.Sprintln("time of", row.Task)] += ns(row.Finish) - ns(row.Start)
		}
	}))
	must(0, folder.Scan(t.Context(), r, &folder.Waits, func(w *replay.Wait) {
		var peer, size any
		if m, has := messages[w.ID]; has && w.Kind == "send" {
			peer, size = float64(m.DstTask), float64(m.Bytes)
		} else if has && w.Kind == "receive" && r.OrEnd(w.End) >= m.Issue {
			peer, size = float64(m.SrcTask), float64(m.Bytes)
		}
		if hasTask(w.Task) && ns(w.Start) < ns(w.End) {
			balance[fmt.Sprintln(w.Kind, w.Task, ns(w.Start), ns(w.End), peer, size)]++
		}
	}))
	must(0, folder.Scan(t.Context(), r, &folder.Regions, func(v *replay.Visit) {
		if hasTask(v.Task) && ns(v.Start) < ns(v.End) {
			balance[fmt.Sprintln(v.Region, v.Occurrence, v.Task, ns(v.Start), ns(v.End), v.Depth)]++
		}
	}))

	taskOf := func(e *event) (task int) {
		must(fmt.Sscanf(e.track, "task %d", &task))
		return task
	}
	for _, ends := range got.arrows {
		balance[fmt.Sprintln("arrow", taskOf(ends[0]), ends[0].start, taskOf(ends[1]), ends[1].start)]--
	}
	for _, e := range got.slices {
		if path, isRegion := e.Args["region"].(string); isRegion {
			depth := 0
			for above := e.parent; above != nil; above = above.parent {
				depth++
			}
			balance[fmt.Sprintln(path, e.Args["occurrence"], taskOf(e), e.start, e.end, depth)]--
			continue
		}
		if e.start < e.end && e.parent != nil {
			t.Errorf("%+v lies within %+v", e, e.parent)
		}
		balance[fmt.Sprintln("time of", taskOf(e))] -= e.end - e.start
		var peer, size any
		switch e.Name {
		case "compute", "sent", "arrived":
			continue
		case "send":
			peer, size = e.Args["to"], e.Args["bytes"]
		case "receive":
			peer, size = e.Args["from"], e.Args["bytes"]
		case "progress":
		default:
			if e.Args["algorithm"] == nil {
				t.Errorf("%+v lacks its collective", e)
			}
		}
		balance[fmt.Sprintln(e.Name, taskOf(e), e.start, e.end, peer, size)]--
	}
	for what, missing := range balance {
		if missing != 0 {
			t.Errorf("with %+v, the timeline lacks %d of: %s", opts, missing, what)
		}
	}
}
