package engine

import "github.com/vefkit/vefkit/netmodel/unit"

// This file caps the rate between a host's memory and its NIC; docs/hosts.md gives the rules.

// A bus joins a host's memory to its NIC. It carries the payload of the messages that pay costs, at no more than
// costs.host_rate each way and costs.duplex_rate both ways together. Only sending slows down for the duplex rate. What
// arrives too fast waits in the host, and does not push back on the fabric.
type bus struct {
	rate, duplexRate unit.Rate
	// These say when the bus will have carried the packets so far: outwards, inwards, and both ways together.
	sentAt, absorbedAt, bothAt unit.Time
	// The NIC starts no packet before readyAt. timer is the time of the last event that was set to wake it.
	readyAt, timer unit.Time
	// absorbing holds the messages that have arrived whole and are not yet in memory. The last of them will be at
	// lastCompleteAt.
	absorbing      messageList
	lastCompleteAt unit.Time
}

// timeFor returns how long the bus takes for a payload that it sends, while it carries nothing else.
func (b *bus) timeFor(payload unit.Size) unit.Time { return min(b.rate, b.duplexRate).TimeFor(payload) }

// pace counts a packet that the NIC has started, and keeps the NIC from the next until the bus has caught up.
func (b *bus) pace(payload unit.Size, now unit.Time) {
	b.sentAt = max(b.sentAt, now).Plus(b.rate.TimeFor(payload))
	b.bothAt = max(b.bothAt, now).Plus(b.duplexRate.TimeFor(payload))
	b.readyAt = max(b.sentAt, b.bothAt)
}

// awaitsBus reports whether the NIC must wait for the bus, and if so sets a timer to wake it.
func (h *Host) awaitsBus(now unit.Time) bool {
	b := h.bus
	if b.readyAt > max(now, b.timer) {
		b.timer = b.readyAt
		h.setCoreTimer(b.timer, busReady, 0)
	}
	return b.readyAt > now
}

// absorb counts the payload of a packet that has arrived.
func (b *bus) absorb(payload unit.Size, now unit.Time) {
	b.absorbedAt = max(b.absorbedAt.Plus(b.rate.TimeFor(payload)), now)
	b.bothAt = max(b.bothAt, now).Plus(b.duplexRate.TimeFor(payload))
}

// completeMessage returns when a message whose last packet has just arrived will be in memory. The NIC's buffer hides
// one packet's worth of backlog, as when a short last packet has caught up with the one before it.
func (b *bus) completeMessage(mtu unit.Size, now unit.Time) unit.Time {
	b.lastCompleteAt = max(b.lastCompleteAt, b.absorbedAt-b.rate.TimeFor(mtu), now)
	return b.lastCompleteAt
}
