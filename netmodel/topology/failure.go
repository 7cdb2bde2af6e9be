package topology

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// Fail takes the link at a port out of service. The link keeps its ports, and routes go round it.
func (g *Graph) Fail(node, port int) {
	link := g.Link(node, port)
	if link.Failed {
		return
	}
	link.Failed = true
	g.SetLink(node, port, link)
	g.failed++
}

// FailAtRandom fails count links between switches, but none that would cut a switch off. With one seed, a larger count
// fails the same links and more.
func (g *Graph) FailAtRandom(count int, seed int64) error {
	if count < 0 {
		return fmt.Errorf("%d is not a number of links", count)
	}
	type link struct{ node, port int }
	var links, spare []link
	for node := g.hosts; node < g.nodes(); node++ {
		for port, e := range g.endsOf(node) {
			if g.leadsToSwitch(e) && int(e.node) > node {
				links = append(links, link{node, port})
			}
		}
	}
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	random.Shuffle(len(links), func(i, j int) { links[i], links[j] = links[j], links[i] })
	// Union-find keeps a spanning forest, and the other links are spare. The failures are taken from the end of the
	// shuffled list, whose links are the least likely to be in the forest.
	parent := slices.Repeat([]int{-1}, g.nodes())
	root := func(node int) int {
		for ; parent[node] >= 0; node = parent[node] {
			if above := parent[parent[node]]; above >= 0 {
				parent[node] = above
			}
		}
		return node
	}
	for _, l := range links {
		if a, b := root(l.node), root(int(g.end(l.node, l.port).node)); a != b {
			parent[a] = b
		} else {
			spare = append(spare, l)
		}
	}
	if count > len(spare) {
		return fmt.Errorf("only %d links can fail without cutting a switch off", len(spare))
	}
	for _, l := range spare[len(spare)-count:] {
		g.Fail(l.node, l.port)
	}
	return nil
}

// Without returns a copy of the graph in which the links at some ports have failed too. Each is a node and its port.
// It is exported only for netmodel's engine.
func (g *Graph) Without(ports [][2]int) *Graph {
	damaged := *g
	damaged.ends, damaged.linkKinds = slices.Clone(g.ends), slices.Clone(g.linkKinds)
	for _, at := range ports {
		damaged.Fail(at[0], at[1])
	}
	return &damaged
}
