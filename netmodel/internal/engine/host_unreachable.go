package engine

import "github.com/vefkit/vefkit/netmodel/unit"

// This file ends a run in which a program sends to a host that its own cannot reach.

// A refusedSend is a message that had no route.
type refusedSend struct {
	at       unit.Time
	src, dst int
}

// isBefore orders refusals by time and source, which do not depend on the threads. other may be nil.
func (r *refusedSend) isBefore(other *refusedSend) bool {
	return other == nil || r.at < other.at || r.at == other.at && r.src < other.src
}

// canSend reports whether the host has a route to another.
func (h *Host) canSend(dst int) bool {
	n := h.node.shard.net
	return n.connected || n.CanSend(int(h.node.id), dst)
}

// refuse notes that a message for host dst has no route.
func (h *Host) refuse(dst int) {
	if s, r := h.node.shard, (&refusedSend{h.now, int(h.node.id), dst}); r.isBefore(s.refused) {
		s.refused = r
	}
}

// refusal returns the error of the first message that had no route, or nil. It may be called only between windows.
func (n *Network) refusal() error {
	var first *refusedSend
	for _, s := range n.shards {
		if s.refused != nil && s.refused.isBefore(first) {
			first = s.refused
		}
	}
	if first == nil {
		return nil
	}
	return n.CheckPair(first.src, first.dst)
}
