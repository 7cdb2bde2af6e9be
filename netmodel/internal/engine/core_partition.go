package engine

import (
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
)

// This file divides the nodes among the shards. The division changes only the speed, never a result.

// partition splits the nodes into at most the given number of shards, or two with external switches.
func (n *Network) partition(threads int) {
	for _, routes := range n.config.Reroutes.Routings {
		routes.ExpectOnly(n.hostsWithPrograms())
	}
	if n.cosimulation == nil {
		n.shardOf = n.owners(threads)
	} else { // the program takes the place of one thread, and its switches get the last shard
		n.shardOf = n.owners(max(threads-1, 1))
		last := slices.Max(n.shardOf) + 1
		for _, sw := range n.cosimulation.switches {
			n.shardOf[sw.id] = last
		}
	}
	for i, owner := range n.shardOf {
		if int(owner) == len(n.shards) {
			n.shards = append(n.shards, n.newShard(int(owner)))
		}
		u := &n.nodes[i]
		u.shard = n.shards[owner]
		if u.kind == hostNode && u.host.transport != nil {
			u.host.transport.shard = u.shard
		}
		for k := range u.ports {
			u.ports[k].leavesShard = n.shardOf[u.ports[k].peerID] != owner
		}
	}
}

func (n *Network) hostsWithPrograms() (hosts []int32) {
	for i := range n.Topology().Hosts() {
		if u := &n.nodes[i]; u.host.program != nil {
			hosts = append(hosts, u.id)
		}
	}
	return hosts
}

func (n *Network) newShard(index int) *shard {
	// A guess at the packets in flight spares the pools their first steps of growth. Unused room is never mapped.
	room := min(64*int(n.hosts), 1<<16)
	s := &shard{
		net: n, packetRules: n.packetRules, fabricState: n.fabricState, index: index,
		calendar: sim.NewCalendar(n.ReactionTime()), sorter: sim.NewSorter(len(n.nodes)), ownEvents: sim.NewAgenda(),
		pools:       pools{packets: make([]packet, 1, room), telemetry: make([]cc.Hop, n.telemetryHops)},
		freePackets: make([]int32, 0, room),
		earliestOut: sim.Never, wholeMessages: wholeMessages, longMessage: math.MaxInt64,
	}
	if n.drop.takesLast {
		s.previous = make([]int32, 1)
	}
	s.chooser.shard, s.router = s, n.config.Routes.NewRouter(&s.chooser)
	if n.hasLinkEvents {
		s.rerouters = s.newRerouters()
	}
	if n.transport != nil || n.logsHops || n.hasLinkEvents {
		s.headers = make([]transportHeader, 1, room)
	}
	return s
}

// owners returns each node's shard, numbered in order of first use. The hosts of a leaf stay together, in runs that
// hold about equally many programs. A switch goes with one of the nodes below it, so that most links stay within a
// shard.
func (n *Network) owners(threads int) []int32 {
	g := n.Topology()
	hosts, programs := g.Hosts(), len(n.hostsWithPrograms())
	owners := make([]int32, len(n.nodes))
	current, placed := 0, 0
	for i, u := range n.nodes[:hosts] {
		startsLeaf := u.ports[0].peer != n.nodes[max(i-1, 0)].ports[0].peer
		if startsLeaf && placed < programs && placed*threads >= (current+1)*programs {
			current++
		}
		owners[i] = int32(current)
		if u.host.program != nil {
			placed++
		}
	}
	var below []int
	for i := hosts; i < len(n.nodes); i++ {
		below = below[:0]
		for port := range g.Ports(i) {
			if peer, _ := g.Peer(i, port); peer < i && g.Level(peer) < g.Level(i) {
				below = append(below, peer)
			}
		}
		if len(below) > 0 {
			owners[i] = owners[below[i%len(below)]]
		}
	}
	return owners
}
