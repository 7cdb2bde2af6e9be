package analysis

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

const ms = unit.Millisecond

// A program writes an MPI trace from its ranks' calls.
type program struct {
	out                   *vef.Writer
	ranks                 []programRank
	world                 int
	messages, collectives int64
}

type programRank struct {
	next   vef.Record // with its dependency and its computation so far
	region int
	around []int
}

func newProgram(t *testing.T, ranks int) *program {
	p := &program{out: must(vef.NewWriter(ranks)), ranks: make([]programRank, ranks)}
	t.Cleanup(func() { p.out.Close() })
	p.out.SetLibrary(vef.MPI)
	var all []int
	for rank := range p.ranks {
		p.ranks[rank], all = programRank{next: vef.Record{Task: rank}, region: vef.NoRegion}, append(all, rank)
	}
	p.world = must(p.out.AddCommunicator(all))
	return p
}

func (p *program) compute(rank int, time unit.Time) { p.ranks[rank].next.TimePS += int64(time) }

// computeAll has each rank compute for the usual time, and the slow one for its own.
func (p *program) computeAll(usual unit.Time, slowRank int, slow unit.Time) {
	for rank := range p.ranks {
		p.compute(rank, usual)
	}
	p.compute(slowRank, slow-usual)
}

func (p *program) send(rank, to int, bytes int64) (id int64) {
	r := &p.ranks[rank].next
	id, r.ID, r.Dst, r.Bytes = p.messages, p.messages, to, bytes
	must(0, p.out.Write(*r))
	p.messages, *r = id+1, vef.Record{Task: rank, Dep: vef.AfterSend, DepID: id}
	return id
}

func (p *program) receive(rank int, id int64) {
	p.send(rank, rank, 0)
	p.ranks[rank].next.Dep, p.ranks[rank].next.DepID = vef.AfterReceive, id
}

func (p *program) barrier() {
	for rank := range p.ranks {
		r := &p.ranks[rank].next
		r.Collective, r.Op, r.Comm, r.ID = true, vef.Barrier, p.world, p.collectives
		must(0, p.out.Write(*r))
		*r = vef.Record{Task: rank, Dep: vef.AfterCollective, DepID: p.collectives}
	}
	p.collectives++
}

// ring has each rank send to the next, and receive from the one before.
func (p *program) ring(bytes int64) {
	var ids []int64
	for rank := range p.ranks {
		ids = append(ids, p.send(rank, (rank+1)%len(p.ranks), bytes))
	}
	for rank, id := range ids {
		p.receive((rank+1)%len(p.ranks), id)
	}
}

// in has all ranks do the body in a region.
func (p *program) in(name string, body func()) {
	for rank := range p.ranks {
		r := &p.ranks[rank]
		r.around, r.region = append(r.around, r.region), must(p.out.AddRegion(name, r.region))
		must(0, p.out.AddMark(rank, vef.Mark{Region: r.region, Enter: true, OffsetPS: r.next.TimePS}))
	}
	body()
	for rank := range p.ranks {
		r := &p.ranks[rank]
		must(0, p.out.AddMark(rank, vef.Mark{Region: r.region, OffsetPS: r.next.TimePS}))
		r.around, r.region = r.around[:len(r.around)-1], r.around[len(r.around)-1]
	}
}

func (p *program) text() string {
	for rank := range p.ranks {
		p.send(rank, rank, 0)
	}
	var text strings.Builder
	must(0, p.out.Encode(context.Background(), &text))
	return text.String()
}

// explained replays the program, and checks what holds for any: the efficiencies multiply to the whole, and the parts
// of the time add up.
func (p *program) explained(t *testing.T, settings string) (*Explanation, *TaskTime) {
	t.Helper()
	e := must(recorded(t, p.text(), settings).Explain(t.Context(), 0, 10))
	tasks := &e.TaskTime[0]
	if f := tasks.Efficiency; f != nil {
		wantFigure(t, "the product", f.LoadBalance*f.Serialisation*f.Transfer, tasks.Compute/float64(e.Makespan))
		wantFigure(t, "the parallel efficiency", f.Parallel, f.LoadBalance*f.Communication)
	}
	wantFigure(t, "the waits", tasks.late()+tasks.Transfer+tasks.Unfinished, tasks.Wait)
	for _, r := range tasks.Regions {
		wantFigure(t, r.Region, r.Compute+r.late()+r.Transfer+r.Unfinished, r.Time)
	}
	return e, tasks
}

