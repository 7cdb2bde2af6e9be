package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the hierarchical switch, whose ports form groups around a central crossbar. It is our interpretation of
// Omni-Path's (Cano-Cano et al., 2022); docs/qos.md gives the rules.

// A hierarchy is the inside of one hierarchical switch.
//
// A packet goes from its input's queue through its output's gate to the output's queue. Between groups it first goes
// through another gate, an uplink, to a queue at the centre. There each lane of each input still has a queue and room
// of its own, so the centre reorders nothing and adds no dependency that could deadlock.
//
// The node's crossbar holds the inputs' queues, then the centre's queues, and the requests for the outputs' gates.
type hierarchy struct {
	*config.Hierarchical
	groupRate, centralRate unit.Rate // at which a packet leaves an input's queue, and a central one
	outputLatency          unit.Time // from an output's gate to its queue
	requesters             int32     // the lanes of all inputs; also the index of the first central queue

	gates           []gate // one for each output, and then the uplinks
	central, output []lane // credits for the central and the output buffers, by port and lane
	// waitingForUplink holds, by input, the lanes whose first packet waits for the uplink.
	waitingForUplink []laneSet
}

// A gate is a link within the switch. It carries one packet at a time, and has an arbiter like any output.
type gate struct {
	*arbiter
	freeAt          unit.Time // when its current packet will be through
	waiting         laneSet   // lanes that have a packet for it
	readingQueue    int32     // the queue that the current packet came from
	freeEventQueued bool      // a gateFree event is queued for freeAt
}

// A hierarchyEvent names one of these in its lane field.
const (
	gateFree      = iota // a gate has finished its packet; the argument is the gate
	reachesCentre        // the argument is a packet, and the port is its input
	reachesOutput        // the argument is a packet, and the port is its output
)

// firstGate is added to a gate's number in shard.portsToArbitrate, to tell it from a port's.
const firstGate = topology.MaxSwitchPorts

func (n *Network) newHierarchy(u *node) *hierarchy {
	c, ports := n.config, len(u.ports)
	var fastest unit.Rate
	for i := range u.ports {
		fastest = max(fastest, u.ports[i].link.Rate)
	}
	times := func(speedup float64) unit.Rate {
		if rate := float64(fastest) * speedup; rate < float64(unit.Unlimited) {
			return max(unit.Rate(rate), fastest)
		}
		return unit.Unlimited
	}
	h := &hierarchy{
		Hierarchical: &c.Hierarchical,
		groupRate:    times(c.Hierarchical.GroupSpeedup), centralRate: times(c.Hierarchical.CentralSpeedup),
		outputLatency: fabric.OutputLatency(c, int(u.id)), requesters: int32(len(u.lanes)),
		central:          n.sharedBuffers.central.empty(ports, n.lanes),
		output:           n.sharedBuffers.output.empty(ports, n.lanes),
		waitingForUplink: make([]laneSet, ports),
	}
	for range h.uplinkOf(ports-1) + 1 {
		h.gates = append(h.gates, gate{arbiter: n.newArbiter()})
	}
	return h
}

func (h *hierarchy) crossesCentre(in, out uint16) bool {
	return int(in)/h.GroupPorts != int(out)/h.GroupPorts
}

// uplinkOf returns the number of an input's gate to the centre. Neighbouring inputs share one.
func (h *hierarchy) uplinkOf(in int) int { return len(h.waitingForUplink) + in*h.Uplinks/h.GroupPorts }

// inputsOf returns the range of inputs that share an uplink.
func (h *hierarchy) inputsOf(uplink int) (first, end int) {
	start := func(i int) int { return ((i-len(h.waitingForUplink))*h.GroupPorts + h.Uplinks - 1) / h.Uplinks }
	return start(uplink), min(start(uplink+1), len(h.waitingForUplink))
}

// enterHierarchy marks a routed packet if need be, and puts it in its input's queue.
func (s *shard) enterHierarchy(u *node, id int32, now unit.Time) {
	p := &s.packets[id]
	o := &u.ports[p.out]
	if s.net.mark != nil && p.kind == dataPacket && o.waiting != 0 {
		s.markIf(u, o, p, o.queued, now)
	}
	s.addQueued(o, unit.Size(p.wire))
	s.joinStage(u, int32(int(p.in)*s.lanes+int(p.inLane)), id, now)
}

// joinStage appends a packet to the input or central queue with the given index. If it is the first there, it requests
// its gate as soon as the queue is no longer being read.
func (s *shard) joinStage(u *node, index, id int32, now unit.Time) {
	s.packets[id].next = 0
	switch q := &u.queues[index]; {
	case !s.push(q, id):
	case u.isRead(index, now):
		u.wakeGate(int(q.lastOutput))
	default:
		s.requestGate(u, index)
	}
}

// isRead reports whether a gate is still busy with the packet that it last took from a queue. The queue's new head
// makes its request only in that gate's gateFree event.
func (u *node) isRead(index int32, now unit.Time) bool {
	g := &u.hierarchy.gates[u.queues[index].lastOutput]
	return g.readingQueue == index && (g.freeAt > now || g.freeEventQueued)
}

