package analysis

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis/record"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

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

func wantNotInFirstFinding(t *testing.T, e *Explanation, part string) {
	t.Helper()
	if strings.Contains(e.Findings[0], part) {
		t.Errorf("the first finding has %q:\n%s", part, e.Findings[0])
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
		"load imbalance: task 2 (on host2) computes for 30 ms against a mean of 15 ms", "at collectives. The delay stems from task 2")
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
	wantFirstFinding(t, e, "load imbalance: task 4", "for late senders. The delay stems from task 4")
	if len(tasks.LateTasks) < 5 {
		t.Errorf("the delay was not passed on: %+v", tasks.LateTasks)
	}
}

// Only task 6 waits for task 5, and then the others all wait for task 6.
func TestTaskThatPassesADelayOnToManyIsNotBlamed(t *testing.T) {
	p := newProgram(t, 8)
	for range 10 {
		p.computeAll(ms, 5, 3*ms)
		p.ring(8)
		p.barrier()
	}
	e, tasks := p.explained(t, simple)
	wantFirstFinding(t, e, "The delay stems from task 5")
	for _, task := range tasks.LateTasks {
		if task.Task == 6 && (task.WaitedFor < float64(119*ms) || max(task.HoldingUp-20*ms, 20*ms-task.HoldingUp) > 10*us) {
			t.Errorf("six tasks wait for task 6 during the same 20 ms, but got %+v", task)
		}
	}
}

func TestEquallyBusyTasksAreNotSingledOut(t *testing.T) {
	p := newProgram(t, 8)
	p.computeAll(ms, 3, 100*us)
	p.barrier()
	e, _ := p.explained(t, simple)
	wantFirstFinding(t, e, "7 of its 8 tasks compute for about 1 ms, but task 3 (on host3) only for 100 us")
	wantNotInFirstFinding(t, e, "stems from")
}

func TestLateReceiver(t *testing.T) {
	p := newProgram(t, 2)
	id := p.send(0, 1, 300_000)
	p.compute(0, 10*ms)
	p.compute(1, 10*ms)
	p.receive(1, id)
	e, tasks := p.explained(t, simple)
	wantFirstFinding(t, e, "would hardly help", "on an ideal one 20 ms", "serialisation", "for late receivers. The delay stems from task 1")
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
	wantNotInFirstFinding(t, e, "stems from")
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

func TestWhichLinksAreSlow(t *testing.T) {
	file := filepath.Join(t.TempDir(), "fabric.edges")
	must(0, os.WriteFile(file, []byte("h0 a\nh1 b\nh2 a\nh3 b\na s 10Gbps\nb s\n"), 0o666))
	for settings, isSlow := range map[string]bool{
		"topology.path=" + file + " job.0.hosts=h0,h1,h2,h3":                                true,
		"host.type.0.hosts=1 host.type.0.rate=200Gbps":                                      false, // one is fast
		"topology.kind=dragonfly link.rates=100Gbps,100Gbps,400Gbps job.0.placement=random": false, // by design
	} {
		p := newProgram(t, 4)
		p.computeAll(us, 0, us)
		p.ring(200_000)
		e, _ := p.explained(t, settings)
		if strings.Contains(strings.Join(e.Findings, " "), "slow") != isSlow {
			t.Errorf("%s: %s", settings, e.Findings)
		}
	}
}

// The job with the slow link ends first, and the other is not told that the link holds it up.
func TestSlowLinkBesideAnotherJob(t *testing.T) {
	c := must(config.Preset(config.DefaultPreset))
	must(0, cmp.Or(c.Set("host.type.0.hosts", "0"), c.Set("host.type.0.rate", "10Gbps")))
	var traces []*vef.Trace
	for _, steps := range []int{1, 12} {
		p := newProgram(t, 2)
		for range steps {
			p.computeAll(us, 0, us)
			p.ring(200_000)
		}
		trace := must(vef.Load(t.Context(), strings.NewReader(p.text()), "t.vef"))
		defer trace.Close()
		traces = append(traces, trace)
	}
	dir := t.TempDir()
	must(record.Run(t.Context(), must(replay.New(c, traces...)), record.Options{Dir: dir}))
	e := must(must(Open(dir)).Explain(t.Context(), 0, 10))
	wantFirstFinding(t, e, "job 0", "A slow link holds it up")
	if e.CriticalPath.Job != 1 || !strings.Contains(e.Findings[1], "job 1") || strings.Contains(e.Findings[1], "slow") {
		t.Error(e.Findings[1])
	}
}

func TestQueueAtTheSenderIsNoCongestion(t *testing.T) {
	p := newProgram(t, 9)
	p.computeAll(us, 0, us)
	for to := 1; to < 9; to++ {
		p.receive(to, p.send(0, to, 100_000))
	}
	e, _ := p.explained(t, simple)
	wantFirstFinding(t, e, "87.5% is waiting for the senders' own links", "port 0 (host0 to switch0) at 8Gbps, was sending for 800 us")
	wantNotInFirstFinding(t, e, "congestion")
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
	wantFirstFinding(t, e, "is host costs (which faster links do not lower)")
	if strings.Index(e.Findings[0], "bare transfer") < strings.Index(e.Findings[0], "host costs") {
		t.Errorf("the larger part does not come first: %s", e.Findings[0])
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
	wantFirstFinding(t, e, "serialisation", `Imbalance in the region "first" costs 2 ms`)
}

// Over all steps the ranks compute equally long in it.
func TestPhaseWhoseSlowRankChanges(t *testing.T) {
	p := newProgram(t, 4)
	for step := range 8 {
		p.in("step", func() {
			p.in("particles", func() { p.computeAll(ms, step%4, 5*ms) })
			p.in("norm", p.barrier)
		})
	}
	e, tasks := p.explained(t, simple)
	wantFirstFinding(t, e, "serialisation", `Imbalance in the region "step/particles" costs 24 ms`)
	wantNotInFirstFinding(t, e, "stems from")
	wantFigure(t, "the imbalance", tasks.Regions[1].Imbalance, 8*(5-2)*ms)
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
	startsLate := "VEF3 2 2 0 0 0 0 1000\n0 0 1 800 0 9000 -1\n1 1 1 0 2 0 0\n#@ annotations 1\n#@ label 0 component=query\n#@ end\n"
	wantFirstFinding(t, must(recorded(t, startsLate, simple).Explain(t.Context(), 0, 10)), "at fixed times")
}
