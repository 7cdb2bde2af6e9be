package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file computes a message's ideal time in the fabric, which is its flow completion time (FCT) alone. docs/model.md
// gives the formula. Sums are clamped, so that absurd sizes and delays cannot overflow.

// A treePaths describes all the paths of a whole tree that turn round at one level. They all have links of the same
// rates and delays, except for the hosts' own links.
type treePaths struct {
	span   int                  // the hosts under one switch of that level
	path   []*fabric.LinkTiming // the links, from source to destination
	widths []int64              // for each step, over how many links the paths between two hosts spread
}

// findTreePaths returns the treePaths of each level, from the leaves up, by climbing from the first host.
func (n *Network) findTreePaths() (levels []treePaths) {
	var (
		up, down []*fabric.LinkTiming
		widths   []int64
	)
	// A packet keeps to one port of its host. switches counts those of one level that it may reach.
	for uplinks, span, switches := n.nodes[0].ports[:1], 1, 1; len(uplinks) > 0; {
		o, parallel := &uplinks[0], 0
		for i := range uplinks {
			if uplinks[i].peer == o.peer {
				parallel++
			}
		}
		up, down = append(up, o.link), slices.Insert(down, 0, o.peer.ports[o.peerPort].link)
		u := o.peer
		widths = append(widths, int64(switches*len(uplinks)))
		switches *= len(uplinks) / parallel
		for uplinks = u.ports; len(uplinks) > 0 && uplinks[0].peer.id < u.id; {
			uplinks = uplinks[1:]
		}
		span *= (len(u.ports) - len(uplinks)) / parallel
		h := treePaths{span, slices.Concat(up, down), slices.Concat(widths, widths)}
		slices.Reverse(h.widths[len(widths):])
		levels = append(levels, h)
	}
	return levels
}

// ideal returns how long a lone message takes from its first byte leaving to its last arriving. Where
// its packets may take different paths, it is a lower bound.
func (s *shard) ideal(m *message) unit.Time {
	n := s.net
	if n.treePaths != nil {
		level, src, dst := 0, n.nicHost(m), m.DstHost
		if n.treePlaces != nil {
			src, dst = int(n.treePlaces[src]), int(n.treePlaces[dst])
		}
		for span := n.treePaths[0].span; src/span != dst/span; span = n.treePaths[level].span {
			level++
		}
		h := n.treePaths[level]
		if len(n.config.Host.Types) > 0 {
			s.path = append(s.path[:0], h.path...)
			s.path[0], s.path[len(s.path)-1] = m.out.link, n.linkToHost(m.DstHost)
			h.path = s.path
		}
		if n.reorders && h.widths[level] > 1 {
			return idealOverTreePaths(&h, m.Bytes, m.mtu)
		} else if !s.hierarchical {
			return idealOnPath(h.path, m.Bytes, m.mtu)
		}
	}
	if n.quickestTrees != nil {
		return s.idealOnBestPath(m, s.idealOnRoute(m))
	}
	return s.idealOnRoute(m)
}

// idealOnRoute is shard.ideal for the paths that the routing gives a message.
func (s *shard) idealOnRoute(m *message) unit.Time {
	var (
		course  topology.Course
		central unit.Time
	)
	s.path = append(s.path[:0], m.out.link)
	for o := m.out; !o.toHost; s.path = append(s.path, o.link) {
		hop := s.hashedHop(o.peer, int(o.peerPort), m.DstHost, m.flowHash, &course)
		if s.net.reorders && s.chooser.hadChoice {
			return s.idealLowerBound(m)
		}
		next := &o.peer.ports[hop.Port]
		central = s.addCentralLatency(central, o, next)
		o = next
	}
	return min(idealOnPath(s.path, m.Bytes, m.mtu)+central, unit.MaxTime)
}

// addCentralLatency adds to sum what a hierarchical switch takes between the link of port o and its own port next.
func (s *shard) addCentralLatency(sum unit.Time, o, next *port) unit.Time {
	if o.peer.kind == hierarchicalNode && o.peer.hierarchy.crossesCentre(o.peerPort, next.index) {
		return min(sum+o.peer.hierarchy.CentralLatency, unit.MaxTime/2)
	}
	return sum
}

// linkToHost returns the link that leads to a host of a tree.
func (n *Network) linkToHost(host int) *fabric.LinkTiming {
	out := &n.nodes[host].ports[0]
	return out.peer.ports[out.peerPort].link
}

