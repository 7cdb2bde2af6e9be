package engine

import (
	"cmp"
	"encoding/binary"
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

	start  unit.Time      // when the open interval starts: a multiple of interval
	open   []model.Sample // the open interval's rows, without their times
	places []int32        // by port: its index in open; stale unless that row names the port

	closed []closedInterval // in time order
	rows   int              // how many rows the closed intervals have
	packed []byte           // those rows as varints, which take a sixth of the room
}

// A closedInterval is a past interval, whose rows are series.packed[from:to].
type closedInterval struct {
	start    unit.Time
	from, to int // in packed
}

// packedRow is a generous estimate of the bytes of one packed row.
const packedRow = 32

func newSeries(n *Network, observe func([]model.Sample) error) *series {
	c := &n.config.Series
	s := &series{
		observe: observe, fixed: c.Interval != 0, maxRows: c.MaxRows, interval: cmp.Or(c.Interval, firstInterval),
		open:   make([]model.Sample, 0, len(n.ports)), // pages are mapped only as they fill
		places: make([]int32, len(n.ports)),
	}
	if !s.fixed {
		s.packed = make([]byte, 0, (min(c.MaxRows, 1<<17)+len(n.ports))*packedRow)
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

// add adds a port's counts to its row in the open interval.
func (s *series) add(row *model.Sample) {
	i := int(s.places[row.Port])
	if i >= len(s.open) || s.open[i].Port != row.Port {
		s.places[row.Port], s.open = int32(len(s.open)), append(s.open, *row)
		return
	}
	earlier := &s.open[i]
	if earlier.StalledBy < 0 || row.StalledBy >= 0 && row.Stalled > earlier.Stalled {
		earlier.StalledBy = row.StalledBy
	}
	earlier.Counters.Add(row.Counters)
	earlier.Incidents.Add(&row.Incidents)
}

// moveTo closes the open interval and opens the one that holds t.
func (s *series) moveTo(t unit.Time) error {
	if s.fixed {
		err := s.flush(sim.Never)
		s.start = t - t%s.interval
		return err
	}
	s.fit()
	s.start = t - t%s.interval
	if last := len(s.closed) - 1; last >= 0 && s.closed[last].start == s.start { // the interval has grown to reach t
		s.reopen(s.closed[last])
		s.closed, s.packed = s.closed[:last], s.packed[:s.closed[last].from]
	}
	return nil
}

// fit closes the open interval. It then merges intervals in pairs until the rows are
// within the budget, or are down to one for each port.
func (s *series) fit() {
	for s.close(); s.rows > s.maxRows && len(s.closed) > 1; s.close() {
		s.interval *= 2
		// In place, since a merged interval is written after its parts are read, and is no longer than they.
		before := s.closed
		s.closed, s.packed = s.closed[:0], s.packed[:0]
		for _, c := range before {
			if start := c.start - c.start%s.interval; start != s.start {
				s.close()
				s.start = start
			}
			s.reopen(c)
		}
	}
}

// close packs the open interval's rows. A new counter must be added here and in reopen.
func (s *series) close() {
	if len(s.open) == 0 {
		return
	}
	data := s.packed
	put := func(values ...int64) {
		for _, v := range values {
			data = binary.AppendUvarint(data, uint64(v))
		}
	}
	for i := range s.open {
		r := &s.open[i]
		put(int64(r.Port), int64(r.StalledBy+1))
		put(int64(r.Bytes), r.Packets, int64(r.Busy), int64(r.Stalled), int64(r.PeakQueue))
		if r.Incidents == (model.Incidents{}) {
			put(0)
		} else {
			put(1, r.Pauses, r.CongestingPauses, r.Marks)
			put(r.Drops[:]...)
		}
	}
	s.closed, s.rows = append(s.closed, closedInterval{s.start, len(s.packed), len(data)}), s.rows+len(s.open)
	s.open, s.packed = s.open[:0], data
}

// reopen unpacks a closed interval's rows and adds them to the open interval.
func (s *series) reopen(c closedInterval) {
	data := s.packed[c.from:c.to]
	next := func() int64 {
		v, length := binary.Uvarint(data)
		data = data[length:]
		return int64(v)
	}
	for ; len(data) > 0; s.rows-- {
		r := model.Sample{Port: int(next()), StalledBy: int(next()) - 1}
		r.Counters = model.Counters{
			Bytes: unit.Size(next()), Packets: next(),
			Busy: unit.Time(next()), Stalled: unit.Time(next()), PeakQueue: unit.Size(next()),
		}
		if next() != 0 {
			r.Pauses, r.CongestingPauses, r.Marks = next(), next(), next()
			for cause := range r.Drops {
				r.Drops[cause] = next()
			}
		}
		s.add(&r)
	}
}

// finish hands over what is left when the run ends.
func (s *series) finish(end unit.Time) error {
	if s.fixed {
		return s.flush(end)
	}
	s.fit()
	for _, c := range s.closed {
		s.start = c.start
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
	rows := s.open
	s.open = rows[:0]
	if len(rows) == 0 || s.start > end {
		return nil
	}
	for i := range rows {
		rows[i].Start, rows[i].Duration = s.start, min(s.interval, end-s.start)
	}
	slices.SortFunc(rows, func(a, b model.Sample) int { return a.Port - b.Port })
	return s.observe(rows)
}
