package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file keeps the ports' counters and collects them between windows. It is not an observer, because InfiniBand's
// monitor steers marking by what is collected, and the last incident can set the end of the run.

// measurements holds what has been collected from the ports. Its slices are indexed by port ID, and lie apart from the
// ports so that they take no room in the cache on the packet path.
type measurements struct {
	totals    []model.Counters  // of the measured window
	incidents []model.Incidents // of the measured window; nil in a creditOnly fabric
	monitor   *ibccMonitor      // nil unless ibcc.mode is monitored
	stalls    [][]stall         // each port's stalled time, by cause
	// hostBusy is for how long each port of a host has been sending since the start of the run.
	hostBusy []unit.Time
	// earlierBytes is the payload delivered before the measured window.
	earlierBytes unit.Size
}

// collect moves what the active ports have counted up to now into their totals, the monitor and the series. series may
// be nil. It runs between windows.
func (n *Network) collect(now unit.Time, series *series) {
	for _, s := range n.shards {
		slices.Sort(s.activePorts) // to visit them in memory order, and leave the series little to sort
		stillActive := s.activePorts[:0]
		for _, id := range s.activePorts {
			o := &n.ports[id]
			s.publish(o)
			// A packet's time is counted when it starts, and a stall's when it ends, so both must be split at now:
			// taken is the part up to now, and left stays in the port for the next collection.
			taken, left := o.counters, model.Counters{Busy: max(o.freeAt-now, 0), PeakQueue: o.queued}
			if n.linksSleep { // the time for which the link is still waking is not busy
				left.Busy = max(o.freeAt-max(now, o.extra.sleep.wakeEnd), 0)
			}
			if o.isStalled {
				left.Stalled = o.stalledAt - now
			}
			taken.Busy -= left.Busy
			taken.Stalled -= left.Stalled
			o.counters = left
			if o.inHost {
				n.measured.hostBusy[id] += taken.Busy
			}
			n.measured.totals[id].Add(taken)
			row, eventful := model.Sample{Port: int(id), Counters: taken, StalledBy: -1}, !n.creditOnly && o.extra.hasIncidents
			if eventful {
				row.Incidents, o.extra.incidents, o.extra.hasIncidents = o.extra.incidents, model.Incidents{}, false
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

// incidents returns the counts of a port's pauses, marks and drops, for the caller to add one that happens now.
func (s *shard) incidents(o *port, now unit.Time) *model.Incidents {
	s.activate(o)
	s.lastIncident, o.extra.hasIncidents = max(s.lastIncident, now), true
	return &o.extra.incidents
}

// publish moves a port's counts of the packets of the usual sizes into its counters. That must happen before they
// overflow.
func (s *shard) publish(o *port) {
	full, control := int64(o.fullPackets), int64(o.smallControlPackets)
	o.counters.Packets += full + control
	o.counters.Bytes += unit.Size(full)*s.links.fullWire + unit.Size(control)*s.links.controlWire
	o.counters.Busy += unit.Time(full)*o.link.FullTime + unit.Time(control)*o.link.ControlTime
	if full > 0 && !o.inHost && s.singleLane {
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
