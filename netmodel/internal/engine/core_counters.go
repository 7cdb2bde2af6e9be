package engine

import (
	"math/bits"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file keeps the ports' counters and collects them between windows. It is not an observer, because InfiniBand's
// monitor steers marking by what is collected, and the last incident can set the end of the run.

// measurements holds what has been collected from the ports. Its slices are indexed by port ID, and lie apart from the
// ports so that they take no room in the cache on the packet path.
type measurements struct {
	// totals are of the measured window. They are nil if the series keeps all the rows that they add up.
	totals    []model.Counters
	incidents []model.Incidents // of the measured window; nil in a creditOnly fabric
	monitor   *ibccMonitor      // nil unless ibcc.mode is monitored
	stalls    []*stall          // each port's stalled time, by cause
	// hostBusy is for how long each port of a host has been sending since the start of the run.
	hostBusy []unit.Time
	// earlierBytes is the payload delivered before the measured window.
	earlierBytes unit.Size
}

// collect moves what the active ports have counted up to now into their totals, the monitor and the series. It runs
// between windows.
func (r *runner) collect(now unit.Time) {
	work := r.activePorts()
	if r.measured.monitor != nil { // which is not divided by shard
		work = 0
	}
	r.events.forEachShard(work, func(index int) { r.shards[index].collect(now, r.series) })
}

// collect is runner.collect for the shard's ports. series may be nil.
func (s *shard) collect(now unit.Time, series *series) {
	const portsAhead = 8
	sortPorts(s.activePorts, len(s.ports)) // into the order of their memory
	stillActive, measured := s.activePorts[:0], &s.net.measured
	for i, id := range s.activePorts {
		if i+portsAhead < len(s.activePorts) {
			prefetch(&s.ports[s.activePorts[i+portsAhead]])
		}
		var (
			taken     model.Counters
			incidents *model.Incidents
		)
		o := &s.ports[id]
		s.takeCounters(o, now, &taken)
		measured.add(id, &taken)
		if o.hasIncidents {
			incidents = &s.newIncidents[id]
			measured.incidents[id].Add(incidents)
		}
		if series != nil && series.wants(id) && (o.hasIncidents || taken != (model.Counters{})) {
			stalledBy := int32(-1)
			if taken.Stalled > 0 {
				stalledBy = s.recentCause(o)
			}
			series.parts[s.index].add(id, stalledBy, &taken, incidents)
		}
		if o.hasIncidents {
			*incidents, o.hasIncidents = model.Incidents{}, false
		}
		o.active = o.freeAt > now || o.queued > 0 || o.waiting != 0
		if s.hasLinkEvents && s.inHost(o) && o.isKnownDown(now) {
			// Its data may wait for ever, and would have rows after the run's end.
			o.counters.PeakQueue, o.active = 0, o.freeAt > now || o.isStalled
		}
		if o.active {
			stillActive = append(stillActive, id)
		}
	}
	s.activePorts = stillActive
}

// sortPorts sorts distinct IDs of a fabric with so many ports: many of them by way of a bitmap.
func sortPorts(ids []int32, ports int) {
	words := (ports + 63) / 64
	if len(ids) < max(words/8, 64) {
		slices.Sort(ids)
		return
	}
	isListed := make([]uint64, words)
	for _, id := range ids {
		isListed[id/64] |= 1 << (id % 64)
	}
	ids = ids[:0]
	for i, word := range isListed {
		for ; word != 0; word &= word - 1 {
			ids = append(ids, int32(64*i+bits.TrailingZeros64(word)))
		}
	}
}

// takeCounters takes what a port has counted up to now. A packet's time is counted when it starts, and a stall's when
// it ends, so both must be split at now. The rest stays in the port for the next collection.
func (s *shard) takeCounters(o *port, now unit.Time, taken *model.Counters) {
	s.publish(o)
	busyLeft, stalledLeft := max(o.freeAt-now, 0), unit.Time(0)
	if s.linksSleep { // the time for which the link is still waking is not busy
		busyLeft = max(o.freeAt-max(now, o.extra.sleep.wakeEnd), 0)
	}
	if o.isStalled {
		stalledLeft = o.stalledAt - now
	}
	c := &o.counters
	taken.Bytes, taken.Packets, taken.PeakQueue = c.Bytes, c.Packets, c.PeakQueue
	taken.Busy, taken.Stalled = c.Busy-busyLeft, c.Stalled-stalledLeft
	c.Bytes, c.Packets, c.PeakQueue, c.Busy, c.Stalled = 0, 0, o.queued, busyLeft, stalledLeft
}

// add adds counters that have been taken from a port.
func (m *measurements) add(port int32, taken *model.Counters) {
	if m.totals != nil {
		m.totals[port].Add(*taken)
	}
	if int(port) < len(m.hostBusy) {
		m.hostBusy[port] += taken.Busy
	}
	if m.monitor != nil {
		m.monitor.add(port, *taken)
	}
}

// incidents returns the counts of a port's pauses, marks and drops, for the caller to add one that happens now.
func (s *shard) incidents(o *port, now unit.Time) *model.Incidents {
	s.activate(o)
	s.lastIncident, o.hasIncidents = max(s.lastIncident, now), true
	return &s.newIncidents[o.id]
}

// publish moves a port's counts of the packets of the usual sizes into its counters. That must happen before they
// overflow.
func (s *shard) publish(o *port) {
	full, control := int64(o.fullPackets), int64(o.smallControlPackets)
	o.counters.Packets += full + control
	o.counters.Bytes += unit.Size(full)*o.link.FullWire + unit.Size(control)*o.link.ControlWire
	o.counters.Busy += unit.Time(full)*o.link.FullTime + unit.Time(control)*o.link.ControlTime
	if full > 0 && !s.inHost(o) && s.singleLane {
		// A packet that passes through counts as queued for an instant, without a write to the port's second line.
		o.counters.PeakQueue = max(o.counters.PeakQueue, s.links.fullWire)
	}
	o.fullPackets, o.smallControlPackets = 0, 0
}

// publishAll is publish for all active ports.
func (n *Network) publishAll() {
	for _, s := range n.shards {
		for _, id := range s.activePorts {
			s.publish(&n.ports[id])
		}
	}
}

// addQueued counts bytes that have begun to wait for a port.
func (s *shard) addQueued(o *port, bytes unit.Size) {
	o.queued += bytes
	o.counters.PeakQueue = max(o.counters.PeakQueue, o.queued)
	s.activate(o)
}

// activate lists a port as active, so that collect visits it.
func (s *shard) activate(o *port) {
	if !o.active {
		o.active = true
		s.activePorts = append(s.activePorts, o.id)
	}
}

// activePorts returns how many ports the next collect will visit.
func (n *Network) activePorts() (count int) {
	for _, s := range n.shards {
		count += len(s.activePorts)
	}
	return count
}

// anyActive reports whether any of the wanted ports is active.
func (n *Network) anyActive(wanted func(port int32) bool) bool {
	return slices.ContainsFunc(n.shards, func(s *shard) bool { return slices.ContainsFunc(s.activePorts, wanted) })
}
