package engine

import (
	"github.com/vefkit/vefkit/netmodel/unit"
)

// lateness returns how much later than alone a message's last packet is, if that arrives now.
func (m *message) lateness(now unit.Time) unit.Time {
	return now - m.Issue - m.Ideal + m.receiveWork.Time
}

// splitDelay divides a message's delay between the waits of its last packet p,
// which left so much later than it would have alone.
//
// That can exceed the whole delay: alone, a short last packet waits behind the
// full one in each store-and-forward switch, and leaving late spares it that.
func (m *message) splitDelay(p *packet, delay, lateBy unit.Time) {
	m.SourceWait = min(lateBy, delay)
	m.NetworkWait = delay - m.SourceWait
	if m.SourceWait-m.HostWait < min(unit.Time(p.worstWait), m.NetworkWait) {
		m.WorstPort = int(p.worstPort)
	} else if delay > m.HostWait {
		m.WorstPort = int(m.out.id)
	}
}

// countCopy adds a copy of one of its packets, arrived or lost, to a message's row.
func (m *message) countCopy(p *packet, lost bool) {
	if p.blame != 0 {
		m.blameTally.add(p)
		m.blameTally.dropped = m.blameTally.dropped || lost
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
