package engine

import "github.com/vefkit/vefkit/netmodel/unit"

// This file takes a packet that has reached its host. The basic NIC counts it here; a transport gets it in
// nic_receiver.go.

// receivePacket takes a packet that has reached the host, frees it, and reports whether it has completed a message. A
// lost packet is only counted; see shard.drop. The basic NIC needs no sequence numbers, since its packets come in order
// and none is lost, unless there are link events.
func (h *Host) receivePacket(id int32, lost bool) (complete bool) {
	s := h.node.shard
	p := &s.packets[id]
	m := p.message
	if lost {
		s.countLost(p)
		s.freePacket(id)
		return false
	}
	if p.blame != 0 {
		s.countBlame(p)
	}
	payload := min(m.size-m.arrived, m.mtu)
	if s.hasLinkEvents {
		payload = m.payload(s.headers[id].seq)
	}
	if !h.countPayload(m, payload) {
		s.freePacket(id)
		return false
	}
	m.splitDelay(p, m.finalLateness(h.now, s.hasLinkEvents), m.lastPacketLateBy)
	s.freePacket(id)
	h.arrive(m)
	return true
}

// countPayload counts the payload of a data packet that has arrived for the first time, and gives it to the bus.
// It reports whether that packet completes its message.
func (h *Host) countPayload(m *message, payload unit.Size) (complete bool) {
	m.arrived += payload
	h.node.shard.totals.AddBytes(payload)
	if h.bus != nil && m.charged {
		h.bus.absorb(payload, h.now)
	}
	m.packetsDue--
	return m.packetsDue <= 0
}
