package sim

import (
	"iter"
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/unit"
)

const (
	// calendarDays is how many days ahead a Calendar keeps apart. A packet's events lie a few days ahead, so only a
	// program's timers and the like go into the heap behind them.
	calendarDays = 1024
	// chunkEvents is how many events a day grows by.
	chunkEvents = 64
)

// A Calendar holds the pending events of many nodes, divided by time into days that are no longer than the lookahead.
// A day has no order, so adding an event only appends it, and touches nothing of its node. A [Sorter] orders a day when
// it has come.
type Calendar struct {
	dayLength unit.Time
	// Multiplying by reciprocal and shifting right by 64+shift divides any time by dayLength exactly, and takes much
	// less long than a division (Granlund and Montgomery, 1994).
	reciprocal uint64
	shift      uint8
	// today is the first of the days that lie in the wheel. Each is at its number modulo calendarDays.
	today        uint64
	filledDays   int                       // how many of them have an event
	filled       [calendarDays / 64]uint64 // a bit for each of those
	wheel        [calendarDays]Day
	outside      Heap       // the events that were beyond the wheel when they were added
	outsideKinds [Kinds]int // how many of them have each kind
	spare        *chunk     // a free list, in which the chunks that are still in the cache come first
}

// A Day is a list of events in no order.
type Day struct {
	newest *chunk // the only chunk that may not be full
	events uint
}

type chunk struct {
	older  *chunk
	events [chunkEvents]Event
}

// Len returns the number of events.
func (d Day) Len() int { return int(d.events) }

// Chunks yields the day's events, some at a time.
func (d Day) Chunks(yield func([]Event) bool) {
	for c, count := d.newest, (d.events-1)%chunkEvents+1; c != nil; c, count = c.older, chunkEvents {
		if !yield(c.events[:count]) {
			return
		}
	}
}

// NewCalendar returns an empty calendar. A day must be longer than a picosecond.
func NewCalendar(dayLength unit.Time) *Calendar {
	shift := bits.Len64(uint64(dayLength-1)) - 1
	reciprocal, rest := bits.Div64(1<<shift, 0, uint64(dayLength))
	return &Calendar{dayLength: dayLength, reciprocal: reciprocal + min(rest, 1), shift: uint8(shift)}
}

// StartAt tells an empty calendar the time from which on it will get events.
func (c *Calendar) StartAt(t unit.Time) { c.today = c.dayOf(t) }

func (c *Calendar) dayOf(t unit.Time) uint64 {
	high, _ := bits.Mul64(uint64(t), c.reciprocal)
	return high >> (c.shift % 64)
}

// EndOfDay returns when the day that holds t ends. t must be at most a little over unit.MaxTime.
func (c *Calendar) EndOfDay(t unit.Time) unit.Time { return unit.Time(c.dayOf(t)+1) * c.dayLength }

// Add adds an event.
func (c *Calendar) Add(e Event) {
	day := c.dayOf(e.At)
	if day-c.today >= calendarDays {
		c.addOutside(e)
		return
	}
	day %= calendarDays
	d := &c.wheel[day]
	if d.events%chunkEvents == 0 {
		if c.spare == nil {
			c.addToNewChunk(e)
			return
		}
		if d.events == 0 {
			c.filled[day/64] |= 1 << (day % 64)
			c.filledDays++
		}
		c.lengthen(d)
	}
	d.newest.events[d.events%chunkEvents] = e
	d.events++
}

// addOutside and addToNewChunk are the rare cases of Add, which is quicker if it has nothing left to do after a call.
//
//go:noinline
func (c *Calendar) addOutside(e Event) {
	c.outside.Push(e)
	c.outsideKinds[e.Kind()]++
}

//go:noinline
func (c *Calendar) addToNewChunk(e Event) {
	c.spare = new(chunk)
	c.Add(e)
}

// lengthen gives a day one of the spare chunks. There must be one.
func (c *Calendar) lengthen(d *Day) {
	fresh := c.spare
	c.spare, fresh.older, d.newest = fresh.older, d.newest, fresh
}

// TryAdd is Add for the usual case, in which the event's day has room. Otherwise it adds nothing, and reports false.
// It is small enough to be inlined.
func (c *Calendar) TryAdd(at unit.Time, key uint64, node, cargo uint32) bool {
	day, _ := bits.Mul64(uint64(at), c.reciprocal)
	day >>= c.shift % 64
	d := &c.wheel[day%calendarDays]
	if d.events%chunkEvents == 0 || day-c.today >= calendarDays {
		return false
	}
	d.newest.events[d.events%chunkEvents] = Event{at, key, node, cargo}
	d.events++
	return true
}

// append adds an event to a day that has been taken.
func (c *Calendar) append(d *Day, e Event) {
	if d.events%chunkEvents == 0 {
		if c.spare == nil {
			c.spare = new(chunk)
		}
		c.lengthen(d)
	}
	d.newest.events[d.events%chunkEvents] = e
	d.events++
}

// firstFilled returns the first day in the wheel that has an event. There must be one.
func (c *Calendar) firstFilled() uint64 { return c.firstFilledFrom(c.today) }

func (c *Calendar) firstFilledFrom(day uint64) uint64 {
	for ; ; day += 64 - day%64 {
		if rest := c.filled[day%calendarDays/64] >> (day % 64); rest != 0 {
			return day + uint64(bits.TrailingZeros64(rest))
		}
	}
}

// EarliestDay returns a time in the day of the earliest event, and no later than that event, or [Never]. It is much
// quicker than [Calendar.Earliest] for a full day.
func (c *Calendar) EarliestDay() unit.Time {
	if c.filledDays == 0 {
		return c.outside.Next()
	}
	return min(unit.Time(c.firstFilled())*c.dayLength, c.outside.Next())
}

