package cut_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/cut"
)

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// halo returns 100 steps, in each of which two ranks compute for 5 µs, exchange 1,000 bytes, which take 1.2 µs, and
// meet in a barrier, which takes 201 ns. Step n has the barrier Gn. Other work lies before and after the steps.
func halo(t *testing.T) *vef.Trace {
	p := newProgram(2)
	for _, r := range p.ranks {
		r.enter("main")
		r.compute(777 * us)
	}
	p.collective(vef.Barrier, p.ranks...)
	for range 100 {
		var sent []int64
		for rank, r := range p.ranks {
			r.enter("step")
			r.compute(5 * us)
			sent = append(sent, r.send(1-rank, 1000, vef.Standard))
		}
		for rank, r := range p.ranks {
			r.await(sent[1-rank])
		}
		p.collective(vef.Barrier, p.ranks...)
		for _, r := range p.ranks {
			r.leave()
		}
	}
	p.ranks[0].compute(333 * us)
	must(0, p.SetRecording(vef.Recording{Times: []vef.RecordedTime{{DurationPS: 9}, {DurationPS: 9}}, Nodes: []int{0, 0}}))
	return p.finish(t)
}

func TestElevenStepsTakeElevenPeriods(t *testing.T) {
	const period = 5000 + 1200 + 201
	whole := halo(t)
	for _, what := range []string{"step#10-20", "main/step#10 – 20", "/main/step#90-", "step#-11", "G9,G20", "g9 20", "G89..G100"} {
		p := keep(t, whole, what)
		expect(t, what, ends(t, p.Trace), fmt.Sprint(11*period, 11*period))
		expect(t, what, p.Sends, cut.Traffic{Messages: 22, Bytes: 22_000})
		expect(t, what, fmt.Sprint(p.Collectives, p.Warnings), "map[barrier:22] []")
		expect(t, what, p.Summary, cut.Summary{Part: p.Part})
		expect(t, "the recording", fmt.Sprint(p.Recording()), "{[] [0 0]}")
	}
	expect(t, "the start", ends(t, keep(t, whole, "start,G2").Trace), fmt.Sprint(777_201+2*period, 777_201+2*period))
	expect(t, "the end", ends(t, keep(t, whole, "G99,end").Trace), fmt.Sprint(period+333_000, period))
}

func TestOccurrencesKeepTheirNumbers(t *testing.T) {
	again := keep(t, keep(t, halo(t), "step#10-20").Trace, "step#12-13")
	var marks []string
	eachStep(again.Trace, func(s *vef.Step) {
		for _, m := range s.Marks {
			marks = append(marks, fmt.Sprint(s.Task, map[bool]string{true: "+", false: "-"}[m.Enter], again.Trace.Regions()[m.Region].Name, m.Occurrence))
		}
	})
	expect(t, "marks", strings.Join(marks, " "), "0+main1 0+step12 0-step12 0+step13 0-step13 1+main1 1+step12 1-step12 1+step13 1-step13")
	expect(t, "entries", fmt.Sprint(again.Counts.Regions), "[{2 1} {4 2}]")
	expect(t, "part", again.Part, `occurrences 12 to 13 of "main/step"`)
}

// In each of four steps rank 0 computes for 10 µs and sends a rendezvous message. Rank 1 computes for 3 µs, and
// receives the message of the step before.
func TestMessagesThatCrossTheCut(t *testing.T) {
	p := newProgram(2)
	from, to := p.ranks[0], p.ranks[1]
	var sent int64
	for step := range 4 {
		to.enter("step")
		to.compute(3 * us)
		if step > 0 {
			to.await(sent)
		}
		to.leave()
		from.enter("step")
		from.compute(10 * us)
		sent = from.send(1, 1000, vef.Synchronous)
		from.leave()
	}
	to.await(sent)
	part := keep(t, p.finish(t), "step#2")
	one := cut.Traffic{Messages: 1, Bytes: 1000}
	expect(t, "crossings", part.Summary, cut.Summary{Part: part.Part, SentBefore: one, AwaitedOutside: one})
	// The RTS, the CTS and the data, and for the sender also the acknowledgement.
	expect(t, "ends", ends(t, part.Trace), fmt.Sprint(10_000+201+201+1200+201, 10_000+201+201+1200))
}

