package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file finds the sets of flows that can be frozen. Each long message claims the resources on its path, and claims
// that meet are merged. A claim is spoiled by anything else that it holds, such as a packet of a short message.

const (
	// leastPackets is for how many packets' time a set must stay frozen, to repay freezing it.
	leastPackets = 5
	// mostRetryShift bounds the back-off of a host whose claims are spoiled.
	mostRetryShift = 3
)

// A census is the search for sets, with its scratch space. It runs between windows.
type census struct {
	*skipper
	byNode    bool      // see Network.skipsByNode
	leastTime unit.Time // for which a set must stay frozen
	nextAt    unit.Time

	now     unit.Time
	round   uint32   // counts censuses
	members []member // member i has claim i
	claims  []claim
	// claimOf has, by resource, 1 more than the index of a claim that holds it, or 0. claimed lists those resources.
	claimOf, claimed []int32
	work             int // in items looked at
}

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

// noteLongMessage makes the host a candidate for the next census, if so many bytes to send are enough for that.
func (h *Host) noteLongMessage(bytes unit.Size) {
	if s := h.node.shard; bytes > s.longMessage {
		if !h.isCandidate {
			s.candidates = append(s.candidates, h)
		}
		h.isCandidate, h.retryShift = true, 0
	}
}

func (c *census) hasCandidates() bool {
	return slices.ContainsFunc(c.shards, func(s *shard) bool { return len(s.candidates) > 0 })
}

// take freezes the sets that there are now. limit is the time of the next serial step.
func (c *census) take(now, limit unit.Time) {
	c.nextAt = now + c.net.ports[0].link.FullTime
	if limit-now < c.leastTime {
		return
	}
	if c.claimOf == nil {
		c.claimOf = make([]int32, len(c.owners))
	}
	c.now, c.work = now, 0
	c.round++
	for _, s := range c.shards {
		s.candidates = slices.DeleteFunc(s.candidates, func(h *Host) bool {
			if c.round%(1<<h.retryShift) == 0 { // so that hosts with any back-offs are sometimes tried together
				h.isCandidate, h.retryShift = c.enlist(h), min(h.retryShift+1, mostRetryShift)
			}
			return !h.isCandidate
		})
	}
	for i, m := range c.members {
		if m.horizon(now)-now < c.leastTime {
			c.root(int32(i)).spoiled = true
		}
	}
	for _, resource := range c.claimed {
		c.inspect(resource)
	}
	if c.anyUnspoiled() {
		c.inspectEvents()
	}
	if c.anyUnspoiled() {
		c.freezeUnspoiled()
	}
	for _, resource := range c.claimed {
		c.claimOf[resource] = 0
	}
	clear(c.members)
	c.members, c.claims, c.claimed = c.members[:0], c.claims[:0], c.claimed[:0]
	c.spend(2 + c.work/2)
}

// enlist has a host's long messages claim their paths. It reports whether the host is still a candidate.
func (c *census) enlist(h *Host) (isCandidate bool) {
	u, s := h.node, h.node.shard
	c.work++
	for i := range u.ports {
		o := &u.ports[i]
		if c.owners[c.resource(u, o)] != 0 || o.queued <= s.longMessage {
			continue
		}
		isCandidate = true
		if first := len(c.members); h.listMessages(o, &c.members) && !slices.ContainsFunc(c.members[first:], member.isEnding) {
			for _, m := range c.members[first:] {
				c.claimPath(m)
			}
		} else {
			c.work += len(c.members) - first
			c.members = c.members[:first]
		}
	}
	return isCandidate
}

// listMessages appends the messages that a port of the host is sending. It reports false if the NIC has more than those
// to do there.
func (h *Host) listMessages(o *port, members *[]member) (isAll bool) {
	if t := h.transport; t != nil {
		if len(t.flowsBySlot)-len(t.freeSlots) > h.node.shard.wholeMessages {
			return false
		}
		for _, f := range t.flowsBySlot {
			if f != nil && f.out == o {
				if f.current == nil || f.current != f.oldest || f.failed || !isAtRest(f.control.sender) {
					return false
				}
				*members = append(*members, member{h, f.current, o})
			}
		}
		return !slices.ContainsFunc(t.ready, func(r readyFlows) bool { return r.backlog != nil })
	}
	lanes := h.node.shard.lanes
	for _, ring := range h.flows[int(o.index)*lanes:][:lanes] {
		if ring.backlog != nil {
			return false
		}
		for m := ring.front.head; m != nil; m = m.next {
			*members = append(*members, member{h, m, o})
		}
	}
	return true
}

// isAtRest reports whether a flow's congestion control, which may be nil, has nothing that changes.
func isAtRest(sender cc.Sender) bool {
	rester, canRest := sender.(cc.Rester)
	return sender == nil || canRest && rester.IsAtRest()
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
		c.claimFrom(index, receiver.node, receiver.portTo(int(src.id), f.hash), int(src.id), f.hash)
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

func (c *census) anyUnspoiled() bool {
	for i := range c.claims {
		if int(c.claims[i].parent) == i && c.mayFreeze(&c.claims[i]) {
			return true
		}
	}
	return false
}

// mayFreeze reports whether a claim is closed, as far as is known, and the funds will pay for two pictures of it.
func (c *census) mayFreeze(root *claim) bool {
	return !root.spoiled && root.unaccounted == 0 && c.canAfford(2*root.size)
}

// freezeUnspoiled makes a set of each claim that is not spoiled, and freezes it.
func (c *census) freezeUnspoiled() {
	for i, m := range c.members {
		root := c.root(int32(i))
		if !c.mayFreeze(root) {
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

func (c *census) addMember(set *flowSet, m member, pathTime unit.Time) {
	s, mtu := m.host.node.shard, m.message.mtu
	packetTime := m.out.link.Serialization(s.links.wireSize(mtu))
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