func wantFigure[A, B float64 | unit.Time](t *testing.T, what string, got A, want B) {
	t.Helper()
	if math.Abs(float64(got)-float64(want)) > 1e-9*math.Abs(float64(want)) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantFirstFinding(t *testing.T, e *Explanation, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(e.Findings[0], part) {
			t.Errorf("the first finding lacks %q:\n%s", part, e.Findings[0])
		}
	}
}

func TestOneSlowRank(t *testing.T) {
	p := newProgram(t, 4)
	for range 10 {
		p.computeAll(ms, 2, 3*ms)
		p.barrier()
	}
	e, tasks := p.explained(t, simple)
	wantFirstFinding(t, e, "would hardly help", "on an ideal one 30 ms",
		"load imbalance: task 2 (on host2) computes for 30 ms against a mean of 15 ms", "at collectives, above all for task 2")
	wantFigure(t, "load balance", tasks.Efficiency.LoadBalance, 0.5)
	wantFigure(t, "serialisation", tasks.Efficiency.Serialisation, 1.0)
	// The others leave each barrier up to 400 ns after task 2, whose messages they still need.
	if waited := tasks.LateTasks[0].WaitedFor; len(tasks.LateTasks) != 1 || math.Abs(waited-float64(3*20*ms)) > float64(3*10*400*ns) {
		t.Errorf("three tasks wait 20 ms each for task 2, but got %+v", tasks.LateTasks)
	}
}

// In a ring, the delay is passed from rank to rank, so each is waited for. Only the slow one adds to it.
func TestSlowRankIsFoundBehindThoseThatPassItsDelayOn(t *testing.T) {
	p := newProgram(t, 6)
	for range 50 {
		p.computeAll(ms, 4, 2*ms)
		p.ring(8)
	}
	e, tasks := p.explained(t, simple)
	wantFirstFinding(t, e, "load imbalance: task 4", "for late senders, above all for task 4")
	if len(tasks.LateTasks) < 5 {
		t.Errorf("the delay was not passed on: %+v", tasks.LateTasks)
	}
}

func TestLateReceiver(t *testing.T) {
	p := newProgram(t, 2)
	id := p.send(0, 1, 300_000)
	p.compute(0, 10*ms)
	p.compute(1, 10*ms)
	p.receive(1, id)
	e, tasks := p.explained(t, simple)
	wantFirstFinding(t, e, "would hardly help", "on an ideal one 20 ms", "serialisation", "for late receivers, above all for task 1")
	wantFigure(t, "the late receiver", 2*tasks.LateReceiver, 10*ms)
	// Both tasks wait for the CTS and the data, and the sender for the acknowledgement too.
	wantFigure(t, "transfer", 2*tasks.Transfer, 2*(201*ns+300_200*ns)+201*ns)
	wantFigure(t, "serialisation", tasks.Efficiency.Serialisation, 0.5)
}

func TestSerialChain(t *testing.T) {
	p := newProgram(t, 4)
	for rank := range 4 {
		p.compute(rank, ms)
		if rank < 3 {
			p.receive(rank+1, p.send(rank, rank+1, 800))
		}
	}
	e, tasks := p.explained(t, simple)
	wantFirstFinding(t, e, "it takes 4.003 ms, and on an ideal one 4 ms, so at most 0.1%",
		"serialisation: no task computes for more than 1 ms", "for late senders.")
	wantFigure(t, "load balance", tasks.Efficiency.LoadBalance, 1.0)
	wantFigure(t, "serialisation", tasks.Efficiency.Serialisation, 0.25)
	wantFigure(t, "late senders", 4*tasks.LateSender, (1+2+3)*ms+(0+1+2)*us)
	wantFigure(t, "transfer", 4*tasks.Transfer, 3*us)
}

