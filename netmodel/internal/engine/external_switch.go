package engine

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/external"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the engine's side of an external switch. It routes each packet and keeps it while the program has its
// number, and keeps the ports' credits, counters and blame as a built-in switch does. external_rules.go says what the
// program may do.

// An externalSwitch is the part of a node that only an external switch has.
type externalSwitch struct {
	*node
	owner   *Cosimulation
	number  int              // in the protocol
	inputs  []externalInput  // indexed like node.lanes
	outputs []externalOutput // likewise
	// agenda has the events of the current window that the switch has yet to reach. They are handled in between the
	// program's actions, so that each action is judged by the state at its own time.
	agenda       sim.Heap
	lastAction   unit.Time
	touchedUntil unit.Time // the end of the last window in which it had an event or an action
	// overtakes means that a packet has left before an older one of its input's lane, so the design has no plain FIFOs.
	overtakes bool
}

// An externalInput is one lane of an input.
type externalInput struct {
	packets    []*heldPacket // oldest first
	owed       unit.Size     // the credits that have come with packets, and have not been returned
	leftAt     unit.Time     // when the last byte of the latest packet leaves
	returnedAt unit.Time     // when it last returned credits
}

// An externalOutput is one lane of an output.
type externalOutput struct {
	waiting    unit.Size // the bytes of the packets that are ready for it
	creditedAt unit.Time // when it last got credits
}

// A heldPacket is a packet that the program has been given and has not sent.
type heldPacket struct {
	external.Arrival
	id int32 // in the shard's pool
}

func (sw *externalSwitch) laneIndex(port, lane int) int { return port*sw.shard.lanes + lane }

// receive takes an event of the coming window, and reports whether the program has been told of it. A packet has two
// arrivalEvents: one for its first byte, and one with its route for when the declared latency has passed.
func (sw *externalSwitch) receive(e sim.Event) (told bool) {
	sw.agenda.Push(e)
	switch {
	case e.Kind() == creditEvent:
		sw.owner.session.Credit(e.At, sw.number, e.Port(), e.Lane(), creditBytes(&e))
	case e.Kind() == arrivalEvent && e.Cargo <= emptyRoute:
		sw.handOver(e)
	default:
		return false
	}
	return true
}

// handOver routes a packet whose first byte arrives, and gives it to the program.
func (sw *externalSwitch) handOver(e sim.Event) {
	s, x, in := sw.shard, sw.owner, &sw.ports[e.Port()]
	link, wire := in.peer.ports[in.peerPort].link, unit.Size(s.packets[packetOf(&e)].wire)
	length, ready := link.Serialization(wire), e
	ready.At += link.Ready(length) - link.Delay
	ready.Cargo = s.routePacket(sw.node, &ready)
	ready.At += link.Lead(length, sw.ports[s.nextOutput(ready.Cargo)].link.Serialization(wire))
	p := s.takeIn(&ready)
	sw.plan(ready)

	h := &heldPacket{id: packetOf(&e), Arrival: external.Arrival{
		At: e.At, Switch: sw.number, Packet: x.packets, Bytes: wire,
		In: e.Port(), InLane: e.Lane(), Out: int(p.out), OutLane: int(p.lane),
	}}
	input := &sw.inputs[sw.laneIndex(h.In, h.InLane)]
	input.packets, x.held[h.Packet] = append(input.packets, h), h
	x.packets++
	x.session.Packet(h.Arrival)
}

// plan queues an event of which the program need not hear.
func (sw *externalSwitch) plan(e sim.Event) {
	if s := sw.shard; e.At < s.end {
		sw.agenda.Push(e)
	} else {
		s.calendar.Add(e)
	}
}

// catchUp handles the switch's events up to and including a time.
func (sw *externalSwitch) catchUp(now unit.Time) {
	for s := sw.shard; sw.agenda.Next() <= now; {
		switch e := sw.agenda.Pop(); {
		case e.Kind() == creditEvent:
			s.creditsArrived(sw.node, &e)
			s.portsToArbitrate = s.portsToArbitrate[:0]
			sw.outputs[sw.laneIndex(e.Port(), e.Lane())].creditedAt = e.At
			sw.noteStall(&sw.ports[e.Port()], e.At)
		case e.Kind() == sentEvent:
			sw.noteStall(&sw.ports[e.Port()], e.At)
		case e.Cargo > emptyRoute:
			p := &s.packets[packetOf(&e)]
			o := &sw.ports[p.out]
			s.addQueued(o, unit.Size(p.wire))
			sw.outputs[sw.laneIndex(int(p.out), int(p.lane))].waiting += unit.Size(p.wire)
			o.waiting |= 1 << p.lane
			sw.noteStall(o, e.At)
		case e.Lane() != s.plan.control:
			wire := unit.Size(s.packets[packetOf(&e)].wire)
			sw.inputs[sw.laneIndex(e.Port(), e.Lane())].owed += wire
			sw.owner.owed += wire
		}
	}
}

