package engine

import "github.com/vefkit/vefkit/netmodel/internal/cc"

// maxFreeListLength bounds a shard's spare messages and flows, since it may receive far more than it sends.
const maxFreeListLength = 1 << 14

// takeFree returns the last of some spare items, or a new one.
func takeFree[T any](free *[]*T) *T {
	last := len(*free) - 1
	if last < 0 {
		return new(T)
	}
	item := (*free)[last]
	*free = (*free)[:last]
	return item
}

func (s *shard) newMessage() *message { return takeFree(&s.freeMessages) }

// freeMessage takes one that has been delivered. If a transport has had it, packets may still point to it.
func (s *shard) freeMessage(m *message) {
	if m.flow == nil && len(s.freeMessages) < maxFreeListLength {
		s.freeMessages = append(s.freeMessages, m)
	}
}

// emptyFlow returns a flow that is zero, but for the room in its rings.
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

// isUnreferenced reports whether a reply that a flow has just taken is the last thing that points to the flow or its
// message. That is known of a lone packet that was sent once, as small messages and handshakes are: its one ACK left
// when it was delivered, and says whether a CNP or a grant may follow.
func (f *flow) isUnreferenced(reply *packet, h *transportHeader) bool {
	return f.packetsSent == 1 && reply.kind == ackPacket && f.oldest == nil && !h.moreFollows && !f.isReady
}

// recycle frees an unreferenced flow and its message at the sender, and with them a cc.Sender that no connection keeps.
func (s *shard) recycle(f *flow, m *message, ownsControl bool) {
	if ownsControl && f.control.sender != nil && len(s.freeSenders) < maxFreeListLength {
		s.freeSenders = append(s.freeSenders, f.control.sender)
	}
	m.flow = nil
	s.freeMessage(m)
	if len(s.freeFlows) < maxFreeListLength && f.sendLog.Len() == 0 {
		sent, sendLog := f.sent, f.sendLog
		*f = flow{}
		f.sent, f.sendLog = sent, sendLog
		s.freeFlows = append(s.freeFlows, f)
	}
}
