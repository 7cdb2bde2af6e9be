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

// collect moves what the active ports have counted up to now into their totals, the monitor and the series. series may
// be nil. It runs between windows.
func (n *Network) collect(now unit.Time, series *series) {
	const portsAhead = 8
	var row model.Sample
	for _, s := range n.shards {
		s.sortActivePorts()
		stillActive := s.activePorts[:0]
		for i, id := range s.activePorts {
			if i+portsAhead < len(s.activePorts) {
				prefetch(&n.ports[s.activePorts[i+portsAhead]])
			}
			o := &n.ports[id]
			eventful := n.collectPort(s, o, now, &row)
			if series != nil && series.wants(id) && (eventful || row.Counters != (model.Counters{})) {
				row.Port, row.StalledBy = int(id), -1
				if row.Stalled > 0 {
					row.StalledBy = n.measured.recentCause(o)
				}
				series.add(&row)
			}
			if eventful {
				row.Incidents = model.Incidents{}
			}
			o.active = o.freeAt > now || o.queued > 0 || o.waiting != 0
			if o.active {
				stillActive = append(stillActive, id)
			}
		}
		s.activePorts = stillActive
	}
}

// sortActivePorts puts many active ports in the order of their memory, by way of a bitmap.
func (s *shard) sortActivePorts() {
	words := (len(s.ports) + 63) / 64
	if len(s.activePorts) < max(words, 64) {
		return
	}
	isActive := make([]uint64, words)
	for _, id := range s.activePorts {
		isActive[id/64] |= 1 << (id % 64)
	}
	s.activePorts = s.activePorts[:0]
	for i, word := range isActive {
		for ; word != 0; word &= word - 1 {
			s.activePorts = append(s.activePorts, int32(64*i+bits.TrailingZeros64(word)))
		}
	}
}

// collectPort moves what a port has counted up to now into its totals and the monitor, and copies it to a row. It
// reports whether there were incidents; otherwise it leaves those of the row alone.
func (n *Network) collectPort(s *shard, o *port, now unit.Time, row *model.Sample) (eventful bool) {
	s.publish(o)
	// A packet's time is counted when it starts, and a stall's when it ends, so both must be split at now. The rest
	// stays in the port for the next collection.
	var busyLeft, stalledLeft unit.Time
	if n.linksSleep { // the time for which the link is still waking is not busy
		busyLeft = max(o.freeAt-max(now, o.extra.sleep.wakeEnd), 0)
	} else {
		busyLeft = max(o.freeAt-now, 0)
	}
	if o.isStalled {
		stalledLeft = o.stalledAt - now
	}
	c := &o.counters
	row.Bytes, row.Packets, row.PeakQueue = c.Bytes, c.Packets, c.PeakQueue
	row.Busy, row.Stalled = c.Busy-busyLeft, c.Stalled-stalledLeft
	c.Bytes, c.Packets, c.PeakQueue, c.Busy, c.Stalled = 0, 0, o.queued, busyLeft, stalledLeft

	if n.measured.totals != nil {
		n.measured.totals[o.id].Add(row.Counters)
	}
	if s.inHost(o) {
		n.measured.hostBusy[o.id] += row.Busy
	}
	if m := n.measured.monitor; m != nil {
		m.add(o.id, row.Counters)
	}
	if !o.hasIncidents {
		return false
	}
	row.Incidents, s.newIncidents[o.id], o.hasIncidents = s.newIncidents[o.id], model.Incidents{}, false
	n.measured.incidents[o.id].Add(&row.Incidents)
	return true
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
	o.counters.Bytes += unit.Size(full)*s.links.fullWire + unit.Size(control)*s.links.controlWire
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
