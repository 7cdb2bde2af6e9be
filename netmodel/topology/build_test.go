package topology

import (
	"strings"
	"testing"
)

func ringLinks(switches int) (links [][2]int) {
	for sw := range switches {
		links = append(links, [2]int{sw, (sw + 1) % switches})
	}
	return links
}

func TestNewWiresAsItsCommentSays(t *testing.T) {
	// Leaves with two hosts and one, under a spine that has two links to the second. Hosts are nodes 0 to 2.
	g := must(New([]int{2, 1, 0}, [][2]int{{0, 2}, {2, 1}, {1, 2}}))
	if g.Hosts() != 3 || g.Switches() != 3 || g.Links() != 6 {
		t.Fatalf("%d hosts, %d switches and %d links, want 3, 3 and 6", g.Hosts(), g.Switches(), g.Links())
	}
	for node, peers := range [][]int{{3}, {3}, {4}, {0, 1, 5}, {2, 5, 5}, {3, 4, 4}} {
		for port, want := range peers {
			peer, peerPort := g.Peer(node, port)
			back, backPort := g.Peer(peer, peerPort)
			if peer != want || back != node || backPort != port {
				t.Errorf("%d:%d leads to %d and back to %d:%d, want %d", node, port, peer, back, backPort, want)
			}
			if level := g.Link(node, port).Level; (level == 0) != (min(node, peer) < 3) || level > 1 {
				t.Errorf("the link from %d to %d has level %d", node, peer, level)
			}
		}
	}
}

func TestNewGraphIsRoutedWithoutDeadlock(t *testing.T) {
	const switches = 7
	g := must(New(repeated(1, switches), ringLinks(switches)))
	for _, algorithm := range []Algorithm{Minimal, UpDown, Multipath, Valiant} {
		if hasCycle(t, route(g, Options{Algorithm: algorithm}), 50) {
			t.Errorf("algorithm %d can deadlock", algorithm)
		}
	}
	if !hasCycle(t, route(g, Options{Layers: 1}), 1) {
		t.Error("shortest paths round a ring have no cycle in one layer")
	}
	minimal := route(g, Options{})
	eachPair(g, func(src, dst int) {
		apart := (dst - src + switches) % switches
		if got, want := len(walk(t, minimal, src, dst)), 2+min(apart, switches-apart); got != want {
			t.Errorf("%d links from %d to %d, want %d", got, src, dst, want)
		}
	})
}

func TestNewRefusesWhatIsNoFabric(t *testing.T) {
	for _, c := range []struct {
		hosts []int
		links [][2]int
		want  string
	}{
		{nil, nil, "at least 1"},
		{[]int{-1}, nil, "negative"},
		{[]int{0, 1}, [][2]int{{0, 1}}, "must come before"},
		{[]int{1, 1}, [][2]int{{1, 1}}, "1-1 must join two different switches"},
		{[]int{1, 1}, [][2]int{{0, 2}}, "of 0 to 1"},
		{[]int{1, 0, 0}, [][2]int{{1, 2}}, "switch 1 has no path"},
		{[]int{MaxSwitchPorts, 1}, [][2]int{{0, 1}}, "over 8192 ports"},
		{repeated(MaxSwitchPorts, 513), nil, "over 4194304 hosts"},
	} {
		if _, err := New(c.hosts, c.links); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%d switches with links %v: got %v, want %s", len(c.hosts), c.links, err, c.want)
		}
	}
}