// Earliest returns the time of the earliest event, or [Never]. If that is before bound, it may return the time of any
// event before bound, which spares it a look at the others.
func (c *Calendar) Earliest(bound unit.Time) unit.Time {
	earliest := c.outside.Next()
	if c.filledDays > 0 {
		for events := range c.wheel[c.firstFilled()%calendarDays].Chunks {
			for i := 0; i < len(events) && earliest >= bound; i++ {
				earliest = min(earliest, events[i].At)
			}
		}
	}
	return earliest
}

// Take removes and returns the events before end, which must all lie in the day of the instant before end. The caller
// gives them back to [Calendar.Recycle] when it has read them.
func (c *Calendar) Take(end unit.Time) (due Day) {
	day := c.dayOf(end - 1)
	if c.filledDays == 0 || day > c.today {
		c.today = day
	}
	if day == c.today {
		due = c.detach(day % calendarDays)
	}
	if due.events > 0 && end != unit.Time(day+1)*c.dayLength || c.outside.Next() < end {
		return c.takeExactly(due, end)
	}
	return due
}

// takeExactly is the rest of Take for a day that ends after end, or has events outside the wheel.
func (c *Calendar) takeExactly(due Day, end unit.Time) Day {
	if end != c.EndOfDay(end-1) {
		due = c.putBackFrom(due, end)
	}
	for c.outside.Next() < end {
		e := c.outside.Pop()
		c.outsideKinds[e.Kind()]--
		c.append(&due, e)
	}
	return due
}

// detach takes the day at a place out of the wheel.
func (c *Calendar) detach(place uint64) Day {
	d := c.wheel[place]
	if d.events > 0 {
		c.wheel[place] = Day{}
		c.markEmpty(place)
	}
	return d
}

// markEmpty notes that the day at a place has lost its last event.
func (c *Calendar) markEmpty(place uint64) {
	c.filled[place/64] &^= 1 << (place % 64)
	c.filledDays--
}

// putBackFrom adds the events of a detached day again, except for those before end, which it returns.
func (c *Calendar) putBackFrom(d Day, end unit.Time) (due Day) {
	for events := range d.Chunks {
		for _, e := range events {
			if e.At < end {
				c.append(&due, e)
			} else {
				c.Add(e)
			}
		}
	}
	c.Recycle(d)
	return due
}

// PutBack undoes [Calendar.Take].
func (c *Calendar) PutBack(d Day) { c.putBackFrom(d, 0) }

// Recycle frees the room of a day that was taken.
func (c *Calendar) Recycle(d Day) {
	for next := d.newest; next != nil; {
		freed := next
		next, freed.older, c.spare = freed.older, c.spare, freed
	}
}

// Drain removes all events, and appends them to a slice in no order.
func (c *Calendar) Drain(to []Event) []Event {
	for c.filledDays > 0 {
		d := c.detach(c.firstFilled() % calendarDays)
		for events := range d.Chunks {
			to = append(to, events...)
		}
		c.Recycle(d)
	}
	if len(c.outside) > 0 {
		to, c.outside, c.outsideKinds = append(to, c.outside...), c.outside[:0], [Kinds]int{}
	}
	return to
}

// filledPlaces yields the places in the wheel that have events, from today's on. The caller may empty and refill the
// place that it is given.
func (c *Calendar) filledPlaces(yield func(uint64) bool) {
	for day, left := c.today, c.filledDays; left > 0; left-- {
		day = c.firstFilledFrom(day)
		if !yield(day % calendarDays) {
			return
		}
		day++
	}
}

// hasOutside reports whether any event beyond the wheel is of the given kinds.
func (c *Calendar) hasOutside(kinds KindSet) bool {
	for kind := 0; kind < Kinds && len(c.outside) > 0; kind++ {
		if kinds>>kind&1 != 0 && c.outsideKinds[kind] > 0 {
			return true
		}
	}
	return false
}

// Chunks yields all events of some kinds, and perhaps others, some at a time and in no order.
func (c *Calendar) Chunks(kinds KindSet) iter.Seq[[]Event] {
	return func(yield func([]Event) bool) {
		for place := range c.filledPlaces {
			for events := range c.wheel[place].Chunks {
				if !yield(events) {
					return
				}
			}
		}
		if c.hasOutside(kinds) {
			yield(c.outside)
		}
	}
}

// Remove removes the events for which takes reports true. It calls that once for each event of the given kinds.
func (c *Calendar) Remove(kinds KindSet, takes func(*Event) bool) {
	for place := range c.filledPlaces {
		d := &c.wheel[place]
		// From the newest event to the oldest, so that the one which fills a hole has been asked about.
		for at, count := d.newest, int((d.events-1)%chunkEvents+1); at != nil; count = chunkEvents {
			events := at.events[:count]
			at = at.older
			for i := len(events) - 1; i >= 0; i-- {
				if e := &events[i]; kinds>>e.Kind()&1 != 0 && takes(e) {
					*e = c.shorten(d)
				}
			}
		}
		if d.events == 0 {
			c.markEmpty(place)
		}
	}
	if c.hasOutside(kinds) {
		// The heap is built again in its own room, and never reaches an event that has yet to be read.
		outside := c.outside
		c.outside, c.outsideKinds = outside[:0], [Kinds]int{}
		for i := range outside {
			if e := &outside[i]; kinds>>e.Kind()&1 == 0 || !takes(e) {
				c.addOutside(*e)
			}
		}
	}
}

// shorten removes and returns the newest event of a day.
func (c *Calendar) shorten(d *Day) Event {
	d.events--
	last := d.newest
	if d.events%chunkEvents == 0 {
		d.newest, last.older, c.spare = last.older, c.spare, last
	}
	return last.events[d.events%chunkEvents]
}
