package nccl

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// onRails returns a communicator whose ranks are on some hosts of the preset h100-rails.
func onRails(t *testing.T, settings string, hosts []int) *Communicator {
	t.Helper()
	c, err := config.Preset("h100-rails")
	for _, s := range strings.Fields(settings) {
		if key, value, _ := strings.Cut(s, "="); err == nil {
			err = c.Set(key, value)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	fabric, err := netmodel.NewFabric(c, slices.Max(hosts)+1)
	if err != nil {
		t.Fatal(err)
	}
	library, err := New(new(fabric.Config()), fabric.Topology())
	if err != nil {
		t.Fatal(err)
	}
	return library.NewCommunicator(0, hosts)
}

func firstHosts(n int) (hosts []int) {
	for host := range n {
		hosts = append(hosts, host)
	}
	return hosts
}

// randomHosts returns the hosts of 2 to 40 ranks: whole servers, the same part of each, or any in any order,
// perhaps with several ranks on each.
func randomHosts(r *rand.Rand) (hosts []int) {
	switch r.IntN(4) {
	case 3:
		return slices.Repeat(r.Perm(24)[:1+r.IntN(12)], 2+r.IntN(2))
	case 0:
		return firstHosts(8 * (1 + r.IntN(5)))
	case 1:
		stride := 1 << (1 + r.IntN(3))
		return slices.DeleteFunc(firstHosts(8*(2+r.IntN(4))), func(host int) bool { return host%stride != 0 })
	}
	return r.Perm(40)[:2+r.IntN(20)]
}

func TestTheTwoTreesOfEightServers(t *testing.T) {
	for second, want := range map[bool]string{false: "0>4 2>1 2>3 4>2 4>6 6>5 6>7", true: "1>2 1>0 3>5 3>1 5>6 5>4 7>3"} {
		var edges []string
		for node := range 8 {
			_, left, right := doubleTree(8, node, second)
			for _, child := range slices.DeleteFunc([]int{left, right}, func(child int) bool { return child == none }) {
				edges = append(edges, fmt.Sprint(node, ">", child))
			}
		}
		if got := strings.Join(edges, " "); got != want {
			t.Errorf("second %v: got %s, want %s", second, got, want)
		}
	}
}

// A server sends half the vector to its parent and to each child in each tree, and must not send more than twice it.
// With an odd number of servers, one is an inner node of both trees.
func TestTreesSpanTheServersAndShareTheLoad(t *testing.T) {
	for k := 1; k <= 70; k++ {
		halves := make([]int, k)
		for _, second := range []bool{false, true} {
			roots := 0
			for node := range k {
				parent, _, _ := doubleTree(k, node, second)
				if parent == none {
					roots++
					continue
				}
				if _, left, right := doubleTree(k, parent, second); node != left && node != right {
					t.Fatalf("%d servers: %d is no child of its parent %d", k, node, parent)
				}
				halves[node]++
				halves[parent]++
			}
			if roots != 1 {
				t.Errorf("%d servers: %d roots", k, roots)
			}
		}
		if slices.Max(halves) > 4 {
			t.Errorf("%d servers send so many halves: %v", k, halves)
		}
	}
}

func TestEveryRingPassesEachRankAndLeavesEachServerOnce(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		c := onRails(t, fmt.Sprint("nccl.pxn=", seed%2 == 0), randomHosts(r))
		for channel := range c.channels {
			seen, crossings := map[int]bool{}, 0
			for rank := 0; !seen[rank]; {
				next := c.ringNeighbour(channel, rank, 1)
				if c.ringNeighbour(channel, next, -1) != rank {
					t.Fatalf("%v, channel %d: %d follows %d, which does not precede it", c.hosts, channel, next, rank)
				}
				if c.domainOf[next] != c.domainOf[rank] {
					crossings++
				}
				seen[rank], rank = true, next
			}
			if len(seen) != len(c.hosts) || len(c.domains) > 1 && crossings != len(c.domains) {
				t.Fatalf("%v, channel %d: the ring has %d ranks and %d crossings", c.hosts, channel, len(seen), crossings)
			}
		}
	}
}

func TestRingsOfWholeServersKeepToRailsAndUseEveryAdapterAlike(t *testing.T) {
	for _, pxn := range []bool{true, false} {
		for servers := 2; servers <= 5; servers++ {
			c := onRails(t, fmt.Sprint("nccl.pxn=", pxn), firstHosts(8*servers))
			rings := make([]int, len(c.hosts))
			for channel := range c.channels {
				for rank := range c.hosts {
					next, adapter := c.ringNeighbour(channel, rank, 1), rank
					if next/8 == rank/8 {
						continue
					}
					if pxn {
						adapter = c.ringRelay(channel, rank)
					}
					rings[adapter]++
					if adapter%8 != next%8 {
						t.Errorf("PXN %v, %d servers: channel %d goes from adapter %d to %d", pxn, servers, channel, adapter, next)
					}
				}
			}
			if slices.Min(rings) != 2 || slices.Max(rings) != 2 {
				t.Errorf("PXN %v: the adapters have these many rings: %v", pxn, rings)
			}
		}
	}
}

// For 64 servers of 8: a ring has 896 steps on NVLink and 126 on the network, and a tree 14 and 12.
func TestEstimatedLatencies(t *testing.T) {
	c := onRails(t, "", firstHosts(512))
	for _, row := range []struct {
		algorithm algorithm
		protocol  *protocol
		want      unit.Time
	}{{ring, simple, 4_818_800 * ns}, {ring, ll128, 2_220_400 * ns}, {tree, ll, 75_200 * ns}} {
		if got := c.latency(vef.Allreduce, row.algorithm, row.protocol, 0); got != row.want {
			t.Errorf("algorithm %d under %s: got %v, want %v", row.algorithm, row.protocol.ringName, got, row.want)
		}
	}
}

func TestLargerCallsTradeLatencyForBandwidth(t *testing.T) {
	for ranks, want := range map[int]string{8: "ring-ll ring-ll128 ring-simple", 16: "tree-ll tree-ll128 ring-ll128 ring-simple"} {
		c := onRails(t, "", firstHosts(ranks))
		var names []string
		for size := int64(4); size < 1<<36; size *= 2 {
			names = append(names, new(Run).Start(c, vef.Allreduce, &vef.Call{Bytes: size}, ""))
		}
		if got := strings.Join(slices.Compact(names), " "); got != want {
			t.Errorf("%d ranks choose %s, want %s", ranks, got, want)
		}
	}
}

// A game plays one collective on all ranks. Ranks enter, and messages arrive, in a random order.
type game struct {
	runs     []Run
	entered  []bool
	early    []map[int]int
	inFlight []flight
	sent     []int64 // by rank: bytes
	// knows has, by rank, a bit for each rank whose entry it has heard of.
	knows []uint64
	// mostAhead is the most chunks that a connection between domains has held for a rank that had not entered.
	mostAhead int
}

type flight struct {
	Send
	knows uint64
}

func play(t *testing.T, r *rand.Rand, c *Communicator, op vef.Op, call vef.Call, forced string) (g *game, name string) {
	n := len(c.hosts)
	g = &game{runs: make([]Run, n), entered: make([]bool, n), early: make([]map[int]int, n), sent: make([]int64, n), knows: make([]uint64, n)}
	for rank := range n {
		g.early[rank] = map[int]int{}
	}
	for waiting := r.Perm(n); len(waiting)+len(g.inFlight) > 0; {
		var rank int
		if len(waiting) > 0 && (len(g.inFlight) == 0 || r.IntN(50) == 0) {
			rank, waiting = waiting[0], waiting[1:]
			call.Rank, g.entered[rank] = rank, true
			name = g.runs[rank].Start(c, op, &call, forced)
			g.runs[rank].TakeEarly(func(tag int) int { return g.early[rank][tag] })
			g.runs[rank].Advance()
			g.knows[rank] |= 1 << rank
		} else {
			i := r.IntN(len(g.inFlight))
			m := g.inFlight[i]
			g.inFlight[i], g.inFlight = g.inFlight[len(g.inFlight)-1], g.inFlight[:len(g.inFlight)-1]
			rank = m.To
			g.knows[rank] |= m.knows
			switch {
			case !g.entered[rank]:
				g.early[rank][m.Tag]++
				if c.domainOf[m.Tag/2/maxLanes] != c.domainOf[rank] && forced != inNetworkName {
					g.mostAhead = max(g.mostAhead, g.early[rank][m.Tag])
				}
			case g.runs[rank].IsDone():
				t.Fatalf("%s: rank %d has left, and gets %+v", name, rank, m)
			default:
				g.runs[rank].Arrived(m.Tag)
			}
		}
		for _, s := range g.runs[rank].Sends {
			g.inFlight, g.sent[rank] = append(g.inFlight, flight{s, g.knows[rank]}), g.sent[rank]+s.Bytes
		}
		g.runs[rank].Sends = nil
	}
	if stuck := slices.IndexFunc(g.runs, func(run Run) bool { return !run.IsDone() }); stuck >= 0 {
		t.Fatalf("%s: rank %d is stuck", name, stuck)
	}
	return g, name
}

func TestEveryAlgorithmEndsAndHearsFromWhomItMust(t *testing.T) {
	names := map[string]bool{}
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 1))
		settings := fmt.Sprint("nccl.pxn=", r.IntN(2) == 0, " nccl.channels=", []string{"auto", "1", "3"}[r.IntN(3)],
			" nccl.protocol=", []string{"auto", "ll", "ll128", "simple"}[r.IntN(4)], " nccl.algorithm=", []string{"ring", "tree"}[r.IntN(2)])
		c := onRails(t, settings, randomHosts(r))
		op := []vef.Op{vef.Allreduce, vef.Allreduce, vef.Allgather, vef.ReduceScatter, vef.Broadcast, vef.Reduce, vef.Barrier}[r.IntN(7)]
		call, forced := vef.Call{Bytes: 1 + r.Int64N(1<<r.IntN(24)), Root: r.IntN(len(c.hosts))}, ""
		if op == vef.Allreduce {
			forced = []string{"", ringName, twoLevelName, inNetworkName}[r.IntN(4)]
		}
		g, name := play(t, r, c, op, call, forced)
		names[name] = true
		for rank, knows := range g.knows {
			want := uint64(1)<<len(c.hosts) - 1
			if op == vef.Broadcast {
				want = 1 << call.Root
			}
			if knows&want != want && (op != vef.Reduce || rank == call.Root) {
				t.Fatalf("seed %d: rank %d leaves a %v by %s, having heard from %b", seed, rank, op, name, knows)
			}
		}
		if g.mostAhead > bufferSlots*max(1, 2*(len(c.domains)/len(c.hosts))) { // half chunks of LL128
			t.Errorf("seed %d: a sender was %d chunks ahead in %s", seed, g.mostAhead, name)
		}
	}
	if len(names) != 8 {
		t.Errorf("only these ran: %v", names)
	}
}