func TestSlowLink(t *testing.T) {
	p := newProgram(t, 4)
	for range 10 {
		p.computeAll(100*us, 0, 100*us)
		p.ring(100_000)
		p.barrier()
	}
	e, tasks := p.explained(t, simple+"topology.kind=single-switch host.type.0.hosts=3 host.type.0.rate=800Mbps")
	wantFirstFinding(t, e, "could help", "on an ideal one 1 ms, so at most 90.9%", "Transfer is its largest loss",
		"A slow link", "host3", "runs at 800Mbps where others like it run at 8Gbps, and was sending for 10 ms")
	if got := tasks.Efficiency.Transfer; math.Abs(got*11-1) > 0.01 {
		t.Errorf("a step takes 0.1 ms of computation and 1 ms on the slow link, but the transfer efficiency is %v", got)
	}
}

func TestWhatTransferIsMadeOf(t *testing.T) {
	for want, c := range map[string]struct {
		bytes    int64
		settings string
	}{
		"is bare transfer": {200_000, ""},
		"is host costs":    {8, ""},
		"is congestion":    {100_000, twoLeaves + "job.0.hosts=0,5,1,6,2,7,3,8"},
	} {
		p := newProgram(t, 8)
		for range 10 {
			p.computeAll(100*ns, 0, 100*ns)
			p.ring(c.bytes)
		}
		e, _ := p.explained(t, c.settings)
		wantFirstFinding(t, e, "could help", want)
	}
}

// Each rank reduces half of 1 MB at 100 MB/s, which takes five times as long as sending both halves.
func TestReductionsAreNotPutDownToTheLinks(t *testing.T) {
	const allreduce = "VEF3 2 0 1 1 2 0 1000\nC0 0 1\nG0 C0 2 0 1000000 1000000 0 1000 -1\nG0 C0 2 1 1000000 1000000 0 1000 -1\n"
	e := must(recorded(t, allreduce, "link.rate=8Gbps costs.reduce_rate=800Mbps").Explain(t.Context(), 0, 10))
	wantFirstFinding(t, e, "is host costs, which faster links do not lower")
	if strings.Contains(e.Findings[0], "bare transfer") {
		t.Error(e.Findings[0])
	}
}

// phases is a program of ten steps whose phase "solve" has the given fault.
func phases(t *testing.T, solve func(p *program)) *program {
	p := newProgram(t, 4)
	for range 10 {
		p.in("step", func() {
			p.in("assemble", func() { p.computeAll(2*ms, 0, 2*ms) })
			p.in("a/b", func() { p.ring(800) })
			p.in("solve", func() { solve(p) })
			p.in("check", p.barrier)
		})
	}
	return p
}

// The waits lie in the phase after the bad one.
func TestImbalancedPhase(t *testing.T) {
	e, tasks := phases(t, func(p *program) { p.computeAll(ms, 1, 5*ms) }).explained(t, simple)
	wantFirstFinding(t, e, "load imbalance: task 1", `30 ms of the difference arises in the region "step/solve"`,
		`100.0% of those waits lie in the region "step/check"`)
	var paths []string
	for _, r := range tasks.Regions {
		paths = append(paths, r.Region)
	}
	if got := strings.Join(paths, " "); got != `step step/assemble step/a\/b step/solve step/check` {
		t.Fatalf("the regions are %s", got)
	}
	step, solve, check := tasks.Regions[0], tasks.Regions[3], tasks.Regions[4]
	wantFigure(t, "the steps' computation", step.Compute, 40*ms)
	wantFigure(t, "the steps' waits", step.Wait, tasks.Wait)
	wantFigure(t, "the steps on an ideal network", *step.Ideal, 70*ms)
	wantFigure(t, "the check on an ideal network", *check.Ideal, 30*ms)
	wantFigure(t, "the mean solve", solve.Time, 20*ms)
	wantFigure(t, "the longest solve", solve.MaxCompute, 50*ms)
	if solve.Occurrences != 10 || solve.BusiestTask != 1 || solve.Wait != 0 || solve.LongestTime != 5*ms {
		t.Errorf("%+v", solve)
	}
	for _, want := range []string{". a/b ", "barrier in step/check #"} {
		if !strings.Contains(e.String(), want) {
			t.Errorf("the text lacks %q:\n%s", want, e)
		}
	}
}

