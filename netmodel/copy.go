package netmodel

import "github.com/vefkit/vefkit/netmodel/unit"

// A copier carries one slot's messages within its host, one after another.
// Slots do not slow each other.
type copier struct {
	messageList
	freeAt unit.Time
}

func (h *Host) startCopy(m *message) {
	for len(h.copiers) <= m.Slot {
		h.copiers = append(h.copiers, copier{})
	}
	c, settings := &h.copiers[m.Slot], &h.node.shard.net.config.Host
	length := settings.IntraRate.TimeFor(m.Bytes)
	m.Start, m.Ideal = max(h.now, c.freeAt), length+settings.IntraLatency
	c.freeAt = m.Start + min(length, unit.MaxTime-m.Start)
	c.push(m)
	h.node.events.push(newEvent(c.freeAt+settings.IntraLatency, copiedEvent, 0, 0, uint64(m.Slot)))
	if m.Blocking {
		h.letGo(m, c.freeAt)
	}
}

func (h *Host) finishCopy(slot int) {
	m := h.copiers[slot].pop()
	m.Finish = h.now
	m.SourceWait, m.NetworkWait = m.Start-m.Issue, 0
	h.node.shard.delivered.addBytes(m.Bytes)
	h.deliver(m)
}
