package engine

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file samples the ports' counters over time for Options.Series.

// firstInterval is the interval that a series starts with if series.interval does not fix one.
const firstInterval = unit.Microsecond

// A series gathers the ports' counters by interval. With a fixed interval it hands each one over when it ends.
// Otherwise it keeps them all until the run ends, and doubles the interval whenever it has over series.max_rows.
type series struct {
	observe  func([]model.Sample) error
	fixed    bool // series.interval is set
	maxRows  int
	wanted   []bool // by port; nil for all
	interval unit.Time

	start unit.Time // when the open interval starts: a multiple of interval

	// rows holds the rows of the closed intervals, and then those of the open one at the indexes from open up to used.
	// Within an interval they are in no order.
	rows       seriesStore[seriesRow]
	open, used int
	closed     []closedInterval // in time order
	places     []int32          // by port: its row's place in the open interval; stale unless that row names the port

	// incidents holds those of the few rows that have any, at the indexes from 1 to lastIncidents.
	incidents      seriesStore[model.Incidents]
	lastIncidents  int32
	spareIncidents []int32 // the indexes that are free again

	order []int32        // scratch for the open interval's ports
	batch []model.Sample // scratch for observe
}

// A seriesRow is a Sample in less than half the room.
type seriesRow struct {
	model.Counters
	port, stalledBy int32
	incidents       int32 // an index in series.incidents, or 0 for none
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

// put sets an item, which may be the first after the end.
func (s *seriesStore[T]) put(i int, item *T) {
	if i >= len(*s)*seriesChunk {
		*s = append(*s, new([seriesChunk]T))
	}
	*s.at(i) = *item
}

func newSeries(n *Network, observe func([]model.Sample) error) *series {
	c := &n.config.Series
	s := &series{
		observe: observe, fixed: c.Interval != 0, maxRows: c.MaxRows, interval: cmp.Or(c.Interval, firstInterval),
		places: make([]int32, len(n.ports)),
	}
	if c.Ports != nil {
		s.wanted = make([]bool, len(n.ports))
		for _, port := range c.Ports {
			s.wanted[port] = true
		}
	}
	return s
}

// end returns when the open interval ends.
func (s *series) end() unit.Time { return s.start + s.interval }

func (s *series) wants(port int32) bool { return s.wanted == nil || s.wanted[port] }

// keepsAll reports whether the series holds the rows of all ports until it is finished.
func (s *series) keepsAll() bool { return !s.fixed && s.wanted == nil }

// add adds a port's counts to its row in the open interval.
func (s *series) add(sample *model.Sample) {
	row := seriesRow{Counters: sample.Counters, port: int32(sample.Port), stalledBy: int32(sample.StalledBy)}
	if sample.Incidents != (model.Incidents{}) {
		if last := len(s.spareIncidents) - 1; last >= 0 {
			row.incidents, s.spareIncidents = s.spareIncidents[last], s.spareIncidents[:last]
		} else {
			s.lastIncidents++
			row.incidents = s.lastIncidents
		}
		s.incidents.put(int(row.incidents), &sample.Incidents)
	}
	s.merge(&row)
}

// find returns a port's row in the open interval, or nil.
func (s *series) find(port int32) *seriesRow {
	if i := s.open + int(s.places[port]); i < s.used && s.rows.at(i).port == port {
		return s.rows.at(i)
	}
	return nil
}

// merge adds a row to the open interval, which takes over its incidents.
func (s *series) merge(row *seriesRow) {
	earlier := s.find(row.port)
	if earlier == nil {
		s.places[row.port] = int32(s.used - s.open)
		s.rows.put(s.used, row)
		s.used++
		return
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
}

// moveTo closes the open interval and opens the one that holds t.
func (s *series) moveTo(t unit.Time) error {
	if s.fixed {
		err := s.flush(sim.Never)
		s.start, s.used, s.lastIncidents, s.spareIncidents = t-t%s.interval, 0, 0, s.spareIncidents[:0]
		return err
	}
	s.fit()
	s.start = t - t%s.interval
	if last := len(s.closed) - 1; last >= 0 && s.closed[last].start == s.start { // the interval has grown to reach t
		s.reopen(s.closed[last])
		s.closed = s.closed[:last]
	}
	return nil
}

// fit closes the open interval. It then merges intervals in pairs until the rows are
// within the budget, or are down to one for each port.
func (s *series) fit() {
	for s.close(); s.used > s.maxRows && len(s.closed) > 1; s.close() {
		s.interval *= 2
		// In place, since a row is never written further on than where it was read.
		before := s.closed
		s.closed, s.open, s.used = s.closed[:0], 0, 0
		for _, c := range before {
			if start := c.start - c.start%s.interval; start != s.start {
				s.close()
				s.start = start
			}
			for i := c.from; i < c.to; i++ {
				s.merge(s.rows.at(i))
			}
		}
	}
}

// close ends the open interval, which is kept if it has rows.
func (s *series) close() {
	if s.used > s.open {
		s.closed, s.open = append(s.closed, closedInterval{s.start, s.open, s.used}), s.used
	}
}

// reopen makes a closed interval the open one.
func (s *series) reopen(c closedInterval) {
	s.start, s.open, s.used = c.start, c.from, c.to
	for i := c.from; i < c.to; i++ {
		s.places[s.rows.at(i).port] = int32(i - c.from)
	}
}

// finish hands over what is left when the run ends.
func (s *series) finish(end unit.Time) error {
	if s.fixed {
		return s.flush(end)
	}
	s.fit()
	for _, c := range s.closed {
		s.reopen(c)
		if err := s.flush(end); err != nil {
			return err
		}
	}
	return nil
}

// flush hands the open interval over, cut off at the run's end. An interval after that end is discarded: it holds only
// the queues of flows that were about to give up.
func (s *series) flush(end unit.Time) error {
	if s.start > end {
		return nil
	}
	for ports := range slices.Chunk(s.openPorts(), seriesChunk) {
		s.batch = slices.Grow(s.batch[:0], len(ports))[:len(ports)]
		for i, port := range ports {
			row, sample := s.rows.at(s.open+int(s.places[port])), &s.batch[i]
			sample.Port, sample.Start, sample.Duration = int(port), s.start, min(s.interval, end-s.start)
			sample.Counters, sample.Incidents, sample.StalledBy = row.Counters, model.Incidents{}, int(row.stalledBy)
			if row.incidents != 0 {
				sample.Incidents = *s.incidents.at(int(row.incidents))
			}
		}
		if err := s.observe(s.batch); err != nil {
			return err
		}
	}
	return nil
}

// openPorts returns, in ascending order, the ports that have a row in the open interval.
func (s *series) openPorts() []int32 {
	const sparse = 16 // with fewer rows than one in so many ports, sorting them beats asking every port
	count := s.used - s.open
	s.order = slices.Grow(s.order[:0], count)
	if count < len(s.places)/sparse {
		for i := s.open; i < s.used; i++ {
			s.order = append(s.order, s.rows.at(i).port)
		}
		slices.Sort(s.order)
		return s.order
	}
	for port := range int32(len(s.places)) {
		if s.find(port) != nil {
			s.order = append(s.order, port)
		}
	}
	return s.order
}
