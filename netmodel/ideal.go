package netmodel

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A height is the paths of a tree that turn round at one level. They all have the same cables.
type height struct {
	span int // hosts under a switch of that level
	path []*cable
}

// findHeights climbs a tree from its first host.
func (n *Network) findHeights() (heights []height) {
	var up, down []*cable
	for u, out, span := &n.nodes[0], 0, 1; out < len(u.ports); {
		o := &u.ports[out]
		u, up, down = o.peer, append(up, o.cable), slices.Insert(down, 0, o.peer.ports[o.peerPort].cable)
		for out = 0; out < len(u.ports) && u.ports[out].peer.id < u.id; {
			out++
		}
		span *= out
		heights = append(heights, height{span, slices.Concat(up, down)})
	}
	return heights
}

// ideal returns how long a lone message takes from its first byte leaving to its last arriving. Where
// its packets may take different paths, it is a lower bound.
func (s *shard) ideal(m *message) unit.Time {
	n, first := s.net, m.out.peer
	if n.heights != nil {
		level := 0
		for span := n.heights[0].span; m.SrcHost/span != m.DstHost/span; span = n.heights[level].span {
			level++
		}
		path := n.heights[level].path
		if !n.reorders || level == 0 {
			return s.links.along(path, m.Bytes)
		}
		var delay unit.Time
		for _, c := range path[1 : len(path)-1] {
			delay += c.delay
		}
		return s.leastTime(m, len(path)-2, delay, path[len(path)-1:])
	}
	ends := n.nodes[m.DstHost].ports
	if s.path = s.path[:0]; n.reorders && (len(ends) > 1 || ends[0].peer != first) {
		for i := range ends {
			s.path = append(s.path, ends[i].peer.ports[ends[i].peerPort].cable)
		}
		hops, delay := n.config.Routes.Least(int(first.id), m.DstHost)
		return s.leastTime(m, hops, delay, s.path)
	}
	var course topology.Course
	for o := m.out; ; {
		if s.path = append(s.path, o.cable); o.toHost {
			return s.links.along(s.path, m.Bytes)
		}
		u, port := o.peer, 0
		if n.reorders { // it is the destination's own switch, and choosing would read its state
			port = int(ends[0].peerPort)
		} else {
			port = s.hashedHop(u, int(o.peerPort), m.DstHost, m.flowHash, &course).Port
		}
		o = &u.ports[port]
	}
}

// along is ideal for one path, whose buffers are large enough.
func (l *links) along(path []*cable, bytes unit.Size) unit.Time {
	full := l.packets(bytes) - 1
	lastWire := l.wire(bytes - unit.Size(full)*l.mtu)
	c := path[0]
	// On each link: when the first and the last packet start, and the time between two full ones.
	first, last, spacing, length := unit.Time(0), c.fullTime.Times(full), c.fullTime, c.time(lastWire)
	for _, next := range path[1:] {
		nextLength := length
		if next.rate != c.rate {
			nextLength = next.time(lastWire)
		}
		last = min(last+c.ready(length)+c.lead(length, nextLength), unit.MaxTime)
		if full > 0 {
			first, spacing = min(first+c.ready(c.fullTime)+c.lead(c.fullTime, next.fullTime), unit.MaxTime/2), max(spacing, next.fullTime)
			last = max(last, min(first+spacing.Times(full-1)+next.fullTime, unit.MaxTime))
		}
		c, length = next, nextLength
	}
	return min(last+length+c.delay, unit.MaxTime)
}

// leastTime bounds a message whose packets each cross at least so many links between switches, with so
// much delay, and then one of the links to the destination.
func (s *shard) leastTime(m *message, hops int, delay unit.Time, ends []*cable) unit.Time {
	source, between := m.out.cable, &s.net.quickest
	end := slices.MaxFunc(ends, func(a, b *cable) int { return cmp.Compare(a.rate, b.rate) })
	endDelay := slices.MinFunc(ends, func(a, b *cable) int { return cmp.Compare(a.delay, b.delay) }).delay
	// reach is from a packet's start at the source to its start on the last link.
	reach := func(wire unit.Size) unit.Time {
		length := source.time(wire)
		return min(source.ready(length)+source.lead(length, end.time(wire))+delay+between.ready(between.time(wire)).Times(int64(hops)), unit.MaxTime/4)
	}
	full := s.links.packets(m.Bytes) - 1
	lastWire := s.links.wire(m.Bytes - unit.Size(full)*s.links.mtu)
	last := source.fullTime.Times(full) + reach(lastWire)
	finish := last + end.time(lastWire)
	if full > 0 { // a short last packet may overtake
		finish = max(finish, source.fullTime.Times(full-1)+reach(source.fullWire)+end.fullTime)
		if len(ends) == 1 {
			finish = max(finish, min(reach(source.fullWire), last)+end.fullTime.Times(full)+end.time(lastWire))
		}
	}
	return min(finish+endDelay, unit.MaxTime)
}

// quickestCable returns one that no link between switches can beat, without a delay.
func (f *Fabric) quickestCable() cable {
	g := f.Topology()
	kind := cableKind{latency: unit.MaxTime}
	_, kind.rate = f.config.Rates()
	for node := g.Hosts(); node < g.Hosts()+g.Switches(); node++ {
		kind.latency = min(kind.latency, f.config.SwitchLatency(g, node))
	}
	return *newCable(f.config, kind)
}
