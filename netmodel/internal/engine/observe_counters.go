package engine

import (
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// Counters say what one port did over some time.
type Counters struct {
	Bytes   unit.Size // on the wire, of the packets that started
	Packets int64
	Busy    unit.Time // sending
	Stalled unit.Time // idle with packets waiting, none of which had credits or was free of a pause
	// PeakQueue is the most bytes that waited for the port in its node. A packet
	// counts from when it is ready until it starts. A host counts payload only.
	PeakQueue unit.Size
}

func (c *Counters) add(more Counters) {
	c.Bytes += more.Bytes
	c.Packets += more.Packets
	c.Busy += more.Busy
	c.Stalled += more.Stalled
	c.PeakQueue = max(c.PeakQueue, more.PeakQueue)
}

// A Port is the sending end of a link, and what it did in the measured window.
type Port struct {
	// ID counts node by node. Where each host has one port, that has the host's number.
	ID int
	// The two ends, as numbered by the topology.
	FromNode, FromPort, ToNode, ToPort int
	Counters
	Incidents
	Sleep
	Energy
	// StalledBy is the port of the next switch that this one waited for the
	// longest while stalled, or -1.
	StalledBy int
}

// Totals count what the whole network did in the measured window.
type Totals struct {
	Messages              int64     // finished
	Bytes                 unit.Size // payload delivered, of unfinished messages too
	Packets               int64     // sent by hosts
	PacketHops            int64     // sent over any link
	Incidents                       // at all ports
	Retransmits, Timeouts int64
	Isolations            int64 // by switches
}

// tooManyBytes is where a total stops, so that the run can report the overflow.
const tooManyBytes unit.Size = math.MaxInt64

func (t *Totals) addBytes(more unit.Size) { t.Bytes += min(more, tooManyBytes-t.Bytes) }

// measurements are the cold side of the ports' counters, by port.
type measurements struct {
	totals    []Counters
	incidents []Incidents // nil in a plain fabric
	monitor   *monitor    // nil unless one is told what is collected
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
			taken, left := o.counters, Counters{Busy: max(o.freeAt-now, 0), PeakQueue: o.queued}
			if n.sleeps { // it may be waking
				left.Busy = max(o.freeAt-max(now, o.extra.sleeper.awake), 0)
			}
			if o.isStalled {
				left.Stalled = o.stalledAt - now
			}
			taken.Busy -= left.Busy
			taken.Stalled -= left.Stalled
			o.counters = left
			n.measured.totals[id].add(taken)
			row, eventful := Sample{Port: int(id), Counters: taken, StalledBy: -1}, o.eventful
			if eventful {
				row.Incidents, o.extra.incidents, o.eventful = o.extra.incidents, Incidents{}, false
				n.measured.incidents[id].add(&row.Incidents)
			}
			if m := n.measured.monitor; m != nil {
				m.add(id, taken)
			}
			if series != nil && series.wants(id) && (eventful || taken != (Counters{})) {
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
		n.measured.earlierBytes += s.delivered.Bytes
		s.delivered = Totals{}
	}
}

func (n *Network) delivered() (t Totals) {
	for _, s := range n.shards {
		t.Messages += s.delivered.Messages
		t.addBytes(s.delivered.Bytes)
		t.Retransmits += s.delivered.Retransmits
		t.Timeouts += s.delivered.Timeouts
		t.Isolations += s.delivered.Isolations
	}
	return t
}

// report returns the collected totals.
func (n *Network) report() (Totals, []Port) {
	totals, ports := n.delivered(), make([]Port, 0, len(n.ports))
	for i := range n.nodes {
		u := &n.nodes[i]
		for j := range u.ports {
			o, id := &u.ports[j], len(ports)
			p := Port{
				ID: id, FromNode: i, FromPort: j, ToNode: int(o.peer.id), ToPort: int(o.peerPort),
				Counters: n.measured.totals[id], StalledBy: -1,
			}
			if !n.plain {
				p.Incidents = n.measured.incidents[id]
				totals.add(&p.Incidents)
			}
			var longest unit.Time
			for _, s := range n.measured.stalls[id] {
				if s.time > longest {
					longest, p.StalledBy = s.time, int(o.peer.ports[s.cause].id)
				}
			}
			totals.PacketHops += p.Packets
			if u.host != nil {
				totals.Packets += p.Packets
			}
			ports = append(ports, p)
		}
	}
	return totals, ports
}
