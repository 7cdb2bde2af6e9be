package netmodel

import "github.com/vefkit/vefkit/netmodel/unit"

// A copier carries one slot's messages within its host, one after another.
// Slots do not slow each other.
type copier struct {
	messageList
	freeAt unit.Time
}

// What a copiedEvent is about, as named in its lane.
const (
	copyOver = iota
	localHandshakeOver
)

func (h *Host) startCopy(m *message) {
	latency := h.node.shard.net.config.Host.IntraLatency
	if m.Handshake {
		m.Start = h.now
		h.localHandshakes.push(m)
		h.node.events.push(newEvent(h.now+latency, copiedEvent, 0, localHandshakeOver, 0))
		return
	}
	for len(h.copiers) <= m.Slot {
		h.copiers = append(h.copiers, copier{})
	}
	c := &h.copiers[m.Slot]
	m.Start = max(h.now, c.freeAt)
	c.freeAt = m.Start + min(m.Ideal-latency, unit.MaxTime-m.Start)
	c.push(m)
	h.node.events.push(newEvent(c.freeAt+latency, copiedEvent, 0, copyOver, uint64(m.Slot)))
	if m.Blocking {
		h.letGo(m, c.freeAt)
	}
}

func (h *Host) finishCopy(kind, slot int) {
	list := &h.localHandshakes
	if kind == copyOver {
		list = &h.copiers[slot].messageList
	}
	m := list.pop()
	m.Finish = h.now
	m.SourceWait, m.NetworkWait = m.Start-m.Issue, 0
	h.node.shard.delivered.addBytes(m.Bytes)
	h.deliver(m)
}
