package topology

import (
	"errors"
	"slices"
)

// Mesh returns a grid of switches, each joined to its neighbours.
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

// A lattice is switches with hosts on a grid. All such shapes route in dimension order.
type lattice struct {
	attached
	sizes, strides []int
}

func newLattice(sizes []int, hostsPerSwitch, otherPorts int) (lattice, error) {
	if len(sizes) == 0 || slices.Min(sizes) < 2 {
		return lattice{}, errors.New("each dimension needs a size of at least 2")
	}
	switches := product(sizes)
	if err := checkSize(switches*float64(hostsPerSwitch), switches, float64(hostsPerSwitch+otherPorts)); err != nil {
		return lattice{}, err
	}
	l := lattice{attached: attached{int(switches) * hostsPerSwitch, hostsPerSwitch}, sizes: slices.Clone(sizes)}
	for d := range sizes {
		l.strides = append(l.strides, int(product(sizes[:d])))
	}
	return l, nil
}

func (l *lattice) dimensions() []int        { return l.sizes }
func (l *lattice) points() int              { return l.hosts / l.perSwitch }
func (l *lattice) coordinate(sw, d int) int { return sw / l.strides[d] % l.sizes[d] }

// firstDifference returns the first dimension in which a switch and that of dst differ, and their places
// there. If it is dst's switch, d is the number of dimensions.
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

type lineKind uint8

const (
	mesh lineKind = iota
	torus
	hyperX
)

// A grid's switch has its hosts' ports, and then those of each dimension: forwards and backwards as far
// as it has them, or in a HyperX one for each other switch of the line.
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

// ports returns how many a switch has in a line of some size.
func (g *grid) ports(size, at int) int {
	switch {
	case g.kind == hyperX:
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

// next returns the port towards dst. Half way round a ring, the port after it is as good.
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

// port settles a tie by the parity of the place, which loads both directions alike.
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

// layers is 2 with a ring in which a path can have two links.
func (g *grid) layers() int {
	if g.kind == torus && slices.Max(g.sizes) > 3 {
		return 2
	}
	return 1
}

// layer is 1 up to and including the link that closes a ring, its dateline.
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
