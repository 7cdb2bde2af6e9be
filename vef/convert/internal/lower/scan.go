package lower

import "github.com/vefkit/vefkit/vef"

// scan writes a part as messages, by recursive doubling, once those before it are written.
//
// Under MPI the sends are non-blocking and complete at the end of the call. So no round waits for a
// higher rank to post its receive, which would put the ranks in series.
func (l *lowering) scan(p *part) {
	m, mode := p.collective, vef.Standard
	if l.isMPI && !m.viaAgents {
		mode = vef.Nonblocking
	}
	var sent []int64
	for distance := 1; distance < len(m.parts); distance *= 2 {
		if p.index+distance < len(m.parts) {
			sent = append(sent, l.sendIn(p, p.index+distance, mode))
		}
		if last := len(p.inbox) - 1; last >= 0 { // the nearest sender's
			l.awaitMessage(p.strand, p.inbox[last])
			p.inbox = p.inbox[:last]
		}
	}
	// A rank that has to leave before the others enter cannot wait for their receives.
	if !mode.Blocks() && m.arrived == len(m.parts) {
		for _, id := range sent {
			l.writeEvent(p.rank, vef.Complete, id)
		}
	}
}

// sendIn writes a message from one part of a collective to another, which may not have come yet, and returns its id.
func (l *lowering) sendIn(from *part, to int, mode vef.SendMode) int64 {
	m := from.collective
	dst := m.comm.Ranks[to]
	if m.viaAgents {
		dst = l.agentOf(l.ranks[dst])
	}
	id := l.writeSend(from.strand, dst, from.bytes, mode)
	m.parts[to].inbox = append(m.parts[to].inbox, id)
	return id
}
