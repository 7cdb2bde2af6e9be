package vef_test

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/vef"
)

// Rank 0 posts a receive, starts two sends and waits for all three. Rank 1 probes for the first and answers.
// Then come an alltoallv and a reduce-scatter.
const (
	mpiRecords = `VEF3 2 6 1 2 4 0 1000
C0 0 1
0 0 1 100 4 9 -1
1 0 1 200 5 0 0
2 1 0 300 6 5 0
3 0 0 0 2 7 2
4 1 1 0 2 0 1
G0 C0 7 0 10 1 1 0 3
G0 C0 7 1 0 1 1 0 4
G1 C0 7 0 6 1 3 0 G0
G1 C0 7 1 4 1 3 0 G0
5 0 0 0 3 0 G1
`
	mpiNotes = `#@ annotations 2
#@ library mpi
#@ calls 0 p+2@4 i*2 w-2@1 w+1@2 .*4
#@ calls 1 m+0@5 es .*3
#@ alltoallv G0 99 10
#@ alltoallv G0 0*2
#@ reduce_scatter G1 4 6
#@ end
`
)

func TestCallsAreWrittenAsTheFormatSays(t *testing.T) {
	w := must(vef.NewWriter(2))
	defer w.Close()
	w.SetLibrary(vef.MPI)
	must(w.AddOpenPost(0, 1000)) // which is never matched
	post := must(w.AddOpenPost(0, 4000))
	must(0, w.Write(vef.Record{ID: 0, Dst: 1, Bytes: 100, TimePS: 9000, Mode: vef.Nonblocking}))
	must(0, w.Write(vef.Record{ID: 1, Dst: 1, Bytes: 200, Dep: vef.AfterSend, Mode: vef.Nonblocking}))
	must(0, w.AddEvent(1, vef.Event{Kind: vef.ReceiveProbed, ID: 0, OffsetPS: 5000}))
	must(0, w.Write(vef.Record{ID: 2, Task: 1, Bytes: 300, Dep: vef.AfterReceive, TimePS: 5000, Probe: true, Mode: vef.Synchronous}))
	w.MatchPost(post, 2)
	must(0, w.AddEvent(0, vef.Event{Kind: vef.Complete, ID: 0, OffsetPS: 1000}))
	must(0, w.AddEvent(0, vef.Event{Kind: vef.Complete, ID: 1, OffsetPS: 3000}))
	must(0, w.Write(vef.Record{ID: 3, Dep: vef.AfterReceive, DepID: 2, TimePS: 7000}))
	must(0, w.Write(vef.Record{ID: 4, Task: 1, Dst: 1, Dep: vef.AfterReceive, DepID: 1}))
	line := vef.Record{Collective: true, Op: vef.Alltoall, RecvBytes: 1}
	for _, part := range []struct {
		id, bytes, depID int64
		task             int
		dep              vef.Dep
	}{{0, 10, 3, 0, vef.AfterSend}, {0, 0, 4, 1, vef.AfterSend}, {1, 6, 0, 0, vef.AfterCollective}, {1, 4, 0, 1, vef.AfterCollective}} {
		line.ID, line.Bytes, line.DepID, line.Task, line.Dep = part.id, part.bytes, part.depID, part.task, part.dep
		must(0, w.Write(line))
	}
	must(0, w.Write(vef.Record{ID: 5, Dep: vef.AfterCollective, DepID: 1}))
	must(0, w.AddBlocks(vef.Alltoallv, 0, []int64{99, 10}))
	must(0, w.AddBlocks(vef.Alltoallv, 0, []int64{0, 0}))
	must(0, w.AddBlocks(vef.ReduceScatter, 1, []int64{4, 6}))
	for _, want := range []string{mpiRecords + mpiNotes, mpiRecords} {
		var text strings.Builder
		must(0, w.Encode(t.Context(), &text))
		if diff := cmp.Diff(want, text.String()); diff != "" {
			t.Error(diff)
		}
		w.OmitAnnotations()
	}
	must(0, w.AddEvent(0, vef.Event{OffsetPS: 5}))
	for i, err := range []error{
		w.AddEvent(0, vef.Event{OffsetPS: 4}), w.Write(vef.Record{ID: 6, TimePS: 4}), w.AddEvent(2, vef.Event{}),
		w.Write(vef.Record{ID: 6, Task: 1, Probe: true}), w.AddBlocks(vef.Alltoall, 0, []int64{1}),
	} {
		if err == nil {
			t.Errorf("misuse %d is accepted", i)
		}
	}
}

func stepsOf(trace *vef.Trace, task int) (steps []vef.Step) {
	for program := trace.Program(task); ; {
		var s vef.Step
		if program.Next(&s) != nil {
			return steps
		}
		steps = append(steps, s)
	}
}

