package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/cycle"
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file finds a deadlock while the fabric runs, by building the graph of which buffers wait for which. It is used
// only for a lossless fabric whose routing has fewer layers than it needs, or changes during the run. A channel is
// one lane of one link.

// minDeadlockCheckInterval is the shortest simulated time between two searches for a deadlock.
const minDeadlockCheckInterval = 100 * unit.Microsecond

// A waitForGraph describes the data packets in all switches. Each map is keyed by the channel that brought them.
type waitForGraph struct {
	bytes map[fabric.ChannelID]unit.Size // how much of the channel's buffer they fill
	// awaits lists the channels that they wait for. A packet in a FIFO waits for what the FIFO's head waits for.
	awaits map[fabric.ChannelID][]fabric.ChannelID
	moving map[fabric.ChannelID]bool // at least one of them can still leave
	// sharesWith lists the other lanes of the same link that hold shared buffer room which the channel could use.
	sharesWith map[fabric.ChannelID][]fabric.ChannelID
}

// findDeadlock returns a cycle of channels, each of which waits for room that only the next can make, or nil. It runs
// between windows.
func (n *Network) findDeadlock(now unit.Time) (found []model.Channel) {
	g := waitForGraph{
		bytes: map[fabric.ChannelID]unit.Size{}, awaits: map[fabric.ChannelID][]fabric.ChannelID{},
		moving: map[fabric.ChannelID]bool{}, sharesWith: map[fabric.ChannelID][]fabric.ChannelID{},
	}
	for i := n.Topology().Hosts(); i < len(n.nodes); i++ {
		u := &n.nodes[i]
		if u.kind == hierarchicalNode {
			g.addHierarchy(u, now)
			continue
		}
		if u.kind == externalNode {
			g.addExternal(u.external, now)
			continue
		}
		for index, q := range u.queues {
			if q.head != 0 {
				g.addQueue(u, q.head, q.tail, u.reader(int32(index), now) != nil)
			}
		}
		for _, q := range u.outputs {
			if q.head != 0 {
				g.addQueue(u, q.head, q.tail, false)
			}
		}
	}
	// A channel is free if room is already on its way, if one of its packets can leave, or if it waits for a free
	// channel. What remains once all free channels are removed is deadlocked.
	waiters := map[fabric.ChannelID][]fabric.ChannelID{}
	var freed []fabric.ChannelID
	for channel, awaited := range g.awaits {
		free := g.moving[channel] || n.roomIsComing(channel, g.bytes[channel], now)
		for _, next := range slices.Concat(awaited, g.sharesWith[channel]) {
			waiters[next], free = append(waiters[next], channel), free || g.bytes[next] == 0
		}
		if free {
			freed = append(freed, channel)
		}
	}
	for ; len(freed) > 0; freed = freed[1:] {
		delete(g.awaits, freed[0])
		freed = append(freed, waiters[freed[0]]...)
		delete(waiters, freed[0])
	}
	for _, channel := range cycle.Find(g.awaits) {
		found = append(found, n.parts.Channel(channel))
	}
	return found
}

// addQueue adds the packets of one queue of an input-queued or output-queued switch. beingRead means that an output is
// still sending the queue's previous packet.
func (g *waitForGraph) addQueue(u *node, head, tail int32, beingRead bool) {
	s := u.shard
	first := &s.packets[head]
	if first.kind != dataPacket {
		return
	}
	o, lane := &u.ports[first.out], first.lane
	if u.isolator != nil && o.extra.fencedLanes != 0 && int(lane) == s.plan.ordinary {
		// The isolator holds this lane back, so the queue waits for the output's ordinary packets.
		lane = uint8(o.extra.fencedLanes.from(0))
		first = &s.packets[u.outputs[int(o.index)*s.lanes+int(lane)].head]
	}
	index := int(o.index)*s.lanes + int(lane)
	if l := &u.lanes[index]; l.requests > 0 { // the packet whose turn it is holds up the others
		first = s.headPacket(u, int(o.index), nextInSet(u.requesters(index), l.nextRequester))
	}
	moving := beingRead || s.sizeIfCredited(u, o, int(lane), unit.Size(first.wire)) > 0
	awaited := fabric.ChannelOf(o.id, lane)
	for id, last := head, false; !last; id, last = s.packets[id].next, id == tail {
		p := &s.packets[id]
		in := &u.ports[p.in]
		channel := fabric.ChannelOf(in.peer.ports[in.peerPort].id, p.inLane)
		g.bytes[channel] += u.heldSize(p)
		g.moving[channel] = g.moving[channel] || moving
		if !slices.Contains(g.awaits[channel], awaited) {
			g.awaits[channel] = append(g.awaits[channel], awaited)
		}
	}
}

