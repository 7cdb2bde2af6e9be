package topology

import (
	"math"
	"slices"
	"sync"
	"testing"
)

// plainSSSP routes every destination in turn over the least loaded shortest paths, without any of the balancer's
// shortcuts. It takes a graph whose links have no rates and whose shortest paths have no turns.
func plainSSSP(g *Graph) (table portTable) {
	load, hops := make([]int, len(g.ends)), make([]int32, g.Switches())
	for dst := range g.Hosts() {
		leaf, last := g.Peer(dst, 0)
		nearFirst := g.breadthFirst([]int32{int32(leaf)}, hops)
		ports, cost, routes := make([]int16, g.Switches()), make([]int, g.Switches()), make([]int, g.nodes())
		ports[leaf-g.hosts], cost[leaf-g.hosts] = int16(last), load[g.portID(leaf, last)]
		for _, node := range nearFirst[1:] {
			sw := int(node) - g.hosts
			cost[sw] = math.MaxInt
			for port, e := range g.endsOf(int(node)) {
				next := int(e.node) - g.hosts
				if next >= 0 && hops[next] < hops[sw] && load[g.portID(int(node), port)]+cost[next] < cost[sw] {
					ports[sw], cost[sw] = int16(port), load[g.portID(int(node), port)]+cost[next]
				}
			}
		}
		for _, e := range g.ends[:g.hosts] {
			routes[e.node]++
		}
		for _, node := range slices.Backward(nearFirst) {
			id := g.portID(int(node), int(ports[int(node)-g.hosts]))
			load[id] += routes[node]
			routes[g.ends[id].node] += routes[node]
		}
		table = append(table, ports)
	}
	return table
}

func TestRoutesAreComputedOnlyAsFarAsNeeded(t *testing.T) {
	// This is a tree of three levels with uneven leaves and a few missing links, just too large to be improved.
	const pods, size = 20, 10
	var (
		hosts []int
		links [][2]int
	)
	for sw := range pods * size {
		hosts = append(hosts, 10+sw%7/5)
		for i := range size {
			links = append(links, [2]int{sw, pods*size + sw/size*size + i})
			if (sw*size+i)%401 != 0 {
				links = append(links, [2]int{pods*size + sw, 2*pods*size + sw%size*size + i})
			}
		}
	}
	g := must(New(append(hosts, make([]int, pods*size+size*size)...), links))
	r, want := route(g, Options{}), plainSSSP(g)
	rows := r.paths.(*searched).usual.rows
	kept := func() (count int) {
		for i := range rows {
			if rows[i].Load() != nil {
				count++
			}
		}
		return count
	}
	compare := func(dst int) {
		for _, e := range g.ends[:g.hosts] { // a switch without hosts may have a path with fewer turns
			for node := int(e.node); node != dst; node, _ = g.Peer(node, r.Port(node, dst)) {
				if got := r.Port(node, dst); got != want.port(node-g.hosts, dst) {
					t.Errorf("%s sends to host %d by port %d", g.Name(node), dst, got)
					return
				}
			}
		}
	}
	expected := []int32{1500, 3, 700, 1499}
	r.ExpectOnly(expected)
	var threads sync.WaitGroup
	for _, dst := range expected {
		threads.Go(func() { compare(int(dst)) })
	}
	threads.Wait()
	if next := r.paths.(*searched).usual.next; kept() != len(expected) || next != 1501 {
		t.Errorf("%d destinations were routed, and %d kept", next, kept())
	}
	for dst := 0; dst < g.Hosts() && !t.Failed(); dst += 13 {
		compare(dst)
	}
}
