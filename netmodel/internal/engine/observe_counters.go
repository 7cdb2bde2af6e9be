package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// measurements are the cold side of the ports' counters, by port.
type measurements struct {
	totals    []model.Counters
	incidents []model.Incidents // nil in a plain fabric
	monitor   *ibccMonitor      // nil unless one is told what is collected
	stalls    [][]stall
	// earlierBytes is the payload delivered before the measured window.
	earlierBytes unit.Size
}

type stall struct {
	cause        uint16    // a port of the next switch
	time, recent unit.Time // the latter since the last sample
}

// addStall is called only by the port's own shard.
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

// recentCause returns the port that has stalled one most since this was last asked, or -1.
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

// collect moves what the active ports have counted up to now into their totals,
// and into the series if there is one. It runs between windows.
func (n *Network) collect(now unit.Time, series *series) {
	for _, s := range n.shards {
		slices.Sort(s.activePorts) // they are visited in the order of memory, and the series needs little sorting
		stillActive := s.activePorts[:0]
		for i, id := range s.activePorts {
			o := &n.ports[id]
			if i+packetsAhead < len(s.activePorts) {
				ahead := s.activePorts[i+packetsAhead]
				prefetch(&n.ports[ahead])
				prefetch(&n.measured.totals[ahead])
			}
			// A packet's time is counted when it starts and a stall's when it ends,
			// so both are split at now.
			taken, left := o.counters, model.Counters{Busy: max(o.freeAt-now, 0), PeakQueue: o.queued}
			if n.linksSleep { // it may be waking
				left.Busy = max(o.freeAt-max(now, o.extra.sleep.wakeEnd), 0)
			}
			if o.isStalled {
				left.Stalled = o.stalledAt - now
			}
			taken.Busy -= left.Busy
			taken.Stalled -= left.Stalled
			o.counters = left
			n.measured.totals[id].Add(taken)
			row, eventful := model.Sample{Port: int(id), Counters: taken, StalledBy: -1}, o.hasIncidents
			if eventful {
				row.Incidents, o.extra.incidents, o.hasIncidents = o.extra.incidents, model.Incidents{}, false
				n.measured.incidents[id].Add(&row.Incidents)
			}
			if m := n.measured.monitor; m != nil {
				m.add(id, taken)
			}
			if series != nil && series.wants(id) && (eventful || taken != (model.Counters{})) {
				if taken.Stalled > 0 {
					row.StalledBy = n.measured.recentCause(o)
				}
				series.add(&row)
			}
			o.active = o.freeAt > now || o.queued > 0 || o.waiting != 0
			if o.active {
				stillActive = append(stillActive, id)
			}
		}
		s.activePorts = stillActive
	}
}

// startMeasuring forgets what has been collected so far.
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

// report returns the collected totals.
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
