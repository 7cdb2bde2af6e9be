package engine

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file logs the switches' isolations and releases for Options.Isolations.

// logIsolation logs that a switch now isolates, or releases, the traffic that a row describes.
func (s *shard) logIsolation(row model.Isolation, release bool, now unit.Time) {
	row.Time, row.Release = now, release
	if !release {
		s.totals.Isolations++
	}
	s.isolations = append(s.isolations, row)
}

// flushIsolations hands over the shards' rows, ordered by time and port, or discards them if observe is nil. The rows
// of one port all come from one shard, so the stable sort keeps their order on any number of threads.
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
	slices.SortStableFunc(rows, func(a, b model.Isolation) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), a.Port-b.Port)
	})
	return observe(rows)
}
