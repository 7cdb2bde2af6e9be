package replay_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

func TestIssueRule(t *testing.T) {
	r := run(t, simple, trace(t, 2, `
		5 1 0 100 2 50 0
		0 0 1 100 0 1000 -1
		1 0 1 100 0 400 -1
		2 0 0 0 1 2000 1
		3 0 1 100 1 3000 0
		4 0 1 100 1 10 2
		6 0 1 100 2 70 5
		7 1 0 100 2 5 0
		8 1 0 100 2 0 6`))
	for _, want := range []struct {
		why        string
		id         int64
		issue      unit.Time
		releasedBy int64
	}{
		{"an absolute time", 0, 1000, -1},
		{"an absolute time that has passed", 1, 1000, -1},
		{"after an earlier record than the last", 3, 4000, -1},
		{"after an earlier record, long ago", 4, 4000, -1},
		{"after a message from further down", 5, 1300 + 50, 0},
		{"after a message that came long ago", 6, 4000 + 70, -1},
		{"after the same message again", 7, 1350 + 5, 0},
		{"after a message that waited for two others at its source", 8, 4000 + 3*100 + 200, 6},
	} {
		if m := r.message(0, want.id); m.Issue != want.issue*ns || m.ReleasedBy != want.releasedBy {
			t.Errorf("%s: issued at %v, released by %d; want %v and %d", want.why, m.Issue, m.ReleasedBy, want.issue*ns, want.releasedBy)
		}
	}
	wantTasks := []replay.Task{
		{Task: 0, Host: 0, Compute: 4070 * ns, Finish: 4070 * ns},
		{Task: 1, Host: 1, Compute: 55 * ns, Wait: 4445 * ns, Finish: 4500 * ns},
	}
	if diff := cmp.Diff(wantTasks, r.Tasks); diff != "" {
		t.Error(diff)
	}
	if s := r.Summary; s.Status != replay.Complete || s.Messages != 8 || s.Bytes != 800 || s.Makespan != 4800*ns {
		t.Errorf("the marker is no message, and the last arrival ends the run: %+v", s)
	}
}

func TestMarkerNumberedLikeTheCollectiveBeforeIt(t *testing.T) {
	r := run(t, simple, trace(t, 2, `
		1 1 0 100 0 0 -1
		G0 C0 6 0 0 0 2 0 1
		G0 C0 6 1 0 0 1 0 1
		0 0 0 0 3 0 G0
		2 0 1 100 2 9 0`))
	if r.Summary.Status != replay.Complete || r.message(0, 2).Issue != r.Collectives[0].Exit+9*ns {
		t.Errorf("got %+v and %+v", r.Messages, r.Collectives)
	}
}

func TestComputeScaleAndStart(t *testing.T) {
	tr := trace(t, 2, "0 0 1 100 0 1000 -1\n1 1 1 0 2 500 0")
	for settings, want := range map[string]unit.Time{
		"": 1800, "replay.compute_scale=0": 300, "replay.compute_scale=2.5": 4050, "job.0.start=1us replay.compute_scale=2": 4300,
	} {
		if got := run(t, simple+settings, tr).Summary.Makespan; got != want*ns {
			t.Errorf("%q: makespan %v, want %v", settings, got, want*ns)
		}
	}
	r, _ := prepare("replay.compute_scale=1e9", trace(t, 1, "0 0 0 0 0 1000000000000 -1"))
	if _, err := r.Run(t.Context(), replay.Options{}); err == nil || !strings.Contains(err.Error(), "limit of 53 days") {
		t.Errorf("time past 2^62 ps: got %v", err)
	}
}

func TestEagerLimitHoldsTheSender(t *testing.T) {
	tr := trace(t, 2, "0 0 1 5000 0 0 -1\n1 0 1 10 1 100 0")
	for limit, want := range map[string]unit.Time{"none": 100, "5000": 100, "4999": 5100} {
		r := run(t, simple+"replay.eager_limit="+limit, tr)
		if got := r.message(0, 1).Issue; got != want*ns || r.Tasks[0].Wait != (want-100)*ns {
			t.Errorf("limit %s: the next send is at %v, want %v; %+v", limit, got, want*ns, r.Tasks[0])
		}
	}
}

