package replay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

const us = unit.Microsecond

// On the simple fabric, a handshake is one byte on the wire.
const handshake = 201 * ns

// mpi is trace for an MPI program, with the calls of each rank that has any.
func mpi(t testing.TB, tasks int, records string, calls ...string) *vef.Trace {
	t.Helper()
	records += "\n#@ annotations 2\n#@ library mpi\n"
	for _, line := range calls {
		records += "#@ calls " + line + "\n"
	}
	return trace(t, tasks, records+"#@ end")
}

// lateReceive has rank 0 send so many bytes and end. Rank 1 computes for a time in nanoseconds, and then receives them.
func lateReceive(bytes, delay int) string {
	return fmt.Sprintf("0 0 1 %d 0 0 -1\n1 1 1 0 0 %d -1\n2 1 1 0 2 0 0", bytes, delay)
}

func TestRendezvousTakesItsHandshakes(t *testing.T) {
	const data = 300_200 * ns
	for _, flow := range []string{"", "transport.recovery=selective transport.ack_size=1 transport.window=none", "host.slots=1 transport.flow=message"} {
		r := run(t, simple+flow, mpi(t, 2, lateReceive(300_000, 0)))
		slack := unit.Time(0) // an ACK of the handshake before may be ahead on the link
		if strings.Contains(flow, "ack_size") {
			slack = 3 * ns
		}
		m := r.message(0, 0)
		if len(r.Messages) != 1 || r.Summary.Messages != 1 || m.Ideal != 2*handshake+data || m.Finish-m.Ideal > slack || m.ReceiverWait != 0 || m.Posted != -1 {
			t.Errorf("%s: %+v", flow, r.Messages)
		}
		if free := r.Tasks[0].Finish; free != m.Finish+handshake+m.AckWait || m.AckWait > slack || m.Held != free || r.Summary.Makespan != free {
			t.Errorf("%s: the sender is free at %v, after %+v", flow, free, m)
		}
		if slack == 0 && r.Summary.Packets != 300+3 {
			t.Errorf("%s: %d packets", flow, r.Summary.Packets)
		}
	}
}

