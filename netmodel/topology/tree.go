// Package topology builds the graphs of fabrics and says which ports lead
// towards a host. It knows nothing of packets or time.
//
// Nodes are numbered with the hosts first, switch by switch, and then the
// switches, level by level from the leaves. A host has one port, numbered 0.
package topology

import "slices"

// A Tree is a folded Clos network: every switch of a level has the same number
// of ports that lead down, which come first, and of ports that lead up.
type Tree struct {
	levels []level // levels[0] holds the hosts
	nodes  int
}

// Within its level, a node's index is subtree*width + position. The nodes of
// one subtree stand above the same hosts.
type level struct {
	first, count int // of its nodes
	down, up     int // ports per node
	span         int // hosts below a node
	width        int // nodes per subtree
}

// SingleSwitch returns one switch with the given number of hosts, at least 1.
func SingleSwitch(hosts int) *Tree { return newTree([]int{hosts}, nil) }

// LeafSpine returns leaves that each have one link to every spine. All sizes
// must be at least 1.
func LeafSpine(leaves, spines, hostsPerLeaf int) *Tree {
	return newTree([]int{hostsPerLeaf, leaves}, []int{spines})
}

// FatTree returns a tree of 2*(radix/2)^levels hosts. Half of a switch's ports
// lead down, and all at the top. The radix must be even and the levels at least
// 1. A leaf has leafUplinks up links: radix/2 for full bisection bandwidth, and
// fewer for oversubscription, which thins all the levels above in proportion.
func FatTree(radix, levels, leafUplinks int) *Tree {
	half := slices.Repeat([]int{radix / 2}, levels-1)
	up := slices.Clone(half)
	if levels > 1 {
		up[0] = leafUplinks
	}
	return newTree(append(half, radix), up)
}

// newTree takes the ports of each level of switches; the top has none up.
func newTree(down, up []int) *Tree {
	hosts := 1
	for _, n := range down {
		hosts *= n
	}
	t := &Tree{levels: []level{{count: hosts, up: 1, span: 1, width: 1}}, nodes: hosts}
	for i, n := range down {
		below := t.levels[i]
		l := level{first: t.nodes, down: n, span: below.span * n, width: below.width * below.up}
		if i < len(up) {
			l.up = up[i]
		}
		l.count = hosts / l.span * l.width
		t.levels, t.nodes = append(t.levels, l), t.nodes+l.count
	}
	return t
}

// Hosts returns the number of hosts.
func (t *Tree) Hosts() int { return t.levels[0].count }

// Switches returns the number of switches.
func (t *Tree) Switches() int { return t.nodes - t.Hosts() }

// Ports returns the number of a node's ports. All are connected.
func (t *Tree) Ports(node int) int {
	l := &t.levels[t.Level(node)]
	return l.down + l.up
}

// Level returns 0 for a host, 1 for a leaf switch, and so on.
func (t *Tree) Level(node int) int {
	i := len(t.levels) - 1
	for node < t.levels[i].first {
		i--
	}
	return i
}

// Peer returns the other end of the link at a node's port.
func (t *Tree) Peer(node, port int) (peer, peerPort int) {
	i := t.Level(node)
	l := &t.levels[i]
	subtree, position := (node-l.first)/l.width, (node-l.first)%l.width
	if port < l.down {
		below := &t.levels[i-1]
		return below.first + (subtree*l.down+port)*below.width + position%below.width, below.down + position/below.width
	}
	above := &t.levels[i+1]
	return above.first + subtree/above.down*above.width + (port-l.down)*l.width + position, subtree % above.down
}

// Hops returns the number of links on a shortest path between two hosts.
func (t *Tree) Hops(src, dst int) int {
	i := 0
	for src/t.levels[i].span != dst/t.levels[i].span {
		i++
	}
	return 2 * i
}

// A Router knows the shortest paths from one switch. It is small and holds no
// table, so a simulator can keep one with each switch.
type Router struct {
	firstHost, hosts uint32 // below the switch
	childSpan        uint32 // hosts below each down port
	down, up, width  uint32
}

// Router returns the router of a switch.
func (t *Tree) Router(node int) Router {
	l := &t.levels[t.Level(node)]
	return Router{
		firstHost: uint32((node - l.first) / l.width * l.span), hosts: uint32(l.span), childSpan: uint32(l.span / l.down),
		down: uint32(l.down), up: uint32(l.up), width: uint32(l.width),
	}
}

// Toward returns the run of ports that lie on shortest paths to host dst.
func (r *Router) Toward(dst int) (first, count int) {
	if below := uint32(dst) - r.firstHost; below < r.hosts {
		return int(below / r.childSpan), 1
	}
	return int(r.down), int(r.up)
}

// DModK returns the port that D-mod-K routing takes to host dst. Each level
// goes up by the next digit of dst, so all paths to a host meet at one top
// switch and come down together.
func (r *Router) DModK(dst int) int {
	first, count := r.Toward(dst)
	if count == 1 {
		return first
	}
	return first + int(uint32(dst)/r.width%r.up)
}