func TestMessagesWithinAHost(t *testing.T) {
	r := run(t, simple+"host.slots=3 host.intra_rate=4Gbps host.intra_latency=30ns", trace(t, 3, `
		0 0 1 1000 0 0 -1
		1 0 0 500 1 0 0
		2 2 1 1000 0 0 -1`))
	for id, want := range [][2]unit.Time{{2030, 0}, {3030, 2000}, {2030, 0}} {
		if m := r.message(0, int64(id)); m.Finish != want[0]*ns || m.SourceWait != want[1]*ns || m.Ideal != m.Finish-m.SourceWait {
			t.Errorf("got %+v, want finish and wait %v ns", m, want)
		}
	}
	if s := r.Summary; s.Packets != 0 || s.Messages != 3 || s.Bytes != 2500 {
		t.Errorf("got %+v", s)
	}
}

func TestPlacement(t *testing.T) {
	const fabric = "topology.kind=single-switch topology.hosts=4 host.slots=2 "
	tr := trace(t, 4, "0 0 0 0 0 0 -1")
	hosts := func(settings string) (hosts []int) {
		for _, task := range run(t, fabric+settings, tr, tr).Tasks {
			hosts = append(hosts, task.Host)
		}
		return hosts
	}
	for settings, want := range map[string][]int{
		"":                                       {0, 0, 1, 1, 2, 2, 3, 3},
		"job.0.placement=spread":                 {0, 1, 2, 3, 0, 1, 2, 3},
		"job.1.hosts=2,0":                        {1, 1, 3, 3, 2, 2, 0, 0},
		"job.0.hosts=0-2 job.0.placement=spread": {0, 1, 2, 0, 1, 2, 3, 3},
	} {
		if got := hosts(settings); !slices.Equal(got, want) {
			t.Errorf("%q: hosts %v, want %v", settings, got, want)
		}
	}
	const random = "job.0.placement=random job.1.placement=random seed="
	if a, again, b := hosts(random+"1"), hosts(random+"1"), hosts(random+"2"); !slices.Equal(a, again) || slices.Equal(a, b) ||
		!slices.Equal(slices.Sorted(slices.Values(a)), []int{0, 0, 1, 1, 2, 2, 3, 3}) {
		t.Errorf("random placements: %v, %v and %v", a, again, b)
	}
	for settings, want := range map[string]string{
		fabric:                     "has 9 tasks, but its 4 hosts have only 8 free slots at host.slots=2: raise host.slots",
		fabric + "job.0.hosts=3-7": "job.0.hosts lists host 7, but the fabric has hosts 0 to 3",
		"job.1.start=1us":          "job.1 has settings, but the last trace is job.0",
	} {
		if _, err := prepare(settings, trace(t, 9, "0 0 0 0 0 0 -1")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", settings, err, want)
		}
	}
}

func TestJobsOnDisjointPathsKeepTheirSoloTimes(t *testing.T) {
	tr, err := vef.LoadFile(t.Context(), "../samples/lulesh-8.vef")
	if err != nil {
		t.Fatal(err)
	}
	defer tr.Close()
	const fabric = "topology.kind=single-switch topology.hosts=16 "
	solo := run(t, fabric, tr)
	for _, settings := range []string{"", "job.0.hosts=0,2,4,6,8,10,12,14"} {
		// The second job is late, so a message of the first would release it early.
		both := run(t, fabric+"job.1.start=3ms job.1.class=2 "+settings, tr, tr)
		for _, want := range solo.Messages {
			a, b := both.message(0, want.ID), both.message(1, want.ID)
			if a.Finish != want.Finish || b.Finish != want.Finish+3*unit.Millisecond || b.Class != 2 {
				t.Fatalf("%q: alone %+v\ntogether %+v\nand %+v", settings, want, a, b)
			}
		}
	}
}

// collectiveLines returns one collective in which the last task is 1 ms late.
func collectiveLines(id int, op vef.Op, tasks, root, bytes int) (text string) {
	for task := range tasks {
		send, recv, isRoot := bytes, 0, task == root
		switch {
		case op == vef.Barrier:
			send = 0
		case op == vef.Allreduce:
			recv = bytes
		case op == vef.Allgather, op == vef.Gather && isRoot:
			recv = bytes * tasks
		case op == vef.Scatter && isRoot:
			send, recv = bytes*tasks, bytes
		case op == vef.Broadcast && !isRoot, op == vef.Reduce && isRoot, op == vef.Scatter:
			send, recv = 0, bytes
		}
		text += fmt.Sprintf("G%d C0 %d %d %d %d 0 %d -1\n", id, op, task, send, recv, (task+1)/tasks*1_000_000)
	}
	return text
}

