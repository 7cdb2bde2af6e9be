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
	bundle       int // the parallel links to each child
	parents      int // the different nodes that the up ports lead to
	span         int // hosts below a node
	width        int // nodes per subtree
}

// A tier gives the sizes of one level of switches, as in a parallel-ports generalized fat tree (Zahavi, 2010).
type tier struct {
	children, parents int // of a switch; the top has no parents
	bundle            int // the parallel links to each child
}

// newTree takes the arguments of [XGFT].
func newTree(down, up []int) (*tree, error) {
	if err := checkLevels(len(down)); err != nil {
		return nil, err
	}
	if len(up) != len(down)-1 {
		return nil, errors.New("each level but the top needs a number of parents")
	}
	tiers := make([]tier, len(down))
	for i, parents := range append(slices.Clone(up), 0) {
		tiers[i] = tier{children: down[i], parents: parents, bundle: 1}
	}
	return newForest(tiers, 1)
}

// newForest returns the given number of equal trees as one, whose top level does not join them.
func newForest(tiers []tier, trees int) (*tree, error) {
	hosts, sizes := float64(trees), []int{trees}
	uplinks := make([]int, len(tiers))
	for i, tier := range tiers {
		hosts, sizes = hosts*float64(tier.children), append(sizes, tier.children)
		if i+1 < len(tiers) {
			uplinks[i], sizes = tier.parents*tiers[i+1].bundle, append(sizes, tier.parents)
		}
	}
	count, above, ports := hosts, 1, 0.0
	for i, tier := range tiers {
		count, above = count*float64(above)/float64(tier.children), tier.parents
		radix := float64(tier.children)*float64(tier.bundle) + float64(uplinks[i])
		ports += count * radix
		if err := checkSize(hosts, ports/radix, radix, sizes...); err != nil {
			return nil, err
		}
	}
	t := &tree{levels: []level{{count: int(hosts), up: 1, parents: 1, span: 1, width: 1}}, nodes: int(hosts)}
	for i, tier := range tiers {
		below := t.levels[i]
		l := level{
			first: t.nodes, down: tier.children * tier.bundle, up: uplinks[i], bundle: tier.bundle,
			parents: tier.parents, span: below.span * tier.children, width: below.width * below.parents,
		}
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
		add(below.first+(subtree*(l.span/below.span)+port/l.bundle)*below.width+position%below.width, i-1)
	}
	for port := range l.up {
		above := &t.levels[i+1]
		add(above.first+subtree/(above.span/l.span)*above.width+port%l.parents*l.width+position, i)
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
	// These are as in the switch's level.
	down, up, bundle, width uint32
}

// TreeSwitch returns the [TreeSwitch] of a node, if the graph is a tree, rails, or planes of either, and no link has
// failed. It knows a host by its number in [Graph.TreePlaces], and must not be asked for one on a separate rail.
// It is exported only for netmodel's engine.
func (g *Graph) TreeSwitch(node int) (s TreeSwitch, ok bool) {
	if g.failed > 0 {
		return s, false
	}
	switch t := g.regular.(type) {
	case *tree:
		return t.at(node), true
	case *railTree:
		return t.at(node), true
	case *planes:
		return t.one.TreeSwitch(t.inOne(node))
	}
	return s, false
}

func (t *tree) at(node int) TreeSwitch {
	l := &t.levels[t.level(node)]
	return TreeSwitch{
		firstHost: uint32((node - l.first) / l.width * l.span), hosts: uint32(l.span),
		childSpan: uint32(l.span / (l.down / l.bundle)),
		down:      uint32(l.down), up: uint32(l.up), bundle: uint32(l.bundle), width: uint32(l.width),
	}
}

// Toward returns the consecutive ports that lie on shortest paths to host dst: those to one child, or all that lead up.
func (s *TreeSwitch) Toward(dst int) (first, count int) {
	if below := uint32(dst) - s.firstHost; below < s.hosts {
		return int(below / s.childSpan * s.bundle), int(s.bundle)
	}
	return int(s.down), int(s.up)
}

// DModK returns the port that D-mod-K routing takes to host dst. Each level
// goes up by the next digit of dst, so all paths to a host meet at one top
// switch and come down together. The same digit picks one of the parallel links down.
func (s *TreeSwitch) DModK(dst int) int {
	first, count := s.Toward(dst)
	if count == 1 {
		return first
	}
	return first + int(uint32(dst)/s.width%uint32(count))
}
