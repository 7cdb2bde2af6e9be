package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A height is the paths of a tree that turn round at one level. They all have the same cables, but for those of the hosts.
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
		h := n.heights[level]
		if len(n.config.Host.Types) > 0 {
			s.path = append(s.path[:0], h.path...)
			s.path[0], s.path[len(s.path)-1] = m.out.cable, n.arrivalCable(m.DstHost)
			h.path = s.path
		}
		if n.reorders && h.widths[level] > 1 {
			return s.links.across(&h, m.Bytes, m.mtu)
		} else if !s.hierarchical {
			return s.links.along(h.path, m.Bytes, m.mtu)
		}
	}
	var (
		course  topology.Course
		central unit.Time
	)
	s.path = append(s.path[:0], m.out.cable)
	for o := m.out; !o.toHost; s.path = append(s.path, o.cable) {
		hop := s.hashedHop(o.peer, int(o.peerPort), m.DstHost, m.flowHash, &course)
		if n.reorders && s.decision.asked {
			return s.leastTime(m)
		}
		if h := o.peer.hierarchy; s.hierarchical && h.crossesCentre(o.peerPort, uint16(hop.Port)) {
			central = min(central+h.CentralLatency, unit.MaxTime/2)
		}
		o = &o.peer.ports[hop.Port]
	}
	return min(s.links.along(s.path, m.Bytes, m.mtu)+central, unit.MaxTime)
}

// arrivalCable returns the one that leads to a host of a tree.
func (n *Network) arrivalCable(host int) *cable {
	out := &n.nodes[host].ports[0]
	return out.peer.ports[out.peerPort].cable
}

// along is ideal for one path, whose buffers are large enough.
func (l *links) along(path []*cable, bytes, mtu unit.Size) unit.Time {
	full := packetsOf(bytes, mtu) - 1
	lastWire := l.wire(bytes - unit.Size(full)*mtu)
	c := path[0]
	length, fullLength := c.time(lastWire), c.time(l.wire(mtu))
	// On each link: when the first and the last packet start, and the time between two full ones.
	first, last, spacing := unit.Time(0), fullLength.Times(full), fullLength
	for _, next := range path[1:] {
		nextLength, nextFull := length, fullLength
		if next.rate != c.rate {
			nextLength, nextFull = next.time(lastWire), next.time(l.wire(mtu))
		}
		last = min(last+c.passage(length)+c.lead(length, nextLength), unit.MaxTime)
		if full > 0 {
			first, spacing = min(first+c.passage(fullLength)+c.lead(fullLength, nextFull), unit.MaxTime/2), max(spacing, nextFull)
			last = max(last, min(first+spacing.Times(full-1)+nextFull, unit.MaxTime))
		}
		c, length, fullLength = next, nextLength, nextFull
	}
	return min(last+length+c.delay, unit.MaxTime)
}

// across bounds a message that is spread over the paths of a tree. At each step, some link carries
// at least its share of the full packets. A short last packet may overtake.
func (l *links) across(h *height, bytes, mtu unit.Size) unit.Time {
	packets, fullWire := packetsOf(bytes, mtu), l.wire(mtu)
	rest := bytes - unit.Size(packets-1)*mtu
	last := l.along(h.path, rest, mtu) + h.path[0].time(fullWire).Times(packets-1)
	full := int64(bytes / mtu)
	if full == 0 {
		return last
	}
	first, end := l.along(h.path, mtu, mtu), h.path[len(h.path)-1]
	var behind unit.Time
	for i, c := range h.path {
		behind = max(behind, c.time(fullWire).Times((full-1)/h.widths[i]))
	}
	// The last link carries them all, from when the earliest can be there.
	fullTime, lastTime := end.time(fullWire), end.time(l.wire(rest))
	all := min(first-fullTime, last-lastTime) + fullTime.Times(packets-1) + lastTime
	return min(max(last, first+behind, all), unit.MaxTime)
}

// leastTime bounds a message in any graph, by the fewest links and the least delay on its way.
func (s *shard) leastTime(m *message) unit.Time {
	source, between, ends := m.out.cable, &s.net.quickest, s.net.nodes[m.DstHost].ports
	hops, delay := s.router.Least(int(m.out.peer.id), m.DstHost)
	end, endDelay := ends[0].cable, unit.MaxTime // a link's rate and delay are the same both ways
	for i := range ends {
		endDelay = min(endDelay, ends[i].cable.delay)
		if ends[i].cable.rate > end.rate {
			end = ends[i].cable
		}
	}
	// reach is from a packet's start at the source to its start on the last link.
	reach := func(wire unit.Size) unit.Time {
		length := source.time(wire)
		return min(source.passage(length)+source.lead(length, end.time(wire))+delay+between.ready(between.time(wire)).Times(int64(hops)), unit.MaxTime/4)
	}
	full := packetsOf(m.Bytes, m.mtu) - 1
	fullWire, lastWire := s.links.wire(m.mtu), s.links.wire(m.Bytes-unit.Size(full)*m.mtu)
	last := source.time(fullWire).Times(full) + reach(lastWire)
	finish := last + end.time(lastWire)
	if full > 0 { // a short last packet may overtake
		finish = max(finish, source.time(fullWire).Times(full-1)+reach(fullWire)+end.time(fullWire))
		if len(ends) == 1 {
			finish = max(finish, min(reach(fullWire), last)+end.time(fullWire).Times(full)+end.time(lastWire))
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
