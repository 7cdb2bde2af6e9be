package lower

// sendIn writes a message from one part of a meeting to another, which may not have come yet.
func (l *lowering) sendIn(from *part, to int, bytes int64) {
	m := from.meeting
	dst := m.comm.Ranks[to]
	if m.viaAgents {
		dst = l.agentOf(l.ranks[dst])
	}
	m.parts[to].inbox = append(m.parts[to].inbox, l.writeMessage(from.strand, dst, bytes))
}

// scan writes a part by recursive doubling, once those before it are written.
func (l *lowering) scan(p *part) {
	ranks := len(p.meeting.parts)
	for distance := 1; distance < ranks; distance *= 2 {
		if p.index+distance < ranks {
			l.sendIn(p, p.index+distance, p.bytes)
		}
		if last := len(p.inbox) - 1; last >= 0 { // the nearest sender's
			l.follow(p.strand, p.inbox[last])
			p.inbox = p.inbox[:last]
		}
	}
}

// exchange sends every block that is not empty straight to its rank.
func (l *lowering) exchange(m *meeting) {
	ranks := len(m.parts)
	for from := range ranks {
		for distance := 1; distance < ranks; distance++ {
			to := (from + distance) % ranks
			bytes := m.parts[to].bytes
			switch m.op {
			case Collect:
				bytes = m.parts[to].blocks[from]
			case Distribute:
				bytes = m.parts[from].blocks[to]
			}
			if bytes > 0 {
				l.sendIn(&m.parts[from], to, bytes)
			}
		}
	}
	for i := range m.parts {
		for _, id := range m.parts[i].inbox {
			l.follow(m.parts[i].strand, id)
		}
	}
}