// wakeGate makes sure that busy gate i gets a gateFree event.
func (u *node) wakeGate(i int) {
	if g := &u.hierarchy.gates[i]; !g.freeEventQueued {
		g.freeEventQueued = true
		u.queueEvent(g.freeAt, hierarchyEvent, 0, gateFree, uint64(i))
	}
}

// requestGate has a queue that is not being read request the gate that its first packet needs.
func (s *shard) requestGate(u *node, index int32) {
	h, p := u.hierarchy, &s.packets[u.queues[index].head]
	i, lane := int(p.out), p.lane
	if index < h.requesters && h.crossesCentre(p.in, p.out) {
		i, lane = h.uplinkOf(int(p.in)), p.inLane
		h.waitingForUplink[p.in] |= 1 << lane
	} else {
		requester := index % h.requesters
		*u.requestWord(i*s.lanes+int(lane), requester) |= 1 << (requester % 64)
		h.output[i*s.lanes+int(lane)].requests++
	}
	h.gates[i].waiting |= 1 << lane
	s.retryGate(h, i)
}

// retryGate has gate i arbitrate at this instant, if anything waits for it.
func (s *shard) retryGate(h *hierarchy, i int) {
	if h.gates[i].waiting != 0 {
		s.portsToArbitrate = append(s.portsToArbitrate, uint16(firstGate+i))
	}
}

func (s *shard) handleHierarchyEvent(u *node, e *sim.Event) {
	switch e.Lane() {
	case gateFree:
		s.gateFreed(u, e)
	case reachesCentre, reachesOutput:
		s.enterStage(u, e.Lane(), int32(e.Arg()), e.At)
	default:
		panic("unknown event of a hierarchical switch")
	}
}

// gateFreed lets a gate that has finished a packet choose again, and the queue that it read make its next request.
func (s *shard) gateFreed(u *node, e *sim.Event) {
	h := u.hierarchy
	g := &h.gates[e.Arg()]
	g.freeEventQueued = false
	s.retryGate(h, int(e.Arg()))
	if head := u.queues[g.readingQueue].head; head != 0 {
		s.endWaitBehind(u, &s.packets[head], e.At)
		s.requestGate(u, g.readingQueue)
	}
}

// enterStage queues a packet that has come through a gate. where is reachesCentre or reachesOutput.
func (s *shard) enterStage(u *node, where int, id int32, now unit.Time) {
	p := &s.packets[id]
	if where == reachesCentre {
		s.joinStage(u, u.hierarchy.requesters+int32(int(p.in)*s.lanes+int(p.inLane)), id, now)
		return
	}
	o := &u.ports[p.out]
	o.queued -= unit.Size(p.wire) // enterHierarchy has counted it, and pushOutput counts it again
	s.pushOutput(u, o, id)
	s.portsToArbitrate = append(s.portsToArbitrate, p.out)
}

// arbitrateHierarchy arbitrates stage by stage: the uplinks, the outputs' gates, and the outputs. It always serves the
// earliest stage that has something to arbitrate, until none has. So a packet passes a stage without latency before the
// next stage chooses, and room that is freed is used at once.
func (s *shard) arbitrateHierarchy(u *node, now unit.Time) {
	h, firstUplink := u.hierarchy, uint16(firstGate+len(u.ports))
	for len(s.portsToArbitrate) > 0 {
		var stageStart uint16
		if highest := slices.Max(s.portsToArbitrate); highest >= firstUplink {
			stageStart = firstUplink
		} else if highest >= firstGate {
			stageStart = firstGate
		}
		s.currentStage = append(s.currentStage[:0], s.portsToArbitrate...)
		s.portsToArbitrate = slices.DeleteFunc(s.portsToArbitrate, func(i uint16) bool { return i >= stageStart })
		for _, i := range s.currentStage {
			switch g := int(i) - firstGate; {
			case i < stageStart:
			case g < 0:
				if o := &u.ports[i]; u.mayStart(o, now) {
					s.serveOutput(u, o, now)
				}
			case h.gates[g].waiting == 0:
			case h.gates[g].freeAt > now:
				u.wakeGate(g)
			case g < len(u.ports):
				s.serveOutputGate(u, g, now)
			default:
				s.serveUplink(u, g, now)
			}
		}
	}
}

// uplinkCandidate returns the input whose turn it is in a lane of an uplink, and the size of its packet. The size is 0
// if no input's packet has room at the centre.
func (s *shard) uplinkCandidate(u *node, uplink, lane int) (in int, wire unit.Size) {
	h := u.hierarchy
	first, end := h.inputsOf(uplink)
	for i := range end - first {
		in = first + (int(h.central[first*s.lanes+lane].nextRequester)+i)%(end-first)
		if h.waitingForUplink[in]&(1<<lane) == 0 {
			continue
		}
		head := &s.packets[u.queues[in*s.lanes+lane].head]
		wire = s.net.sharedBuffers.central.admit(h.central[in*s.lanes:], lane, unit.Size(head.wire))
		if wire > 0 {
			break
		}
	}
	return in, wire
}

