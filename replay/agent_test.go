package replay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

func annotated(lines ...string) string {
	return "\n#@ annotations 1\n#@ " + strings.Join(lines, "\n#@ ") + "\n#@ end"
}

// timeline lists the messages by finish, with their times in nanoseconds.
func (r *rows) timeline() (lines []string) {
	for _, m := range r.Messages {
		lines = append(lines, fmt.Sprintf("%d: %d>%d %d-%d after %d", m.ID, m.SrcTask, m.DstTask, m.Issue/ns, m.Finish/ns, m.ReleasedBy))
	}
	return lines
}

func wantTimeline(t *testing.T, r *rows, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, r.timeline()); diff != "" {
		t.Error(diff)
	}
}

// Task 2 computes for a millisecond. Its agent's first chain waits for a late
// request from task 0, and its second answers task 1 meanwhile.
const served = `
	0 0 3 100 0 50000 -1
	1 1 3 100 0 0 -1
	2 3 0 500 2 40 0
	3 3 1 500 2 40 1
	4 2 2 0 0 1000000 -1`

func TestAgentAnswersEachChainByItselfAndTakesNoSlot(t *testing.T) {
	tr := trace(t, 4, served+annotated("agent 3 2", "chains 3 0 1"))
	r := run(t, simple+"topology.hosts=3 replay.eager_limit=200", tr)
	wantTimeline(t, r, "1: 1>2 0-300 after -1", "3: 2>1 340-1040 after 1", "0: 0>2 50000-50300 after -1", "2: 2>0 50340-51040 after 0")
	if len(r.Tasks) != 3 || r.Tasks[2].Compute != unit.Millisecond || r.message(0, 3).SrcHost != 2 {
		t.Errorf("tasks: %+v", r.Tasks)
	}
	// Without annotations the agent is a fourth task, which answers in the order of the file.
	if m := run(t, simple, trace(t, 4, served)).message(0, 3); m.Issue != 50380*ns || m.SrcHost != 3 {
		t.Errorf("plain: %+v", m)
	}
}

func TestHandOffsAreFreeAndAreNotMessages(t *testing.T) {
	// Task 1 receives, and hands off to two chains at once. One sends; the other
	// computes and wakes a third by a marker, which hands back to the task.
	r := run(t, simple+"host.intra_latency=1us", trace(t, 3, `
		0 0 1 100 0 0 -1
		1 1 2 0 2 10 0
		2 2 0 100 2 0 1
		3 2 2 0 2 1000 1
		4 2 1 0 2 20 3
		5 1 0 100 2 0 4`+annotated("agent 2 1", "chains 2 0 1 2")))
	wantTimeline(t, r, "0: 0>1 0-300 after -1", "2: 1>0 310-610 after 0", "5: 1>0 1330-1630 after 0")
}

// Two barriers stand in opposite orders in the two agents' records, which only
// independent chains can finish.
func TestChainsAreInSeveralCollectivesAtOnce(t *testing.T) {
	text := "VEF3 4 0 1 2 4 0 1000\nC0 2 3\nG0 C0 6 2 0 0 0 0 -1\nG1 C0 6 2 0 0 0 10 -1\nG1 C0 6 3 0 0 0 20 -1\nG0 C0 6 3 0 0 0 5000 -1" +
		annotated("agent 2 0", "agent 3 1", "chains 2 0 1", "chains 3 0 1", "label G1 component=b class=5 group=8")
	r := run(t, simple+"job.0.class=1", load(t, text))
	var got []string
	for _, c := range r.Collectives {
		got = append(got, fmt.Sprintf("G%d task %d %d-%d", c.ID, c.Task, c.Entry/ns, c.Exit/ns))
	}
	// An empty message is one byte on the wire, so it takes 201 ns.
	if diff := cmp.Diff([]string{"G1 task 1 20-211", "G1 task 0 10-221", "G0 task 1 5000-5000", "G0 task 0 0-5201"}, got); diff != "" {
		t.Error(diff)
	}
	for _, m := range r.Messages {
		if got, want := fmt.Sprint(m.Class, " ", m.Component, " ", m.Group), []string{"1  -1", "5 b 8"}[m.Collective]; got != want {
			t.Errorf("message %d of G%d has the labels %q", m.ID, m.Collective, got)
		}
	}
}

func TestJobLastsAsLongAsItsAgents(t *testing.T) {
	tr := trace(t, 2, "0 1 1 0 0 7000 -1"+annotated("agent 1 0"))
	if r := run(t, simple, tr); r.Finishes[0] != 7000*ns || r.Summary.Makespan != 7000*ns {
		t.Errorf("finished at %v, with %+v", r.Finishes, r.Summary)
	}
	if r := run(t, simple+"replay.until=1us", tr); r.Finishes[0] != -1 || r.Summary.Status != replay.Limit {
		t.Errorf("finished at %v, with %+v", r.Finishes, r.Summary)
	}
}

func TestDeadlockNamesBlockedChains(t *testing.T) {
	r := run(t, simple, trace(t, 3, `
		0 0 2 8 2 0 1
		1 2 0 8 2 0 0
		2 2 1 8 0 0 -1
		3 2 1 8 2 0 0`+annotated("agent 2 1", "chains 2 0 1 2")))
	want := `deadlock: these tasks wait for messages that can never come
  t.vef:3: task 0 waits for message 1, which task 2 would send at line 4
  t.vef:4: task 2 (an agent of task 1) waits for message 0, which task 0 would send at line 3
  t.vef:6: task 2 (an agent of task 1) waits for message 0, which task 0 would send at line 3
`
	if r.Summary.Messages != 1 || r.Deadlock == nil || !strings.HasPrefix(r.Deadlock.Error(), want) {
		t.Errorf("%+v\n%v", r.Summary, r.Deadlock)
	}
}

// The marker's id equals the unused dependency id of its own record.
func TestAwaitedMarkerAfterAReceiveSetsNoTimer(t *testing.T) {
	r := run(t, simple, trace(t, 2, `
		1 0 1 100 0 0 -1
		2 1 1 0 2 0 1
		0 1 1 0 0 0 -1
		3 1 0 100 2 50 0`))
	wantTimeline(t, r, "1: 0>1 0-300 after -1", "3: 1>0 350-650 after 1")
}

func TestChainsDueTogetherGoInTheOrderOfTheFile(t *testing.T) {
	r := run(t, simple, trace(t, 3, `
		0 0 2 0 0 0 -1
		1 2 1 1000 2 0 0
		2 2 1 1000 2 0 0
		3 0 2 0 1 9000 0
		5 2 1 1000 2 0 3
		4 2 1 1000 2 0 3`+annotated("agent 2 0", "chains 2 0 1 1 0")))
	wantTimeline(t, r, "1: 0>1 0-1200 after -1", "2: 0>1 0-2200 after -1", "5: 0>1 9000-10200 after -1", "4: 0>1 9000-11200 after -1")
}
