package cut_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/cut"
)

var ctx = context.Background()

const us = 1_000_000 // picoseconds

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// load reads a trace's text, in which a bar is a line break.
func load(t testing.TB, text string) *vef.Trace {
	t.Helper()
	trace, err := vef.Load(ctx, strings.NewReader(strings.ReplaceAll(text, "|", "\n")), "in")
	if err != nil {
		t.Fatalf("%v\n%.3000s", err, text)
	}
	t.Cleanup(func() { trace.Close() })
	return trace
}

func encode(w *vef.Writer) string {
	var text strings.Builder
	must(0, w.Encode(ctx, &text))
	return text.String()
}

// A part is a cut trace that loads and runs to its end, with and without its annotations.
type part struct {
	*vef.Trace
	*cut.Counts
	text string
}

// choose reads "G1,G2", or a region and its occurrences as in "step#10-20".
func choose(what string) (*cut.Selection, error) {
	if region, occurrences, isRegion := strings.Cut(what, "#"); isRegion {
		return cut.Parse(region, occurrences, "")
	}
	return cut.Parse("", "", what)
}

func keep(t testing.TB, whole *vef.Trace, what string) part {
	t.Helper()
	out, counts, err := cut.Keep(ctx, whole, must(choose(what)))
	if err != nil {
		t.Fatal(what, err)
	}
	defer out.Close()
	p := part{Counts: counts, text: encode(out)}
	p.Trace = load(t, p.text)
	out.OmitAnnotations()
	for _, trace := range []*vef.Trace{p.Trace, load(t, encode(out))} {
		if run := must(replay.Ideal(ctx, trace, replay.Options{})); run.Deadlock != nil {
			t.Fatalf("%s: %v\n%.3000s", what, run.Deadlock, p.text)
		}
	}
	return p
}

// play replays on one switch, where a lone message takes 200 ns and 1 ns a byte, and an empty one 201 ns.
func play(t testing.TB, trace *vef.Trace) *replay.Result {
	t.Helper()
	c := must(config.Preset(config.DefaultPreset))
	for setting := range strings.FieldsSeq("topology.kind=single-switch link.rate=8Gbps link.delay=100ns " +
		"switch.latency=0 packet.header=0 packet.mtu=64KiB switch.buffer=16MiB host.costs=none") {
		key, value, _ := strings.Cut(setting, "=")
		must(0, c.Set(key, value))
	}
	run := must(must(replay.New(c, trace)).Run(ctx, replay.Options{Threads: 1}))
	if run.Deadlock != nil {
		t.Fatal(run.Deadlock)
	}
	return run
}

// ends returns when each rank finishes in a replay, in nanoseconds.
func ends(t testing.TB, trace *vef.Trace) string {
	t.Helper()
	var times []int64
	for _, task := range play(t, trace).Tasks[:trace.Ranks()] {
		times = append(times, int64(task.Finish/unit.Nanosecond))
	}
	return strings.Trim(fmt.Sprint(times), "[]")
}

// A ledger sums what traces hold, under a description of each thing.
type ledger map[string]int64

// add enters a trace's messages, the calls and waits for them, its collectives' lines, and each rank's computation by
// the occurrences that it lies in. None of those may be lost or doubled by cutting.
func (l ledger) add(trace *vef.Trace) {
	isMessage := map[int64]bool{}
	eachStep(trace, func(s *vef.Step) {
		switch {
		case s.Collective:
			l[fmt.Sprintf("G%d on C%d, %v of task %d: %d %d %v %v", s.ID, s.Comm, s.Op, s.Task, s.Bytes, s.RecvBytes, s.Call, trace.Label(true, s.ID))]++
		case s.Bytes > 0 || trace.Owner(s.Task) != trace.Owner(s.Dst):
			l[fmt.Sprintf("message %d: %d>%d, %d bytes, mode %d %v", s.ID, s.Task, s.Dst, s.Bytes, s.Mode, trace.Label(false, s.ID))]++
			isMessage[s.ID] = true
		}
	})
	var open []string
	task := -1
	eachStep(trace, func(s *vef.Step) {
		if s.Task != task {
			task, open = s.Task, nil
		}
		if s.Dep == vef.AfterReceive && isMessage[s.DepID] {
			l[fmt.Sprintf("task %d waits for %d, probe %v", task, s.DepID, s.Probe)]++
		}
		for _, e := range s.Events {
			l[fmt.Sprintf("task %d has event %d for %d", task, e.Kind, e.ID)]++
		}
		var donePS int64
		computeUntil := func(offsetPS int64) {
			if offsetPS > donePS {
				l[fmt.Sprintf("task %d computes in %v", task, open)] += offsetPS - donePS
			}
			donePS = offsetPS
		}
		for _, m := range s.Marks {
			computeUntil(m.OffsetPS)
			if m.Enter {
				open = append(open, fmt.Sprint(trace.Regions()[m.Region].Name, m.Occurrence))
			} else {
				open = open[:len(open)-1]
			}
		}
		computeUntil(s.TimePS)
	})
}

func eachStep(trace *vef.Trace, visit func(*vef.Step)) {
	var s vef.Step
	for task := range trace.Header().Tasks {
		for program := trace.Program(task); ; visit(&s) {
			if err := program.Next(&s); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				panic(err)
			}
		}
	}
}

