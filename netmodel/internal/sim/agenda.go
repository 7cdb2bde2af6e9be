package sim

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// An Agenda holds, in order, the events that a running node queues for itself within its window. It is a sorted list
// and no heap, because a new event nearly always belongs at the end or close to it.
type Agenda struct {
	// Next is the time of the earliest event, or [Never].
	Next   unit.Time
	first  int     // the index of the earliest event
	events []Event // those before first have been popped
}

// NewAgenda returns an empty Agenda.
func NewAgenda() Agenda { return Agenda{Next: Never} }

// Add adds an event.
func (a *Agenda) Add(e Event) {
	a.Next = min(a.Next, e.At)
	place := len(a.events)
	if place == cap(a.events) || place-a.first > longestInsertion {
		a.addBySearch(e)
		return
	}
	a.events = a.events[:place+1]
	hole := &a.events[place]
	for steps := place - a.first; steps > 0; steps-- {
		before := hole.preceding()
		if before.At < e.At || before.At == e.At && before.Key <= e.Key {
			break
		}
		*hole, hole = *before, before
	}
	*hole = e
}

func (a *Agenda) addBySearch(e Event) {
	place, _ := slices.BinarySearchFunc(a.events[a.first:], e, Event.Compare)
	a.events = slices.Insert(a.events, a.first+place, e)
}

// FirstKey returns the key of the earliest event. There must be one.
func (a *Agenda) FirstKey() uint64 { return a.events[a.first].Key }

// Pop removes and returns the earliest event, which stays valid until [Agenda.Reset]. There must be one.
func (a *Agenda) Pop() *Event {
	e := &a.events[a.first]
	a.first++
	a.Next = Never
	if a.first < len(a.events) {
		a.Next = e.Following().At
	}
	return e
}

// Reset makes an agenda that is empty use its room again. It returns how many events have been popped since the last
// call.
func (a *Agenda) Reset() (popped int) {
	popped, a.first, a.events = a.first, 0, a.events[:0]
	return popped
}