func TestBytesMatchTheFormulas(t *testing.T) {
	const n, g, k, size = 32, 8, 4, 120 << 17 // the size has whole lines of LL128 in every chunk
	for _, c := range []struct {
		settings, forced string
		op               vef.Op
		bytes, want      int64 // want is what all ranks send
	}{
		{"nccl.protocol=simple", ringName, vef.Allreduce, size, 2 * size * (n - 1)},
		{"nccl.protocol=ll128", ringName, vef.Allreduce, size, 2 * size * (n - 1) * 128 / 120},
		{"nccl.protocol=ll", ringName, vef.Allreduce, size, 2 * size * (n - 1) * 2},
		{"nccl.protocol=simple nccl.algorithm=tree", "", vef.Allreduce, size, 2 * size * (n - 1)},
		{"nccl.protocol=simple", twoLevelName, vef.Allreduce, size, n * (2*size*(g-1)/g + 2*size/g*(k-1)/k)},
		{"", inNetworkName, vef.Allreduce, size, n * (2*size*(g-1)/g + size/g)},
		{"nccl.protocol=simple", "", vef.Allgather, size / n, size * (n - 1)},
		{"nccl.protocol=simple", "", vef.ReduceScatter, size / n, size * (n - 1)},
		{"nccl.protocol=simple", "", vef.Broadcast, size, size * (n - 1)},
		{"nccl.protocol=simple", "", vef.Reduce, size, size * (n - 1)},
	} {
		played, name := play(t, rand.New(rand.NewPCG(1, 2)), onRails(t, c.settings, firstHosts(n)), c.op, vef.Call{Bytes: c.bytes}, c.forced)
		var sum int64
		for _, bytes := range played.sent {
			sum += bytes
		}
		if sum != c.want {
			t.Errorf("%v by %s sends %d bytes, want %d", c.op, name, sum, c.want)
		}
	}
}

func TestRunThatIsStartedAgainAllocatesNothing(t *testing.T) {
	c, run := onRails(t, "", firstHosts(32)), new(Run)
	if allocations := testing.AllocsPerRun(10, func() {
		run.Start(c, vef.Allreduce, &vef.Call{Rank: 9, Bytes: 1 << 25}, "")
		run.Advance()
	}); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