func TestPhaseThatIsBoundByTheNetwork(t *testing.T) {
	e, tasks := phases(t, func(p *program) { p.ring(200_000); p.ring(200_000) }).explained(t, simple)
	wantFirstFinding(t, e, "could help", "on an ideal one 20 ms, so at most 16.7%", `lies in the region "step/solve"`)
	// Each step begins as the tasks leave a barrier, up to 400 ns apart, which makes some senders late.
	if got := tasks.Regions[3].Transfer; math.Abs(got-float64(20*200_200*ns)) > float64(10*400*ns) {
		t.Errorf("20 messages of 200.2 us take %v ps", got)
	}
	wantFigure(t, "the ideal time", *tasks.Regions[3].Ideal, 0.0)
}

func TestComparisonShowsWhichPhaseAFabricChanges(t *testing.T) {
	trace := phases(t, func(p *program) { p.ring(200_000) }).text()
	c := must(Compare(t.Context(), 0, recorded(t, trace, simple), recorded(t, trace, simple+"link.rate=16Gbps")))
	want := map[string]float64{"job.0.region.step/solve.time_ps": 0.5, "job.0.region.step/assemble.time_ps": 1, "job.0.ideal_ps": 1}
	for _, m := range c.Metrics {
		if ratio, wanted := want[m.Name]; wanted && math.Abs(*m.Ratios[1]-ratio) < 0.005 {
			delete(want, m.Name)
		}
	}
	if len(want) > 0 {
		t.Errorf("the ratios %v are not in\n%s", want, c)
	}
}

// Each rank computes as long as the others in all, so the imbalance of each phase counts as serialisation.
func TestPhasesWithDifferentSlowRanks(t *testing.T) {
	p := newProgram(t, 2)
	for slow, name := range []string{"first", "second"} {
		p.in(name, func() { p.computeAll(ms, slow, 5*ms) })
		p.barrier()
	}
	e, _ := p.explained(t, simple)
	wantFirstFinding(t, e, "serialisation", `In the region "first", task 0 computes for 2 ms longer than the mean`)
}

func TestRunThatIsCutHasNoVerdictButDividesItsTime(t *testing.T) {
	e, tasks := phases(t, func(p *program) { p.computeAll(ms, 1, 5*ms) }).explained(t, simple+"replay.until=5ms")
	wantFirstFinding(t, e, "The run stopped at 5 ms")
	wantFigure(t, "the step", tasks.Regions[0].Time, 5*ms)
	// Three tasks entered the barrier after 3 ms of computation and 1 us of transfer.
	wantFigure(t, "the unfinished waits", 4*tasks.Regions[0].Unfinished, 3*(2*ms-us))
	wantFigure(t, "the solve", 4*tasks.Regions[3].Compute, 3*ms+3*ms-us)
}

func TestJobOnOneHostGainsNothingFromTheNetwork(t *testing.T) {
	p := newProgram(t, 2)
	p.computeAll(us, 0, us)
	p.ring(200_000)
	e, _ := p.explained(t, "host.slots=2")
	wantFirstFinding(t, e, "A better network cannot help", "would take 1 us if their messages took no time")
}

func TestJobsWithoutEfficiencies(t *testing.T) {
	p := newProgram(t, 2)
	p.computeAll(ms, 0, ms)
	p.ring(800)
	e, tasks := p.explained(t, simple+"replay.compute_scale=0")
	wantFirstFinding(t, e, "it does no computation, so all of its 1 us is communication")
	if tasks.Efficiency != nil {
		t.Errorf("%+v", tasks.Efficiency)
	}
	e = must(recorded(t, "VEF3 2 2 0 0 0 0 1000\n0 0 1 800 0 0 -1\n1 0 1 800 0 9000 -1\n", simple).Explain(t.Context(), 0, 10))
	wantFirstFinding(t, e, "by at most 10.0%, from 10 us to 9 us, since it issues its messages at fixed times")
}
