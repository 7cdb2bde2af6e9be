package engine

import "github.com/vefkit/vefkit/netmodel/unit"

// A bus joins a host's memory to its adapter. It carries the payload of the jobs that pay costs at no more than
// costs.host_rate each way, and costs.duplex_rate both ways together. Only sending yields to the latter.
// What arrives too fast waits in the host, and does not push back on the fabric.
type bus struct {
	rate, duplexRate unit.Rate
	// These say when it will have carried the packets so far: outwards, inwards, and both together.
	sentAt, absorbedAt, bothAt unit.Time
	// The adapter starts no packet before readyAt, and timer is the time of the event that wakes it then.
	readyAt, timer unit.Time
	// absorbing holds the messages that have arrived and are not yet through, of which the last will be at throughAt.
	absorbing      messageList
	lastCompleteAt unit.Time
}

// timeFor returns how long the bus takes for a payload that it sends, while it carries nothing else.
func (b *bus) timeFor(payload unit.Size) unit.Time { return min(b.rate, b.duplexRate).TimeFor(payload) }

// pace keeps the adapter, which has started a packet, from the next until the bus has caught up.
func (b *bus) pace(payload unit.Size, now unit.Time) {
	b.sentAt = max(b.sentAt, now).Plus(b.rate.TimeFor(payload))
	b.bothAt = max(b.bothAt, now).Plus(b.duplexRate.TimeFor(payload))
	b.readyAt = max(b.sentAt, b.bothAt)
}

// awaitsBus reports whether the adapter must wait for the bus, and if so has it woken.
func (h *Host) awaitsBus(now unit.Time) bool {
	b := h.bus
	if b.readyAt > max(now, b.timer) {
		b.timer = b.readyAt
		h.setCoreTimer(b.timer, busReady, 0)
	}
	return b.readyAt > now
}

// absorb takes a packet that has arrived.
func (b *bus) absorb(payload unit.Size, now unit.Time) {
	b.absorbedAt = max(b.absorbedAt.Plus(b.rate.TimeFor(payload)), now)
	b.bothAt = max(b.bothAt, now).Plus(b.duplexRate.TimeFor(payload))
}

// completeMessage returns when a message is in memory that is complete now. The adapter's buffer hides a packet's worth of
// backlog, as when a short last packet has caught up with the one before it.
func (b *bus) completeMessage(mtu unit.Size, now unit.Time) unit.Time {
	b.lastCompleteAt = max(b.lastCompleteAt, b.absorbedAt-b.rate.TimeFor(mtu), now)
	return b.lastCompleteAt
}
