package engine

import "github.com/vefkit/vefkit/netmodel/unit"

// A packet that waits long carries the blame for it downstream. If the lane that it waited for was itself held
// back, the blame goes to the port of the next switch that did so; if the packet then takes that port, the question
// is asked again. So it ends at the root of the congestion, or where the packet's way leaves the tree.
// None of this affects what happens. docs/analysis.md says how it is used.

// A blame is a port's ID plus 1, negated unless the packet has taken that port and found it a root. 0 is none.
type blame int32

func blameOn(o *port) blame { return blame(o.id + 1) }

func (b blame) port() int { return int(max(b, -b)) - 1 }

// longWait is how many full packets' time makes a wait worth blaming.
const longWait = 2

// A laneHistory is what blame needs to know of a lane. It lies in the lane, which is in the cache anyway.
type laneHistory struct {
	// When it last got room that its waiting packets lacked, and the port of the next switch that was the cause.
	starvedAt unit.Time
	starvedBy uint16
	// Of the lane with its number that comes in by this port: the output for which its
	// packets wait most, by a running vote, and that one's lead in picoseconds.
	blocker uint16
	lead    float32
}

func (h *laneHistory) vote(out uint16, waited unit.Time) {
	if weight := float32(waited); out == h.blocker {
		h.lead = max(h.lead, weight)
	} else {
		h.lead -= weight
		if h.lead <= 0 {
			h.blocker, h.lead = out, -h.lead
		}
	}
}

// ingressHistory returns the history of the lane by which a packet came.
func (s *shard) ingressHistory(u *node, p *packet) *laneHistory {
	return &u.lanes[int(p.in)*s.lanes+int(p.inLane)].laneHistory
}

// starvedBy returns the port that has held back a lane since some time, or 0.
func (s *shard) starvedBy(u *node, o *port, lane uint8, since unit.Time) blame {
	if l := &u.lanes[int(o.index)*s.lanes+int(lane)]; l.starvedAt > max(since, 0) {
		return -blameOn(&o.peer.ports[l.starvedBy])
	}
	return 0
}

// noteWait puts the time since the packet was ready down to a port, and reports whether that is a long wait, and its longest.
func (p *packet) noteWait(o *port, now unit.Time) bool {
	waited := float32(now - p.ready)
	p.ready = now
	if p.worstPort == o.id {
		waited += p.worstWait
	}
	if waited <= p.worstWait {
		return false
	}
	p.worstWait, p.worstPort = waited, o.id
	return waited > longWait*float32(o.link.FullTime)
}

// endWait is told of a packet that starts on its output.
func (s *shard) endWait(u *node, o *port, p *packet, now unit.Time) {
	if long := now != p.ready && p.noteWait(o, now); long || p.blame == -blameOn(o) {
		s.passBlame(u, o, p, long, now)
	}
}

func (s *shard) passBlame(u *node, o *port, p *packet, long bool, now unit.Time) {
	since := now - 2*unit.Time(p.worstWait)
	switch next := s.starvedBy(u, o, p.lane, since); {
	case next != 0:
		p.blame = next
	case long || o.toHost || !o.isStalled && o.stalledAt <= max(since, 0):
		p.blame = blameOn(o)
	} // or else it leaves the tree here, by another lane than the one that is held back
}

// endWaitBehind is told of a packet that no longer waits behind others in its input's lane.
func (s *shard) endWaitBehind(u *node, p *packet, now unit.Time) {
	if out := s.ingressHistory(u, p).blocker; out != p.out && p.noteWait(&u.ports[out], now) {
		p.blame = s.starvedBy(u, &u.ports[out], p.lane, now-2*unit.Time(p.worstWait))
		if p.blame == 0 {
			p.blame = -blameOn(&u.ports[out])
		}
	}
}

// blameLoss makes a dropped or trimmed packet count like one that waited long there.
func (p *packet) blameLoss(o *port) {
	p.blame, p.worstWait = blameOn(o), max(p.worstWait, 4*longWait*float32(o.link.FullTime))
}

// A blameTally is what a message's packets blame most, by a running vote at its receiver.
type blameTally struct {
	blame        blame
	lead, waited float32 // picoseconds; the latter adds up their longest waits
	dropped      bool    // some were, for lack of room
}

func (v *blameTally) add(p *packet) {
	v.waited += p.worstWait
	if p.blame.port() == v.blame.port() {
		v.blame, v.lead = max(v.blame, p.blame), v.lead+p.worstWait
	} else {
		v.lead -= p.worstWait
		if v.lead < 0 {
			v.blame, v.lead = p.blame, -v.lead
		}
	}
}

// idleUntil returns for how long a port has not sent, from the start of the run.
func (o *port) idleUntil(now unit.Time) unit.Time { return max(now, o.freeAt) - o.busyTotal }

// noteSource records what has held a message back at its host, when its last packet leaves or the run ends.
func (s *shard) noteSource(m *message, lane uint8, now unit.Time) {
	m.sourceBlame = s.starvedBy(&s.net.nodes[m.SrcHost], m.out, lane, m.Issue)
	m.linkIdle = m.out.idleUntil(now) - m.linkIdleBefore
}

// assignBlame fills in the blame for a message that is so much later than alone. Its wait for other
// messages of its host, or to recover from a link's errors, is no port's doing.
func (m *message) assignBlame(delay unit.Time) {
	v := &m.blameTally
	b := v.blame
	if b == 0 && m.linkIdle > longWait*m.out.link.FullTime {
		b = m.sourceBlame
	}
	if b == 0 {
		return
	}
	most := unit.Time(min(v.waited, float32(unit.MaxTime/4))) + max(m.NetworkWait, 0) + m.linkIdle
	delay -= m.SlotWait + m.HostWait
	if v.dropped {
		most = min(most, unit.MaxTime/2) + m.Recovery
	} else {
		delay -= m.Recovery
	}
	m.BlamedPort, m.Victim, m.Blamed = b.port(), b < 0, max(min(delay, most), 0)
}
