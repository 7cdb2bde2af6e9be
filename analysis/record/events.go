package record

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// An eventMerger writes the events table. It merges the link events, which are known before the run, into the
// network's stream of isolations.
type eventMerger struct {
	write   func([]folder.Event) error // nil if the table is not wanted
	pending []folder.Event             // the rows of link events that have not been written, in the table's order
	rows    []folder.Event             // scratch space for a batch
}

func newEventMerger(write func([]folder.Event) error, histories []netmodel.LinkHistory) *eventMerger {
	m := &eventMerger{write: write}
	for _, h := range histories {
		for i := range h.Events {
			for _, port := range h.Ports {
				m.pending = append(m.pending, folder.LinkEventRow(&h.Events[i], port))
			}
		}
	}
	slices.SortStableFunc(m.pending, inTableOrder)
	return m
}

func inTableOrder(a, b folder.Event) int { return cmp.Or(cmp.Compare(a.Time, b.Time), a.Port-b.Port) }

// isolations returns the function for replay.Options.Isolations, which is nil if the table is not wanted.
func (m *eventMerger) isolations() func([]netmodel.Isolation) error {
	if m.write == nil {
		return nil
	}
	return func(batch []netmodel.Isolation) error {
		m.rows = m.rows[:0]
		for _, i := range batch {
			row := folder.Event{Isolation: i, Kind: "isolate"}
			if i.Release {
				row.Kind = "release"
			}
			for len(m.pending) > 0 && inTableOrder(m.pending[0], row) <= 0 {
				m.rows, m.pending = append(m.rows, m.pending[0]), m.pending[1:]
			}
			m.rows = append(m.rows, row)
		}
		return m.write(m.rows)
	}
}

// finish writes the remaining link events that a run with the given end has reached.
func (m *eventMerger) finish(end unit.Time) error {
	reached := slices.DeleteFunc(m.pending, func(e folder.Event) bool { return e.Time > end })
	if m.write == nil || len(reached) == 0 {
		return nil
	}
	return m.write(reached)
}