// addHierarchy adds the packets of a hierarchical switch. There a channel spans three buffers: the one at its output,
// and those at the next switch's input and centre. It is moving if anything can enter or leave one of them.
func (g *waitForGraph) addHierarchy(u *node, now unit.Time) {
	s, h, buffers := u.shard, u.hierarchy, &u.shard.net.sharedBuffers
	for i := range u.ports {
		o := &u.ports[i]
		upstream := &o.peer.ports[o.peerPort]
		g.addSharedBuffer(upstream, &buffers.input, o.peer.lanes[int(o.peerPort)*s.lanes:])
		g.addSharedBuffer(upstream, &buffers.central, h.central[i*s.lanes:])
		g.addSharedBuffer(o, &buffers.output, h.output[i*s.lanes:])
		for lane := range s.plan.ordinary {
			in, out := fabric.ChannelOf(upstream.id, uint8(lane)), fabric.ChannelOf(o.id, uint8(lane))
			index, bit := i*s.lanes+lane, laneSet(1)<<lane
			atInput := g.addHierarchyQueue(u, in, &u.queues[index])
			atCentre := g.addHierarchyQueue(u, in, &u.queues[int(h.requesters)+index])
			if h.waitingForUplink[i]&bit != 0 {
				_, wire := s.uplinkCandidate(u, h.uplinkOf(i), lane)
				g.moving[in] = g.moving[in] || wire > 0
			}
			// Where the credits taken differ from the bytes queued, a packet or a credit is on its way.
			inputTaken := buffers.input.cap - o.peer.lanes[int(o.peerPort)*s.lanes+lane].credits
			centreTaken := buffers.central.cap - h.central[index].credits
			outputTaken := buffers.output.cap - h.output[index].credits
			g.moving[in] = g.moving[in] || atInput != inputTaken || atCentre != centreTaken ||
				u.isRead(int32(index), now) || u.isRead(h.requesters+int32(index), now)
			g.moving[out] = g.moving[out] || u.outputs[index].bytes != outputTaken ||
				o.waiting&bit != 0 && s.outputHead(u, o, lane) > 0 ||
				h.gates[i].waiting&bit != 0 && s.outputGateHead(u, i, lane) > 0
		}
	}
}

// addSharedBuffer notes, for the lanes of port o that are under their cap, which other lanes hold more than their
// minimum of a shared buffer.
func (g *waitForGraph) addSharedBuffer(o *port, p *sharedBuffer, lanes []lane) {
	for holder := range p.lanes {
		for lane := 0; lane < p.lanes && p.cap-lanes[holder].credits > p.minimum; lane++ {
			if channel := fabric.ChannelOf(o.id, uint8(lane)); lane != holder && lanes[lane].credits > 0 {
				g.sharesWith[channel] = append(g.sharesWith[channel], fabric.ChannelOf(o.id, uint8(holder)))
			}
		}
	}
}

// addHierarchyQueue adds one queue of a hierarchical switch, and returns its bytes. A packet that waits for the centre
// adds no edge: it is held up by the packets of its own channel that are at the centre.
func (g *waitForGraph) addHierarchyQueue(u *node, in fabric.ChannelID, q *queue) (bytes unit.Size) {
	if q.head == 0 {
		return 0
	}
	s := u.shard
	for id, last := q.head, false; !last; id, last = s.packets[id].next, id == q.tail {
		bytes += unit.Size(s.packets[id].wire)
	}
	g.bytes[in] += bytes
	first, h := &s.packets[q.head], u.hierarchy
	climbs := q == &u.queues[int(first.in)*s.lanes+int(first.inLane)] && h.crossesCentre(first.in, first.out)
	awaited := fabric.ChannelOf(u.ports[first.out].id, first.lane)
	if !climbs && !slices.Contains(g.awaits[in], awaited) {
		g.awaits[in] = append(g.awaits[in], awaited)
	}
	return bytes
}

// roomIsComing reports whether a packet, a credit or a PFC frame is still on its way over a channel, or the channel is
// not paused. held is what the switch at its end holds of it.
func (n *Network) roomIsComing(channel fabric.ChannelID, held unit.Size, now unit.Time) bool {
	o, lane := &n.ports[channel.Port()], channel.Lane()
	back := &o.peer.ports[o.peerPort]
	switch zone := n.zoneAhead(o); {
	case o.peer.kind == hierarchicalNode: // for which addHierarchy has answered
		return false
	case zone.flow == credits:
		return back.peer.lanes[int(o.index)*n.lanes+lane].credits+held != n.bufferAhead(o, lane)
	case zone.flow == noFlowControl:
		return true
	}
	lastSignalActsAt := n.lastSignalAt[back.id] + back.link.Delay + n.config.PFC.Response
	return !o.peer.buffer.inputs[int(o.peerPort)*n.lanes+lane].paused || lastSignalActsAt >= now
}
