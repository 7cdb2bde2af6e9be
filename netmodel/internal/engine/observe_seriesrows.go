package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file keeps the rows of a series, shard by shard, so that threads can add and merge them at the same time.

// seriesRows holds the rows of one shard's ports.
type seriesRows struct {
	// rows holds the rows of the closed intervals, and then those of the open one at the indexes from open up to used.
	// Within an interval they are in no order.
	rows       seriesStore[seriesRow]
	open, used int
	closed     []closedInterval // in time order
	// places has, by port, the place of its row in the open interval. That is stale unless the row names the port. All
	// shards share it.
	places []int32

	// incidents holds those of the few rows that have any, at the indexes from 1 to lastIncidents.
	incidents      seriesStore[model.Incidents]
	lastIncidents  int32
	spareIncidents []int32 // the indexes that are free again
	_              sim.CacheLinePad
}

// A seriesRow is a Sample in less than half the room.
type seriesRow struct {
	model.Counters
	port, stalledBy int32
	incidents       int32 // an index in seriesRows.incidents, or 0 for none
}

// A closedInterval is a past interval, whose rows are those at the indexes from from up to to.
type closedInterval struct {
	start    unit.Time
	from, to int
}

// A seriesStore is an array that grows a chunk at a time, and so neither copies itself nor reserves much.
type seriesStore[T any] []*[seriesChunk]T

// seriesChunk is the length of a chunk of a seriesStore, and the most samples that are handed over at once.
const seriesChunk = 1024

func (s seriesStore[T]) at(i int) *T { return &s[uint(i)/seriesChunk][uint(i)%seriesChunk] }

// reach is at for an item that may be the first after the end.
func (s *seriesStore[T]) reach(i int) *T {
	if i >= len(*s)*seriesChunk {
		*s = append(*s, new([seriesChunk]T))
	}
	return s.at(i)
}

func newSeriesRows(shards, ports int) []seriesRows {
	parts, places := make([]seriesRows, shards), make([]int32, ports)
	for i := range parts {
		parts[i].places = places
	}
	return parts
}

// add adds a port's counts to its row in the open interval. incidents is nil if it has had none.
func (s *seriesRows) add(port, stalledBy int32, c *model.Counters, incidents *model.Incidents) {
	row := s.rows.reach(s.used)
	row.Bytes, row.Packets, row.Busy, row.Stalled, row.PeakQueue = c.Bytes, c.Packets, c.Busy, c.Stalled, c.PeakQueue
	row.port, row.stalledBy, row.incidents = port, stalledBy, 0
	if incidents != nil {
		if last := len(s.spareIncidents) - 1; last >= 0 {
			row.incidents, s.spareIncidents = s.spareIncidents[last], s.spareIncidents[:last]
		} else {
			s.lastIncidents++
			row.incidents = s.lastIncidents
		}
		*s.incidents.reach(int(row.incidents)) = *incidents
	}
	if !s.mergeInto(s.find(port), row) {
		s.keepLast(port)
	}
}

// keepLast makes the row after the open interval its last.
func (s *seriesRows) keepLast(port int32) {
	s.places[port] = int32(s.used - s.open)
	s.used++
}

// find returns a port's row in the open interval, or nil.
func (s *seriesRows) find(port int32) *seriesRow {
	if i := s.open + int(s.places[port]); i < s.used && s.rows.at(i).port == port {
		return s.rows.at(i)
	}
	return nil
}

// mergeInto adds a row to an earlier one of its port, which takes over its incidents. It reports false if earlier is
// nil.
func (s *seriesRows) mergeInto(earlier, row *seriesRow) bool {
	if earlier == nil {
		return false
	}
	if earlier.stalledBy < 0 || row.stalledBy >= 0 && row.Stalled > earlier.Stalled {
		earlier.stalledBy = row.stalledBy
	}
	earlier.Add(row.Counters)
	if earlier.incidents == 0 {
		earlier.incidents = row.incidents
	} else if row.incidents != 0 {
		s.incidents.at(int(earlier.incidents)).Add(s.incidents.at(int(row.incidents)))
		s.spareIncidents = append(s.spareIncidents, row.incidents)
	}
	return true
}

// coarsen merges the closed intervals into those of a greater length. It works in place, since a row is never written
// further on than where it was read.
func (s *seriesRows) coarsen(interval unit.Time) {
	before := s.closed
	s.closed, s.open, s.used = s.closed[:0], 0, 0
	for k, c := range before {
		start := c.start - c.start%interval
		for i := c.from; i < c.to; i++ {
			if row := s.rows.at(i); !s.mergeInto(s.find(row.port), row) {
				*s.rows.at(s.used) = *row
				s.keepLast(row.port)
			}
		}
		if k+1 == len(before) || before[k+1].start >= start+interval {
			s.close(start)
		}
	}
}

// close ends the open interval, which is kept if it has rows.
func (s *seriesRows) close(start unit.Time) {
	if s.used > s.open {
		s.closed, s.open = append(s.closed, closedInterval{start, s.open, s.used}), s.used
	}
}

// reopen makes a closed interval the open one.
func (s *seriesRows) reopen(c closedInterval) {
	s.open, s.used = c.from, c.to
	for i := c.from; i < c.to; i++ {
		s.places[s.rows.at(i).port] = int32(i - c.from)
	}
}

// clear forgets the rows of a series that has no closed intervals.
func (s *seriesRows) clear() { s.used, s.lastIncidents, s.spareIncidents = 0, 0, s.spareIncidents[:0] }

// read fills in all of a sample but its times from a port's row in the open interval, and reports whether there is one.
func (s *seriesRows) read(port int32, sample *model.Sample) bool {
	row := s.find(port)
	if row == nil {
		return false
	}
	sample.Port, sample.StalledBy = int(port), int(row.stalledBy)
	sample.Counters, sample.Incidents = row.Counters, model.Incidents{}
	if row.incidents != 0 {
		sample.Incidents = *s.incidents.at(int(row.incidents))
	}
	return true
}
