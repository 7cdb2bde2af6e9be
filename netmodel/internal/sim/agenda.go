package sim

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// An Agenda holds, in order, the events that a running node queues for itself within its window. It is a sorted list and
// no heap, because a new event nearly always belongs at the end or close to it.
type Agenda struct {
	// Next is the time of the earliest event, or [Never].
	Next   unit.Time
	first  int // the index of the earliest event
	events []Event
}

// NewAgenda returns an empty Agenda.
func NewAgenda() Agenda { return Agenda{Next: Never} }

// Add adds an event.
func (a *Agenda) Add(e Event) {
	a.Next = min(a.Next, e.At)
	a.events = append(a.events, e)
	events := a.events[a.first:]
	place := len(events) - 1
	if place > longestInsertion && e.Precedes(events[place-longestInsertion]) {
		place, _ = slices.BinarySearchFunc(events[:place], e, Event.Compare)
		copy(events[place+1:], events[place:])
	}
	for ; place > 0 && e.Precedes(events[place-1]); place-- {
		events[place] = events[place-1]
	}
	events[place] = e
}

// First returns the earliest event. There must be one.
func (a *Agenda) First() Event { return a.events[a.first] }

// Pop removes and returns the earliest event. There must be one.
func (a *Agenda) Pop() Event {
	e := a.events[a.first]
	a.first++
	if a.first < len(a.events) {
		a.Next = a.events[a.first].At
	} else {
		a.Next, a.first, a.events = Never, 0, a.events[:0]
	}
	return e
}
