package engine

import (
	"slices"
	"sync/atomic"

	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file finds the best path for a message where hosts have several ports. Its route need not be that one: routes
// go by rates and hops alone, and a small message gains more from a short delay.

// quickestTrees holds, by switch, the trees that lead to it. They are computed when first needed. The first tree may
// use any link, and each further one only links that are faster than the slowest of the tree before. It is nil unless
// some host has several ports.
type quickestTrees []atomic.Pointer[[]quickestTree]

// A quickestTree holds, by switch, its path of least delay to one root.
type quickestTree []treeBranch

type treeBranch struct {
	delay         unit.Time // of its links and of the switches after them
	port, slowest int32     // the IDs of its first port, and of that of its slowest link; noPort if it has no link
}

const noPort = -1

// treesTo returns the trees that lead to a switch. There are none if it has no link to another.
func (n *Network) treesTo(root *node) []quickestTree {
	const most = 8 // bounds the memory where each link has a rate of its own
	cached := &n.quickestTrees[n.switchIndex(root)]
	if cached.Load() == nil {
		var trees []quickestTree
		for over := unit.Rate(0); len(trees) < most; {
			tree, slowest := n.growTree(root, over)
			if slowest == 0 {
				break
			}
			trees, over = append(trees, tree), slowest
		}
		cached.Store(new(trees))
	}
	return *cached.Load()
}

func (n *Network) switchIndex(u *node) int { return int(u.id) - (len(n.nodes) - len(n.quickestTrees)) }

func (n *Network) works(u *node, o *port) bool {
	g := n.Topology()
	return g.FailedLinks() == 0 || !g.Link(int(u.id), int(o.index)).Failed
}

// growTree runs the Bellman-Ford search for a full packet, on the links that are faster than over. It also returns the
// lowest rate in the tree, or 0 if that is empty.
func (n *Network) growTree(root *node, over unit.Rate) (tree quickestTree, slowest unit.Rate) {
	tree = slices.Repeat(quickestTree{{port: noPort, slowest: noPort}}, len(n.quickestTrees))
	times := slices.Repeat([]unit.Time{unit.MaxTime}, len(tree))
	times[n.switchIndex(root)] = 0
	for queue := []*node{root}; len(queue) > 0; queue = queue[1:] {
		u, here := queue[0], n.switchIndex(queue[0])
		for i := range u.ports {
			o := &u.ports[i]
			if o.toHost || o.link.Rate <= over || !n.works(u, o) {
				continue
			}
			in, far := &o.peer.ports[o.peerPort], n.switchIndex(o.peer)
			if time := times[here] + in.link.Passage(in.link.FullTime); time < times[far] {
				branch := treeBranch{tree[here].delay + in.link.Passage(0), in.id, tree[here].slowest}
				if branch.slowest == noPort || in.link.Rate < n.ports[branch.slowest].link.Rate {
					branch.slowest = in.id
				}
				times[far], tree[far], queue = time, branch, append(queue, o.peer)
			}
		}
	}
	for _, branch := range tree {
		if branch.port != noPort && (slowest == 0 || n.ports[branch.port].link.Rate < slowest) {
			slowest = n.ports[branch.port].link.Rate
		}
	}
	return tree, slowest
}

// joins reports whether there is a path from a switch to a host's port.
func (n *Network) joins(from, host *node, o *port) bool {
	if o.toHost || !n.works(host, o) {
		return false
	}
	trees := n.treesTo(o.peer)
	return from == o.peer || len(trees) > 0 && trees[0][n.switchIndex(from)].port != noPort
}

// idealOnBestPath lowers the ideal time on a message's own route to that on the best path between its hosts.
func (s *shard) idealOnBestPath(m *message, ideal unit.Time) unit.Time {
	n, src, dst, mtu := s.net, &s.net.nodes[s.net.nicHost(m)], &s.net.nodes[m.DstHost], m.mtu
	full := packetsOf(m.Bytes, mtu) - 1
	sending := func(link *fabric.LinkTiming) unit.Time {
		return min(link.PacketTime(mtu).Times(full), unit.MaxTime/2) + link.PacketTime(m.Bytes-unit.Size(full)*mtu)
	}
	for i := range src.ports {
		first := &src.ports[i]
		if first.toHost && first.peer != dst || !n.works(src, first) {
			continue
		}
		if first.toHost {
			ideal = min(ideal, sending(first.link)+first.link.Delay)
			continue
		}
		for j := range dst.ports {
			back := &dst.ports[j]
			if !n.joins(first.peer, dst, back) {
				continue
			}
			last := &back.peer.ports[back.peerPort]
			// A path takes at least its delays and the message's time on any one link, which rules most paths out.
			delay, atEnds := first.link.Passage(0)+last.link.Delay, max(sending(first.link), sending(last.link))
			if first.peer == back.peer {
				if delay+atEnds < ideal {
					ideal = min(ideal, s.idealAlong(nil, first, last, m.Bytes, mtu))
				}
				continue
			}
			for _, tree := range n.treesTo(back.peer) {
				branch := tree[n.switchIndex(first.peer)]
				if branch.port == noPort {
					break
				}
				if delay+branch.delay < ideal-max(atEnds, sending(n.ports[branch.slowest].link)) {
					ideal = min(ideal, s.idealAlong(tree, first, last, m.Bytes, mtu))
				}
			}
		}
	}
	return ideal
}

// idealAlong returns a message's ideal time from the port first, along a tree, and out of its root's port last. tree
// may be nil if first leads to the root.
func (s *shard) idealAlong(tree quickestTree, first, last *port, bytes, mtu unit.Size) unit.Time {
	var central unit.Time
	s.path = append(s.path[:0], first.link)
	for o := first; o != last; s.path = append(s.path, o.link) {
		next := last
		if at := s.net.switchIndex(o.peer); tree != nil && tree[at].port != noPort {
			next = &s.net.ports[tree[at].port]
		}
		central = s.addCentralLatency(central, o, next)
		o = next
	}
	return min(idealOnPath(s.path, bytes, mtu)+central, unit.MaxTime)
}