// noteStall begins a stall if an output is idle and every lane with packets is short of credits. Only the design knows
// which packet is next, so a lane counts as short if it can send neither all of them nor a full one.
func (sw *externalSwitch) noteStall(o *port, now unit.Time) {
	if o.waiting == 0 || o.freeAt > now {
		return
	}
	for lanes := o.waiting; lanes != 0; lanes = lanes.without(lanes.from(0)) {
		index := sw.laneIndex(int(o.index), lanes.from(0))
		if o.canSend(&sw.lanes[index], min(sw.outputs[index].waiting, sw.shard.links.fullWire)) {
			return
		}
	}
	o.beginStall(now)
}

// send puts a packet on its output's link.
func (sw *externalSwitch) send(h *heldPacket, now unit.Time) {
	s, o, index := sw.shard, &sw.ports[h.Out], sw.laneIndex(h.Out, h.OutLane)
	p, lane, input := &s.packets[h.id], &sw.lanes[index], &sw.inputs[sw.laneIndex(h.In, h.InLane)]
	if place := slices.Index(input.packets, h); place == 0 {
		input.packets = input.packets[1:]
	} else {
		input.packets, sw.overtakes = slices.Delete(input.packets, place, place+1), true
	}
	delete(sw.owner.held, h.Packet)
	o.queued -= h.Bytes
	sw.outputs[index].waiting -= h.Bytes
	if sw.outputs[index].waiting == 0 {
		o.waiting = o.waiting.without(h.OutLane)
	}
	sw.noteBlame(p, input, now)

	takesCredits, creditsLeft := p.kind == dataPacket && !o.toHost, lane.credits-h.Bytes
	s.transmit(sw.node, o, lane, h.id, now)
	input.leftAt = o.freeAt
	if takesCredits && lane.credits != creditsLeft {
		// The link has lost the packet. The design has taken the credits all the same, so they must come back to it.
		lane.credits = creditsLeft
		sw.post(o.freeAt+2*o.link.Delay, creditEvent, h.Out, h.OutLane, uint64(h.Bytes))
	}
	if !o.toHost {
		sw.plan(sim.Event{At: o.freeAt, Key: sim.NewKey(sentEvent, h.Out, 0, 0), Node: uint32(sw.id)})
	}
}

// noteBlame updates the blame of a packet that leaves now. As long as the design behaves like a FIFO, the time until
// the packet ahead had left counts as head-of-line blocking.
func (sw *externalSwitch) noteBlame(p *packet, input *externalInput, now unit.Time) {
	s, o := sw.shard, &sw.ports[p.out]
	if reachedHead := min(input.leftAt, now); !sw.overtakes && reachedHead > p.ready {
		s.endWaitBehind(sw.node, p, reachedHead)
	}
	history := s.ingressHistory(sw.node, p)
	isAlone := len(input.packets) == 0 || s.packets[input.packets[0].id].ready > now
	if isAlone && now-p.ready < o.link.FullTime/8 { // a clocked design is never quite as quick as its least latency
		history.lead = 0
	}
	history.vote(o.index, now-p.ready+max(o.link.FullTime-sw.ports[p.in].link.FullTime, 0))
	s.endWait(sw.node, o, p, now)
}

// returnCredits sends credits for a lane of an input upstream.
func (sw *externalSwitch) returnCredits(port, lane int, bytes unit.Size, now unit.Time) {
	index := sw.laneIndex(port, lane)
	sw.inputs[index].owed, sw.inputs[index].returnedAt = sw.inputs[index].owed-bytes, now
	sw.owner.owed -= bytes
	sw.shard.returnCredits(&sw.ports[port], uint8(lane), bytes, sw.lanes[index].blocker, now)
}

// portName names a port by the number that it has in the protocol.
func (sw *externalSwitch) portName(port int) string {
	g := sw.owner.net.Topology()
	return fmt.Sprintf("port %d of %s (the link with %s)", port, g.Name(int(sw.id)), g.Name(int(sw.ports[port].peerID)))
}

// faultAt returns the fault for an error at one of the switch's ports.
func (sw *externalSwitch) faultAt(port int, at unit.Time, err error) error {
	return fmt.Errorf("the external program failed at %d ps, on %s: %w", at, sw.portName(port), err)
}
