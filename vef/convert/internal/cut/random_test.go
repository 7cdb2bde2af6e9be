package cut_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/vef"
)

var cases = flag.Int("cases", 30, "how many random programs to cut")

// A randomProgram has ranks that go from one occurrence of "step" to the next whenever they please, so that all kinds
// of call cross the cuts.
type randomProgram struct {
	*program
	*rand.Rand
	later   [][]func() // by rank: the calls that it must still make, in any order
	steps   []int      // by rank: its current occurrence
	global  []string
	release []int64 // the message that last released the only lock, if there is one
}

const randomSteps = 6

func newRandomProgram(seed int) *randomProgram {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	ranks := 2 + random.IntN(4)
	p := &randomProgram{program: newProgram(ranks), Rand: random, later: make([][]func(), ranks), steps: make([]int, ranks)}
	for rank, r := range p.ranks {
		r.enter("main")
		r.enter("step")
		p.steps[rank] = 1
	}
	for range 40 * ranks {
		p.call(p.IntN(ranks))
	}
	for rank, r := range p.ranks {
		for len(p.later[rank]) > 0 {
			p.catchUp(rank)
		}
		for p.steps[rank] < randomSteps {
			p.nextStep(rank)
		}
		r.compute(7)
	}
	return p
}

func (p *randomProgram) call(rank int) {
	r, peer := p.ranks[rank], p.IntN(len(p.ranks))
	r.compute(p.Int64N(2) * p.Int64N(5*us))
	op := []vef.Op{vef.Barrier, vef.Allreduce, vef.Broadcast}[p.IntN(3)]
	switch choice := p.IntN(100); {
	case choice < 20:
		p.message(rank, peer)
	case choice < 26:
		answer := r.ask(peer, 8)
		p.postpone(rank, func() { r.await(answer) })
	case choice < 30:
		r.await(r.ask(0, 0, p.release...))
		p.release = []int64{r.send(p.ranks[0].agent, 0, vef.Standard)}
	case choice < 33:
		p.global = append(p.global, p.collective(op, p.ranks...))
	case choice < 36 && peer != rank:
		p.collective(op, r, p.ranks[peer])
	case choice < 38:
		name, handOffs := p.background(op)
		p.global = append(p.global, name)
		for rank, id := range handOffs {
			if p.IntN(10) > 0 { // or its request is never waited for
				p.postpone(rank, func() { p.ranks[rank].await(id) })
			}
		}
	case choice < 48 && p.steps[rank] < randomSteps:
		p.nextStep(rank)
	case choice < 55 && len(r.open) > 3:
		r.leave()
	case choice < 55:
		r.enter("inner")
	case len(p.later[rank]) > 0:
		p.catchUp(rank)
	}
}

func (p *randomProgram) message(rank, peer int) {
	from, to := p.ranks[rank], p.ranks[peer]
	mode := []vef.SendMode{vef.Standard, vef.Synchronous, vef.Buffered}[p.IntN(3)] | vef.Nonblocking*vef.SendMode(p.IntN(2))
	id := from.send(peer, []int64{8, 20_000, 300_000}[p.IntN(3)], mode)
	if !mode.Blocks() {
		p.postpone(rank, func() { from.event(vef.Complete, id) })
	}
	receive := func() { to.await(id) }
	p.postpone(peer, []func(){receive, func() {
		to.event(vef.Post, id)
		p.postpone(peer, receive)
	}, func() {
		to.await(id)
		to.next.Probe = true
		p.postpone(peer, func() { to.event(vef.ReceiveProbed, id) })
	}}[p.IntN(3)])
}

func (p *randomProgram) postpone(rank int, call func()) { p.later[rank] = append(p.later[rank], call) }

func (p *randomProgram) catchUp(rank int) {
	i := p.IntN(len(p.later[rank]))
	call := p.later[rank][i]
	p.later[rank] = slices.Delete(p.later[rank], i, i+1)
	call()
}

func (p *randomProgram) nextStep(rank int) {
	for r := p.ranks[rank]; len(r.open) > 2; {
		r.leave()
	}
	p.ranks[rank].enter("step")
	p.steps[rank]++
}

func TestRandomProgramsAreTheSumOfTheirParts(t *testing.T) {
	seen := map[string]int64{}
	for seed := range *cases {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := newRandomProgram(seed)
			whole := p.finish(t)
			a := 1 + p.IntN(randomSteps-2)
			b := a + 1 + p.IntN(randomSteps-a-1)
			parts := checkSum(t, whole, fmt.Sprintf("step#1-%d", a), fmt.Sprintf("step#%d-%d", a+1, b), fmt.Sprintf("step#%d-", b+1))
			if p.global != nil {
				at := p.global[p.IntN(len(p.global))]
				parts = append(parts, checkSum(t, whole, "start,"+at, at+",end")...)
			}
			for _, what := range []string{"start,end", "step#", "main#1"} {
				if got, want := ends(t, keep(t, whole, what).Trace), ends(t, whole); got != want {
					t.Errorf("%s ends at %s, and the whole at %s", what, got, want)
				}
			}
			// Any other cut must at least run: one of a region that some ranks lack, and one of a cut.
			if slices.ContainsFunc(whole.Regions(), func(r vef.Region) bool { return r.Name == "inner" }) {
				parts = append(parts, keep(t, whole, "inner#1"))
			}
			parts = append(parts, keep(t, parts[1].Trace, fmt.Sprint("step#", b)))
			for i := 1; i < len(p.global); i++ {
				parts = append(parts, keep(t, whole, p.global[p.IntN(i)]+","+p.global[i]))
			}
			for _, part := range parts {
				seen["sent before"] += part.SentBefore.Messages
				seen["sent after"] += part.SentAfter.Messages
				seen["awaited outside"] += part.AwaitedOutside.Messages
				seen["left out"] += part.CollectivesLeftOut
				seen["completed"] += part.CollectivesCompleted
				seen["without"] += int64(part.RanksWithout)
				seen["by the clock"] += int64(part.CutByClock)
			}
		})
	}
	for kind, count := range seen {
		if count == 0 {
			t.Errorf("no cut had the case %q", kind)
		}
	}
	t.Log(seen)
}
