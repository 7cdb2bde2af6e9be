package engine

import "github.com/vefkit/vefkit/netmodel/internal/cc"

// This file reuses messages, flows and cc.Senders, so that a steady stream of messages allocates nothing. Each shard
// has its own lists, and an object joins the list of the shard that frees it.

// maxFreeListLength bounds a shard's spare messages and flows, since it may receive far more than it sends.
const maxFreeListLength = 1 << 14

// takeFree pops an item from a free list, or allocates one if the list is empty.
func takeFree[T any](free *[]*T) *T {
	last := len(*free) - 1
	if last < 0 {
		return new(T)
	}
	item := (*free)[last]
	*free = (*free)[:last]
	return item
}

// newMessage returns a message that may hold old values. The caller overwrites all of it.
func (s *shard) newMessage() *message { return takeFree(&s.freeMessages) }

// freeMessage frees a message that has been delivered. A message that belongs to a flow is left alone, since late
// packets may still point to it; only its sender can tell when none does.
func (s *shard) freeMessage(m *message) {
	if m.flow == nil && len(s.freeMessages) < maxFreeListLength {
		s.freeMessages = append(s.freeMessages, m)
	}
}

// emptyFlow returns a flow that is zero, except that its rings may have capacity, and that it may have an
// entropy.Chooser that has been reset.
func (s *shard) emptyFlow() *flow { return takeFree(&s.freeFlows) }

// newSender returns a cc.Sender that has yet to be started.
func (s *shard) newSender() cc.Sender {
	last := len(s.freeSenders) - 1
	if last < 0 {
		return s.net.behaviour.NewSender()
	}
	sender := s.freeSenders[last]
	s.freeSenders = s.freeSenders[:last]
	return sender
}

// isUnreferenced reports whether a reply that the sender has just handled is the last thing that points to the flow or
// its message. That is known only for a flow of one packet that was sent once, such as a small message or a handshake:
// its only ACK left when it was delivered, and says whether a CNP or a grant may follow.
func (f *flow) isUnreferenced(reply *packet, h *transportHeader) bool {
	return f.packetsSent == 1 && reply.kind == ackPacket && f.oldest == nil && !h.moreFollows && !f.isReady &&
		!f.isInBackOffList
}

// recycle frees an unreferenced flow and its message, at the sender.
func (s *shard) recycle(f *flow, m *message, ownsControl bool) {
	m.flow = nil
	s.freeMessage(m)
	s.freeFlow(f, ownsControl)
}

// recycleAcknowledged frees the messages from m on that an ACK has just retired, and their flow if that is done. It
// needs a fabric that loses nothing, and an ACK that no CNP or grant follows. All their packets and replies have then
// arrived, in order, and the flow's next reply will point to a later message.
func (t *transport) recycleAcknowledged(f *flow, m *message) {
	for m != f.oldest {
		next := m.nextInFlow
		m.flow = nil
		t.shard.freeMessage(m)
		m = next
	}
	if f.oldest == nil && !f.isReady {
		t.shard.freeFlow(f, t.ownsControl(f))
	}
}

// freeFlow frees a flow to which nothing points. With ownsControl, no connection keeps the flow's cc.Sender, so that is
// freed too.
func (s *shard) freeFlow(f *flow, ownsControl bool) {
	if ownsControl && f.control.sender != nil && len(s.freeSenders) < maxFreeListLength {
		s.freeSenders = append(s.freeSenders, f.control.sender)
	}
	if len(s.freeFlows) < maxFreeListLength && f.sendLog.Len() == 0 {
		sent, sendLog, paths, sharesPaths := f.sent, f.sendLog, f.paths, f.sharesPaths
		*f = flow{}
		f.sent, f.sendLog = sent, sendLog
		if paths != nil && !sharesPaths {
			paths.Reset()
			f.paths = paths
		}
		s.freeFlows = append(s.freeFlows, f)
	}
}
