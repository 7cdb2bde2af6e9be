package replay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/replay"
)

// wantWaits compares a task's waits, with their times in nanoseconds.
func wantWaits(t *testing.T, r *rows, task int, want ...string) {
	t.Helper()
	var got []string
	for _, w := range r.Waits {
		if w.Task == task {
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s %d-%d, %d late for %d, G%d %s",
				w.Kind, w.Start/ns, w.End/ns, (w.LateSender+w.LateReceiver)/ns, w.WaitedFor, w.Collective, w.Region)))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func withRegions(lines ...string) string {
	return "\n#@ annotations 2\n#@ " + strings.Join(lines, "\n#@ ") + "\n#@ end"
}

// The reply is issued 300 ns into the wait, but nobody was late.
func TestAGetIsAllTransferAndItsReplyHasItsRegion(t *testing.T) {
	r := run(t, simple, trace(t, 3, `
		0 0 2 100 0 1000 -1
		1 2 0 500 2 0 0
		2 0 0 0 2 0 1
		3 1 1 0 0 9000 -1`+withRegions("agent 2 1", "region 0 get", "marks 0 +0=7@1000 .*2")))
	wantWaits(t, r, 0, "receive 1000-2000, 0 late for -1, G-1 get")
	if m := r.message(0, 1); m.Region != "get" || m.Occurrence != 7 {
		t.Errorf("%+v", m)
	}
}

func TestAnAgentThatComputesIsALateSender(t *testing.T) {
	r := run(t, simple, trace(t, 3, "0 0 2 100 0 0 -1\n1 2 0 500 2 5000 0\n2 0 0 0 2 0 1"+withRegions("agent 2 1")))
	wantWaits(t, r, 0, "receive 0-6000, 5300 late for 1, G-1")
}

// Task 2's agent grants task 0 a lock once task 1 has released it.
func TestALockIsAWaitForItsHolder(t *testing.T) {
	r := run(t, simple, trace(t, 4, `
		0 0 3 100 0 0 -1
		1 1 3 100 0 5000 -1
		2 3 3 0 2 0 0
		3 3 0 100 2 0 1
		4 0 0 0 2 0 3`+withRegions("agent 3 2")))
	wantWaits(t, r, 0, "receive 0-5600, 5000 late for 1, G-1")
}

// Each rank hands a barrier to its agent, and waits for that at once.
func TestAWaitForAnAgentsCollectiveIsAWaitAtThatCollective(t *testing.T) {
	r := run(t, simple, load(t, `VEF3 4 6 1 1 2 0 1000
		C0 2 3
		0 0 2 0 0 1000 -1
		1 1 3 0 0 8000 -1
		G5 C0 6 2 0 0 2 0 0
		G5 C0 6 3 0 0 2 0 1
		2 2 0 0 3 0 G5
		3 3 1 0 3 0 G5
		4 0 0 0 2 0 2
		5 1 1 0 2 0 3`+withRegions("agent 2 0", "agent 3 1", "region 0 sync", "marks 0 +0@1000 .*2")))
	wantWaits(t, r, 0, "receive 1000-8201, 7000 late for 1, G5 sync")
	for _, c := range r.Collectives {
		if want := []string{"sync", ""}[c.Task]; c.Region != want {
			t.Errorf("%+v", c)
		}
	}
}

// Task 2 enters during the transfer to task 1, which does not need it.
func TestABroadcastWaitsOnlyForTheMembersThatItNeeds(t *testing.T) {
	r := run(t, simple+"job.0.library=none collectives.broadcast=linear", trace(t, 3, `
		G0 C0 0 0 1000 0 0 2000 -1
		G0 C0 0 1 0 1000 0 0 -1
		G0 C0 0 2 0 1000 0 3000 -1`))
	wantWaits(t, r, 1, "broadcast 0-3200, 2000 late for 0, G0")
}

// Rank 0 enters a region, waits there for its send between two marks of the same offset, and computes on.
func TestMarksKeepTheirPlaceAmongTheCalls(t *testing.T) {
	r := run(t, simple, trace(t, 2, `
		0 0 1 300000 0 0 -1
		1 0 0 0 1 9000 0
		2 1 1 0 2 0 0`+withRegions("library mpi", "calls 0 i w+0@4000 .", "region 0 step", "region 1 wait in 0",
		"marks 0 . +0@1000 +1@3000 e - -@2000 .")))
	const acknowledged = 300_200 + 3*201
	wantWaits(t, r, 0, fmt.Sprintf("send 4000-%d, 0 late for -1, G-1 step/wait", acknowledged))
	var got []string
	for _, v := range r.Visits {
		got = append(got, fmt.Sprint(v.Region, " ", v.Depth, int64(v.Start/ns), int64(v.End/ns), int64(v.Compute/ns)))
	}
	want := []string{fmt.Sprint("step/wait 1 4000 ", acknowledged, " 0"), fmt.Sprint("step 0 1000 ", acknowledged+2000, " 5000")}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// Task 0 needs only task 1's block, but the pairwise algorithm makes it wait for task 2 as well, on any network.
func TestIdealNetworkKeepsTheAlgorithmAndTheScale(t *testing.T) {
	r, err := prepare(simple+"replay.compute_scale=2 job.0.start=1ms collectives.alltoallv=pairwise", trace(t, 3, `
		G0 C0 7 0 0 1 0 0 -1
		G0 C0 7 1 16 1 0 3000 -1
		G0 C0 7 2 8 1 0 10000 -1
		0 0 0 0 3 20000 G0`+withRegions("alltoallv G0 0 0 0", "alltoallv G0 8 0 8", "alltoallv G0 0 8 0")))
	if err == nil {
		_, err = r.Run(t.Context(), replay.Options{})
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, err := r.IdealTime(t.Context(), 0, replay.Options{}); got != 2*30*us || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}
