package topology

import (
	"cmp"
	"fmt"
	"math"
)

// KNS returns a k-ary n-direct s-indirect network (Peñaranda et al., 2012): a grid of switches with hosts, each line of
// which is joined by a k-ary n-tree of the given levels. A tree of one level is a single switch.
func KNS(sizes []int, levels, hostsPerSwitch int) (*Graph, error) {
	l, err := newLattice(sizes, hostsPerSwitch, len(sizes))
	err = cmp.Or(err, checkLevels(levels))
	if err != nil {
		return nil, err
	}
	if len(l.sizes) == 0 { // one switch, and no line to join
		return Mesh(sizes, hostsPerSwitch)
	}
	k, nodes, ports := &kns{lattice: l}, l.hosts+l.points(), 0.0
	for _, size := range l.sizes {
		arity := int(math.Round(math.Pow(float64(size), 1/float64(levels))))
		if product(repeated(arity, levels)) != float64(size) {
			return nil, fmt.Errorf("no tree of %d levels has %d leaves, since that is no such power", levels, size)
		}
		t, err := newTree(repeated(arity, levels), repeated(arity, levels-1))
		if err != nil {
			return nil, err
		}
		k.trees, k.first = append(k.trees, t), append(k.first, nodes)
		nodes, ports = nodes+l.points()/size*t.switches(), ports+float64(2*levels*l.points())
	}
	if err := checkSize(float64(l.hosts), ports, 1); err != nil {
		return nil, err
	}
	return wire(k, l.hosts, nodes-l.hosts), nil
}

// In a kns, a switch of the grid has its hosts' ports and one for each dimension. The switches that
// join the lines follow those of the grid, by dimension and line.
type kns struct {
	lattice
	oneLayer
	trees []*tree // by dimension; the hosts of a tree are the line's switches
	first []int   // by dimension: the first node of its trees
}

func (k *kns) longest() int { return 2 * len(k.sizes) * (len(k.trees[0].levels) - 1) }

// inTree returns, for a switch that joins a line, the dimension, the line, and the switch's node in that line's tree.
func (k *kns) inTree(node int) (d, line, treeNode int) {
	for d = len(k.first) - 1; node < k.first[d]; {
		d--
	}
	t := k.trees[d]
	return d, (node - k.first[d]) / t.switches(), t.hosts() + (node-k.first[d])%t.switches()
}

func (k *kns) neighbours(node int, add func(peer, level int)) {
	// along adds the neighbours of a node of one line's tree, by their numbers in the whole graph.
	along := func(d, line, treeNode int) {
		t, stride := k.trees[d], k.strides[d]
		t.neighbours(treeNode, func(peer, _ int) {
			if peer < t.hosts() {
				add(k.hosts+line%stride+(line/stride*t.hosts()+peer)*stride, d+1)
			} else {
				add(k.first[d]+line*t.switches()+peer-t.hosts(), d+1)
			}
		})
	}
	if node >= k.first[0] {
		along(k.inTree(node))
		return
	}
	sw := node - k.hosts
	k.addHosts(sw, add)
	for d, stride := range k.strides {
		along(d, sw%stride+sw/stride/k.sizes[d]*stride, k.coordinate(sw, d))
	}
}

func (k *kns) port(node, dst int) int {
	if node >= k.first[0] {
		d, _, treeNode := k.inTree(node)
		return k.trees[d].port(treeNode, k.coordinate(dst/k.perSwitch, d))
	}
	if d, _, _ := k.firstDifference(node, dst); d < len(k.sizes) {
		return k.perSwitch + d
	}
	return dst % k.perSwitch
}

func (k *kns) equalCostPorts(ports []int, node, dst int) []int {
	if node < k.first[0] {
		return append(ports, k.port(node, dst))
	}
	d, _, treeNode := k.inTree(node)
	return k.trees[d].equalCostPorts(ports, treeNode, k.coordinate(dst/k.perSwitch, d))
}
