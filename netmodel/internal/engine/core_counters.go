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

// incidents returns a port's counts, to add one to.
func (s *shard) incidents(o *port, now unit.Time) *model.Incidents {
	s.addQueued(o, 0)
	s.lastIncident, o.hasIncidents = max(s.lastIncident, now), true
	return &o.extra.incidents
}

// addQueued counts bytes that have started to wait for a port.
func (s *shard) addQueued(o *port, bytes unit.Size) {
	o.queued += bytes
	o.counters.PeakQueue = max(o.counters.PeakQueue, o.queued)
	if !o.active {
		o.active = true
		s.activePorts = append(s.activePorts, o.id)
	}
}

func (n *Network) activePorts() (count int) {
	for _, s := range n.shards {
		count += len(s.activePorts)
	}
	return count
}

func (n *Network) anyActive(wanted func(port int32) bool) bool {
	return slices.ContainsFunc(n.shards, func(s *shard) bool { return slices.ContainsFunc(s.activePorts, wanted) })
}