// idealOnPath returns the ideal time of a message whose packets all take one path, with buffers that are large enough.
func idealOnPath(path []*fabric.LinkTiming, bytes, mtu unit.Size) unit.Time {
	full := packetsOf(bytes, mtu) - 1
	rest := bytes - unit.Size(full)*mtu
	c := path[0]
	length, fullLength := c.PacketTime(rest), c.PacketTime(mtu)
	// On each link: when the first and the last packet start, and the time between two full ones.
	first, last, spacing := unit.Time(0), fullLength.Times(full), fullLength
	for _, next := range path[1:] {
		nextLength, nextFull := length, fullLength
		if next.Rate != c.Rate || next.Region != c.Region {
			nextLength, nextFull = next.PacketTime(rest), next.PacketTime(mtu)
		}
		last = min(last+c.Until(next, length, nextLength), unit.MaxTime)
		if full > 0 {
			first = min(first+c.Until(next, fullLength, nextFull), unit.MaxTime/2)
			spacing = max(spacing, nextFull)
			last = max(last, min(first+spacing.Times(full-1)+nextFull, unit.MaxTime))
		}
		c, length, fullLength = next, nextLength, nextFull
	}
	return min(last+length+c.Delay, unit.MaxTime)
}

// idealOverTreePaths returns a lower bound for a message whose packets are spread over the paths of a tree. At each
// step, some link carries at least its share of the full packets. A short last packet may overtake the others.
func idealOverTreePaths(h *treePaths, bytes, mtu unit.Size) unit.Time {
	packets := packetsOf(bytes, mtu)
	rest := bytes - unit.Size(packets-1)*mtu
	last := idealOnPath(h.path, rest, mtu) + h.path[0].PacketTime(mtu).Times(packets-1)
	full := int64(bytes / mtu)
	if full == 0 {
		return last
	}
	first, end := idealOnPath(h.path, mtu, mtu), h.path[len(h.path)-1]
	var behind unit.Time
	for i, c := range h.path {
		behind = max(behind, c.PacketTime(mtu).Times((full-1)/h.widths[i]))
	}
	// The last link carries them all, from when the earliest can be there.
	fullTime, lastTime := end.PacketTime(mtu), end.PacketTime(rest)
	all := min(first-fullTime, last-lastTime) + fullTime.Times(packets-1) + lastTime
	return min(max(last, first+behind, all), unit.MaxTime)
}

// idealLowerBound returns a lower bound for a message whose packets may take any paths of any graph, from the fewest
// links and the least delay between its hosts.
func (s *shard) idealLowerBound(m *message) unit.Time {
	source, between, dst := m.out.link, &s.net.quickest, &s.net.nodes[m.DstHost]
	hops, delay := s.router.Least(int(m.out.peer.id), m.DstHost)
	full := packetsOf(m.Bytes, m.mtu) - 1
	rest := m.Bytes - unit.Size(full)*m.mtu
	// A packet may reach the destination by any of ends links. endDelay is the least of their delays, and fullAtEnd and
	// lastAtEnd of their times for a full packet and for the last. A link's rate, delay and header are the same both
	// ways.
	ends, endDelay, fullAtEnd, lastAtEnd := 0, unit.MaxTime, unit.MaxTime, unit.MaxTime
	crossing := s.net.config.Gateway.Latency // 0 if one of those links is in the source's region
	for i := range dst.ports {
		if o := &dst.ports[i]; len(dst.ports) == 1 || s.net.joins(m.out.peer, dst, o) {
			ends, endDelay = ends+1, min(endDelay, o.link.Delay)
			fullAtEnd, lastAtEnd = min(fullAtEnd, o.link.PacketTime(m.mtu)), min(lastAtEnd, o.link.PacketTime(rest))
			if o.link.Region == source.Region {
				crossing = 0
			}
		}
	}
	// reach is from a packet's start at the source to its start on the last link, which it holds for atEnd.
	reach := func(payload unit.Size, atEnd unit.Time) unit.Time {
		length := source.PacketTime(payload)
		firstLink := source.Passage(length) + source.Lead(length, atEnd)
		switches := between.Ready(between.PacketTime(payload)).Times(int64(hops))
		return min(firstLink+delay+switches+crossing, unit.MaxTime/4)
	}
	last := source.PacketTime(m.mtu).Times(full) + reach(rest, lastAtEnd)
	finish := last + lastAtEnd
	if full > 0 { // a short last packet may overtake
		finish = max(finish, source.PacketTime(m.mtu).Times(full-1)+reach(m.mtu, fullAtEnd)+fullAtEnd)
		if ends == 1 {
			finish = max(finish, min(reach(m.mtu, fullAtEnd), last)+fullAtEnd.Times(full)+lastAtEnd)
		}
	}
	return min(finish+endDelay, unit.MaxTime)
}

// pacedIdeal is shard.ideal for a message whose packets the bus keeps at least a gap apart. Such a message is no faster
// than any tail of its packets is alone, counted from that tail's start. The tail that decides is the whole message,
// the last two packets, or the last one.
func (s *shard) pacedIdeal(m *message, gap unit.Time) unit.Time {
	ideal := s.ideal(m)
	for skipped := max(m.packetsDue-2, 1); skipped < m.packetsDue; skipped++ {
		m.Bytes = m.size - unit.Size(skipped)*m.mtu
		ideal = max(ideal, min(gap.Times(skipped), unit.MaxTime/2)+min(s.ideal(m), unit.MaxTime/2))
	}
	m.Bytes = m.size
	return ideal
}
