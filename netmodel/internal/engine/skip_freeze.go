package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file ends a census: it makes a set of each claim that is closed, and takes its events out of the calendars.

// freezeClosed makes a set of each claim that is closed, and freezes it if that is likely to save time. limit is the
// time of the next serial step.
func (c *census) freezeClosed(limit unit.Time) {
	for i, m := range c.members {
		root := c.root(int32(i))
		if !root.isClosed() {
			continue
		}
		if !c.canAfford(2 * root.size) {
			c.savingFor = min(3*root.size, c.mostFunds/simulatedShare)
			continue
		}
		if root.set == nil {
			root.set = c.newSet()
			root.set.size = root.size
		}
		c.addMember(root.set, m, c.claims[i].pathTime)
	}
	for _, resource := range c.claimed {
		if set := c.holder(resource).set; set != nil {
			c.addResource(set, resource)
		}
	}
	if !c.keepPromising(limit) {
		return
	}
	for _, s := range c.shards {
		s.calendar.Remove(c.kindsOfSets(), func(e *sim.Event) bool {
			root := c.holderOfEvent(e)
			if root != nil && root.set != nil {
				root.set.events = append(root.set.events, *e)
			}
			return root != nil && root.set != nil
		})
	}
	for i := range c.claims {
		if set := c.claims[i].set; set != nil {
			c.freeze(set)
		}
	}
}

// keepPromising discards each new set whose horizon, or the next serial step, is too close for a search for its period
// to pay. A frozen set that skips nothing runs more slowly than it would in the windows. The result is whether any set
// is left.
func (c *census) keepPromising(limit unit.Time) (anyLeft bool) {
	for i := range c.claims {
		set := c.claims[i].set
		switch {
		case set == nil:
		case c.mayPicture(set, min(set.findHorizon(), limit)-c.now):
			anyLeft = true
		default:
			c.claims[i].set, c.freeSets = nil, append(c.freeSets, set.index)
		}
	}
	return anyLeft
}

// addMember adds a member to a set, and its packets to the guess at the period: one round of the first one's port.
func (c *census) addMember(set *flowSet, m member, pathTime unit.Time) {
	mtu := m.message.mtu
	packetTime := m.out.link.PacketTime(mtu)
	set.members, set.now = append(set.members, m), c.now
	started := m.message.Start
	if started < 0 {
		started = c.now
	}
	set.filledAt = max(set.filledAt, started.Plus(pathTime+1))
	if m.out == set.members[0].out {
		set.period += packetTime
	}
}

func (c *census) addResource(set *flowSet, resource int32) {
	set.resources = append(set.resources, resource)
	if !c.byNode {
		u, o := c.net.portByID(resource)
		set.outputs = append(set.outputs, nodePort{u, o})
		if !o.toHost {
			set.inputs = append(set.inputs, nodePort{o.peer, &o.peer.ports[o.peerPort]})
		}
		return
	}
	u := &c.net.nodes[resource]
	set.nodes = append(set.nodes, u)
	for i := range u.ports {
		set.outputs = append(set.outputs, nodePort{u, &u.ports[i]})
		if u.kind != hostNode {
			set.inputs = append(set.inputs, nodePort{u, &u.ports[i]})
		}
	}
}

// portByID returns a port and its node.
func (n *Network) portByID(id int32) (*node, *port) {
	o := &n.ports[id]
	return o.peer.ports[o.peerPort].peer, o
}
