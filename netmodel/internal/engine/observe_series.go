package engine

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file samples the ports' counters over time for Options.Series. observe_seriesrows.go keeps the rows.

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
	start    unit.Time // when the open interval starts: a multiple of interval

	parts []seriesRows // by shard
	// forEachPart calls a function with the index of each part, perhaps in parallel, for about so many rows in all.
	forEachPart func(rows int, do func(part int))

	order []int32        // scratch for the open interval's ports
	batch []model.Sample // scratch for observe
}

func newSeries(n *Network, observe func([]model.Sample) error, forEachShard func(int, func(int))) *series {
	c := &n.config.Series
	s := &series{
		observe: observe, fixed: c.Interval != 0, maxRows: c.MaxRows, interval: cmp.Or(c.Interval, firstInterval),
		parts: newSeriesRows(len(n.shards), len(n.ports)), forEachPart: forEachShard,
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

// moveTo closes the open interval and opens the one that holds t.
func (s *series) moveTo(t unit.Time) (err error) {
	if s.fixed {
		err = s.flush(sim.Never)
	} else {
		s.fit()
	}
	s.start = t - t%s.interval
	for i := range s.parts {
		part := &s.parts[i]
		switch last := len(part.closed) - 1; {
		case s.fixed:
			part.clear()
		case last >= 0 && part.closed[last].start == s.start: // the interval has grown to reach t
			part.reopen(part.closed[last])
			part.closed = part.closed[:last]
		}
	}
	return err
}

// fit closes the open interval. It then merges intervals in pairs until the rows are
// within the budget, or are down to one for each port.
func (s *series) fit() {
	for {
		rows, first, last := 0, sim.Never, unit.Time(0)
		for i := range s.parts {
			part := &s.parts[i]
			part.close(s.start)
			if len(part.closed) > 0 {
				rows += part.used
				first, last = min(first, part.closed[0].start), max(last, part.closed[len(part.closed)-1].start)
			}
		}
		if rows <= s.maxRows || first >= last {
			return
		}
		s.interval *= 2
		s.forEachPart(rows, func(i int) { s.parts[i].coarsen(s.interval) })
	}
}

// finish hands over what is left when the run ends.
func (s *series) finish(end unit.Time) error {
	if s.fixed {
		return s.flush(end)
	}
	s.fit()
	for {
		s.start = sim.Never
		for i := range s.parts {
			if closed := s.parts[i].closed; len(closed) > 0 {
				s.start = min(s.start, closed[0].start)
			}
		}
		if s.start == sim.Never {
			return nil
		}
		for i := range s.parts {
			part := &s.parts[i]
			part.open = part.used
			if len(part.closed) > 0 && part.closed[0].start == s.start {
				part.reopen(part.closed[0])
				part.closed = part.closed[1:]
			}
		}
		if err := s.flush(end); err != nil {
			return err
		}
	}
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
			sample := &s.batch[i]
			sample.Start, sample.Duration = s.start, min(s.interval, end-s.start)
			for k := range s.parts {
				if s.parts[k].read(port, sample) {
					break
				}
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
	s.order = s.order[:0]
	for k := range s.parts {
		part := &s.parts[k]
		s.order = slices.Grow(s.order, part.used-part.open)
		for i := part.open; i < part.used; i++ {
			s.order = append(s.order, part.rows.at(i).port)
		}
	}
	sortPorts(s.order, len(s.parts[0].places))
	return s.order
}