func TestEveryAlgorithmCompletesAndWaitsForALateRank(t *testing.T) {
	for op, algorithms := range map[vef.Op]string{
		vef.Broadcast: "linear binomial ring", vef.Reduce: "linear binomial rabenseifner",
		vef.Allreduce: "linear binomial recursive-doubling ring rabenseifner", vef.Gather: "linear binomial", vef.Scatter: "linear binomial",
		vef.Allgather: "linear recursive-doubling ring bruck", vef.Barrier: "linear binomial recursive-doubling dissemination",
		vef.Alltoall: "linear pairwise bruck",
	} {
		for _, algorithm := range strings.Fields(algorithms) {
			for _, tasks := range []int{1, 3, 7, 8} {
				root := tasks / 2
				if op == vef.Broadcast || op == vef.Scatter {
					root = tasks - 1
				}
				tr := trace(t, tasks, collectiveLines(0, op, tasks, root, 5000))
				r := run(t, fmt.Sprintf("job.0.library=none collectives.%v=%s replay.eager_limit=%d", op, algorithm, tasks%2*5000), tr)
				if r.Summary.Status != replay.Complete || len(r.Collectives) != tasks || (len(r.Messages) == 0) != (tasks == 1) {
					t.Fatalf("%v, %s, %d tasks: %+v", op, algorithm, tasks, r.Summary)
				}
				for _, c := range r.Collectives {
					held := c.Task == root || op != vef.Reduce && op != vef.Gather
					if held && c.Exit < unit.Millisecond || c.Algorithm != algorithm || op.HasRoot() && c.RootTask != root {
						t.Errorf("%d tasks: %+v", tasks, c)
					}
				}
			}
		}
	}
}

func TestRingAllreduceTime(t *testing.T) {
	tr := trace(t, 4, collectiveLines(0, vef.Allreduce, 4, 0, 40_000))
	for protocol, handshakes := range map[string]unit.Time{"job.0.library=none": 0, "replay.eager_limit=1kB": 3} {
		r := run(t, simple+"collectives.allreduce=ring replay.compute_scale=0 "+protocol, tr)
		if want := 2 * 3 * (10_200*ns + handshakes*handshake); r.Summary.Makespan != want || r.Messages[0].Kind != "allreduce" {
			t.Errorf("%s: makespan %v, want %v; %+v", protocol, r.Summary.Makespan, want, r.Messages[0])
		}
	}
}

func TestAlltoallTotalIsSplitAmongThePeers(t *testing.T) {
	r := run(t, simple, trace(t, 3, "G0 C0 7 0 1001 1 0 0 -1\nG0 C0 7 1 0 1 0 0 -1\nG0 C0 7 2 30 0 0 0 -1"))
	got := map[[2]int]unit.Size{}
	for _, m := range r.Messages {
		got[[2]int{m.SrcTask, m.DstTask}] = m.Bytes
	}
	if diff := cmp.Diff(map[[2]int]unit.Size{{0, 1}: 501, {0, 2}: 500, {1, 0}: 0, {1, 2}: 0, {2, 0}: 30, {2, 1}: 30}, got); diff != "" {
		t.Error(diff)
	}
}

func TestDeadlockNamesTasksLinesAndWhatTheyAwait(t *testing.T) {
	tr := trace(t, 3, `
		0 0 1 8 2 0 1
		1 1 0 8 2 0 0
		G0 C0 6 0 0 0 1 0 0
		G0 C0 6 1 0 0 1 0 1
		G0 C0 6 2 0 0 0 0 -1`)
	ideal, err := replay.Ideal(t.Context(), tr, replay.Options{})
	if err != nil {
		t.Fatal(err)
	}
	besideAnotherJob := run(t, "replay.until=1ms", tr, trace(t, 2, "0 0 1 9000000000 0 0 -1"))
	for _, r := range []*replay.Result{ideal, run(t, "", tr).Result, besideAnotherJob.Result} {
		for _, want := range []string{
			"t.vef:3: task 0 waits for message 1, which task 1 would send at line 4",
			"t.vef:4: task 1 waits for message 0, which task 0 would send at line 3",
			"t.vef:7: task 2 waits in barrier G0",
		} {
			if r.Summary.Status != replay.Deadlock || !strings.Contains(strings.ReplaceAll(r.Deadlock.Error(), "job 0, ", ""), want) {
				t.Errorf("status %s, report %v\nwant %s", r.Summary.Status, r.Deadlock, want)
			}
		}
	}
}

func TestCollectiveBytesPastInt64AreAnError(t *testing.T) {
	var text string
	for id := range 40 {
		text += collectiveLines(id, vef.Allreduce, 128, 0, 1<<50)
	}
	if _, err := replay.Ideal(t.Context(), trace(t, 128, text), replay.Options{}); err == nil || !strings.Contains(err.Error(), "more than 2^63 bytes") {
		t.Errorf("got %v", err)
	}
}

