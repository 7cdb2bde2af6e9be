package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file runs the nodes of a shard through one window, and hands each event to its handler.

// run handles all events before end, node by node. Nothing that one node sends in a window is due before its end, so
// the order of the nodes does not matter.
func (s *shard) run(start, end unit.Time) {
	due := s.calendar.Take(end)
	s.start, s.end, s.handledEvents = start, end, due.Len()
	if due.Len() == 0 {
		return
	}
	if s.skipper != nil && s.skipper.frozen > 0 && !s.runsAlone && s.isDisturbing(due) { // the skipper will try again
		s.calendar.PutBack(due)
		s.handledEvents = 0
		return
	}
	batch := s.sorter.Sort(due, start, end)
	s.calendar.Recycle(due)
	if len(batch) <= prefetchStage {
		s.runNodes(&batch[0], &batch[len(batch)-1])
	} else {
		s.runWithPrefetch(batch)
	}
	s.handledEvents += s.ownEvents.Reset()
}

// runNodes runs the nodes of a batch in turn, from the one whose first event is given to the one that has the entry
// last. It returns that node's end mark.
func (s *shard) runNodes(first, last *sim.Event) (endMark *sim.Event) {
	for {
		if first.Node < s.hosts {
			endMark = s.runHost(&s.allHosts[first.Node], first)
		} else {
			endMark = s.runSwitch(&s.nodes[first.Node], first)
		}
		if !endMark.LiesBefore(last) {
			return endMark
		}
		first = endMark.Following()
	}
}

// runHost handles a host's events in the window, instant by instant: those of the batch from next on, merged with those
// that it queues for itself. It returns the host's end mark in the batch.
func (s *shard) runHost(h *Host, next *sim.Event) *sim.Event {
	for own, mayHaveWork := &s.ownEvents, false; ; {
		e := next
		switch {
		case own.Next > e.At:
			next = next.Following()
		case own.Next == sim.Never:
			return next
		case own.Next < e.At || own.FirstKey() < e.Key:
			e = own.Pop()
		default:
			next = next.Following()
		}
		switch kind := e.Kind(); { // the first two cases are Host.handleEvent's, without the call
		case kind == sentEvent:
			h.node.ports[e.Port()].sentEventQueued, mayHaveWork = false, true
		case kind == arrivalEvent && s.streams && e.Port() != lostPort:
			h.now, h.lastArrival, mayHaveWork = e.At, e.At, true
			h.transport.receive(packetOf(e))
		default:
			mayHaveWork = h.handleEvent(e) || mayHaveWork
		}
		if mayHaveWork && next.At != e.At && own.Next != e.At {
			mayHaveWork = false
			switch o := h.onlyPort; {
			case o == nil:
				h.serve(e.At)
			case !o.needsSentEvent():
			case o.freeAt < min(next.At, own.Next, s.end): // its sentEvent, if it needs one, would come next
				h.servePort(o, max(e.At, o.freeAt))
			default:
				h.servePort(o, e.At)
			}
		}
	}
}

// runSwitch is runHost for a switch. A switch never queues an event for the current instant, so it knows beforehand
// whether an event is the instant's last. The merge is written out twice because a call for each event would show
// in every run.
func (s *shard) runSwitch(u *node, next *sim.Event) *sim.Event {
	for own := &s.ownEvents; ; {
		e := next
		switch {
		case own.Next > e.At:
			next = next.Following()
		case own.Next == sim.Never:
			return next
		case own.Next < e.At || own.FirstKey() < e.Key:
			e = own.Pop()
		default:
			next = next.Following()
		}
		switch isLast := next.At != e.At && own.Next != e.At; {
		case !isLast:
			s.handleSwitchEvent(u, e, false)
			continue
		case len(s.portsToArbitrate) > 0:
			s.handleSwitchEvent(u, e, false)
		case !s.singleOutputLane:
			s.handleSwitchEvent(u, e, true)
		case e.Kind() == arrivalEvent && summaryOf(e) != noSummary:
			if e.Cargo <= emptyRoute {
				e.Cargo = s.routePacket(u, e)
			}
			s.admitByEvent(u, e)
		case e.Kind() == sentEvent:
			s.leftOutputQueue(u, &u.ports[e.Port()], min(next.At, own.Next, s.end))
		default:
			s.handleSwitchEvent(u, e, true)
		}
		if len(s.portsToArbitrate) > 0 {
			s.arbitrateSwitch(u, e.At)
		}
	}
}