// Rank 1 posts its receive before the region, and waits only after 50 µs in it. The sender must not wait for that.
func TestAReceivePostedBeforeThePartIsPostedAtItsStart(t *testing.T) {
	p := newProgram(2)
	p.ranks[0].enter("step")
	id := p.ranks[0].send(1, 1000, vef.Synchronous)
	r := p.ranks[1]
	r.compute(9 * us)
	r.event(vef.Post, id)
	r.compute(9 * us)
	r.enter("step")
	r.compute(50 * us)
	r.await(id)
	expect(t, "ends", ends(t, keep(t, p.finish(t), "step#").Trace), fmt.Sprint(201+201+1200+201, 50_000))
}

// Rank r computes for 1 µs before each of three barriers, and is in a region for the first r+1 of them.
func TestRanksWithFewerOccurrencesStillJoinTheCollectives(t *testing.T) {
	p := newProgram(3)
	for step := range 3 {
		for _, r := range p.ranks[step:] {
			r.enter("step")
		}
		for _, r := range p.ranks {
			r.compute(us)
		}
		p.collective(vef.Barrier, p.ranks...)
		for _, r := range p.ranks[step:] {
			r.leave()
		}
	}
	part := keep(t, p.finish(t), "step#2-3")
	expect(t, "summary", part.Summary, cut.Summary{Part: part.Part, RanksWithout: 1, RanksWithFewer: 1, CollectivesCompleted: 2})
	expect(t, "calls", part.Collectives[vef.Barrier], 6)
	expect(t, "warnings", len(part.Warnings), 3)
	var computePS [3]int64
	eachStep(part.Trace, func(s *vef.Step) { computePS[s.Task] += s.TimePS })
	expect(t, "computation", computePS, [3]int64{0, us, 2 * us})
}

// In each step the ranks compute for 2 µs, start a barrier, get 1,000 bytes, compute for 7 µs and wait for the barrier.
func TestRanksLeaveANonblockingCollectiveWhereTheyWaitForIt(t *testing.T) {
	p := newProgram(2)
	for range 10 {
		for _, r := range p.ranks {
			r.compute(2 * us)
		}
		_, handOffs := p.background(vef.Barrier)
		for rank, r := range p.ranks {
			r.compute(us) // so that the get does not meet the barrier's messages
			r.await(r.ask(1-rank, 1000))
			r.compute(6 * us)
			r.await(handOffs[rank])
		}
	}
	part := keep(t, p.finish(t), "G2,G5")
	const period = 2000 + 201 + 1200 + 7000
	expect(t, "ends", ends(t, part.Trace), fmt.Sprint(3*period, 3*period))
	expect(t, "gets", part.OneSided, cut.Traffic{Messages: 6, Bytes: 6000})
	expect(t, "summary", part.Summary, cut.Summary{Part: part.Part})
}

// Rank 1 gets a lock in its first step, but only after rank 0 has held it in its second.
func TestAnAgentAnswersInThePartOfTheRequest(t *testing.T) {
	p := newProgram(3)
	early, late := p.ranks[0], p.ranks[1]
	early.enter("step")
	early.leave()
	early.enter("step")
	early.await(early.ask(2, 0))
	release := early.send(p.ranks[2].agent, 0, vef.Standard)
	late.enter("step")
	late.await(late.ask(2, 0, release))
	late.await(late.ask(2, 1000))
	part := keep(t, p.finish(t), "step#1")
	expect(t, "ends", ends(t, part.Trace), fmt.Sprint(0, 201+201+201+1200, 0))
	expect(t, "the release", part.SentAfter, cut.Traffic{Messages: 1})
}

func TestTimesFromBeforeThePartAreRebased(t *testing.T) {
	// G0 is over at 4 µs. Task 0 then sends at 10 µs, and 20 µs after its message of 1 µs. Task 1 is overdue.
	whole := load(t, "VEF3 2 4 1 1 2 0 1000|C0 0 1|0 0 1 8 0 1000 -1|G0 C0 6 0 0 0 1 0 0|G0 C0 6 1 0 0 0 4000 -1|"+
		"1 0 1 8 0 10000 -1|2 0 1 8 1 20000 0|3 1 0 8 0 3000 -1")
	part := keep(t, whole, "G0,end")
	if want := "\n1 0 1 8 0 6000 -1\n2 0 1 8 0 17000 -1\n3 1 0 8 0 0 -1\n"; !strings.Contains(part.text, want) {
		t.Errorf("got %s\nwant %s", part.text, want)
	}
}