func TestDataWaitsForALateReceiver(t *testing.T) {
	for name, tr := range map[string]*vef.Trace{
		"Recv":  mpi(t, 2, lateReceive(300_000, 50_000)),
		"Irecv": mpi(t, 2, lateReceive(300_000, 80_000), "1 p+0@50000 .*2"),
	} {
		r := run(t, simple, tr)
		m := r.message(0, 0)
		if m.Posted != 50*us || m.Start != 50*us+handshake || m.ReceiverWait != 50*us-handshake || m.SourceWait != m.ReceiverWait ||
			m.Finish != m.Ideal+m.ReceiverWait || m.Blamed != 0 {
			t.Errorf("%s: %+v", name, m)
		}
		want := replay.Wait{
			Task: 0, Kind: "send", ID: 0, End: m.Finish + handshake,
			LateReceiver: 50 * us, WaitedFor: 1, Collective: -1, Occurrence: -1,
		}
		if got := r.Waits[len(r.Waits)-1]; got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestEagerLimitsAreTheLibrarys(t *testing.T) {
	const inPlace = 256<<10 - 1 // UCX's rendezvous starts at 256 KiB
	for _, c := range []struct {
		settings, mode string
		limit          int
	}{
		{"", ".", inPlace}, {"", "r", inPlace}, {"", "i", 8 << 10}, {"", "b", 8 << 10}, {"job.0.library=openmpi-4.0", ".", inPlace},
		{"job.0.library=mpich", ".", 8 << 10}, {"host.messaging=psm2", ".", 64_000}, {"host.messaging=psm2", "i", 64_000},
		{"replay.eager_limit=100", ".", 100}, {"replay.eager_limit=100", "i", 100}, {"replay.eager_limit=100 job.0.role=background", ".", inPlace},
	} {
		for _, bytes := range []int{c.limit, c.limit + 1} {
			r := run(t, simple+c.settings, mpi(t, 2, lateReceive(bytes, 1e6), "0 "+c.mode))
			waited, held := r.message(0, 0).Start > 0, r.Tasks[0].Finish > 0
			if waited != (bytes > c.limit) || held != (waited && c.mode != "i" && c.mode != "b") {
				t.Errorf("%+v: %d bytes wait: %v, and hold their sender: %v", c, bytes, waited, held)
			}
		}
	}
	for settings, waits := range map[string]bool{"": true, "replay.eager_limit=none": true, "job.0.library=none": false} {
		if r := run(t, simple+settings, mpi(t, 2, lateReceive(0, 1e6), "0 s")); (r.Tasks[0].Finish > 1000*us) != waits {
			t.Errorf("%q: a synchronous send ends at %v", settings, r.Tasks[0].Finish)
		}
	}
}

func TestIsendOverlapsUntilItsWait(t *testing.T) {
	const complete = 100_200*ns + 3*handshake
	for waitAt, want := range map[int]unit.Time{0: complete + 500*us, 60_000: complete + 440*us, 200_000: 500 * us} {
		records := "0 0 1 100000 0 0 -1\n1 0 0 0 1 500000 0\n2 1 1 0 2 0 0"
		r := run(t, simple, mpi(t, 2, records, fmt.Sprintf("0 i w+0@%d .", waitAt)))
		if task := r.Tasks[0]; task.Finish != want || task.Compute != 500*us {
			t.Errorf("with the wait after %d ns: %+v, want the end at %v", waitAt, task, want)
		}
	}
}

// Rank 1 probes, computes for 7 us, starts the receive, computes for 40 us more, waits, and computes for 3 us.
func TestProbeWaitsOnlyForTheAnnouncement(t *testing.T) {
	const calls = "1 p+0@7000 m+0@40000 e"
	for bytes, want := range map[int]unit.Time{
		300_000: handshake + 7*us + handshake + 300_200*ns + 3*us,
		1000:    1200*ns + 50*us, // eager, so the probe finds it whole
	} {
		r := run(t, simple, mpi(t, 2, fmt.Sprintf("0 0 1 %d 0 0 -1\n1 1 1 0 2 50000 0", bytes), calls))
		if task := r.Tasks[1]; task.Finish != want || task.Compute != 50*us {
			t.Errorf("%d bytes: %+v, want the end at %v", bytes, task, want)
		}
	}
}

func TestAConnectionDeliversOneByOneBesideBareFlows(t *testing.T) {
	const four = "0 0 1 8000 0 0 -1\n1 0 1 8000 1 0 0\n2 0 1 8000 1 0 1\n3 0 1 8000 1 0 2\n4 1 1 0 2 0 3"
	flows := trace(t, 2, four+"\n#@ annotations 2\n#@ library none\n#@ end")
	for _, adapter := range []string{"", "transport.recovery=selective transport.window=none"} {
		r := run(t, simple+adapter, mpi(t, 2, four), flows)
		for id := range int64(4) {
			// The flows share the link packet by packet, so each ends in the last round of four.
			ordered, interleaved := unit.Time(id+1)*8*us+200*ns, unit.Time(29+id)*us+200*ns
			if a, b := r.message(0, id).Finish, r.message(1, id).Finish; a != ordered || b != interleaved {
				t.Errorf("%s: message %d ends at %v and %v, want %v and %v", adapter, id, a, b, ordered, interleaved)
			}
		}
	}
}

// Each rank posts its receive, starts its send and waits for both. Were rank 0's clearance to wait behind its
// own data, the two transfers would go one after the other.
func TestHandshakesPassWaitingData(t *testing.T) {
	const records = "0 0 1 1048576 0 0 -1\n1 1 0 1048576 0 10000 -1\n2 0 0 0 2 0 1\n3 1 1 0 2 0 0"
	const transfer = (1048576 + 256*26) * 80 * unit.Picosecond
	// The slack is for the handshakes, each of which may wait for a packet of data, and for the ACKs of go-back-n.
	for fabric, slack := range map[string]unit.Time{
		"": 1600 * ns, "transport.recovery=go-back-n": 3 * us, "host.throttle.messages=1": 1600 * ns,
	} {
		r := run(t, "host.costs=none "+fabric, mpi(t, 2, records, "0 p+1 i w-1 .", "1 p+0@10000 i w+1 ."))
		if over := r.Summary.Makespan - 10*us - transfer; over < 0 || over > slack {
			t.Errorf("%s: the exchange takes %v", fabric, r.Summary.Makespan)
		}
	}
}

func TestCollectivesWaitForTheirReceivers(t *testing.T) {
	const broadcast = "G0 C0 0 0 300000 0 0 0 -1\nG0 C0 0 1 0 300000 0 100000 -1"
	for library, start := range map[string]unit.Time{"auto": 100*us + handshake, "none": 0} {
		r := run(t, simple+"collectives.broadcast=linear job.0.library="+library, trace(t, 2, broadcast))
		if m := r.Messages[0]; m.Start != start || (r.Tasks[0].Finish == m.Finish+handshake) != (library == "auto") {
			t.Errorf("%s: %+v, and the root leaves at %v", library, m, r.Tasks[0].Finish)
		}
	}
}

func TestAPlainTraceIsAnsweredAtOnce(t *testing.T) {
	const whole = 2*handshake + 300_200*ns
	for settings, free := range map[string]unit.Time{"": 0, "replay.eager_limit=1kB": whole + handshake, "replay.eager_limit=1kB job.0.library=none": 300 * us} {
		r := run(t, simple+settings, trace(t, 2, lateReceive(300_000, 1e6)))
		if p := r.Protocols[0]; r.Tasks[0].Finish != free || !p.LacksCalls || p.Library == "openmpi" && r.message(0, 0).Finish != whole {
			t.Errorf("%q: %+v, and the sender is free at %v: %+v", settings, p, r.Tasks[0].Finish, r.message(0, 0))
		}
	}
}

func TestAutoTakesTheTracesLibrary(t *testing.T) {
	const waits, notes = "0 0 1 8 0 0 -1\n1 1 1 0 2 0 0", "\n#@ annotations 2\n%s\n#@ end"
	for text, want := range map[string]string{
		"0 0 1 8 0 0 -1": "none", waits: "openmpi", "G0 C0 6 0 0 0 0 0 -1\nG0 C0 6 1 0 0 0 0 -1": "openmpi",
		waits + fmt.Sprintf(notes, "#@ label 0 class=0"): "none", waits + fmt.Sprintf(notes, "#@ library none"): "none",
		waits + fmt.Sprintf(notes, "#@ library gasnet"): "gasnet", "0 0 1 8 0 0 -1" + fmt.Sprintf(notes, "#@ library mpi"): "openmpi",
	} {
		if got := run(t, "", trace(t, 2, text)).Protocols[0].Library; got != want {
			t.Errorf("%q has the library %s, want %s", text, got, want)
		}
	}
}

// Ranks 0 and 1 both send first. Rank 2's send to rank 0, and rank 3's to rank 2, only wait behind them.
func TestOnlyTheSendsOfADeadlockAreBuffered(t *testing.T) {
	r := run(t, simple, mpi(t, 4, `
		0 3 2 300000 0 0 -1
		1 2 0 300000 0 0 -1
		2 0 1 300000 0 0 -1
		3 1 0 300000 0 0 -1
		4 0 0 0 2 0 3
		5 0 0 0 2 0 1
		6 1 1 0 2 0 2
		7 2 2 0 2 0 0`))
	want := replay.Protocol{Library: "openmpi", BufferedSends: 2, FirstBufferedLine: 5}
	if r.Summary.Status != replay.Complete || r.Protocols[0] != want {
		t.Fatalf("%s: %+v", r.Summary.Status, r.Protocols[0])
	}
	if r.message(0, 2).Start > handshake || r.message(0, 3).Start > handshake || r.message(0, 1).Posted < 300*us || r.message(0, 0).Posted < 600*us {
		t.Errorf("got %+v", r.Messages)
	}
}

// Rank 0's Ssend cannot complete before rank 1 has computed for 1 ms, sent, and posted its receive. Rank 0 then computes as long.
func TestASynchronousSendIsNotBufferedIfAnotherCanBe(t *testing.T) {
	r := run(t, simple, mpi(t, 2, "0 0 1 8 0 0 -1\n1 1 0 300000 0 1000000 -1\n2 0 0 0 1 1000000 0\n3 0 0 0 2 0 1\n4 1 1 0 2 0 0", "0 s .*2"))
	if r.Protocols[0].BufferedSends != 1 || r.Tasks[0].Finish < 2000*us {
		t.Errorf("%+v: %+v", r.Protocols[0], r.Tasks[0])
	}
}

// Rank 2, through which a binomial broadcast would reach rank 3, enters it only after rank 3 has left.
func TestARankLeavesABroadcastEarlyUnderEveryLibrary(t *testing.T) {
	const records = "G0 C0 0 0 8 0 0 0 -1\nG0 C0 0 1 0 8 0 0 -1\nG0 C0 0 3 0 8 0 0 -1\n0 3 2 8 3 0 G0\nG0 C0 0 2 0 8 2 0 0"
	withAgent := load(t, "VEF3 5 1 1 1 4 0 1000\nC0 0 1 2 3\n"+records+"\n#@ annotations 1\n#@ agent 4 0\n#@ end")
	for _, library := range []string{"none", "openmpi", "openmpi-4.0", "mpich", "gasnet"} {
		traces := []*vef.Trace{trace(t, 4, records), mpi(t, 4, records)}
		if library != "none" {
			traces = append(traces, withAgent)
		}
		for i, tr := range traces {
			if r := run(t, "job.0.library="+library, tr); r.Summary.Status != replay.Complete {
				t.Errorf("%s, trace %d: %v", library, i, r.Deadlock)
			}
		}
	}
}

func TestWhatReliesOnBufferingEnds(t *testing.T) {
	for name, c := range map[string]struct {
		trace              *vef.Trace
		sends, collectives int64
	}{
		"a send to itself":          {mpi(t, 1, "0 0 0 300000 0 0 -1\n1 0 0 0 2 0 0"), 1, 0},
		"a send without a receive":  {mpi(t, 2, "0 0 1 300000 0 0 -1"), 1, 0},
		"a send that is only found": {mpi(t, 2, "0 0 1 300000 0 0 -1\n1 1 1 0 2 0 0", "1 e"), 1, 0},
		"a send across a barrier":   {mpi(t, 2, "0 0 1 300000 0 0 -1\nG0 C0 6 0 0 0 1 0 0\nG0 C0 6 1 0 0 0 0 -1\n1 1 1 0 2 0 0"), 1, 0},
		"receives in the other order": {
			mpi(t, 2, "0 0 1 300000 0 0 -1\n1 0 1 8 1 0 0\n2 1 1 0 2 0 1\n3 1 1 0 2 0 0"), 1, 0,
		},
		"a root that leaves first": {
			trace(t, 4, "G0 C0 0 0 900000 0 0 0 -1\nG0 C0 0 3 0 900000 0 0 -1\n0 3 1 8 3 0 G0\n1 3 2 8 1 0 0\n"+
				"G0 C0 0 1 0 900000 2 0 0\nG0 C0 0 2 0 900000 2 0 1"), 0, 1,
		},
		"a small reduce before a receive": {
			mpi(t, 2, "0 0 1 300000 0 0 -1\nG0 C0 1 0 0 8 1 0 0\nG0 C0 1 1 8 0 0 0 -1\n1 1 1 0 2 0 0"), 0, 1,
		},
		"an empty broadcast from rank 1": {trace(t, 2, "G0 C0 0 1 0 0 0 0 -1\n0 1 0 8 3 0 G0\nG0 C0 0 0 0 0 2 0 0"), 0, 1},
		"Isends that are waited for last": {
			mpi(t, 2, "0 0 1 300000 0 0 -1\n1 1 0 300000 0 0 -1\n2 0 0 0 2 0 1\n3 1 1 0 2 0 0", "0 i w+0 .", "1 i w+1 ."), 0, 0,
		},
	} {
		for _, fabric := range []string{simple, simpleWire} {
			r := run(t, fabric, c.trace)
			if p := r.Protocols[0]; r.Summary.Status != replay.Complete || p.BufferedSends != c.sends || p.BufferedCollectives != c.collectives {
				t.Errorf("%s on %s: %s with %+v\n%v", name, fabric, r.Summary.Status, p, r.Deadlock)
			}
		}
	}
}

func TestAMessageThatIsCutOffInItsHandshakeHasARow(t *testing.T) {
	r := run(t, simple+"replay.until=20us", mpi(t, 2, lateReceive(300_000, 50_000)))
	m := r.message(0, 0)
	if r.Summary.Status != replay.Limit || r.Summary.Unfinished != 1 || m.Issue != 0 || m.Start != -1 || m.Finish != -1 ||
		m.Ideal != 2*handshake+300_200*ns || m.ReceiverWait != 20*us-handshake {
		t.Errorf("%+v: %+v", r.Summary, m)
	}
	for _, fabric := range []string{simple, simpleWire} {
		r = run(t, fabric+"link.error_rate=1 transport.retries=1", mpi(t, 2, lateReceive(300_000, 0)))
		if r.Summary.Status != replay.Undelivered || r.Summary.Unfinished != 1 || !strings.Contains(r.Undelivered.Error(), "its handshake was lost") {
			t.Errorf("%s: %+v: %v", fabric, r.Summary, r.Undelivered)
		}
	}
}

// The cuts are closer together than any stage of a message is long, so they find it in each, from core to core.
func TestALoneMessageHasOneRowWhereverItIsCutOff(t *testing.T) {
	for _, settings := range []string{
		"", "replay.eager_limit=100", "host.slots=2", "host.slots=2 replay.eager_limit=100", "host.throttle.messages=1",
		"transport.recovery=selective transport.window=none", "costs.host_rate=4Gbps costs.duplex_rate=6Gbps host.adapter.service=100ns",
	} {
		tr := mpi(t, 2, lateReceive(1000, 0))
		whole := run(t, simpleWire+settings, tr).message(0, 0)
		if whole.Finish != whole.Ideal || whole.Cost == 0 {
			t.Errorf("%q: alone, it is %+v", settings, whole)
		}
		for until := 50 * ns; until < whole.Finish; until += 90 * ns {
			r := run(t, fmt.Sprint(simpleWire, settings, " replay.until=", until), tr)
			if r.Summary.Status != replay.Limit || r.Summary.Unfinished != 1 || len(r.Messages) != 1 {
				t.Fatalf("%q until %v: %+v with %+v", settings, until, r.Summary, r.Messages)
			}
			if m := r.Messages[0]; m.Finish != -1 || m.Ideal != whole.Ideal || m.Cost != whole.Cost || m.Delivered != r.Summary.Bytes {
				t.Fatalf("%q until %v: %+v, of %+v", settings, until, m, whole)
			}
		}
	}
}
