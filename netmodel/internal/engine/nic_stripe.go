package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file spreads the messages of a host that has several ports. A message may name its port, or be cut into stripes
// that leave by one port each. Between the two NICs a stripe is a message like any other, with a flow of its own. The
// receiver then puts the whole message together. docs/routing.md gives the rules.

// oneStripe is the value of message.stripes in a stripe. Its Attachment is then a *stripe.
const oneStripe = 1

// A stripe ties the message that carries it to the whole.
type stripe struct {
	*striped
	firstPacket int64 // its place among the packets of the whole
}

// A striped is a message whose stripes are under way.
type striped struct {
	whole *message // the receiver's, but for Held, which the sender writes before the last packet leaves

	// The sender's fields. They count the stripes that have yet to leave, and to be completed for the throttle.
	unsent, incomplete int
	leftAt             unit.Time // when the last byte of the stripes so far will have left

	due int // the receiver's: the stripes that have yet to arrive
}

func (m *message) stripe() *stripe { return m.Attachment.(*stripe) }

// choosePorts moves a routed message to the port of host u that it names, or else decides on its stripes.
func (s *shard) choosePorts(u *node, m *message) {
	router := s.routerOfHost(u, m.DstHost, m.Issue)
	if m.Adapter != 0 {
		if port := int(m.Adapter-1) % len(u.ports); router.Leads(int(u.id), port, m.DstHost) {
			s.moveToPort(u, m, port)
		}
		return
	}
	most := int64(s.net.config.Host.MostStripes(m.Bytes, m.Direct))
	if most > 1 {
		if n := min(most, m.packetsDue, int64(len(router.HostPorts(int(u.id), m.DstHost)))); n > 1 {
			m.stripes = uint8(n)
		}
	}
}

// moveToPort gives a message another port of host u than its usual one. Its connection there is another too, and so has
// other hashes.
func (s *shard) moveToPort(u *node, m *message, port int) {
	if port != int(m.out.index) {
		rehash := func(hash uint32) uint32 { return uint32(sim.Mix(uint64(port+1)<<32 | uint64(hash))) }
		m.out, m.flowHash, m.pairHash = &u.ports[port], rehash(m.flowHash), rehash(m.pairHash)
		s.chooseLane(u, m)
	}
}

// cutStripe makes part the ith stripe of a message, and returns the number of its first packet. The stripes have nearly
// equally many packets, and take the host's best ports in turn from the message's usual one.
func (s *shard) cutStripe(part, whole *message, i int) (firstPacket int64) {
	u, n, packets := &s.nodes[s.net.nicHost(whole)], int64(whole.stripes), whole.packetsDue
	before := func(i int64) int64 { return packets/n*i + min(packets%n, i) }
	first, end := before(int64(i)), before(int64(i)+1)
	*part = *whole
	part.stripes, part.packetsDue = oneStripe, end-first
	part.Bytes = min(unit.Size(end)*whole.mtu, whole.Bytes) - unit.Size(first)*whole.mtu
	part.size, part.unsent = part.Bytes, part.Bytes
	ports := s.routerOfHost(u, whole.DstHost, whole.Issue).HostPorts(int(u.id), whole.DstHost)
	s.moveToPort(u, part, ports[(max(slices.Index(ports, int(whole.out.index)), 0)+i)%len(ports)])
	return first
}

// stripedIdeal is shard.ideal for a message with stripes: that of its slowest stripe, or what the bus allows. The bus
// must have carried all other packets when the last one starts, which may be the last of any stripe.
func (h *Host) stripedIdeal(m *message) (ideal unit.Time) {
	s, paced := h.node.shard, unit.MaxTime
	part := s.newMessage()
	for i := range int(m.stripes) {
		s.cutStripe(part, m, i)
		ideal = max(ideal, s.ideal(part))
		if h.bus != nil && m.charged {
			part.Bytes -= unit.Size(part.packetsDue-1) * m.mtu
			others := m.Bytes - part.Bytes
			onBus := h.bus.timeFor(m.mtu).Times(int64(others / m.mtu)).Plus(h.bus.timeFor(others % m.mtu))
			paced = min(paced, min(onBus, unit.MaxTime/2)+min(s.ideal(part), unit.MaxTime/2))
		} else {
			paced = 0
		}
	}
	s.freeMessage(part)
	return max(ideal, paced)
}

// admitStripes is Host.admit for a message with stripes. Each gets the ideal time that it would have as a message.
func (h *Host) admitStripes(m *message) {
	s, n := h.node.shard, int(m.stripes)
	all := &striped{whole: m, unsent: n, incomplete: n, due: n}
	stripes, untilNIC := make([]stripe, n), m.idealLastStart
	for i := range stripes {
		part := s.newMessage()
		stripes[i] = stripe{all, s.cutStripe(part, m, i)}
		part.Attachment = &stripes[i]
		part.Ideal = untilNIC + m.receiveWork.Time + s.ideal(part)
		part.idealLastStart = untilNIC + part.out.link.PacketTime(m.mtu).Times(part.packetsDue-1)
		h.admit(part)
	}
}

// releaseSenderOfSent is releaseSender for a message or a stripe whose last byte leaves at the given time.
func (h *Host) releaseSenderOfSent(m *message, at unit.Time) {
	if m.stripes == oneStripe {
		all := m.stripe()
		all.unsent, all.leftAt = all.unsent-1, max(all.leftAt, at)
		if all.unsent > 0 {
			return
		}
		m, at = all.whole, all.leftAt
	}
	h.releaseSender(m, at)
}

// completeStripe counts a stripe as complete at its sender, and reports whether it is the last of its message.
func (m *message) completeStripe() bool {
	m.stripe().incomplete--
	return m.stripe().incomplete == 0
}

// addToWhole adds what has become of a stripe so far to its message, which it returns.
func (m *message) addToWhole() *message {
	whole := m.stripe().whole
	if whole.Start < 0 || m.Start >= 0 && m.Start < whole.Start {
		whole.Start = m.Start
	}
	whole.arrived, whole.Isolated = whole.arrived+m.arrived, whole.Isolated || m.Isolated
	whole.Drops, whole.Retransmits = whole.Drops+m.Drops, whole.Retransmits+m.Retransmits
	return whole
}

// joinStripe takes a stripe that has arrived. It returns the whole message if that is now complete, and otherwise nil.
// The message gets the waits and the blame of its last stripe.
func (h *Host) joinStripe(m *message) (whole *message) {
	defer h.node.shard.freeMessage(m)
	m.Finish, whole = h.now, m.addToWhole()
	m.stripe().due--
	if m.stripe().due > 0 {
		return nil
	}
	whole.out, whole.blameTally, whole.hasDrops = m.out, m.blameTally, m.hasDrops
	whole.sourceBlame, whole.linkIdle = m.sourceBlame, m.linkIdle
	// What the stripe has waited within the whole's ideal time, as it does for the bus, is no wait.
	slack := whole.Ideal - m.Ideal
	less := func(wait, least unit.Time) unit.Time {
		taken := min(slack, max(wait-least, 0))
		slack -= taken
		return wait - taken
	}
	whole.SourceWait = less(m.SourceWait, m.SlotWait+m.HostWait)
	whole.NetworkWait = less(m.NetworkWait, 0)
	whole.Recovery = less(m.Recovery, 0)
	if whole.lateness(h.now) > whole.HostWait {
		whole.WorstPort = m.WorstPort
	}
	return whole
}
