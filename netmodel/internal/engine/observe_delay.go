package engine

import (
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file divides a message's delay into the waits that its Delivery reports, and counts what befell its packets.

// lateness returns how much later than ideal a message is if its last packet arrives now.
func (m *message) lateness(now unit.Time) unit.Time {
	return now - m.Issue - m.Ideal + m.receiveWork.Time
}

// finalLateness is lateness for a message whose last packet has arrived. Its ideal time is for the routes at the start
// of the run. Those after a link event can be quicker, and the ideal time then becomes what the message has taken
// beside its waits in its host.
func (m *message) finalLateness(now unit.Time, hasLinkEvents bool) unit.Time {
	if hasLinkEvents {
		m.Ideal += min(m.lateness(now)-m.SlotWait-m.HostWait, 0)
	}
	return m.lateness(now)
}

// splitDelay divides a message's delay between SourceWait and NetworkWait, and finds its WorstPort. p is its last
// packet to arrive, which left its host later than ideal by lateBy.
//
// lateBy can exceed the whole delay: alone, a short last packet waits behind a full one in each store-and-forward
// switch, and leaving late spares it that.
func (m *message) splitDelay(p *packet, delay, lateBy unit.Time) {
	m.SourceWait = min(lateBy, delay)
	m.NetworkWait = delay - m.SourceWait
	if m.SourceWait-m.HostWait < min(unit.Time(p.worstWait), m.NetworkWait) {
		m.WorstPort = int(p.worstPort)
	} else if delay > m.HostWait {
		m.WorstPort = int(m.out.id)
	}
}

// countLost counts a packet that has been lost. A reply has a blame only if a link event has destroyed it.
func (s *shard) countLost(p *packet) {
	switch m := p.message; {
	case p.kind <= trimmedPacket:
		if m.Drops == 0 && s.net.recovery == noRecovery {
			s.damaged = append(s.damaged, m)
		}
		s.countCopy(p, true)
	case p.blame != 0 && int(p.dst) == m.DstHost:
		m.blameTally.add(p.blame, p.worstWait)
		m.hasDrops = true
	}
}

// countCopy counts one copy of one of a message's packets, which has arrived or been lost.
func (s *shard) countCopy(p *packet, lost bool) {
	m := p.message
	if p.blame != 0 {
		s.countBlame(p)
		m.hasDrops = m.hasDrops || lost
	}
	if lost {
		m.Drops++
	}
	if p.flags&resentFlag != 0 {
		m.Retransmits++
	}
	if p.flags&isolatedFlag != 0 {
		m.Isolated = true
	}
}
