package topology

import (
	"errors"
	"slices"
)

// Mesh returns a grid of switches, each joined to its neighbours. In every kind of grid a size of 1 is no dimension, so
// that 4×4×1 is 4×4, and 1×1 is one switch.
func Mesh(sizes []int, hostsPerSwitch int) (*Graph, error) {
	return newGrid(mesh, sizes, hostsPerSwitch)
}

// Torus returns a mesh whose lines are closed into rings. A ring of two has one link.
func Torus(sizes []int, hostsPerSwitch int) (*Graph, error) {
	return newGrid(torus, sizes, hostsPerSwitch)
}

// HyperX returns a grid of switches in which each line is fully connected (Ahn et al., 2009).
func HyperX(sizes []int, hostsPerSwitch int) (*Graph, error) {
	return newGrid(hyperX, sizes, hostsPerSwitch)
}

// A lattice places the switches that have hosts on the points of a grid. The topologies built on it route in dimension
// order.
type lattice struct {
	attached
	sizes, strides []int // by dimension; a stride is the step in switch numbers between neighbours
}

// newLattice checks the sizes and drops those of 1, for switches that have otherPorts besides those of their hosts.
func newLattice(sizes []int, hostsPerSwitch, otherPorts int) (lattice, error) {
	if len(sizes) == 0 || slices.Min(sizes) < 1 {
		return lattice{}, errors.New("each dimension needs a size of at least 1")
	}
	sizes = slices.DeleteFunc(slices.Clone(sizes), func(size int) bool { return size == 1 })
	switches := product(sizes)
	if err := checkSize(switches*float64(hostsPerSwitch), switches, float64(hostsPerSwitch+otherPorts)); err != nil {
		return lattice{}, err
	}
	l := lattice{attached: attached{int(switches) * hostsPerSwitch, hostsPerSwitch}, sizes: sizes}
	for d := range sizes {
		l.strides = append(l.strides, int(product(sizes[:d])))
	}
	return l, nil
}

func (l *lattice) dimensions() []int        { return l.sizes }
func (l *lattice) points() int              { return l.hosts / l.perSwitch }
func (l *lattice) coordinate(sw, d int) int { return sw / l.strides[d] % l.sizes[d] }

// firstDifference returns the first dimension in which a switch and the switch of host dst differ, and their
// coordinates in it. If they are the same switch, d is the number of dimensions.
func (l *lattice) firstDifference(node, dst int) (d, from, to int) {
	a, b := node-l.hosts, dst/l.perSwitch
	for d, size := range l.sizes {
		from, to = a%size, b%size
		if from != to {
			return d, from, to
		}
		a, b = a/size, b/size
	}
	return len(l.sizes), 0, 0
}

// A lineKind says how the switches along one dimension are joined.
type lineKind uint8

const (
	mesh lineKind = iota
	torus
	hyperX
)

// A grid is a mesh, a torus or a HyperX. A switch has its hosts' ports, and then the ports of each dimension: forwards
// and backwards as far as it has them, or in a HyperX one for each other switch of the line.
type grid struct {
	lattice
	kind lineKind
}

func newGrid(kind lineKind, sizes []int, hostsPerSwitch int) (*Graph, error) {
	g, ports := &grid{kind: kind}, 0
	for _, size := range sizes {
		ports += g.ports(size, 1)
	}
	var err error
	g.lattice, err = newLattice(sizes, hostsPerSwitch, ports)
	if err != nil {
		return nil, err
	}
	return wire(g, g.hosts, g.points()), nil
}

func (g *grid) isRing(size int) bool { return g.kind == torus && size > 2 }

// ports returns how many ports the switch at coordinate at has in a line of the given size.
func (g *grid) ports(size, at int) int {
	switch {
	case g.kind == hyperX || size == 1:
		return size - 1
	case !g.isRing(size) && (at == 0 || at == size-1):
		return 1
	}
	return 2
}

func (g *grid) neighbours(node int, add func(peer, level int)) {
	g.addHosts(node-g.hosts, add)
	for d, size := range g.sizes {
		at := g.coordinate(node-g.hosts, d)
		join := func(other int) { add(node+((other+size)%size-at)*g.strides[d], d+1) }
		if g.kind == hyperX {
			for other := range size {
				if other != at {
					join(other)
				}
			}
			continue
		}
		for _, other := range []int{at + 1, at - 1} {
			if g.isRing(size) || other >= 0 && other < size {
				join(other)
			}
		}
	}
}

// next returns the port towards host dst. tie means that dst is half way round a ring, so that port+1 is as good.
func (g *grid) next(node, dst int) (port int, tie bool) {
	d, from, to := g.firstDifference(node, dst)
	if d == len(g.sizes) {
		return dst % g.perSwitch, false
	}
	port = g.perSwitch
	for before := range d {
		port += g.ports(g.sizes[before], g.coordinate(node-g.hosts, before))
	}
	switch size := g.sizes[d]; {
	case g.kind == hyperX:
		return port + indexAmongOthers(from, to), false
	case g.isRing(size) && 2*((to-from+size)%size) <= size:
		return port, 2*((to-from+size)%size) == size
	case !g.isRing(size) && to > from:
		return port, false
	default:
		return port + g.ports(size, from) - 1, false
	}
}

// port settles a tie by the parity of the switch's coordinate, which loads both directions alike.
func (g *grid) port(node, dst int) int {
	port, tie := g.next(node, dst)
	if tie {
		_, from, _ := g.firstDifference(node, dst)
		port += from % 2
	}
	return port
}

func (g *grid) equalCostPorts(ports []int, node, dst int) []int {
	port, tie := g.next(node, dst)
	ports = append(ports, port)
	if tie {
		ports = append(ports, port+1)
	}
	return ports
}

// layers returns 2 if a path can take two links of one ring, since the ring's channels could then wait in a cycle.
func (g *grid) layers() int {
	if g.kind == torus && slices.ContainsFunc(g.sizes, func(size int) bool { return size > 3 }) {
		return 2
	}
	return 1
}

// layer is the dateline scheme: a path is in layer 1 up to and including the link that closes a ring, and in layer 0
// otherwise.
func (g *grid) layer(h hop) int {
	d, from, to := g.firstDifference(h.node, h.dst)
	forwards := g.coordinate(h.peer-g.hosts, d) == (from+1)%g.sizes[d]
	if g.isRing(g.sizes[d]) && forwards == (to < from) {
		return 1
	}
	return 0
}

func (g *grid) longest() (hops int) {
	for _, size := range g.sizes {
		hops += [...]int{mesh: size - 1, torus: size / 2, hyperX: 1}[g.kind]
	}
	return hops
}
