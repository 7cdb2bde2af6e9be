package topology

import (
	"errors"
	"slices"
)

// InPlanes returns a graph with count copies of g's switches, which no link joins. Port p of each host leads into plane
// p, and switch s of that plane is switch s*count + p. g must be as a constructor or [New] has made it.
func (g *Graph) InPlanes(count int) (*Graph, error) {
	if g.file != nil || g.failed > 0 || g.HasMultihomedHosts() {
		return nil, errors.New("only a built-in topology can be given planes")
	}
	// checkSize multiplies switches by ports, so each port is passed as a switch of one port.
	if err := checkSize(float64(g.hosts), float64(len(g.ends))*float64(count), 1, count); err != nil {
		return nil, err
	}
	p := &planes{one: g, count: count}
	all := &Graph{hosts: g.hosts, linkKinds: slices.Clone(g.linkKinds), ends: make([]end, 0, len(g.ends)*count)}
	for node := range g.hosts + g.Switches()*count {
		all.firstPort = append(all.firstPort, int32(len(all.ends)))
		all.levels = append(all.levels, g.levels[p.inOne(node)])
		if node < g.hosts {
			for plane := range count {
				all.ends = append(all.ends, p.endIn(plane, *g.end(node, 0)))
			}
			continue
		}
		for _, e := range g.endsOf(p.inOne(node)) {
			all.ends = append(all.ends, p.endIn((node-g.hosts)%count, e))
		}
	}
	all.firstPort = append(all.firstPort, int32(len(all.ends)))
	if g.regular != nil {
		all.regular = p
	}
	return all, nil
}

// planes are the [paths] of a regular topology's copies. Each plane has those of the original.
type planes struct {
	one   *Graph // the original
	count int
}

// inOne returns the original of a node.
func (p *planes) inOne(node int) int {
	if node < p.one.hosts {
		return node
	}
	return p.one.hosts + (node-p.one.hosts)/p.count
}

// endIn returns the copy that a plane has of an original's end.
func (p *planes) endIn(plane int, e end) end {
	if hosts := int32(p.one.hosts); e.node < hosts {
		e.port = uint16(plane)
	} else {
		e.node = hosts + (e.node-hosts)*int32(p.count) + int32(plane)
	}
	return e
}

// port also accepts a host. Its plane depends on both hosts, since D-mod-K would leave up links idle in a plane that
// had only every other destination.
func (p *planes) port(node, dst int) int {
	switch {
	case node >= p.one.hosts:
		return p.one.regular.port(p.inOne(node), dst)
	case p.one.hasSeparateRails() && p.one.regular.port(node, dst) == NoPort:
		return NoPort
	}
	return (node + dst) % p.count
}

func (p *planes) equalCostPorts(ports []int, node, dst int) []int {
	if node >= p.one.hosts {
		return p.one.regular.equalCostPorts(ports, p.inOne(node), dst)
	}
	for plane := 0; plane < p.count && p.port(node, dst) != NoPort; plane++ {
		ports = append(ports, plane)
	}
	return ports
}

func (p *planes) layer(h hop) int {
	h.node, h.peer = p.inOne(h.node), p.inOne(h.peer)
	return p.one.regular.layer(h)
}

func (p *planes) layers() int        { return p.one.regular.layers() }
func (p *planes) longest() int       { return p.one.regular.longest() }
func (p *planes) group(node int) int { return p.one.Group(p.inOne(node)) }

// onePlane returns the regular topology that the graph is, or has in each plane, or nil.
func (g *Graph) onePlane() paths {
	if p, ok := g.regular.(*planes); ok {
		return p.one.regular
	}
	return g.regular
}
