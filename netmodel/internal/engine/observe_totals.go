package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file puts down stalls to their causes, and adds up the totals and the ports of an Outcome.

// A stall is the time for which one port was stalled because of one output of the next switch.
type stall struct {
	cause        uint16    // that output, numbered within its switch
	time, recent unit.Time // in the measured window, and since the last sample that asked
}

// addStall counts a stall that has ended. Only the port's own shard calls it, so it needs no lock.
func (m *measurements) addStall(port int32, cause uint16, time unit.Time) {
	stalls := m.stalls[port]
	for i := range stalls {
		if stalls[i].cause == cause {
			stalls[i].time, stalls[i].recent = stalls[i].time+time, stalls[i].recent+time
			return
		}
	}
	m.stalls[port] = append(stalls, stall{cause, time, time})
}

// recentCause returns the ID of the port that has stalled o most since the last call, or -1.
func (m *measurements) recentCause(o *port) int {
	cause, longest := -1, unit.Time(0)
	for i := range m.stalls[o.id] {
		s := &m.stalls[o.id][i]
		if s.recent > longest {
			cause, longest = int(o.peer.ports[s.cause].id), s.recent
		}
		s.recent = 0
	}
	return cause
}

// startMeasuring ends the warm-up, by forgetting what has been collected so far.
func (n *Network) startMeasuring(now unit.Time) {
	n.forgetSleep(now)
	clear(n.measured.totals)
	clear(n.measured.stalls)
	clear(n.measured.incidents)
	for _, s := range n.shards {
		n.measured.earlierBytes += s.totals.Bytes
		s.totals = model.Totals{}
	}
}

// shardTotals adds up what the shards have counted, which leaves out the ports' counters.
func (n *Network) shardTotals() (t model.Totals) {
	for _, s := range n.shards {
		t.Messages += s.totals.Messages
		t.AddBytes(s.totals.Bytes)
		t.Retransmits += s.totals.Retransmits
		t.Timeouts += s.totals.Timeouts
		t.Isolations += s.totals.Isolations
	}
	return t
}

// report returns the totals and the ports of the measured window, as last collected.
func (n *Network) report() (model.Totals, []model.Port) {
	totals, ports := n.shardTotals(), make([]model.Port, 0, len(n.ports))
	for i := range n.nodes {
		u := &n.nodes[i]
		for j := range u.ports {
			o, id := &u.ports[j], len(ports)
			p := model.Port{
				ID: id, FromNode: i, FromPort: j, ToNode: int(o.peer.id), ToPort: int(o.peerPort),
				Counters: n.measured.totals[id], StalledBy: -1,
			}
			if !n.creditOnly {
				p.Incidents = n.measured.incidents[id]
				totals.Add(&p.Incidents)
			}
			var longest unit.Time
			for _, s := range n.measured.stalls[id] {
				if s.time > longest {
					longest, p.StalledBy = s.time, int(o.peer.ports[s.cause].id)
				}
			}
			totals.PacketHops += p.Packets
			if u.kind == hostNode {
				totals.Packets += p.Packets
			}
			ports = append(ports, p)
		}
	}
	return totals, ports
}