func TestCallsReachTheSteps(t *testing.T) {
	byHand := strings.NewReplacer("i*2 ", "I\n#@ CALLS 0 i ", "es", "S.E", "mpi", "MPI").Replace(mpiNotes)
	for _, notes := range []string{mpiNotes, byHand} {
		trace := must(loadText(t, mpiRecords+notes))
		first, second := stepsOf(trace, 0), stepsOf(trace, 1)
		got := []any{
			trace.Library(), first[0].Events, first[1].Mode, first[2].Events, first[2].Mode,
			second[0].Events, second[0].Mode, second[0].Probe, second[1].Probe,
			first[3].Op, first[3].Call.Sends, first[3].Call.Receives, second[2].Call.Receives,
			first[4].Op, first[4].Call.Shares, first[4].Call.Bytes,
		}
		want := []any{
			vef.MPI, []vef.Event{{ID: 2, OffsetPS: 4000}}, vef.Nonblocking,
			[]vef.Event{{Kind: vef.Complete, OffsetPS: 1000}, {Kind: vef.Complete, ID: 1, OffsetPS: 3000}}, vef.Standard,
			[]vef.Event{{Kind: vef.ReceiveProbed, OffsetPS: 5000}}, vef.Synchronous, true, false,
			vef.Alltoallv, []vef.Block{{Peer: 1, Bytes: 10}}, []vef.Block{}, []vef.Block{{Peer: 0, Bytes: 10}},
			vef.ReduceScatter, []int64{4, 6}, int64(6),
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	if plain := must(loadText(t, mpiRecords)); plain.Library() != "" || plain.Annotated() || stepsOf(plain, 0)[3].Op != vef.Alltoall {
		t.Error("a plain trace has a library or an alltoallv")
	}
}

func TestBadCallsAreRefusedWithTheirLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"library mpi", "library pvm", `:14: there is no library "pvm"`},
		{"library mpi", "library none", ":15: no earlier line says #@ library mpi"},
		{"#@ end", "#@ library mpi\n#@ end", ":20: an earlier line already names"},
		{".*4", ".*3", ":15: task 0 has 6 records, but its calls list 5"},
		{".*4", ".*4 p+0", ":15: task 0 has 6 records, but its calls list 6, and must end with the last"},
		{".*4", ".*0", `:15: ".*0" must be an item`},
		{"p+2@4", "p2", `:15: the event "p2" lacks the signed change`},
		{"p+2@4", "p+2@x", `:15: the event "p+2@x" has a number`},
		{"p+2@4", "p-2", `:15: the event "p-2" leads to message id -2`},
		{"p+2@4", "p+2@10", ":15: an event lies beyond the time of its record, which is on line 3"},
		{"p+2@4 i*2 w-2", "p+1 i*2 w-1", ":15: task 0 posts a receive for message 1, which is not sent to it"},
		{"i*2", "i .", ":15: task 0 waits for its send of message 1, which is not an open"},
		{"w+1@2", "w+0", ":15: task 0 waits for its send of message 0, which is not an open"},
		{"w+1@2 .*4\n#@ calls 1 m+0@5", ".*4\n#@ calls 1 w+1", ":16: task 1 waits for its send of message 1"},
		{"i*2", "ei i", ":15: for the record of line 3: only a record that waits for a message can be a probe"},
		{"es", "s", ":16: task 1 receives message 0 as probed, which no probe"},
		{"es", "esb", `:16: "esb" is neither an event nor a record`},
		{".*3", ". s .", ":16: for the record of line 9: only a message has a send mode"},
		{"#@ alltoallv G0 0*2\n", "", ":18: the alltoallv G0 of line 17 has only 1 of its 2 rows"},
		{"0*2\n#@ reduce_scatter G1 4 6", "0*2\n#@ alltoallv G1 0 6", ":19: the alltoallv G1 of line 19 has only 1"},
		{"0*2", "0*3", ":18: there are more sizes than the trace's 2 tasks"},
		{"99 10", "99 11", ":17: in this alltoallv, task 0 has 11 bytes for the others, but 10 on line 8"},
		{"G1 4 6", "G1 6 4", ":19: in this reduce_scatter, task 0 has 4 bytes for the others, but 6"},
		{"G1 4 6", "G1 4", ":19: this reduce_scatter of 1 ranks must be an alltoall of as many"},
		{"G1 4 6", "G0 4 6", ":19: G0 already has its blocks"},
		{"G1 4 6", "G2 4 6", ":19: the trace has no collective G2"},
		{"G1 4 6", "G1", ":19: the line ends before the sizes"},
	} {
		if _, err := loadText(t, mpiRecords+strings.Replace(mpiNotes, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q for %q: got %v, want %s", c.new, c.old, err, c.want)
		}
	}
}

// A receive that is posted first and matched last lies in the temporary file by then.
func TestAPostIsMatchedLongAfterItWasSpooled(t *testing.T) {
	const sends = 400_000
	w := must(vef.NewWriter(2))
	defer w.Close()
	w.SetLibrary(vef.MPI)
	post := must(w.AddOpenPost(0, 0))
	for id := range int64(sends) {
		must(0, w.Write(vef.Record{ID: id, Dst: 1, Mode: vef.Nonblocking}))
		must(0, w.AddEvent(0, vef.Event{Kind: vef.Complete, ID: id}))
	}
	must(0, w.Write(vef.Record{ID: sends, Task: 1}))
	w.MatchPost(post, sends)
	must(0, w.Write(vef.Record{ID: sends + 1, Dep: vef.AfterReceive, DepID: sends}))
	in, out := io.Pipe()
	go func() { out.CloseWithError(w.Encode(t.Context(), out)) }()
	trace := must(vef.Load(t.Context(), in, "t.vef"))
	defer trace.Close()
	var s vef.Step
	must(0, trace.Program(0).Next(&s))
	if diff := cmp.Diff([]vef.Event{{Kind: vef.Post, ID: sends}}, s.Events); diff != "" {
		t.Error(diff)
	}
}
