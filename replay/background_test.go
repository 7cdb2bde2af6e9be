package replay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

const beside = simple + "job.1.role=background "

// computing is an application that sends nothing, and ends after so many nanoseconds.
func computing(nanoseconds int) string {
	return fmt.Sprintf("0 0 0 0 0 %d -1", nanoseconds)
}

// issues returns the nanoseconds at which a job issued its messages, by id.
func (r *rows) issues(job int) (times []unit.Time) {
	messages := slices.DeleteFunc(slices.Clone(r.Messages), func(m replay.Message) bool { return m.Job != job })
	slices.SortFunc(messages, func(a, b replay.Message) int { return int(a.ID - b.ID) })
	for _, m := range messages {
		times = append(times, m.Issue/ns)
	}
	return times
}

// On this fabric a lone message takes 200 ns and 1 ns a byte, and the shortest link delay is 100 ns. That is the least
// time from the end of one pass to the next.
func TestABackgroundJobRepeatsAtItsOwnPace(t *testing.T) {
	for name, c := range map[string]struct {
		records, settings string
		want              []unit.Time
	}{
		"an open loop keeps its gaps":   {"0 0 1 100 0 0 -1\n1 0 1 100 0 1000 -1\n2 1 0 100 0 2000 -1", "", []unit.Time{0, 1000, 2000, 3000, 4000, 5000, 6000}},
		"times may be relative":         {"0 0 1 100 0 0 -1\n1 0 1 100 1 2000 0", "", []unit.Time{0, 2000, 4000, 6000}},
		"a window is the period":        {"0 0 1 100 0 1500 -1\n#@ annotations 2\n#@ window 1000000 3000000\n#@ end", "", []unit.Time{1500, 3500, 5500}},
		"the first silence comes once":  {"0 0 1 100 0 3000 -1\n1 0 1 100 0 4000 -1", "", []unit.Time{3000, 4000, 5000, 6000}},
		"passes count from its start":   {"0 0 1 100 0 0 -1\n1 0 1 100 0 1000 -1", "job.1.start=2700ns", []unit.Time{2700, 3700, 4700, 5700}},
		"a burst waits for its arrival": {"0 0 1 2000 0 0 -1", "", []unit.Time{0, 2300, 4600}},
		"a closed loop goes round":      {"0 0 1 1000 0 0 -1\n1 1 0 1000 2 0 0\n2 0 0 0 2 0 1", "", []unit.Time{0, 1200, 2500, 3700, 5000, 6200}},
		"nothing to send":               {"0 0 0 0 0 10 -1", "", nil},
		"too late":                      {"0 0 1 100 0 0 -1", "job.1.start=1ms", nil},
	} {
		r := run(t, beside+c.settings, trace(t, 1, computing(6500)), trace(t, 2, c.records))
		if got := r.issues(1); !slices.Equal(got, c.want) {
			t.Errorf("%s: issued at %v, want %v", name, got, c.want)
		}
		if s := r.Summary; s.Status != replay.Complete || s.Makespan != 6500*ns || r.Last.Job != 0 || r.Finishes[1] != -1 {
			t.Errorf("%s: %+v, last %+v, finishes %v", name, s, r.Last, r.Finishes)
		}
	}
}

func TestTheRunEndsWithTheApplications(t *testing.T) {
	long := trace(t, 2, "0 0 1 1000000 0 0 -1\n1 0 1 8 0 9000000 -1")
	first, second := trace(t, 1, computing(1000)), trace(t, 2, "0 0 1 3000 0 2000 -1") // which arrives at 5,200 ns
	for _, until := range []string{"", "replay.until=5250ns", "replay.until=1s"} {
		r := run(t, beside+until, first, long, second)
		if s := r.Summary; s.Status != replay.Complete || s.Makespan != 5200*ns || s.Unfinished != 1 || s.Measured > 5300*ns {
			t.Errorf("%q: %+v", until, s)
		}
	}
	if s := run(t, beside+"replay.until=5us", first, long, second).Summary; s.Status != replay.Limit {
		t.Errorf("cut short: %+v", s)
	}
	for _, alone := range []string{"job.0.role=idle", "job.0.role=background"} {
		r := run(t, beside+alone, first, long)
		if r.Summary.Makespan != 9000208*ns || len(r.issues(1)) != 2 || r.Repeats[1].Passes != 0 {
			t.Errorf("%s: %+v, %+v", alone, r.Summary, r.Repeats)
		}
	}
}

// The background's first pass is long over when the application sends. It takes 40% of the link in packets of 400 ns.
func TestAnApplicationMeetsALaterPass(t *testing.T) {
	load := trace(t, 2, "0 0 1 400 0 0 -1\n1 0 1 400 0 1000 -1")
	r := run(t, beside+"host.slots=2 job.0.placement=spread job.1.placement=spread topology.hosts=2", trace(t, 2, "0 0 1 600000 0 50000 -1"), load)
	if got, want := r.Summary.Makespan, (50000+600000/0.6)*ns; got < want-1500*ns || got > want+1500*ns {
		t.Errorf("the makespan is %v, want %v", got, want)
	}
}

