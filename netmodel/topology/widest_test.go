package topology

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// randomMultihomed returns a graph whose hosts have several cables, some to each other. It need not be connected.
func randomMultihomed(t *testing.T, seed uint64) *Graph {
	random := rand.New(rand.NewPCG(seed, 0))
	const hosts = 7
	switches, text := 2+random.IntN(9), "hosts h0 h1 h2 h3 h4 h5 h6\n"
	cable := func(from string, a int, to string, b int) {
		if from != to || a != b {
			text += fmt.Sprintf("%s%d %s%d %dGbps\n", from, a, to, b, []int{1, 100, 100, 400}[random.IntN(4)])
		}
	}
	for i := range 2 * hosts {
		cable("h", i%hosts, "s", random.IntN(switches))
	}
	for range 2 {
		cable("h", random.IntN(hosts), "h", random.IntN(hosts))
	}
	for range random.IntN(3 * switches) {
		cable("s", random.IntN(switches), "s", random.IntN(switches))
	}
	g := readText(t, text)
	g.Fail(random.IntN(hosts), 0)
	return g
}

// ratesTo returns, by node, the highest rate of any path to dst, or 0. It relaxes all links until nothing changes.
func ratesTo(g *Graph, dst int) []unit.Rate {
	rates := make([]unit.Rate, g.nodes())
	rates[dst] = unit.Unlimited
	for range rates {
		for node := range rates {
			for port := range g.Ports(node) {
				if peer, _ := g.Peer(node, port); !g.Link(node, port).Failed && (peer >= g.Hosts() || peer == dst) {
					rates[node] = max(rates[node], min(rates[peer], g.Link(node, port).Rate))
				}
			}
		}
	}
	return rates
}

func TestMultihomedHostsTakeTheFastestPaths(t *testing.T) {
	for seed := range uint64(150) {
		g := randomMultihomed(t, seed)
		var best [][]unit.Rate
		for dst := range g.Hosts() {
			best = append(best, ratesTo(g, dst))
		}
		for _, algorithm := range []Algorithm{Minimal, UpDown, Multipath, Adaptive, Valiant, UGAL, PAR} {
			r, connected := route(g, Options{Algorithm: algorithm}), true
			eachPair(g, func(src, dst int) {
				want := best[dst][src]
				connected = connected && want > 0
				if r.Reaches(src, dst) != (want > 0) {
					t.Fatalf("seed %d: from %d to %d the best path has %v, and Reaches disagrees", seed, src, dst, want)
				}
				for i := 0; i < 3 && want > 0; i++ {
					path, got := walk(t, r, src, dst), unit.Unlimited
					for _, s := range path {
						got = min(got, g.Link(s.node, s.Port).Rate)
					}
					if got != want || got < r.LeastRate() {
						t.Fatalf("seed %d, algorithm %d: %v to %d has %v, want %v", seed, algorithm, path, dst, got, want)
					}
				}
			})
			if _, _, found := r.Unreachable(); found == connected {
				t.Fatalf("seed %d: Unreachable finds a pair: %v", seed, found)
			}
			if _, layers := r.Layers(); algorithm == UpDown && layers > 1 || connected && hasCycle(t, r, 3) {
				t.Fatalf("seed %d: algorithm %d can deadlock in its %d layers", seed, algorithm, layers)
			}
		}
	}
}

func TestEquallyFastPortsShareTheFlows(t *testing.T) {
	// Ports 0 and 1 are as good as each other. Port 2 is slower, port 3 as fast but longer, and port 4 ends slowly.
	g := readText(t, "hosts a b\na s 100Gbps\na t 400Gbps\na s 25Gbps\na u 100Gbps\na v 400Gbps\n"+
		"b s 400Gbps\nb t 100Gbps\nu s 400Gbps\nb v 50Gbps")
	r, used := route(g, Options{Algorithm: Multipath}), []int{}
	for range 50 {
		used = append(used, walk(t, r, 0, 1)[0].Port)
	}
	slices.Sort(used)
	if used = slices.Compact(used); !slices.Equal(used, []int{0, 1}) {
		t.Errorf("the flows leave by the ports %v", used)
	}
}

func TestDiameterCountsACableBetweenHostsAsAPath(t *testing.T) {
	const line = "hosts a b c\na s\nb t\nc u\ns t\nt u\n"
	for edges, want := range map[string]int{line: 2, line + "a c": 1, "hosts a b c\na b\nb c": 0} {
		if got := readText(t, edges).Diameter(); got != want {
			t.Errorf("%q has the diameter %d, want %d", edges, got, want)
		}
	}
}

func TestNearlyAsFastRailSharesTheFlows(t *testing.T) {
	for slower, want := range map[string][]int{"99Gbps": {0, 1}, "75Gbps": {0, 1}, "50Gbps": {0}} {
		// The cable to m makes a class of its own, and the one to n must not split the rails' class.
		g := readText(t, "hosts a b c\na s 100Gbps\nb s 100Gbps\na t "+slower+"\nb t "+slower+"\na m 1Gbps\nc n 142Gbps")
		r, used := route(g, Options{Algorithm: Multipath}), []int{}
		for range 50 {
			used = append(used, walk(t, r, 0, 1)[0].Port)
		}
		slices.Sort(used)
		if used = slices.Compact(used); !slices.Equal(used, want) {
			t.Errorf("beside a rail of %s the flows leave by the ports %v, want %v", slower, used, want)
		}
	}
}

func TestSlightlySlowerLinkCausesNoDetour(t *testing.T) {
	// In a ring of 12 switches, the way round has 11 links between them, and the hosts add 2.
	for rate, want := range map[string]int{"95Gbps": 3, "25Gbps": 13} {
		text := "hosts a b\na s0 100Gbps\na s0 100Gbps\nb s11 100Gbps\ns0 s11 " + rate
		for i := range 11 {
			text += fmt.Sprintf("\ns%d s%d 100Gbps", i, i+1)
		}
		if got := len(walk(t, route(readText(t, text), Options{}), 0, 1)); got != want {
			t.Errorf("with a link of %s the path has %d links, want %d", rate, got, want)
		}
	}
}
