package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file finds the messages that a run leaves unfinished. No list of all messages is kept, so it searches every
// place where one can wait. A new such place must be added here.

// unfinished returns the messages that are still on their way at the given time, in no particular order. It overwrites
// their state, so it may be called only once, when the run is over.
func (n *Network) unfinished(now unit.Time) []*model.Delivery {
	var (
		found  []*model.Delivery
		wholes []*message // of the stripes that are found; they are added once they have all of those
	)
	add := func(m *message) {
		// packetsDue doubles as the mark of a message already found.
		for ; m != nil && m.packetsDue >= 0; m = m.nextInFlow {
			m.packetsDue = -1
			if m.Finish >= 0 {
				continue
			}
			if m.stripes == oneStripe {
				wholes = append(wholes, m.addToWhole())
				continue
			}
			// A message that has arrived whole, and waits for an earlier one or for its core, has its waits filled in.
			m.SourceWait, m.NetworkWait, m.Recovery, m.WorstPort = -1, -1, 0, -1
			if m.Start >= now { // on a link that has yet to wake
				m.Start = -1
			}
			if m.Delivered < m.arrived { // some of it has arrived, but it has not been passed on as a whole
				m.Delivered = m.arrived
				if m.lastPacketLateBy == 0 && m.lastPacketSentAt == 0 { // its last packet has not left
					n.shards[0].noteSource(m, m.lane, now)
				}
				m.assignBlame(now - m.Issue - unit.Time(float64(m.Ideal)*float64(m.arrived)/float64(m.size)))
			} else if n.hasLinkEvents && m.hasDrops {
				m.assignBlame(now - m.Issue)
			}
			found = append(found, new(m.Delivery)) // a copy, so that the rest of m can be freed
		}
	}
	addList := func(l messageList) {
		for m := l.head; m != nil; m = m.next {
			add(m)
		}
	}
	for _, s := range n.shards {
		for i := range s.packets {
			add(s.packets[i].message)
		}
		for _, m := range s.damaged {
			add(m)
		}
	}
	for i := range n.Topology().Hosts() {
		h := n.nodes[i].host
		addList(h.delayed)
		addList(h.serviceQueue)
		if h.bus != nil {
			addList(h.bus.absorbing)
		}
		if f := h.offFabric; f != nil {
			for _, waiting := range f.latent {
				add(waiting.message)
			}
			for i := range f.scaleUp.queues.Len() {
				add(f.scaleUp.queues.At(i).leaving)
				addList(f.scaleUp.queues.At(i).waiting)
			}
			addList(f.scaleUp.receiving)
		}
		if t := h.throttle; t != nil {
			addList(t.handedOff)
			for _, w := range t.tasks {
				addList(w.waiting)
			}
		}
		// Draining a ring unpacks its backlog. Each message is unlinked, and the host's index of pairs is dropped, so
		// that the collector can free the unpacked messages while the search goes on.
		for k := range h.flows {
			for ring := &h.flows[k]; ring.inFront > 0; {
				m := h.popFlow(ring)
				add(m)
				m.next = nil
			}
		}
		h.pairs = nil
		if h.transport != nil {
			for k := range h.transport.ready {
				for ready := &h.transport.ready[k]; ready.backlog != nil; {
					item, _ := h.popBacklog(&ready.backlog)
					add(item.message)
				}
			}
			for _, f := range h.transport.flowsBySlot {
				if f != nil {
					add(f.oldest)
				}
			}
			for _, m := range h.transport.outOfOrder {
				add(m)
			}
		}
		for _, c := range h.cores {
			addList(c.interHost.messageList)
			addList(c.intraHost.messageList)
			if c.busy {
				add(c.current.message)
			}
			for _, queue := range []*workQueue{&c.own, &c.arrived} {
				for !queue.isEmpty() {
					add(h.popWork(queue).message)
				}
			}
		}
	}
	for _, m := range wholes {
		add(m)
	}
	return found
}
