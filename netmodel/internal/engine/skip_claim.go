package engine

import (
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the claims of a census: which resources a long message needs, and which messages need the same.

// A claim is a node of a union-find forest. Only a root's other fields count.
type claim struct {
	parent  int32
	spoiled bool
	// unaccounted is the bytes that wait for its switches' outputs, less those that were found at its inputs.
	unaccounted unit.Size
	size        int // what flowSet.size will be, as far as it has been counted
	set         *flowSet
	pathTime    unit.Time // of its own member, for flowSet.filledAt
}

// resource returns what must be claimed in order to use port o of node u.
func (c *census) resource(u *node, o *port) int32 {
	if c.byNode {
		return u.id
	}
	return o.id
}

// claimPath makes the claim of a new member, for the path of its data and that of its replies.
func (c *census) claimPath(m member) {
	index := int32(len(c.claims))
	c.claims, m.message.memberIndex = append(c.claims, claim{parent: index}), index
	src, dst, hash := m.host.node, m.message.DstHost, m.message.flowHash
	if f := m.message.flow; f != nil {
		receiver := c.net.nodes[dst].host
		c.claimFrom(index, receiver.node, receiver.portForReplies(f), int(src.id), f.hash)
		hash = f.hash
	}
	c.claimFrom(index, src, m.out, dst, hash)
	if c.byNode {
		c.claim(index, int32(dst))
		return
	}
	for i := range src.ports { // a host serves all its ports at once
		if o := &src.ports[i]; o != m.out {
			c.claim(index, o.id)
		}
	}
}

// claimFrom claims the path from port o of host u to another host.
func (c *census) claimFrom(index int32, u *node, o *port, dst int, flowHash uint32) {
	var course topology.Course
	for {
		c.claim(index, c.resource(u, o))
		c.claims[index].pathTime += o.link.Arrival(o.link.FullTime)
		if o.toHost {
			return
		}
		u = o.peer
		o = &u.ports[u.shard.fixedOutput(u, int(o.peerPort), dst, flowHash, &course)]
	}
}

// claim adds a resource to a claim, and merges that with any other that holds it.
func (c *census) claim(index, resource int32) {
	c.work += 2
	switch other := c.claimOf[resource]; {
	case c.owners[resource] != 0: // its packets are about to thaw that set
		c.root(index).spoiled = true
	case other == 0:
		c.claimOf[resource], c.claimed = index+1, append(c.claimed, resource)
	default:
		root, otherRoot := c.root(index), c.root(other-1)
		root.parent, otherRoot.spoiled = otherRoot.parent, otherRoot.spoiled || root.spoiled
	}
}

func (c *census) root(index int32) *claim {
	for c.claims[index].parent != index {
		parent := &c.claims[index].parent
		*parent = c.claims[*parent].parent
		index = *parent
	}
	return &c.claims[index]
}

// holder returns the root of the claim that holds a resource, or nil.
func (c *census) holder(resource int32) *claim {
	if index := c.claimOf[resource]; index != 0 {
		return c.root(index - 1)
	}
	return nil
}

func (c *census) anyClosed() bool {
	for i := range c.claims {
		if int(c.claims[i].parent) == i && c.claims[i].isClosed() {
			return true
		}
	}
	return false
}

// isClosed reports whether a root holds nothing but its members, as far as is known.
func (cl *claim) isClosed() bool { return !cl.spoiled && cl.unaccounted == 0 }