// The large flow takes ten times its link. With at most three copies of it, the application gets a quarter or more.
func TestAnOverloadedLinkDoesNotHoldTheApplicationForEver(t *testing.T) {
	records := "0 0 1 20000 0 0 -1"
	for task := 1; task < 8; task++ {
		records += fmt.Sprintf("\n%d %[1]d %d 10 0 1000 -1", task, 2+task%6)
	}
	const settings = beside + "host.slots=2 job.0.placement=spread job.1.placement=spread topology.hosts=8 replay.until=5ms"
	r := run(t, settings, trace(t, 2, "0 0 1 500000 0 0 -1"), trace(t, 8, records))
	if s := r.Summary; s.Status != replay.Complete || s.Makespan < 2*500000*ns || s.Makespan > 4*500000*ns {
		t.Errorf("got %+v", s)
	}
	large := 0
	for _, m := range r.Messages {
		if m.Job == 1 && m.Bytes == 20000 {
			large++
		}
	}
	if got, want := r.Repeats[1], int64(r.Summary.Makespan/(2000*ns))+1; got.Passes != want || got.LeftOut != want-int64(large) {
		t.Errorf("%d large flows were sent, and %+v; want %d passes", large, got, want)
	}
}

func TestAnApplicationThatCannotEndStopsTheBackground(t *testing.T) {
	load := trace(t, 1, "0 0 0 100 0 0 -1\n1 0 0 100 0 100000 -1") // within its host, where nothing is lost
	const guard = beside + "replay.until=10s "
	r := run(t, guard, trace(t, 2, "0 0 1 8 2 0 1\n1 1 0 8 2 0 0"), load)
	if r.Summary.Status != replay.Deadlock || r.Repeats[1].Passes != 1 {
		t.Errorf("a deadlock: %+v, %+v", r.Summary, r.Repeats)
	}
	r = run(t, guard+"link.error_rate=1 transport.retries=1", trace(t, 2, "0 0 1 8 0 0 -1"), load)
	if r.Summary.Status != replay.Undelivered || !strings.Contains(r.Undelivered.Error(), "message 0, from host 0") || r.Summary.Makespan > unit.Second {
		t.Errorf("a flow that gives up: %+v, %v", r.Summary, r.Undelivered)
	}
}

// The background sends 2,000 B every 2 ms, which fills the link, and has priority.
func TestAStarvedApplicationEndsTheRun(t *testing.T) {
	const settings = beside + "host.slots=2 job.0.placement=spread job.1.placement=spread topology.hosts=2 " +
		"qos.scheduler=strict job.0.class=1 link.rate=8Mbps "
	load := trace(t, 2, "0 0 1 2000 0 0 -1\n1 0 1 2000 0 2000000 -1")
	r := run(t, settings, trace(t, 2, "0 0 1 100 0 500000 -1"), load)
	if r.Summary.Status != replay.Undelivered || !strings.Contains(r.Undelivered.Error(), "starves") || r.Summary.Makespan > 110*unit.Millisecond {
		t.Errorf("got %+v, %v", r.Summary, r.Undelivered)
	}
	if s := run(t, settings+"replay.until=300ms", trace(t, 2, "0 0 1 100 0 500000 -1"), load).Summary; s.Status != replay.Limit {
		t.Errorf("with a limit: %+v", s)
	}
}

// The answer comes at 3,000 ns, and the next pass 100 ns later, where the window would have it at 1,000.
func TestALoadThatWaitsForAClosedLoopIsReported(t *testing.T) {
	mix := trace(t, 2, "0 0 1 2800 0 0 -1\n1 1 1 0 2 0 0\n#@ annotations 2\n#@ window 0 1000000\n#@ end")
	if got, want := run(t, beside, trace(t, 1, computing(7000)), mix).Repeats[1], (replay.Repeats{Passes: 3, Paused: 2 * 2100 * ns}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// Each pass of a program with a rendezvous, a collective, an agent and groups is the first one, shifted in time.
func TestEveryPassIsLikeTheFirst(t *testing.T) {
	program := trace(t, 4, `0 0 1 300000 0 0 -1
		1 1 3 0 2 0 0
		2 3 2 50 2 0 1
		3 2 0 10 2 0 2
		4 0 0 0 2 0 3
		#@ annotations 2
		#@ library mpi
		#@ calls 0 .*2
		#@ calls 1 .
		#@ calls 2 .
		#@ label 0-2 component=loop group=0 per=2
		#@ agent 3 1
		#@ end`)
	collective := trace(t, 3, "G0 C0 2 0 9000 9000 0 0 -1\nG0 C0 2 1 9000 9000 0 0 -1\nG0 C0 2 2 9000 9000 0 0 -1")
	const settings = simpleWire + "topology.kind=mesh topology.dimensions=7 job.1.role=background job.2.role=background "
	application := trace(t, 1, computing(1500000))
	r := run(t, settings, application, program, collective)
	if diff := cmp.Diff(r, runOn(t, 3, settings, application, program, collective)); diff != "" {
		t.Errorf("with threads:\n%s", diff)
	}
	once := run(t, settings+"job.0.role=idle", application, program, collective)
	for job := 1; job <= 2; job++ {
		ofJob := func(r *rows) []replay.Message {
			return slices.DeleteFunc(slices.Clone(r.Messages), func(m replay.Message) bool { return m.Job != job || m.Finish < 0 })
		}
		first, all, ids := ofJob(once), ofJob(r), map[int64]bool{}
		if len(all) < 3*len(first) {
			t.Fatalf("job %d has %d messages, and %d in one pass", job, len(all), len(first))
		}
		period := all[len(first)].Finish - first[0].Finish
		for i, m := range all {
			pass, want := int64(i/len(first)), first[i%len(first)]
			shift := unit.Time(pass) * period
			if want.Group >= 0 {
				want.Group += 2 * pass
			}
			if want.Collective >= 0 {
				want.Collective += pass
			}
			if ids[m.ID] || m.Issue != want.Issue+shift || m.Finish != want.Finish+shift || m.Group != want.Group ||
				m.Component != want.Component || m.Collective != want.Collective {
				t.Fatalf("job %d, pass %d: got %+v, want %+v shifted by %v", job, pass, m, want, shift)
			}
			ids[m.ID] = true
		}
	}
}
