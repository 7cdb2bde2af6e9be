package engine

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// incidents returns a port's counts, to add one to.
func (s *shard) incidents(o *port, now unit.Time) *model.Incidents {
	s.addQueued(o, 0)
	s.lastIncident, o.hasIncidents = max(s.lastIncident, now), true
	return &o.extra.incidents
}

func newIsolation(o *port, p *packet, root bool) model.Isolation {
	m := p.message
	return model.Isolation{Port: int(o.id), Input: -1, Root: root, Job: m.Job, ID: m.ID, SrcHost: m.SrcHost, DstHost: m.DstHost}
}

func (s *shard) logIsolation(row model.Isolation, release bool, now unit.Time) {
	row.Time, row.Release = now, release
	if !release {
		s.totals.Isolations++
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
