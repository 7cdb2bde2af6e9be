package engine

import (
	"cmp"
	"math"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file finds the port whose congestion is to blame for a message's delay. docs/analysis.md says how that is used.
//
// A packet that waits long for a port blames that port. If the lane that it waited for was itself held back, the blame
// goes to the port of the next switch that held it back. If the packet then takes that port, the question is asked
// again there. So the blame ends at the root of the congestion tree, or where the packet's path leaves the tree.

// A blame is a port's ID plus 1, or 0 for none. It is positive if the packet has taken that port and found it a root,
// and negative if the packet was only held up by packets for that port, as a victim.
type blame int32

func blameOn(o *port) blame { return blame(o.id + 1) }

func (b blame) port() int { return int(max(b, -b)) - 1 }

// longWait is the time, in full packets, beyond which a wait is worth blaming.
const longWait = 2

// A laneHistory is what blame needs to know of a lane. It lies in the lane, which is in the cache anyway.
type laneHistory struct {
	// For the outgoing lane: when it last got room that its waiting packets lacked, and the output of the next switch
	// that had held it back.
	starvedAt unit.Time
	starvedBy uint16
	// For the incoming lane with the same port and number: the output for which its packets wait most, by a running
	// vote, and that output's lead in picoseconds.
	blocker uint16
	lead    float32
}

// vote counts a packet's wait for an output. Waits for other outputs wear the blocker's lead down until one of them
// takes over. The lead is only the blocker's longest wait, so that old congestion is soon forgotten.
func (h *laneHistory) vote(out uint16, waited unit.Time) {
	if weight := float32(waited); out == h.blocker {
		// This is max, for floats that are not negative. Go's own takes ten instructions, to allow for NaN.
		h.lead = math.Float32frombits(max(math.Float32bits(h.lead), math.Float32bits(weight)))
	} else {
		h.lead -= weight
		if h.lead <= 0 {
			h.blocker, h.lead = out, 0-h.lead // which is never -0
		}
	}
}

// voteWithoutWait is vote for a packet that has not waited.
func (h *laneHistory) voteWithoutWait(out uint16) {
	if h.lead <= 0 {
		h.blocker = out
	}
}

// ingressHistory returns the history of the lane by which a packet came to a switch.
func (s *shard) ingressHistory(u *node, p *packet) *laneHistory {
	return &u.lanes[int(p.in)*s.lanes+int(p.inLane)].laneHistory
}

// starvedBy returns a victim's blame on the next switch's port that has held back a lane since a time, or 0.
func (s *shard) starvedBy(u *node, o *port, lane uint8, since unit.Time) blame {
	if l := &u.lanes[int(o.index)*s.lanes+int(lane)]; l.starvedAt > max(since, 0) {
		return -blame(s.firstPort[o.peerID] + int32(l.starvedBy) + 1)
	}
	return 0
}

// noteWait puts the time since p.ready down to port o, and restarts p.ready. It reports whether the wait for that port
// is long, and the packet's longest so far.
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

// endWait updates the blame of a packet that starts on output o.
func (s *shard) endWait(u *node, o *port, p *packet, now unit.Time) {
	if long := now != p.ready && p.noteWait(o, now); long || p.blame == -blameOn(o) {
		s.passBlame(u, o, p, long, now)
	}
}

// passBlame moves a packet's blame on to the next switch if that has held back its lane, and otherwise makes o the
// root.
func (s *shard) passBlame(u *node, o *port, p *packet, long bool, now unit.Time) {
	since := now - 2*unit.Time(p.worstWait)
	switch next := s.starvedBy(u, o, p.lane, since); {
	case next != 0:
		p.blame = next
	case long || o.toHost || !o.isStalled && o.stalledAt <= max(since, 0):
		p.blame = blameOn(o)
	}
	// In any other case the packet stays a victim of o: it leaves the tree here, by a lane that is not held back.
}

// endWaitBehind updates the blame of a packet that has reached the head of its input's FIFO. Head-of-line blocking is
// put down to the output that the lane's packets wait for most.
//
// The wait is closed even if that is the packet's own output, so that only its time at the head counts in the vote.
// Otherwise the output that once leads would get all time in the FIFO for its votes, and lead for ever.
func (s *shard) endWaitBehind(u *node, p *packet, now unit.Time) {
	switch blocker := &u.ports[s.ingressHistory(u, p).blocker]; {
	case !p.noteWait(blocker, now):
	case blocker.index == p.out:
		s.passBlame(u, blocker, p, true, now)
	default:
		p.blame = cmp.Or(s.starvedBy(u, blocker, p.lane, now-2*unit.Time(p.worstWait)), -blameOn(blocker))
	}
}

// blameLoss makes a packet that is dropped or trimmed at a port count like one that waited long there.
func (p *packet) blameLoss(o *port) {
	p.blame, p.worstWait = blameOn(o), max(p.worstWait, 4*longWait*float32(o.link.FullTime))
}

// blameLinkEvent makes a packet that a link event has destroyed outweigh any wait, since its loss costs a timeout.
func (p *packet) blameLinkEvent(o *port) {
	p.blame, p.worstWait = blameOn(o), max(p.worstWait, float32(unit.Millisecond))
}

// blameSlowLink counts the time that a slowed link adds to a packet as a wait for that link. Its vote weighs as
// much as those of all the packets that the link could have carried meanwhile. The few packets of the slow period
// would otherwise be outvoted by the many that later pass through the queues which it has left behind.
func (p *packet) blameSlowLink(o *port, length, slowerBy unit.Time) {
	waited := float32(slowerBy)
	if p.worstPort == o.id {
		waited += p.worstWait
	}
	if waited > p.worstWait {
		p.worstWait, p.worstPort = waited, o.id
		if p.blame >= 0 { // and it is not the victim of a port further on
			p.blame = blameOn(o)
		}
	}
	if p.blame == blameOn(o) {
		p.worstWait *= float32(length+slowerBy) / float32(length)
	}
}

// A blameTally finds the port that a message's packets blame most, by a majority vote at its receiver. Each packet's
// vote weighs as much as its longest wait.
type blameTally struct {
	blame        blame
	lead, waited float32 // in picoseconds: the lead of blame, and the sum of all votes
}

func (v *blameTally) add(b blame, worstWait float32) {
	v.waited += worstWait
	if b.port() == v.blame.port() {
		v.blame, v.lead = max(v.blame, b), v.lead+worstWait
	} else {
		v.lead -= worstWait
		if v.lead < 0 {
			v.blame, v.lead = b, -v.lead
		}
	}
}

// idleUntil returns for how long a host's port has been idle in all, from the start of the run.
func (s *shard) idleUntil(o *port, now unit.Time) unit.Time {
	s.publish(o)
	return max(now, o.freeAt) - s.net.measured.hostBusy[o.id] - o.counters.Busy
}

// noteSource records what has held a message back at its host, when its last packet leaves or the run ends.
func (s *shard) noteSource(m *message, lane uint8, now unit.Time) {
	m.sourceBlame = s.starvedBy(&s.net.nodes[s.net.nicHost(m)], m.out, lane, m.Issue)
	if s.hasLinkEvents && m.out.extra.history != nil && wasKnownDown(m.out.extra.history, m.Issue, now) {
		m.sourceBlame = blameOn(m.out)
	}
	m.linkIdle = s.idleUntil(m.out, now) - m.linkIdleBefore
}

// assignBlame fills in BlamedPort, Victim and Blamed for a message that is later than ideal by delay. Waiting for other
// messages of its host, or to recover from the errors of link.error_rate, is no port's doing.
func (m *message) assignBlame(delay unit.Time) {
	v := &m.blameTally
	b := v.blame
	if (b == 0 || m.sourceBlame > 0) && m.linkIdle > longWait*m.out.link.FullTime {
		b = m.sourceBlame
	}
	if b == 0 {
		return
	}
	most := unit.Time(min(v.waited, float32(unit.MaxTime/4))) + max(m.NetworkWait, 0) + m.linkIdle
	delay -= m.SlotWait + m.HostWait
	if m.hasDrops {
		most = min(most, unit.MaxTime/2) + m.Recovery
	} else {
		delay -= m.Recovery
	}
	m.BlamedPort, m.Victim, m.Blamed = b.port(), b < 0, max(min(delay, most), 0)
}
