package topology

import (
	"errors"
	"fmt"
	"slices"
)

// SingleSwitch returns one switch with the given number of hosts.
func SingleSwitch(hosts int) (*Graph, error) { return XGFT([]int{hosts}, nil) }

// LeafSpine returns leaves that each have one link to every spine.
func LeafSpine(leaves, spines, hostsPerLeaf int) (*Graph, error) {
	return XGFT([]int{hostsPerLeaf, leaves}, []int{spines})
}

// FatTree returns a tree of 2*(radix/2)^levels hosts. Half of a switch's ports
// lead down, and all at the top. A leaf has leafUplinks up links: radix/2 for full
// bisection bandwidth, and fewer for oversubscription, which thins all the levels
// above in proportion.
func FatTree(radix, levels, leafUplinks int) (*Graph, error) {
	if err := checkLevels(levels); err != nil {
		return nil, err
	}
	half := repeated(radix/2, levels-1)
	up := slices.Clone(half)
	if levels > 1 {
		up[0] = leafUplinks
	}
	return XGFT(append(half, radix), up)
}

// KAryNTree returns a tree of k^n hosts and n levels, whose switches have k ports down and k up.
func KAryNTree(k, n int) (*Graph, error) {
	if err := checkLevels(n); err != nil {
		return nil, err
	}
	return XGFT(repeated(k, n), repeated(k, n-1))
}

func checkLevels(levels int) error {
	const most = 32
	if levels < 1 || levels > most {
		return fmt.Errorf("a tree has from 1 to %d levels", most)
	}
	return nil
}

// XGFT returns an extended generalized fat tree (Öhring et al., 1995). children and parents give the ports down and up
// of each level's switches, from the leaves. The top has no parents, so that list is one shorter.
func XGFT(children, parents []int) (*Graph, error) {
	t, err := newTree(children, parents)
	if err != nil {
		return nil, err
	}
	return wire(t, t.hosts(), t.switches()), nil
}

// A tree is a folded Clos network: every switch of a level has the same number
// of ports that lead down, which come first, and of ports that lead up.
type tree struct {
	oneLayer
	levels []level // levels[0] holds the hosts
	nodes  int
}

// A level is one tier of a tree. A node's index within it is subtree*width + position, where the nodes of one subtree
// stand above the same hosts.
type level struct {
	first, count int // the number of its first node, and how many nodes it has
	down, up     int // ports per node
	span         int // hosts below a node
	width        int // nodes per subtree
}

// newTree takes the arguments of [XGFT].
func newTree(down, up []int) (*tree, error) {
	if err := checkLevels(len(down)); err != nil {
		return nil, err
	}
	if len(up) != len(down)-1 {
		return nil, errors.New("each level but the top needs a number of parents")
	}
	hosts, up := product(down), append(slices.Clone(up), 0)
	count, above, ports := hosts, 1, 0.0
	for i := range down {
		count, above = count*float64(above)/float64(down[i]), up[i]
		radix := float64(down[i]) + float64(up[i])
		ports += count * radix
		if err := checkSize(hosts, ports/radix, radix, slices.Concat(down, up[:len(up)-1])...); err != nil {
			return nil, err
		}
	}
	t := &tree{levels: []level{{count: int(hosts), up: 1, span: 1, width: 1}}, nodes: int(hosts)}
	for i, n := range down {
		below := t.levels[i]
		l := level{first: t.nodes, down: n, up: up[i], span: below.span * n, width: below.width * below.up}
		l.count = int(hosts) / l.span * l.width
		t.levels, t.nodes = append(t.levels, l), t.nodes+l.count
	}
	return t, nil
}

func (t *tree) hosts() int    { return t.levels[0].count }
func (t *tree) switches() int { return t.nodes - t.hosts() }
func (t *tree) longest() int  { return 2 * (len(t.levels) - 2) }

func (t *tree) level(node int) int {
	i := len(t.levels) - 1
	for node < t.levels[i].first {
		i--
	}
	return i
}

// neighbours also accepts a host, which a KNS relies on.
func (t *tree) neighbours(node int, add func(peer, level int)) {
	i := t.level(node)
	l := &t.levels[i]
	subtree, position := (node-l.first)/l.width, (node-l.first)%l.width
	for port := range l.down {
		below := &t.levels[i-1]
		add(below.first+(subtree*l.down+port)*below.width+position%below.width, i-1)
	}
	for port := range l.up {
		above := &t.levels[i+1]
		add(above.first+subtree/above.down*above.width+port*l.width+position, i)
	}
}

func (t *tree) port(node, dst int) int {
	s := t.at(node)
	return s.DModK(dst)
}

func (t *tree) equalCostPorts(ports []int, node, dst int) []int {
	s := t.at(node)
	first, count := s.Toward(dst)
	for i := range count {
		ports = append(ports, first+i)
	}
	return ports
}

// A TreeSwitch knows the shortest paths from one switch of a tree. It is small and holds no table, so a simulator can
// keep one with each switch, which is faster than asking a [Router]. It is exported only for netmodel's engine.
type TreeSwitch struct {
	firstHost, hosts uint32 // below the switch
	childSpan        uint32 // hosts below each down port
	down, up, width  uint32 // as in the switch's level
}

// TreeSwitch returns the [TreeSwitch] of a node, if the graph is a tree in which no link has failed.
// It is exported only for netmodel's engine.
func (g *Graph) TreeSwitch(node int) (s TreeSwitch, ok bool) {
	if t, ok := g.regular.(*tree); ok && g.failed == 0 {
		return t.at(node), true
	}
	return s, false
}

func (t *tree) at(node int) TreeSwitch {
	l := &t.levels[t.level(node)]
	return TreeSwitch{
		firstHost: uint32((node - l.first) / l.width * l.span), hosts: uint32(l.span),
		childSpan: uint32(l.span / l.down), down: uint32(l.down), up: uint32(l.up), width: uint32(l.width),
	}
}

// Toward returns the consecutive ports that lie on shortest paths to host dst: one port down, or all the ports up.
func (s *TreeSwitch) Toward(dst int) (first, count int) {
	if below := uint32(dst) - s.firstHost; below < s.hosts {
		return int(below / s.childSpan), 1
	}
	return int(s.down), int(s.up)
}

// DModK returns the port that D-mod-K routing takes to host dst. Each level
// goes up by the next digit of dst, so all paths to a host meet at one top
// switch and come down together.
func (s *TreeSwitch) DModK(dst int) int {
	first, count := s.Toward(dst)
	if count == 1 {
		return first
	}
	return first + int(uint32(dst)/s.width%s.up)
}
