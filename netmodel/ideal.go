package netmodel

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A height is the paths of a tree that turn round at one level. They all have the same cables.
type height struct {
	span   int // hosts under a switch of that level
	path   []*cable
	widths []int64 // for each step, the links among which those paths are spread
}

// findHeights climbs a tree from its first host.
func (n *Network) findHeights() (heights []height) {
	var (
		up, down []*cable
		widths   []int64
	)
	for u, out, span, width := &n.nodes[0], 0, 1, 1; out < len(u.ports); {
		o := &u.ports[out]
		width *= len(u.ports) - out
		u, up, down, widths = o.peer, append(up, o.cable), slices.Insert(down, 0, o.peer.ports[o.peerPort].cable), append(widths, int64(width))
		for out = 0; out < len(u.ports) && u.ports[out].peer.id < u.id; {
			out++
		}
		span *= out
		h := height{span, slices.Concat(up, down), slices.Concat(widths, widths)}
		slices.Reverse(h.widths[len(widths):])
		heights = append(heights, h)
	}
	return heights
}

// ideal returns how long a lone message takes from its first byte leaving to its last arriving. Where
// its packets may take different paths, it is a lower bound.
func (s *shard) ideal(m *message) unit.Time {
	n := s.net
	if n.heights != nil {
		level := 0
		for span := n.heights[0].span; m.SrcHost/span != m.DstHost/span; span = n.heights[level].span {
			level++
		}
		if h := &n.heights[level]; n.reorders && h.widths[level] > 1 {
			return s.links.across(h, m.Bytes)
		}
		return s.links.along(n.heights[level].path, m.Bytes)
	}
	var course topology.Course
	s.path = append(s.path[:0], m.out.cable)
	for o := m.out; !o.toHost; s.path = append(s.path, o.cable) {
		hop := s.hashedHop(o.peer, int(o.peerPort), m.DstHost, m.flowHash, &course)
		if n.reorders && s.decision.asked {
			return s.leastTime(m)
		}
		o = &o.peer.ports[hop.Port]
	}
	return s.links.along(s.path, m.Bytes)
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

// across bounds a message that is spread over the paths of a tree. At each step, some link carries
// at least its share of the full packets. A short last packet may overtake.
func (l *links) across(h *height, bytes unit.Size) unit.Time {
	packets := l.packets(bytes)
	last := l.along(h.path, bytes-unit.Size(packets-1)*l.mtu) + h.path[0].fullTime.Times(packets-1)
	full := int64(bytes / l.mtu)
	if full == 0 {
		return last
	}
	first, end := l.along(h.path, l.mtu), h.path[len(h.path)-1]
	var behind unit.Time
	for i, c := range h.path {
		behind = max(behind, c.fullTime.Times((full-1)/h.widths[i]))
	}
	// The last link carries them all, from when the earliest can be there.
	lastTime := end.time(l.wire(bytes - unit.Size(packets-1)*l.mtu))
	all := min(first-end.fullTime, last-lastTime) + end.fullTime.Times(packets-1) + lastTime
	return min(max(last, first+behind, all), unit.MaxTime)
}

// leastTime bounds a message in any graph, by the fewest links and the least delay on its way.
func (s *shard) leastTime(m *message) unit.Time {
	source, between, ends := m.out.cable, &s.net.quickest, s.net.nodes[m.DstHost].ports
	hops, delay := s.router.Least(int(m.out.peer.id), m.DstHost)
	end, endDelay := ends[0].cable, unit.MaxTime // a link's rate and delay are the same both ways
	for i := range ends {
		if endDelay = min(endDelay, ends[i].cable.delay); ends[i].cable.rate > end.rate {
			end = ends[i].cable
		}
	}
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
	kind.rate, _ = f.config.Rates()
	for node := g.Hosts(); node < g.Hosts()+g.Switches(); node++ {
		kind.latency = min(kind.latency, f.config.SwitchLatency(g, node))
		for port := range g.Ports(node) {
			if link := g.Link(node, port); link.Level > 0 {
				kind.rate = max(kind.rate, link.Rate)
			}
		}
	}
	return *newCable(f.config, kind)
}
