package sim

import "github.com/vefkit/vefkit/netmodel/unit"

// A Heap is a binary heap of events with the earliest first. It is written out for its one type, because
// container/heap would box each event and call an interface for each comparison.
type Heap []Event

// Next returns the time of the earliest event, or [Never].
func (h Heap) Next() unit.Time {
	if len(h) == 0 {
		return Never
	}
	return h[0].At
}

// Push adds an event.
func (h *Heap) Push(e Event) {
	*h = append(*h, e)
	h.raise(len(*h)-1, e)
}

// raise treats index i as a hole, and puts e there or as far above as its order demands.
func (h Heap) raise(i int, e Event) {
	for i > 0 && e.Precedes(h[(i-1)>>1]) {
		h[i] = h[(i-1)>>1]
		i = (i - 1) >> 1
	}
	h[i] = e
}

// Pop removes and returns the earliest event. It moves the hole at the top down to a leaf before it refills it:
// the last event usually belongs there, and the way down has no branch to mispredict.
func (h *Heap) Pop() Event {
	all := *h
	first, last := all[0], all[len(all)-1]
	hole := 0
	// The last event still stands in its old place, so child+1 exists.
	for child := 1; child < len(all)-1; child = 2*hole + 1 {
		pair := (*[2]Event)(all[child : child+2])
		second := pair[1].precedence(pair[0]) & 1
		all[hole], hole = pair[second], child+int(second)
	}
	all.raise(hole, last)
	*h = all[:len(all)-1]
	return first
}