// Task 0 counts its times from earlier records, and is in a region from 7 µs on. There it enters G0, which task 1 has
// entered before its own region.
func TestTimesFromEarlierRecordsAreKept(t *testing.T) {
	whole := load(t, `VEF3 2 7 1 1 2 0 1000|C0 0 1|0 0 0 0 0 1000 -1|1 0 0 0 1 2000 0|2 0 0 0 1 8000 0|G0 C0 6 0 0 0 1 1000 2
3 0 0 0 1 4000 2|4 0 0 0 3 5000 G0|5 0 1 1000 1 16000 0|G0 C0 6 1 0 0 0 0 -1|6 1 1 0 3 0 G0
#@ annotations 2|#@ region 0 "r"|#@ marks 0 .*2 +0@6000 .*5|#@ marks 1 . +0 .|#@ end`)
	part := keep(t, whole, "r#")
	var records []string
	eachStep(part.Trace, func(s *vef.Step) {
		if s.Task == 0 {
			records = append(records, fmt.Sprintf("%d at %d after %d of %d", s.ID, s.TimePS/us, s.Dep, s.DepID))
		}
	})
	// In the whole they are issued at 9, 10, 13, 15 and 17 µs. Marker 7 stands for G0.
	expect(t, "records", strings.Join(records, ", "),
		"2 at 2 after 0 of 0, 7 at 1 after 1 of 2, 3 at 4 after 1 of 2, 4 at 5 after 1 of 7, 5 at 10 after 0 of 0")
	expect(t, "left out", part.CollectivesLeftOut, 1)
}

// A trace that names no library gets one by whether it waits and has annotations, which a part may not.
func TestAPartReplaysUnderTheLibraryOfTheWhole(t *testing.T) {
	const plain = "VEF3 2 1 1 1 2 0 1000|C0 0 1|G0 C0 6 0 0 0 0 0 -1|G0 C0 6 1 0 0 0 0 -1|0 0 1 8 3 0 G0"
	for text, library := range map[string]string{plain: "openmpi", plain + "|#@ annotations 2|#@ recorded 0 1 0|#@ recorded 1 1 0|#@ end": "none"} {
		for _, what := range []string{"start,G0", "G0,end"} {
			expect(t, what, play(t, keep(t, load(t, text), what).Trace).Protocols[0].Library, library)
		}
	}
}

// Two ranks have a barrier every 10 µs, while an agent sends at fixed times to load the network.
func TestAnOpenLoopIsCutByTheClock(t *testing.T) {
	p := newProgram(2)
	p.SetLibrary(vef.BareFlows)
	loop := p.ranks[0].newChain()
	for i := range int64(10) {
		loop.next = vef.Record{Task: loop.next.Task, TimePS: 5 * us * i}
		loop.send(1, 100+i, vef.Standard)
	}
	for range 5 {
		p.ranks[1].compute(10 * us)
		p.collective(vef.Barrier, p.ranks...)
	}
	must(0, p.SetWindow(vef.Window{EndPS: 27 * us}))
	part := keep(t, p.finish(t), "G0,G2")
	var sends []int64
	eachStep(part.Trace, func(s *vef.Step) {
		if s.Task == 2 && s.Dep == vef.AtTime {
			sends = append(sends, s.Bytes, s.TimePS/us)
		}
	})
	expect(t, "sizes and times", fmt.Sprint(sends), "[102 0 103 5 104 10 105 15]")
	expect(t, "window", part.Window(), vef.Window{EndPS: 17 * us})
	expect(t, "cut by the clock", part.CutByClock, 1)
}

func TestAPartKeepsALateStartOnlyIfItBeginsBeforeIt(t *testing.T) {
	late := vef.Starts{FirstPS: 5 * us, LastPS: 5 * us}
	for between, want := range map[string]vef.Starts{"start,G1": late, "G0,G2": {}} {
		p := newProgram(2)
		for range 3 {
			p.ranks[0].compute(10 * us)
			p.ranks[1].compute(10 * us)
			p.collective(vef.Barrier, p.ranks...)
		}
		must(0, p.SetStarts(late))
		expect(t, between, keep(t, p.finish(t), between).Starts(), want)
	}
}

const annotated = `VEF3 3 1 2 4 11 0 1000|C0 0 1 2|C1 2 0|G0 C0 6 0 0 0 0 0 -1|G0 C0 6 1 0 0 0 0 -1|G0 C0 6 2 0 0 0 0 -1
G1 C0 7 2 9 1 3 0 G0|G1 C0 7 0 16 1 3 0 G0|G1 C0 7 1 3 1 3 0 G0|G2 C0 7 0 5 1 3 0 G1|G2 C0 7 1 4 1 3 0 G1|G2 C0 7 2 3 1 3 0 G1
G3 C1 0 0 0 8 3 0 G2|G3 C1 0 2 8 0 3 50 G2|0 1 2 8 3 0 G2
#@ annotations 2|#@ library gasnet|#@ endpoint 0 "a"|#@ endpoint 1 "b"|#@ endpoint 2 "c"
#@ alltoallv G1 0 8*2|#@ alltoallv G1 3 0 0|#@ alltoallv G1 4 5 0|#@ reduce_scatter G2 1 2 3
#@ label 0 component="x" class=2|#@ label G0-G3 class=1 group=7 per=2
#@ region 0 "main"|#@ region 1 "f" in 0|#@ region 2 "g" in 0|#@ region 3 "f" in 2|#@ region 4 "a/b(int)" in 0|#@ region 5 "unused"
#@ marks 2 +0 +1 - +2 +3 - - .*3 +4 - +4 -@20 .|#@ end`

