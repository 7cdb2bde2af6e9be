package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file forwards a packet that need not wait, from its arrivalEvent alone. The event has the route and the
// packetSummary, so the packet stays out of the cache. The result is that of the general path, which the tests'
// reference scheduler takes for every packet.

// passOn queues, at the far end of output o, the arrival of the packet that has come by event e.
func (s *shard) passOn(o *port, e sim.Event, at unit.Time) {
	key := sim.NewKey(arrivalEvent, int(o.peerPort), e.Lane(), e.Arg())
	s.sendOver(o, sim.Event{At: at, Key: key, Node: o.peerID, Cargo: s.restOf(e.Cargo)})
}

// passControl is shard.sendControl for a smallControl packet that an output-queued switch has let pass.
func (s *shard) passControl(u *node, o *port, e sim.Event) {
	s.activate(o)
	start := max(e.At, o.freeAt)
	o.freeAt = start + o.link.ControlTime
	o.smallControlPackets++
	o.endStall(start)
	s.passOn(o, e, start+o.link.Arrival(o.link.ControlTime))
	if o.waiting != 0 {
		u.wakeWhenFree(o)
	}
}

// passData starts data on an idle output for which no packet waits.
func (s *shard) passData(o *port, e sim.Event) {
	length := o.link.FullTime
	s.activate(o)
	if summaryOf(e) == fullData && o.queued == 0 {
		o.freeAt = e.At + length
		o.fullPackets++
		o.endStall(e.At)
	} else {
		wire := s.wireOf(e)
		o.counters.PeakQueue = max(o.counters.PeakQueue, o.queued+wire)
		length = s.occupy(o, wire, e.At)
	}
	s.passOn(o, e, e.At+o.link.Arrival(length))
}

// wireOf returns the wire size of an arrival's packet.
func (s *shard) wireOf(e sim.Event) unit.Size {
	if summaryOf(e) == fullData {
		return s.links.fullWire
	}
	return unit.Size(s.packets[packetOf(e)].wire)
}

// passInput is shard.forward for data that has reached a switch of a creditOnly fabric, alone in its instant. It reports
// false, and does nothing, if the packet has to wait.
func (s *shard) passInput(u *node, e sim.Event) bool {
	out, input := s.nextOutput(e.Cargo), int32(e.Port())
	o, index := &u.ports[out], int32(out)*u.stride+input
	q, l, wire := &u.queues[index], &u.lanes[out], s.wireOf(e)
	if o.waiting != 0 || o.freeAt > e.At || q.head != 0 || !o.canSend(l, wire) || u.reader(index, e.At) != nil {
		return false
	}
	l.nextRequester, o.readingQueue, q.lastOutput = input+1, index, out
	in, history := &u.ports[input], &u.lanes[input].laneHistory
	if u.stride == 0 {
		history.lead = 0
	}
	if in.link.FullTime >= o.link.FullTime {
		history.voteWithoutWait(out)
	} else {
		history.vote(out, o.link.FullTime-in.link.FullTime)
	}
	if !o.toHost {
		l.credits -= wire
	}
	s.passData(o, e)
	s.returnCredits(in, 0, wire, history.blocker, o.freeAt)
	return true
}