func TestMeasuredWindow(t *testing.T) {
	r := run(t, simple+"job.0.library=none replay.warmup=5us replay.until=15us", trace(t, 2, `
		0 0 1 1000 0 0 -1
		1 0 1 1000 0 6000 -1
		2 0 1 90000 0 10000 -1
		3 0 1 1000 0 20000 -1
		G0 C0 6 1 0 0 0 100 -1
		G0 C0 6 0 0 0 1 0 3`))
	// The long message's packets arrive at 11.2, 12.2, 13.2 and 14.2 us, and a fifth has started.
	want := replay.Summary{
		Status: replay.Limit, Makespan: 15000 * ns, Measured: 10000 * ns, Messages: 1, Unfinished: 1, Bytes: 5000, Packets: 6, PacketHops: 12,
		Energy: 4 * 10e-6, RelativeEnergy: 1, // four ports of 1 W
	}
	if diff := cmp.Diff(want, r.Summary); diff != "" {
		t.Error(diff)
	}
	if m := r.Messages[len(r.Messages)-1]; len(r.Messages) != 4 || m.ID != 2 || m.Finish != -1 || m.Delivered != 4000 {
		t.Errorf("the unfinished message must come last: %+v", r.Messages)
	}
	if a, b := r.Tasks[0], r.Tasks[1]; a.Finish != -1 || a.Compute != 15000*ns || b.Wait != 14900*ns || r.Collectives[0].Exit != -1 {
		t.Errorf("got %+v and %+v", r.Tasks, r.Collectives)
	}
}

func pingPong(t *testing.T, messages int64) *vef.Trace {
	w, _ := vef.NewWriter(2)
	defer w.Close()
	for id := range messages {
		r := vef.Record{ID: id, Task: int(id % 2), Dst: int(1 - id%2), Bytes: 8, Dep: vef.AfterReceive, DepID: id - 1}
		if id == 0 {
			r.Dep = vef.AtTime
		}
		if err := w.Write(r); err != nil {
			t.Fatal(err)
		}
	}
	path := t.TempDir() + "/ping.vef"
	if err := w.Save(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	tr, err := vef.LoadFile(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tr.Close() })
	return tr
}

func TestCancellingKeepsWhatHasHappened(t *testing.T) {
	r, _ := prepare(simple, pingPong(t, 100_000))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var messages []replay.Message
	result, err := r.Run(ctx, replay.Options{Messages: appendTo(&messages), Progress: func(unit.Time, float64) { cancel() }})
	if err != nil {
		t.Fatal(err)
	}
	if s := result.Summary; s.Status != replay.Interrupted || s.Messages != int64((s.Makespan-1)/(208*ns)) || int64(len(messages)) != s.Messages+1 {
		t.Errorf("%d rows with %+v", len(messages), s)
	}
}

// The live heap is a count of bytes, so unlike a time it can be tested.
func TestLiveMemoryDoesNotFollowTheTrace(t *testing.T) {
	if testing.Short() {
		t.Skip("replays two million messages")
	}
	liveBytes := func(messages int64) (live int64) {
		t.Run(fmt.Sprint(messages), func(t *testing.T) {
			r, _ := prepare("", pingPong(t, messages))
			_, err := r.Run(t.Context(), replay.Options{Messages: func([]replay.Message) error { return nil }, Progress: func(_ unit.Time, done float64) {
				if done > 0.8 && live == 0 {
					var stats runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&stats)
					live = int64(stats.HeapAlloc)
				}
			}})
			if err != nil || live == 0 {
				t.Fatal(err, live)
			}
		})
		return live
	}
	const short, long = 400_000, 2_000_000
	if growth := liveBytes(long) - liveBytes(short); growth > long-short {
		t.Errorf("%d more messages keep %d more bytes: over one each", long-short, growth)
	}
}

func TestBackgroundJobIsNeitherScaledNorHeld(t *testing.T) {
	tr := trace(t, 2, "0 0 1 5000 0 1000 -1\n1 0 1 5000 0 2000 -1")
	r := run(t, simple+"replay.compute_scale=0.5 replay.eager_limit=100 job.1.role=background", tr, tr)
	for job, want := range [][2]unit.Time{{500 * ns, 5500 * ns}, {1000 * ns, 2000 * ns}} {
		if got := [2]unit.Time{r.message(job, 0).Issue, r.message(job, 1).Issue}; got != want {
			t.Errorf("job %d issues at %v, want %v", job, got, want)
		}
	}
}
