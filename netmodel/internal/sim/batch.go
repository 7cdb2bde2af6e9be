package sim

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// buckets is how many slices of time the counting sort divides a window into.
const buckets = 128

// A BatchSorter puts one window's events in order all at once, for a node that has so many that this takes fewer
// instructions than a heap. Its methods return scratch space, which is valid until the same method is called again.
type BatchSorter struct{ due, sorted []Event }

// SplitDue copies out the events before end, and closes up the later ones in place. next is the time of the earliest
// later event. The loop has no branch to mispredict.
func (s *BatchSorter) SplitDue(events []Event, end unit.Time) (due, later []Event, next unit.Time) {
	s.due = slices.Grow(s.due[:0], len(events))
	due, next = s.due[:len(events)], Never
	dueN, laterN := 0, 0
	for _, e := range events {
		isDue := (e.At - end) >> 63 // all ones, or 0
		due[dueN], events[laterN] = e, e
		dueN, laterN = dueN-int(isDue), laterN+1+int(isDue)
		next = min(next, e.At|isDue&Never)
	}
	return due[:dueN], events[:laterN], next
}

// Sort orders events whose times lie in [start, end): by counting into buckets of time, and then by insertion,
// which has little left to do.
func (s *BatchSorter) Sort(events []Event, start, end unit.Time) []Event {
	s.sorted = slices.Grow(s.sorted[:0], len(events))
	sorted, scale := s.sorted[:len(events)], (buckets<<32-1)/uint64(end-start)
	var places [buckets]int32
	for _, e := range events {
		places[uint64(e.At-start)*scale>>32%buckets]++
	}
	var sum int32
	for i, count := range &places {
		places[i], sum = sum, sum+count
	}
	for _, e := range events {
		place := &places[uint64(e.At-start)*scale>>32%buckets]
		sorted[*place] = e
		*place++
	}
	for i := 1; i < len(sorted); i++ {
		for j := i; j > 0 && sorted[j].Precedes(sorted[j-1]) != 0; j-- {
			sorted[j], sorted[j-1] = sorted[j-1], sorted[j]
		}
	}
	return sorted
}
