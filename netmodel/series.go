package netmodel

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Sample is what one port did in one interval.
type Sample struct {
	Port            int
	Start, Duration unit.Time
	Counters
	Incidents
	// StalledBy is as in a [Port], of the stalls that ended in the interval.
	StalledBy int
}

// A seriesRow is a Sample as it is kept: most have no incident.
type seriesRow struct {
	Port, stalledBy int32
	Start           unit.Time
	Counters
	incidents *Incidents
}

// firstInterval is where an interval that grows with the run starts.
const firstInterval = unit.Microsecond

// A series gathers the ports' counters by interval. With a fixed interval it
// hands each one over when it ends. Otherwise it keeps them all, and doubles
// the interval whenever there are too many rows.
type series struct {
	observe  func([]Sample) error
	fixed    bool
	maxRows  int
	wanted   []bool // by port; nil for all
	interval unit.Time
	start    unit.Time   // of the open interval, a multiple of interval
	rows     []seriesRow // in the order of their intervals
	newest   []int32     // by port: its latest row, if that row names the port
	// firstOfLast is where the rows of the last interval begin.
	firstOfLast int
	batch       []Sample
}

func newSeries(n *Network, observe func([]Sample) error) *series {
	c := &n.config.Series
	s := &series{
		observe: observe, fixed: c.Interval != 0, maxRows: c.MaxRows,
		interval: cmp.Or(c.Interval, firstInterval), newest: make([]int32, len(n.ports)),
	}
	if !s.fixed {
		s.rows = make([]seriesRow, 0, min(c.MaxRows, 1<<17)+len(n.ports)) // pages are mapped only as they fill
	}
	if c.Ports != nil {
		s.wanted = make([]bool, len(n.ports))
		for _, port := range c.Ports {
			s.wanted[port] = true
		}
	}
	return s
}

func (s *series) end() unit.Time { return s.start + s.interval }

func (s *series) wants(port int32) bool { return s.wanted == nil || s.wanted[port] }

// add counts towards the open interval.
func (s *series) add(port int32, c Counters, incidents *Incidents, stalledBy int) {
	if !s.wants(port) {
		return
	}
	row := seriesRow{Port: port, stalledBy: int32(stalledBy), Start: s.start, Counters: c}
	if *incidents != (Incidents{}) {
		row.incidents = new(*incidents)
	}
	s.addRow(row)
}

func (s *series) addRow(row seriesRow) {
	if last := len(s.rows) - 1; last < 0 || s.rows[last].Start != row.Start {
		s.firstOfLast = last + 1
	}
	if i := int(s.newest[row.Port]); i >= s.firstOfLast && i < len(s.rows) && s.rows[i].Port == row.Port {
		earlier := &s.rows[i]
		if earlier.stalledBy < 0 || row.stalledBy >= 0 && row.Stalled > earlier.Stalled {
			earlier.stalledBy = row.stalledBy
		}
		if earlier.add(row.Counters); earlier.incidents == nil {
			earlier.incidents = row.incidents
		} else if row.incidents != nil {
			earlier.incidents.add(row.incidents)
		}
		return
	}
	s.newest[row.Port] = int32(len(s.rows))
	s.rows = append(s.rows, row)
}

// moveTo closes the open interval and opens the one that holds t.
func (s *series) moveTo(t unit.Time) error {
	var err error
	if s.fixed {
		err = s.flush(never)
	} else {
		s.fit()
	}
	s.start = t - t%s.interval
	return err
}

// fit merges intervals in pairs until the rows are within the budget, or are
// down to one for each port.
func (s *series) fit() {
	for len(s.rows) > s.maxRows && s.rows[0].Start != s.rows[len(s.rows)-1].Start {
		s.interval *= 2
		rows := s.rows
		s.rows = rows[:0]
		for _, row := range rows {
			row.Start -= row.Start % s.interval
			s.addRow(row)
		}
	}
}

// finish hands over what is left when the run ends.
func (s *series) finish(end unit.Time) error {
	if !s.fixed {
		s.fit()
	}
	return s.flush(end)
}

func (s *series) flush(end unit.Time) error {
	rows := s.rows
	s.rows = rows[:0]
	slices.SortFunc(rows, func(a, b seriesRow) int { return cmp.Or(cmp.Compare(a.Start, b.Start), int(a.Port-b.Port)) })
	for chunk := range slices.Chunk(rows, 1024) {
		s.batch = s.batch[:0]
		for _, row := range chunk {
			sample := Sample{
				Port: int(row.Port), Start: row.Start, Duration: min(s.interval, end-row.Start), Counters: row.Counters, StalledBy: int(row.stalledBy),
			}
			if row.incidents != nil {
				sample.Incidents = *row.incidents
			}
			s.batch = append(s.batch, sample)
		}
		if err := s.observe(s.batch); err != nil {
			return err
		}
	}
	return nil
}
