package engine

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A portExtra is what a port needs only beyond a plain fabric with credits.
type portExtra struct {
	incidents    model.Incidents // since the last sample
	lastSignalAt unit.Time       // when its last signal left
	red          red
	flows        dvlTable // of DVL
	arbiter      *arbiter // nil unless the fabric is scheduled
	sleep        sleepState
	avoidedLanes laneSet // by adaptive routing
	// marksAtFullRate is whether InfiniBand's congestion control marks at its full rate here.
	marksAtFullRate bool
}

// incidents returns a port's counts, to add one to.
func (s *shard) incidents(o *port, now unit.Time) *model.Incidents {
	s.addQueued(o, 0)
	s.lastIncident, o.hasIncidents = max(s.lastIncident, now), true
	return &o.extra.incidents
}

// drop loses a packet that is in no queue.
//
// So that its message's row can count it, the packet is still handed to its
// destination, a link delay later and outside the model: no protocol sees that.
func (s *shard) drop(o *port, id int32, cause model.DropCause, now unit.Time) {
	s.incidents(o, now).Drops[cause]++
	if s.logsHops {
		s.logLoss(o, id, cause, now)
	}
	if cause == model.DropError {
		now, s.packets[id].blame = o.freeAt, 0
	} else {
		s.packets[id].blameLoss(o)
	}
	s.dispatch(&s.net.nodes[s.packets[id].dst], sim.NewEvent(now+s.links.lookahead, arrivalEvent, lostPort, 0, 0), id)
}

// lostPort is where lost packets arrive: a port that no host has.
const lostPort = topology.MaxSwitchPorts - 1

func newIsolation(o *port, p *packet, root bool) model.Isolation {
	m := p.message
	return model.Isolation{Port: int(o.id), Input: -1, Root: root, Job: m.Job, ID: m.ID, SrcHost: m.SrcHost, DstHost: m.DstHost}
}

func (s *shard) logIsolation(row model.Isolation, release bool, now unit.Time) {
	row.Time, row.Release = now, release
	if !release {
		s.delivered.Isolations++
	}
	s.isolations = append(s.isolations, row)
}

// flushIsolations hands over the shards' rows. Those of one port are all from one
// shard, and keep their order.
func (n *Network) flushIsolations(observe func([]model.Isolation) error) error {
	all := &n.shards[0].isolations
	for _, s := range n.shards[1:] {
		*all, s.isolations = append(*all, s.isolations...), s.isolations[:0]
	}
	rows := *all
	*all = rows[:0]
	if observe == nil || len(rows) == 0 {
		return nil
	}
	slices.SortStableFunc(rows, func(a, b model.Isolation) int { return cmp.Or(cmp.Compare(a.Time, b.Time), a.Port-b.Port) })
	return observe(rows)
}