// checkSum cuts a trace into adjacent parts, which must replay and together hold just what the whole does.
func checkSum(t testing.TB, whole *vef.Trace, selections ...string) (parts []part) {
	t.Helper()
	want, got := ledger{}, ledger{}
	want.add(whole)
	for _, what := range selections {
		p := keep(t, whole, what)
		if n := play(t, p.Trace).Protocols[0].BufferedSends; n > 0 && play(t, whole).Protocols[0].BufferedSends == 0 {
			t.Errorf("%s has %d sends that need buffering, and the whole has none", what, n)
		}
		got.add(p.Trace)
		if counted := p.Sends.Bytes + p.OneSided.Bytes; counted != p.Bytes() {
			t.Errorf("%s has %d bytes, but %d are counted", what, p.Bytes(), counted)
		}
		parts = append(parts, p)
	}
	for thing := range got {
		want[thing] += 0
	}
	for thing := range want {
		if got[thing] != want[thing] {
			t.Fatalf("%q: %s: the parts have %d, and the whole %d", selections, thing, got[thing], want[thing])
		}
	}
	return parts
}

// A program writes an MPI trace call by call. Its caller orders the calls so that each follows those that it waits for.
type program struct {
	*vef.Writer
	ranks                         []*strand
	servers                       map[[2]int]*strand // by home and origin
	messages, collectives, chains int64
}

// A strand is a rank or a chain.
type strand struct {
	*program
	chain  int64
	next   vef.Record
	isBusy bool // the next record has events or marks
	agent  int
	open   []int // regions
}

func newProgram(ranks int) *program {
	p := &program{Writer: must(vef.NewWriter(ranks)), servers: map[[2]int]*strand{}}
	p.SetLibrary(vef.MPI)
	for rank := range ranks {
		p.ranks = append(p.ranks, &strand{program: p, next: vef.Record{Task: rank}, open: []int{vef.NoRegion}})
	}
	return p
}

func (p *program) finish(t testing.TB) *vef.Trace {
	t.Helper()
	defer p.Close()
	for _, r := range p.ranks {
		r.send(r.next.Task, 0, vef.Standard)
	}
	return load(t, encode(p.Writer))
}

func (s *strand) write(r vef.Record) {
	r.Task, r.Dep, r.DepID, r.TimePS, r.Probe = s.next.Task, s.next.Dep, s.next.DepID, s.next.TimePS, s.next.Probe
	must(0, s.WriteInChain(r, s.chain))
	s.next, s.isBusy = vef.Record{Task: r.Task, Dep: vef.AfterSend, DepID: r.ID}, false
	if r.Collective {
		s.next.Dep = vef.AfterCollective
	}
}

func (s *strand) compute(ps int64) { s.next.TimePS += ps }

func (s *strand) send(dst int, bytes int64, mode vef.SendMode) (id int64) {
	s.messages++
	s.write(vef.Record{ID: s.messages - 1, Dst: dst, Bytes: bytes, Mode: mode})
	return s.messages - 1
}

func (s *strand) await(id int64) {
	if s.isBusy || s.next.TimePS > 0 || s.next.Dep == vef.AfterReceive {
		s.send(s.next.Task, 0, vef.Standard)
	}
	s.next.Dep, s.next.DepID = vef.AfterReceive, id
}

func (s *strand) event(kind vef.EventKind, id int64) {
	s.isBusy = true
	must(0, s.AddEvent(s.next.Task, vef.Event{Kind: kind, ID: id, OffsetPS: s.next.TimePS}))
}

func (s *strand) enter(name string) {
	s.open, s.isBusy = append(s.open, must(s.AddRegion(name, s.open[len(s.open)-1]))), true
	must(0, s.AddMark(s.next.Task, vef.Mark{Region: s.open[len(s.open)-1], Enter: true, OffsetPS: s.next.TimePS}))
}

func (s *strand) leave() {
	must(0, s.AddMark(s.next.Task, vef.Mark{Region: s.open[len(s.open)-1], OffsetPS: s.next.TimePS}))
	s.open, s.isBusy = s.open[:len(s.open)-1], true
}

// newChain starts a chain in a rank's agent.
func (s *strand) newChain() *strand {
	if s.agent == 0 {
		s.agent = must(s.AddAgent(s.next.Task))
	}
	s.chains++
	return &strand{program: s.program, chain: s.chains, next: vef.Record{Task: s.agent}}
}

// ask sends a request to the agent of rank home, which answers once that and the messages in after have arrived.
func (s *strand) ask(home int, bytes int64, after ...int64) (answer int64) {
	key := [2]int{home, s.next.Task}
	if s.servers[key] == nil {
		s.servers[key] = s.ranks[home].newChain()
	}
	server := s.servers[key]
	for _, id := range append([]int64{s.send(server.next.Task, 0, vef.Standard)}, after...) {
		server.await(id)
	}
	return server.send(s.next.Task, bytes, vef.Standard)
}

// collective has the members run a barrier, an allreduce or a broadcast from the first, and returns its name.
func (p *program) collective(op vef.Op, members ...*strand) string {
	var tasks []int
	for _, s := range members {
		tasks = append(tasks, s.next.Task)
	}
	comm := must(p.AddCommunicator(tasks))
	for i, s := range members {
		line := vef.Record{Collective: true, ID: p.collectives, Comm: comm, Op: op}
		if op == vef.Allreduce || op == vef.Broadcast && i == 0 {
			line.Bytes = 64
		}
		if op == vef.Allreduce || op == vef.Broadcast && i > 0 {
			line.RecvBytes = 64
		}
		s.write(line)
	}
	p.collectives++
	return fmt.Sprint("G", p.collectives-1)
}

// background starts a collective in all agents. It returns its name, and the hand-off that ends it for each rank.
func (p *program) background(op vef.Op) (name string, handOffs []int64) {
	var chains []*strand
	for _, r := range p.ranks {
		chain := r.newChain()
		chain.await(r.send(chain.next.Task, 0, vef.Standard))
		chains = append(chains, chain)
	}
	name = p.collective(op, chains...)
	for rank, chain := range chains {
		handOffs = append(handOffs, chain.send(rank, 0, vef.Standard))
	}
	return name, handOffs
}
