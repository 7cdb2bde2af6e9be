package replay_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// randomProgram returns messages whose dependencies all point back, so they
// cannot deadlock, and their makespan on an ideal network by the issue rule.
func randomProgram(r *rand.Rand, tasks, records int) (text string, makespan unit.Time) {
	var (
		lines        strings.Builder
		issued       = make([]unit.Time, records)
		previous     = make([]unit.Time, tasks)
		own, inbound = make([][]int, tasks), make([][]int, tasks)
	)
	for id := range records {
		src, dst, time := r.IntN(tasks), r.IntN(tasks), r.IntN(3)*r.IntN(500)
		dep, depID, due := 0, -1, unit.Time(time)*ns
		if choice := r.IntN(3); choice == 1 && len(own[src]) > 0 {
			dep, depID = 1, own[src][r.IntN(len(own[src]))]
			due += issued[depID]
		} else if choice == 2 && len(inbound[src]) > 0 {
			dep, depID = 2, inbound[src][r.IntN(len(inbound[src]))]
			due += max(previous[src], issued[depID])
		}
		previous[src] = max(previous[src], due)
		issued[id], own[src], inbound[dst] = previous[src], append(own[src], id), append(inbound[dst], id)
		fmt.Fprintln(&lines, id, src, dst, r.IntN(2)*r.IntN(30_000), dep, time, depID)
	}
	return lines.String(), slices.Max(previous)
}

func TestIdealRunFollowsTheIssueRule(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		tasks := 1 + r.IntN(6)
		text, want := randomProgram(r, tasks, 60)
		got, err := replay.Ideal(t.Context(), trace(t, tasks, text), replay.Options{})
		if err != nil || got.Summary.Makespan != want || got.Summary.Status != replay.Complete {
			t.Fatalf("seed %d: %+v (%v), want a makespan of %v", seed, got.Summary, err, want)
		}
	}
}

// The jobs are large enough for the engine to use its threads.
func TestRowsAreOrderedConsistentAndTheSameOnAnyThreads(t *testing.T) {
	const tasks = 60
	for seed, settings := range []string{
		"",
		"routing.algorithm=ecmp switch.architecture=voq queues.scheme=dbbm replay.eager_limit=8KiB",
		"host.slots=2 job.0.placement=spread job.1.placement=random job.1.start=5us transport.flow=pair host.latency=1us",
		"replay.until=60us series.max_rows=2000",
		"host.slots=4 host.throttle.messages=2 host.throttle.cores=2 switch.architecture=hierarchical job.1.class=1 qos.scheduler=dtable energy.idle=1us",
	} {
		if testing.Short() && seed < 3 { // under the race detector
			continue
		}
		text, _ := randomProgram(rand.New(rand.NewPCG(uint64(seed), 0)), tasks, 2000)
		for op := range vef.Alltoall + 1 {
			text += collectiveLines(int(op), op, tasks, 7, 1000<<(seed%3))
		}
		tr := trace(t, tasks, text)
		settings += " topology.radix=8 topology.levels=3 link.delay=1us packet.mtu=1KiB"
		want := runOn(t, 1, settings, tr, tr)
		checkRows(t, want)
		for _, threads := range []int{2, 5} {
			if got := runOn(t, threads, settings, tr, tr); !reflect.DeepEqual(want, got) {
				t.Errorf("%q: %d threads give other rows than one", settings, threads)
			}
		}
	}
}

func checkRows(t *testing.T, r *rows) {
	byID := map[[2]int64]replay.Message{}
	var bytes unit.Size
	for _, m := range r.Messages {
		byID[[2]int64{int64(m.Job), m.ID}] = m
		bytes += m.Delivered
	}
	if len(byID) != len(r.Messages) || int64(len(byID)) != r.Summary.Messages+r.Summary.Unfinished || bytes != r.Summary.Bytes {
		t.Errorf("%d rows with %d ids and %d bytes: %+v", len(r.Messages), len(byID), bytes, r.Summary)
	}
	if !slices.IsSortedFunc(r.Messages, func(a, b replay.Message) int {
		return cmp.Or(cmp.Compare(uint64(a.Finish), uint64(b.Finish)), a.Job-b.Job, cmp.Compare(a.ID, b.ID))
	}) {
		t.Error("the messages are out of order")
	}
	for _, m := range r.Messages {
		if m.Cost < 0 || m.Cost > m.Ideal || m.HostWait < 0 || m.Finish >= 0 && m.HostWait > m.SourceWait-m.ReceiverWait {
			t.Fatalf("the hosts' parts of %+v exceed their wholes", m)
		}
		cause, ok := byID[[2]int64{int64(m.Job), m.ReleasedBy}]
		if m.ReleasedBy >= 0 && (!ok || cause.SrcTask != m.SrcTask && (cause.DstTask != m.SrcTask || cause.Finish > m.Issue)) {
			t.Fatalf("%+v\nis released by %+v", m, cause)
		}
	}
}
