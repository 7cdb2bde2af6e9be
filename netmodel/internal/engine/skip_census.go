package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file finds the sets of flows that can be frozen. Each long message claims the resources on its path, and claims
// that meet are merged; see skip_claim.go. skip_inspect.go spoils a claim that holds anything else, such as a packet of
// a short message, and skip_freeze.go freezes the others.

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
	// nextAt is the earliest time of the next census.
	nextAt unit.Time

	now unit.Time
	// savingFor is the funds that a set needs which the last census found too large, or 0. Only a new long message
	// brings about another census before they are there.
	savingFor int
	round     uint32   // counts censuses
	members   []member // member i has claim i
	claims    []claim
	// claimOf has, by resource, 1 more than the index of a claim that holds it, or 0. claimed lists those resources.
	claimOf, claimed []int32
	work             int // in items looked at
}

// noteLongMessage makes the host a candidate for the next census, if so many bytes to send are enough for that.
func (h *Host) noteLongMessage(bytes unit.Size) {
	if s := h.node.shard; bytes > s.longMessage {
		if !h.isCandidate {
			s.candidates = append(s.candidates, h)
		}
		h.isCandidate, h.retryShift, s.hasNewCandidate = true, 0, true
	}
}

// isDue reports whether a census is worth taking at the end of a window.
func (c *census) isDue(now unit.Time) bool {
	if now < c.nextAt || c.funds < 0 {
		return false
	}
	return slices.ContainsFunc(c.shards, func(s *shard) bool {
		return len(s.candidates) > 0 && (s.hasNewCandidate || c.funds >= c.savingFor*simulatedShare)
	})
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
	if c.savingFor > 0 { // so that every host is tried
		c.round |= 1<<mostRetryShift - 1
	}
	c.now, c.work, c.savingFor = now, 0, 0
	c.round++
	for _, s := range c.shards {
		s.hasNewCandidate = false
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
	if c.anyClosed() {
		c.inspectEvents()
	}
	if c.anyClosed() {
		c.freezeClosed(limit)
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
		first := len(c.members)
		if h.listMessages(o, &c.members) && !slices.ContainsFunc(c.members[first:], member.isEnding) {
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