func TestAnnotationsSurvive(t *testing.T) {
	whole := load(t, annotated)
	checkSum(t, whole, "start,G0", "G0,G1", "G1,end")
	for _, what := range []string{"G0,G2", `a\/b(int)#2`} {
		p := keep(t, whole, what)
		expect(t, what, fmt.Sprint(p.Library(), p.Endpoints().Names), "gasnet[a b c]")
		_, complete := p.Classes()
		expect(t, what+" has a class for every id", complete, true)
	}
}

func TestRefusals(t *testing.T) {
	const deadlock = "VEF3 2 2 1 1 2 0 1000|C0 0 1|0 0 1 8 2 0 1|1 1 0 8 2 0 0|G0 C0 6 0 0 0 1 0 0|G0 C0 6 1 0 0 1 0 1"
	for _, c := range [][3]string{
		{annotated, "G0,G3", "in: the broadcast G3 is not global, since it has 2 of the 3 ranks: use the nearest global one, G2"},
		{annotated, "G99999999999999999999,end", "there is no collective G9223372036854775807: use the nearest global one, G2"},
		{strings.NewReplacer("G2", "G3", "G3 C1", "G2 C1").Replace(annotated), "G2,end", "nearest global ones, G1 or G3"},
		{annotated, "G2,G1", "G1 comes before G2: give --between G1,G2"},
		{annotated, "G1,G1", "name an earlier one first"},
		{annotated, "G1", "must name two collectives"},
		{annotated, "end,G1", "must name two collectives"},
		{annotated, "f#", `2 regions are called "f": give more of the path, as in "main/f" or "main/g/f"`},
		{annotated, "mian#", `there is no region "mian": did you mean "main"?`},
		{annotated, "b(int)#", `did you mean "main/a\/b(int)"?`},
		{annotated, "/g#", `did you mean "main/g"?`},
		{annotated, "solver#", `name "main" or "unused" or "main/f" or`},
		{annotated, "unused#", `no rank enters the region "unused"`},
		{annotated, "a/b(int)#2-3", "has only occurrences 1 to 2"},
		{annotated, "g/f#2-", "has only occurrence 1:"},
		{annotated, "g#0-3", "count from 1"},
		{annotated, "g#3-2", "ends before it starts"},
		{annotated, "g#1,3", "must be one range"},
		{annotated, "#1", "name that with --region"},
		{deadlock, "main#", "there are no regions"},
		{deadlock, "G0,end", "wait for each other for ever"},
		{"VEF3 1 0 0 0 0 0 1000", "G0,G1", "there are no collectives"},
	} {
		selection, err := choose(c[1])
		if err == nil {
			_, _, err = cut.Keep(ctx, load(t, c[0]), selection)
		}
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestCancellation(t *testing.T) {
	p := newProgram(1)
	for range 1 << 15 {
		p.ranks[0].send(0, 8, vef.Standard)
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, _, err := cut.Keep(cancelled, p.finish(t), must(choose("start,end"))); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// Any part of a trace that runs to its end must do so too.
func FuzzKeep(f *testing.F) {
	for _, what := range []string{"G0,G2", "G1,end", "g#1", "a/b(int)#2-"} {
		f.Add(strings.ReplaceAll(annotated, "|", "\n"), what)
	}
	f.Fuzz(func(_ *testing.T, text, what string) {
		selection, _ := choose(what)
		whole, err := vef.Load(ctx, strings.NewReader(text), "in")
		if err != nil {
			return
		}
		defer whole.Close()
		if selection == nil || whole.Header().Tasks > 100 {
			return
		}
		out, _, err := cut.Keep(ctx, whole, selection)
		if err != nil {
			return
		}
		defer out.Close()
		part := must(out.Load(ctx, "part"))
		defer part.Close()
		if run, err := replay.Ideal(ctx, whole, replay.Options{}); err == nil && run.Deadlock == nil {
			must(0, must(replay.Ideal(ctx, part, replay.Options{})).Deadlock)
		}
	})
}
