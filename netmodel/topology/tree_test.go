package topology

import "testing"

var trees = map[string]struct {
	tree            *Tree
	hosts, switches int
}{
	"single":         {SingleSwitch(5), 5, 1},
	"leaf-spine":     {LeafSpine(3, 2, 4), 12, 5},
	"one level":      {FatTree(8, 1, 4), 8, 1},
	"radix 4":        {FatTree(4, 3, 2), 16, 20},
	"four levels":    {FatTree(4, 4, 2), 32, 56},
	"oversubscribed": {FatTree(8, 3, 2), 128, 32 + 16 + 8},
}

func TestSizesAndLinks(t *testing.T) {
	if hosts := FatTree(36, 3, 18).Hosts(); hosts != 11664 {
		t.Errorf("three levels of 36-port switches hold %d hosts, want 11664", hosts)
	}
	for name, c := range trees {
		if c.tree.Hosts() != c.hosts || c.tree.Switches() != c.switches {
			t.Errorf("%s has %d hosts and %d switches, want %d and %d", name, c.tree.Hosts(), c.tree.Switches(), c.hosts, c.switches)
		}
		for node := range c.hosts + c.switches {
			for port := range c.tree.Ports(node) {
				if back, backPort := c.tree.Peer(c.tree.Peer(node, port)); back != node || backPort != port {
					t.Fatalf("%s: the link from %d.%d comes back to %d.%d", name, node, port, back, backPort)
				}
			}
		}
	}
}

// distances is a breadth-first search, which knows nothing of levels.
func distances(tree *Tree, from int) map[int]int {
	distance := map[int]int{from: 0}
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		for port := range tree.Ports(queue[0]) {
			peer, _ := tree.Peer(queue[0], port)
			if _, seen := distance[peer]; !seen {
				distance[peer], queue = distance[queue[0]]+1, append(queue, peer)
			}
		}
	}
	return distance
}

func TestRoutersOfferExactlyTheShortestPaths(t *testing.T) {
	for name, c := range trees {
		for dst := range c.hosts {
			distance := distances(c.tree, dst)
			for src := range c.hosts {
				if got := c.tree.Hops(src, dst); got != distance[src] {
					t.Fatalf("%s: %d hops from %d to %d, want %d", name, got, src, dst, distance[src])
				}
			}
			for node := c.hosts; node < c.hosts+c.switches; node++ {
				router := c.tree.Router(node)
				first, count := router.Toward(dst)
				for port := range c.tree.Ports(node) {
					peer, _ := c.tree.Peer(node, port)
					offered := port >= first && port < first+count
					if offered != (distance[peer] < distance[node]) || port == router.DModK(dst) && !offered {
						t.Fatalf("%s: switch %d to host %d: port %d offered: %v", name, node, dst, port, offered)
					}
				}
			}
		}
	}
}

func TestDModKRoutesEveryShiftWithoutSharingALink(t *testing.T) {
	tree := FatTree(8, 3, 4)
	for shift := 1; shift < tree.Hosts(); shift++ {
		used := map[[2]int]bool{}
		for src := range tree.Hosts() {
			dst := (src + shift) % tree.Hosts()
			for node, _ := tree.Peer(src, 0); node != dst; {
				router := tree.Router(node)
				link := [2]int{node, router.DModK(dst)}
				if used[link] {
					t.Fatalf("shift %d puts two flows on %v", shift, link)
				}
				used[link] = true
				node, _ = tree.Peer(node, link[1])
			}
		}
	}
}