// serveUplink starts a packet through an idle uplink, if one has room at the centre.
func (s *shard) serveUplink(u *node, uplink int, now unit.Time) {
	h := u.hierarchy
	g := &h.gates[uplink]
	lane := s.scheduleLane(g.arbiter, g.waiting, func(lane int) unit.Size {
		_, wire := s.uplinkCandidate(u, uplink, lane)
		return wire
	})
	if lane < 0 {
		return
	}
	in, wire := s.uplinkCandidate(u, uplink, lane)
	first, end := h.inputsOf(uplink)
	h.central[first*s.lanes+lane].nextRequester = int32(in - first + 1)
	h.central[in*s.lanes+lane].credits -= wire
	h.waitingForUplink[in], g.waiting = h.waitingForUplink[in].without(lane), 0
	for _, lanes := range h.waitingForUplink[first:end] {
		g.waiting |= lanes
	}
	s.crossGate(u, uplink, int32(in*s.lanes+lane), now)
}

// nextForOutput returns the requester whose turn it is in a lane of an output's gate, and the index of the input or
// central queue in which its packet waits.
func (s *shard) nextForOutput(u *node, out, lane int) (requester, index int32) {
	h := u.hierarchy
	requester = nextInSet(u.requesters(out*s.lanes+lane), h.output[out*s.lanes+lane].nextRequester)
	if h.crossesCentre(uint16(int(requester)/s.lanes), uint16(out)) {
		return requester, h.requesters + requester
	}
	return requester, requester
}

// outputGateHead is the headFunc of an output's gate.
func (s *shard) outputGateHead(u *node, out, lane int) unit.Size {
	_, index := s.nextForOutput(u, out, lane)
	wire := unit.Size(s.packets[u.queues[index].head].wire)
	return s.net.sharedBuffers.output.admit(u.hierarchy.output[out*s.lanes:], lane, wire)
}

// serveOutputGate starts a packet through an output's idle gate, if one has room in the output's buffer.
func (s *shard) serveOutputGate(u *node, out int, now unit.Time) {
	h := u.hierarchy
	g := &h.gates[out]
	lane := s.scheduleLane(g.arbiter, g.waiting, func(lane int) unit.Size { return s.outputGateHead(u, out, lane) })
	if lane < 0 {
		return
	}
	requester, index := s.nextForOutput(u, out, lane)
	*u.requestWord(out*s.lanes+lane, requester) &^= 1 << (requester % 64)
	l := &h.output[out*s.lanes+lane]
	l.credits, l.nextRequester = l.credits-unit.Size(s.packets[u.queues[index].head].wire), requester+1
	l.requests--
	if l.requests == 0 {
		g.waiting = g.waiting.without(lane)
	}
	s.crossGate(u, out, index, now)
}

// crossGate sends a queue's first packet through gate i, and returns the credits for the room that it had.
func (s *shard) crossGate(u *node, i int, index int32, now unit.Time) {
	h, q := u.hierarchy, &u.queues[index]
	g, id := &h.gates[i], q.head
	p := &s.packets[id]
	wire, rate, in := unit.Size(p.wire), h.groupRate, s.ingressHistory(u, p)
	if now == p.ready && p.next == 0 && index < h.requesters && u.queues[index+h.requesters].head == 0 {
		in.blocker, in.lead = p.out, 0 // the lane is empty, so its earlier waits no longer count
	} else if i < len(u.ports) {
		in.vote(p.out, now-p.ready)
	} else {
		s.endWaitBehind(u, p, now) // it has waited for the packets at the centre
	}
	if index >= h.requesters {
		h.central[index-h.requesters].credits += wire
		s.retryGate(h, h.uplinkOf(int(p.in)))
		rate = h.centralRate
	} else if p.kind == dataPacket {
		// The packet may still be arriving, so its room is free only after its time on that link.
		input := &u.ports[p.in]
		s.returnCredits(input, p.inLane, wire, in.blocker, now+input.link.Serialization(wire))
	}
	q.head, q.lastOutput = p.next, uint16(i)
	g.readingQueue, g.freeAt = index, now+max(rate.TimeFor(wire), 1)
	if g.waiting != 0 || q.head != 0 {
		u.wakeGate(i)
	}
	where, port, latency := reachesOutput, p.out, h.outputLatency
	if i >= len(u.ports) {
		where, port, latency = reachesCentre, p.in, h.CentralLatency
	}
	p.ready += latency
	if latency == 0 {
		s.enterStage(u, where, id, now)
	} else {
		u.queueEvent(now+latency, hierarchyEvent, int(port), where, uint64(id))
	}
}

// leftOutput frees the output buffer's room of a packet that starts on its link.
func (s *shard) leftOutput(u *node, p *packet) {
	u.hierarchy.output[int(p.out)*s.lanes+int(p.lane)].credits += unit.Size(p.wire)
	s.retryGate(u.hierarchy, int(p.out))
}
