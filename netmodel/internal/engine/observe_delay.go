package engine

import (
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file divides a message's delay into the waits that its Delivery reports, and counts what befell its packets.

// lateness returns how much later than ideal a message is if its last packet arrives now.
func (m *message) lateness(now unit.Time) unit.Time {
	return now - m.Issue - m.Ideal + m.receiveWork.Time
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
