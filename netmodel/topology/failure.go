package topology

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Find returns the node that has a name, or -1. In any graph, host3 and switch0 also stand for the
// nodes of those numbers, unless others have those names. Letter case does not matter, and the first word
// of a name will do if no other starts with it, as node7 for "node7 HCA-1".
func (g *Graph) Find(name string) int {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for node := 0; g.file != nil && node < g.nodes(); node++ {
			if same(g.Name(node), name) {
				return node
			}
		}
	}
	var starting []int
	for node := 0; g.file != nil && node < g.nodes(); node++ {
		if word, _, _ := strings.Cut(g.Name(node), " "); strings.EqualFold(word, name) {
			starting = append(starting, node)
		}
	}
	if len(starting) == 1 {
		return starting[0]
	}
	numbered := func(prefix string, first, count int) int {
		digits, ok := strings.CutPrefix(strings.ToLower(name), prefix)
		if n, err := strconv.ParseUint(digits, 10, 31); ok && err == nil && int(n) < count {
			return first + int(n)
		}
		return -1
	}
	return max(numbered("host", 0, g.hosts), numbered("switch", g.hosts, g.Switches()))
}

// Fail takes the link at a port out of service. It keeps its ports, and routes go round it.
func (g *Graph) Fail(node, port int) {
	link := g.Link(node, port)
	if link.Failed {
		return
	}
	link.Failed = true
	g.setLink(node, port, link)
	g.failed++
}

// FailAtRandom fails so many links between switches, but none that would cut a switch off. With
// one seed, a larger count fails the same links and more.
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
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(links), func(i, j int) { links[i], links[j] = links[j], links[i] })
	// A spanning forest is kept, by union and find. The links drawn last are the least likely to be in it.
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
