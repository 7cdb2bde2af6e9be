package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// threeLeaves has hosts 0 to 7 on the first leaf, 8 to 15 on the second and 16 to 23 on the third.
const threeLeaves = " isolation.scheme=fbicm transport.flow=pair transport.recovery=go-back-n " +
	"topology.kind=leaf-spine topology.leaves=3 topology.spines=1 topology.hosts_per_leaf=8 "

// Hosts 0 and 1 send to 16 and 17, and host 8 to 18, so the spine's link to the third leaf is the root of one tree
// with several destinations. Then host 16 becomes a hot spot, which the flow to 17 does not pass.
func TestFBICMReleasesDestinationsThatLeaveATree(t *testing.T) {
	const hotFrom = 100 * us
	sends := flows([2]int{0, 16}, [2]int{1, 17}, [2]int{8, 18})
	for src := 19; src < 24; src++ {
		sends = append(sends, send{at: hotFrom, src: src, dst: 16, bytes: endlessMessage})
	}
	// Host 16 gives the spine a sixth of its link. The spine's two inputs take turns with the rest.
	for _, queues := range []int{2, 4} {
		r := simulate(t, fmt.Sprint(threeLeaves, "replay.warmup=300us replay.until=1ms isolation.queues=", queues),
			sends...)
		near(t, "host 0's rate", r.utilization(0), 1.0/6, 0.002)
		near(t, "the rates of hosts 1 and 8 together", r.utilization(1)+r.utilization(8), 5.0/6, 0.002)
		atLeast(t, "host 1's rate", r.utilization(1), 1.0/3)
		if r.Retransmits > 0 { // go-back-N resends after any packet out of order
			t.Errorf("%+v", r.Totals)
		}
	}
}

// Six flows from the first leaf and one from the second congest the spine's link to the third. One queue holds the six
// destinations, so a flow that shares only their way to the spine gets the half of that link which they cannot use.
func TestFBICMHoldsManyDestinationsInOneQueue(t *testing.T) {
	sends := flows([2]int{0, 16}, [2]int{1, 17}, [2]int{2, 18}, [2]int{3, 19}, [2]int{4, 20}, [2]int{5, 21},
		[2]int{8, 22})
	sends = append(sends, send{at: 50 * us, src: 7, dst: 15, bytes: endlessMessage})
	const settings = threeLeaves + "isolation.queues=2 replay.warmup=200us replay.until=1ms "
	r := simulate(t, settings, sends...)
	near(t, "the victim's rate", r.utilization(7), 0.5, 0.002)
	if got := simulate(t, settings+"isolation.table_size=1", sends...).utilization(7); got > 0.2 {
		t.Errorf("the victim gets %.3f with one destination in each queue, so the test needs no table", got)
	}
	for _, e := range r.Events {
		if e.Release && e.Time > 200*us {
			t.Fatalf("a lasting tree loses a destination: %+v", e)
		}
	}
}

// k trees cross the link between two leaves. Each has one sender beyond it and seven local ones, and a victim offers
// 0.4 of that link. There are two congestion queues.
func TestCCFITFreesTheVictimOfMoreTreesThanQueues(t *testing.T) {
	const perLeaf, victim, until = 33, 32, 8 * unit.Millisecond
	settings := fmt.Sprint(twoLeaves, "topology.hosts_per_leaf=", perLeaf,
		" isolation.queues=2 transport.flow=pair replay.warmup=", until/2, " replay.until=", until)
	for _, k := range []int{2, 3, 4} {
		var hot []send
		for tree := range k {
			dst := perLeaf + 8*tree
			hot = append(hot, flows([2]int{tree, dst})...)
			for local := 1; local < 8; local++ {
				hot = append(hot, flows([2]int{dst + local, dst})...)
			}
		}
		sends := append(offer(newNetwork(t, settings), victim, perLeaf+victim, 0.4, until), hot...)

		// The k − 2 trees without a queue get an eighth of the link each, and share the ordinary queue with the victim.
		want := map[int]float64{2: 0.4, 3: 1.0 / 8, 4: 1.0 / 15}[k]
		alone := simulate(t, settings+" isolation.scheme=fbicm", sends...)
		near(t, fmt.Sprint("under fbicm, the victim of ", k, " trees"), alone.utilization(victim), want, 0.005)

		r := simulate(t, settings+underCCFIT, sends...)
		atLeast(t, fmt.Sprint("under ccfit, the victim of ", k, " trees"), r.utilization(victim), 0.39)
		atLeast(t, "Jain's index of their senders", r.fairness(hot), 0.95)
		for tree := range k {
			atLeast(t, "the use of a hot link", r.utilization(r.portTo(perLeaf+8*tree)), 0.8)
		}
	}
}

// Bursts to a few hosts make trees form, divide and compete for queues all the time. Go-back-N resends after any packet
// out of order, so no retransmission shows that none was.
func TestFBICMKeepsOrderWhileTreesChange(t *testing.T) {
	const fabric = "topology.kind=xgft topology.children=4,2,2 topology.parents=2,2 transport.recovery=go-back-n " +
		"transport.flow=pair isolation.threshold=4kB isolation.queues=2 "
	for seed, settings := range []string{
		"isolation.scheme=fbicm", "isolation.scheme=fbicm routing.algorithm=ecmp",
		"isolation.scheme=ccfit", "isolation.scheme=ccfit routing.algorithm=ecmp",
	} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		var sends []send
		for i := range 600 {
			s := send{at: unit.Time(i) * us / 2, src: random.IntN(16), bytes: unit.Size(1 + random.IntN(60_000))}
			s.dst = []int{i / 100 * 3, random.IntN(16), random.IntN(16)}[i%3]
			sends = append(sends, s)
		}
		want := newTrial(t, fabric+settings, sends)
		want.runWith(t, newReference(want.net))
		got := newTrial(t, fabric+settings, sends).run(t, 2, 0, 2)
		checkMessages(t, got)
		checkDrained(t, got, sends)
		if got.Retransmits > 0 || got.Isolations < 100 || !want.equals(got) {
			t.Errorf("%s: %+v, and the reference scheduler has %+v", settings, got.Totals, want.Totals)
		}
	}
}
