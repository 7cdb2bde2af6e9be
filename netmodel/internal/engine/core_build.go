package engine

import (
	"fmt"
	"unsafe"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file allocates the state of all nodes, ports and lanes before the run.

// maxStateBytes bounds the memory for the nodes' state, some of which grows with the square of a switch's ports.
const maxStateBytes = 8 << 30

// A slab hands out consecutive pieces of one allocation, so that the state of
// neighbouring nodes lies together, and pages that no packet touches stay unmapped.
type slab[T any] []T

func (s *slab[T]) take(n int) []T {
	piece := (*s)[:n:n]
	*s = (*s)[n:]
	return piece
}

// buildNodes allocates and connects the hosts and switches, or refuses a fabric that needs over maxStateBytes.
func (n *Network) buildNodes() error {
	c, g := n.config, n.Topology()
	hosts, switches := g.Hosts(), g.Switches()
	ports, queues, words := int(n.parts.FirstPort[hosts+switches]), 0, 0
	for id := hosts; id < hosts+switches; id++ {
		size := sizeSwitch(g.Ports(id), n.lanes, n.architectureOf(id))
		queues, words = queues+size.queues, words+size.requestWords
	}
	perPort := unsafe.Sizeof(port{}) + unsafe.Sizeof(model.Port{}) + uintptr(n.lanes)*unsafe.Sizeof(lane{})
	if !n.creditOnly {
		perPort += unsafe.Sizeof(portExtra{}) + unsafe.Sizeof(model.Incidents{}) +
			uintptr(n.lanes)*(unsafe.Sizeof(outputQueue{})+unsafe.Sizeof(ingress{}))
	}
	if n.isolation.newSwitch != nil {
		perPort += unsafe.Sizeof(dvlTable{}) // the largest state that an isolator has for a port
	}
	if n.scheduled { // an arbiter, and in a hierarchy one for each gate and two more buffers
		perPort += 3 * (160 + uintptr(n.lanes)*unsafe.Sizeof(lane{}))
	}
	perNode := unsafe.Sizeof(node{}) + max(unsafe.Sizeof(Host{}), unsafe.Sizeof(switchState{}))
	bytes := ports*int(perPort) + queues*int(unsafe.Sizeof(queue{})) + words*8 + (hosts+switches)*int(perNode)
	if bytes > maxStateBytes {
		return fmt.Errorf("this fabric needs %s of memory, over the limit of %v: use fewer or smaller switches, "+
			"a lower queues.count, or switch.architecture=input-queued",
			unit.Size(bytes).Rounded(), unit.Size(maxStateBytes))
	}

	n.fabricState = fabricState{
		nodes: make([]node, hosts+switches), firstPort: n.parts.FirstPort,
		allHosts: make([]Host, hosts), hosts: uint32(hosts), hostPorts: n.parts.FirstPort[hosts],
		ports: make([]port, ports), allLanes: make([]lane, ports*n.lanes),
	}
	var (
		portSlab   = slab[port](n.ports)
		laneSlab   = slab[lane](n.allLanes)
		queueSlab  = make(slab[queue], queues)
		switchSlab = make([]switchState, switches)
		wordSlab   = make(slab[uint64], words)
		flowSlab   = make(slab[flowRing], int(n.parts.FirstPort[hosts])*n.lanes)
	)
	for id := range n.nodes {
		u := &n.nodes[id]
		u.id, u.random = int32(id), sim.NewStream(c.Seed, id)
		u.lossRandom = sim.NewStream(^c.Seed, id)
		u.ports = portSlab.take(g.Ports(id))
		u.lanes = laneSlab.take(len(u.ports) * n.lanes)
		var longestPacket unit.Time
		for i := range u.ports {
			peer, peerPort := g.Peer(id, i)
			u.ports[i] = port{
				id: n.parts.FirstPort[id] + int32(i), index: uint16(i), link: n.parts.LinkAt(id, i),
				peer: &n.nodes[peer], peerID: uint32(peer), peerPort: uint16(peerPort),
				toHost: peer < hosts,
			}
			longestPacket = max(longestPacket, u.ports[i].link.FullTime)
			for lane := range n.lanes {
				u.lanes[i*n.lanes+lane].credits = n.zoneAhead(&u.ports[i]).startingCredits(&n.plan, lane)
			}
		}
		if id < hosts {
			u.kind, u.host = hostNode, &n.allHosts[id]
			*u.host = Host{node: u, flows: flowSlab.take(len(u.lanes))}
			if len(u.ports) == 1 {
				u.host.onlyPort = &u.ports[0]
			}
			if costs := &n.libraryCosts; min(costs.HostRate, costs.DuplexRate) != unit.Unlimited {
				u.host.bus = &bus{rate: costs.HostRate, duplexRate: costs.DuplexRate}
			}
			continue
		}
		architecture := n.architectureOf(id)
		size := sizeSwitch(len(u.ports), n.lanes, architecture)
		u.kind, u.switchState = architecture.kind, &switchSlab[id-hosts]
		u.crossbar = crossbar{
			queues: queueSlab.take(size.queues), requests: wordSlab.take(size.requestWords),
			setWords: int32(size.setWords), stride: int32(size.stride),
		}
		u.tree, _ = g.TreeSwitch(id)
		if c.InputSpeedup() > 0 && c.IsFabricSwitch(id) {
			u.allocator = n.buildAllocator(c, size, longestPacket)
		}
	}
	if !n.creditOnly {
		n.equipNodes()
		n.attachLinkHistories()
	}
	return nil
}

// equipNodes adds the state that only a fabric which is not creditOnly needs.
func (n *Network) equipNodes() {
	c, extras := n.config, make([]portExtra, len(n.ports))
	n.newIncidents, n.lastSignalAt = make([]model.Incidents, len(n.ports)), make([]unit.Time, len(n.ports))
	for i := range extras {
		extras[i].marksAtFullRate, n.ports[i].extra = !n.ibccMonitored, &extras[i]
		if n.scheduled {
			extras[i].arbiter = n.newArbiter()
		}
	}
	for id := range n.nodes {
		u := &n.nodes[id]
		if n.dynamicVLs {
			u.vlBindings = make([]vlBinding, len(u.lanes))
		}
		if h := u.host; u.kind == hostNode {
			if n.transport != nil {
				h.transport = n.newTransport(h)
			}
			if c.Throttles() {
				h.throttle = &throttle{
					Host: h, Throttle: c.Host.Throttle, adapter: &c.Host.Adapter, contends: c.AdapterContends(),
				}
			}
			continue
		}
		if u.kind == hierarchicalNode {
			u.hierarchy = n.newHierarchy(u)
		}
		u.buffer = n.newBuffer(u)
		if u.kind != inputQueuedNode {
			u.outputs = make([]outputQueue, len(u.lanes))
		}
		if newSwitch := n.isolation.newSwitch; newSwitch != nil {
			u.isolator = newSwitch(u, &c.Isolation)
		}
	}
}
