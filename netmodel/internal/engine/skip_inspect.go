package engine

import (
	"iter"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file looks through what a census has claimed, and spoils a claim that is not closed: one that holds something
// other than its members' packets, or whose state is tied to that of a resource outside it.

// inspect looks at the state of one resource.
func (c *census) inspect(resource int32) {
	root, before := c.holder(resource), c.work
	switch {
	case root.spoiled:
	case c.byNode:
		root.spoiled = !c.nodeIsClosed(&c.net.nodes[resource])
	default:
		u, o := c.net.portByID(resource)
		root.spoiled = c.net.inHost(o) && len(u.ports) > 1 && !c.sendsOnlyMembers(u.host, o) ||
			!c.net.inHost(o) && !c.outputIsClosed(root, u, o) ||
			!o.toHost && !c.inputIsClosed(root, o.peer, int(o.peerPort))
	}
	root.size += c.work - before
}

func (c *census) isMember(m *message) bool {
	return int(m.memberIndex) < len(c.members) && c.members[m.memberIndex].message == m
}

// nodeIsClosed reports whether only members wait in a node.
func (c *census) nodeIsClosed(u *node) bool {
	c.work += len(u.ports)
	if u.kind == hostNode {
		for i := range u.ports {
			if !c.sendsOnlyMembers(u.host, &u.ports[i]) {
				return false
			}
		}
		return true
	}
	for i := range u.outputs {
		if !c.holdsOnlyMembers(u, u.outputs[i].head, u.outputs[i].tail, nil) {
			return false
		}
	}
	for i := range u.queues {
		if !c.holdsOnlyMembers(u, u.queues[i].head, u.queues[i].tail, nil) {
			return false
		}
	}
	return true
}

// sendsOnlyMembers reports whether the messages at a host's port are all members.
func (c *census) sendsOnlyMembers(h *Host, o *port) bool {
	sending := c.members[len(c.members):]
	return h.listMessages(o, &sending) &&
		!slices.ContainsFunc(sending, func(m member) bool { return !c.isMember(m.message) })
}

// holdsOnlyMembers looks through a queue of a switch. It takes the packets' bytes off *bytes, unless that is nil.
func (c *census) holdsOnlyMembers(u *node, head, tail int32, bytes *unit.Size) bool {
	for p := range u.shard.queued(head, tail) {
		c.work++
		if !c.isMember(p.message) {
			return false
		}
		if bytes != nil {
			*bytes -= unit.Size(p.wire)
		}
	}
	return true
}

// queued yields the packets of a queue.
func (s *shard) queued(head, tail int32) iter.Seq2[*packet, int32] {
	return func(yield func(*packet, int32) bool) {
		for id := head; id != 0 && yield(&s.packets[id], id) && id != tail; {
			id = s.packets[id].next
		}
	}
}

// queuesOf yields the indexes of an input's queues in an input-queued switch.
func (s *shard) queuesOf(u *node, input int) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for first := input * s.lanes; first < len(u.queues); first += len(u.lanes) {
			for index := first; index < first+s.lanes; index++ {
				if !yield(int32(index)) {
					return
				}
			}
		}
	}
}

// linkInto returns the resource of the link that ends at an input.
func (c *census) linkInto(u *node, input int) int32 {
	in := &u.ports[input]
	return c.net.firstPort[in.peerID] + int32(in.peerPort)
}

// outputIsClosed reports whether an output of a switch has nothing to do with inputs outside its claim. It may still be
// reading from one, or one may blame it for head-of-line blocking and so read its history.
func (c *census) outputIsClosed(root *claim, u *node, o *port) bool {
	lanes := u.shard.lanes
	root.unaccounted += o.queued
	if o.freeAt > c.now || o.sentEventQueued {
		if input := int(o.readingQueue) % len(u.lanes) / lanes; c.holder(c.linkInto(u, input)) != root {
			return false
		}
	}
	if u.stride != 0 {
		return true
	}
	c.work += len(u.lanes) / 8
	for i := range u.lanes {
		if l := &u.lanes[i]; l.lead > 0 && l.blocker == o.index && u.queues[i].head != 0 &&
			c.holder(c.linkInto(u, i/lanes)) != root {
			return false
		}
	}
	return true
}

// inputIsClosed reports whether an input of a switch holds only members, and has nothing to do with outputs outside its
// claim.
func (c *census) inputIsClosed(root *claim, u *node, input int) bool {
	s := u.shard
	for index := range s.queuesOf(u, input) {
		c.work++
		if reader := u.reader(index, c.now); reader != nil && c.holder(reader.id) != root {
			return false
		}
		if q := &u.queues[index]; !c.holdsOnlyMembers(u, q.head, q.tail, &root.unaccounted) {
			return false
		}
	}
	for _, l := range u.lanes[input*s.lanes:][:s.lanes] {
		if l.lead > 0 && u.stride == 0 && c.holder(u.ports[l.blocker].id) != root {
			return false
		}
	}
	return true
}

// kindsOfSets returns the kinds of the events that can belong to a set.
func (c *census) kindsOfSets() sim.KindSet {
	kinds := sim.KindSet(1<<creditEvent | 1<<signalEvent | 1<<sentEvent | 1<<arrivalEvent)
	if c.byNode {
		kinds |= 1 << hostTimerEvent
	}
	return kinds
}

// holderOfEvent returns the root of the claim to which an event belongs, or nil. Of a host's timers, only those of its
// NIC belong to a claim.
func (c *census) holderOfEvent(e *sim.Event) *claim {
	switch kind := e.Kind(); {
	case kind == hostTimerEvent:
		owner := hostTimerOwner(e.Port())
		if !c.byNode || owner != transportOwner && (owner != coreOwner || e.Lane() != busReady) {
			return nil
		}
		return c.holder(int32(e.Node))
	case kind == arrivalEvent && isOffFabric(e):
		return nil
	case c.byNode:
		return c.holder(int32(e.Node))
	case kind == arrivalEvent:
		return c.holder(c.linkInto(&c.net.nodes[e.Node], e.Port()))
	}
	return c.holder(c.net.firstPort[e.Node] + int32(e.Port()))
}

// inspectEvents spoils the claims on whose links other packets are on their way.
func (c *census) inspectEvents() {
	for _, s := range c.shards {
		for events := range s.calendar.Chunks(1 << arrivalEvent) {
			c.work += len(events)
			for i := range events {
				if e := &events[i]; e.Kind() == arrivalEvent {
					if root := c.holderOfEvent(e); root != nil && !root.spoiled {
						root.spoiled, root.size = !c.isMember(s.packets[packetOf(e)].message), root.size+2
					}
				}
			}
		}
	}
}
