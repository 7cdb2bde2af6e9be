package sim

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/vefkit/vefkit/netmodel/unit"
)

const (
	// fewEvents is the most events that are sorted by insertion alone.
	fewEvents = 8
	// timeSlices is how finely the counting sort divides a window.
	timeSlices = 256
	// longestInsertion is how many places an event may move by insertion. Beyond that a general method takes over,
	// whose time does not grow with the square of the events.
	longestInsertion = 24
)

// A Sorter turns the events of one window into a batch: node by node, and those of one node in their order. It sorts by
// counting, first by slices of time and then by node, which leaves little for insertion to do.
type Sorter struct {
	places        []uint32  // by node: a count of events, and then the next place for one; 0 between calls
	nodes         []uint32  // those that have an event
	disordered    []uint32  // those whose events insertion has given up on; may repeat
	chunks        [][]Event // those of the day that is being sorted
	byTime, batch []Event
}

// NewSorter returns a Sorter for the events of nodes with numbers below the given one.
func NewSorter(nodes int) Sorter {
	return Sorter{places: make([]uint32, nodes), batch: make([]Event, 2*fewEvents)}
}

// Following returns the entry after an event in a batch. The events of each node are followed by an end mark, whose
// time is [Never], so there always is one. It must not be called for the batch's last end mark.
func (e *Event) Following() *Event { return (*Event)(unsafe.Add(unsafe.Pointer(e), unsafe.Sizeof(*e))) }

// preceding is the reverse of Following, for an event that is not the first of its slice.
func (e *Event) preceding() *Event {
	return (*Event)(unsafe.Add(unsafe.Pointer(e), -int(unsafe.Sizeof(*e))))
}

// LiesBefore reports whether an entry of a batch comes before another.
func (e *Event) LiesBefore(other *Event) bool {
	return uintptr(unsafe.Pointer(e)) < uintptr(unsafe.Pointer(other))
}

// Sort returns the batch for events whose times lie in [start, end). It is valid until the next call.
func (s *Sorter) Sort(due Day, start, end unit.Time) []Event {
	switch count := due.Len(); {
	case count == 1:
		batch := s.batch[:2]
		batch[0], batch[1].At = due.newest.events[0], Never
		return batch
	case count <= fewEvents:
		return s.sortFew(due.newest.events[:count])
	}
	return s.sortMany(due, start, end)
}

func (s *Sorter) sortMany(due Day, start, end unit.Time) []Event {
	count := due.Len()
	if count >= len(s.nodes) {
		s.nodes = make([]uint32, 2*count)
	}
	byTime := slicing{start: start, scale: unit.Time((timeSlices<<32 - 1) >> bits.Len64(uint64(end-start-1)))}
	nodes := s.count(due, &byTime)
	if room := 1 + count + len(nodes); room > len(s.batch) {
		s.batch = make([]Event, 2*room)
	}
	s.assignPlaces(nodes)
	if 2*count < 3*len(nodes) { // most nodes have one event, so little is left to order
		for events := range due.Chunks {
			s.placeByNode(events)
		}
	} else {
		s.placeByNode(s.sortByTime(count, &byTime))
	}
	s.sortDisordered()
	places, batch := s.places, s.batch
	for _, node := range nodes {
		batch[places[node]].At, places[node] = Never, 0
	}
	return batch[1 : 1+count+len(nodes)]
}

// sortFew is Sort for a few events.
func (s *Sorter) sortFew(events []Event) []Event {
	batch, used := (*[2 * fewEvents]Event)(s.batch), 0
	for i := range events {
		e, place := &events[i], 0
		for place < used && batch[place].Node != e.Node {
			place++
		}
		if place == used {
			batch[used], batch[used+1].At, batch[used+1].Node = *e, Never, e.Node
			used += 2
			continue
		}
		for batch[place].Precedes(*e) {
			place++
		}
		for k := used; k > place; k-- {
			batch[k] = batch[k-1]
		}
		batch[place] = *e
		used++
	}
	return batch[:used]
}

// A slicing divides a window into timeSlices.
type slicing struct {
	places       [timeSlices]uint32 // by slice: a count of events, and then the next place for one
	start, scale unit.Time
}

// count counts each node's events in places, and each slice's in byTime. It returns the nodes that have any. If there
// are many, they are in the order of their numbers, and so of their state in memory.
func (s *Sorter) count(due Day, byTime *slicing) []uint32 {
	places, nodes, found := s.places, s.nodes, 0
	s.chunks = s.chunks[:0]
	for events := range due.Chunks {
		s.chunks = append(s.chunks, events)
	}
	if 16*due.Len() < len(places) {
		for _, events := range s.chunks {
			for i := range events {
				nodes[found] = events[i].Node
				found += int((places[events[i].Node] - 1) >> 31)
				countEvents(events[i:i+1], places, byTime)
			}
		}
		return nodes[:found]
	}
	for _, events := range s.chunks {
		countEvents(events, places, byTime)
	}
	for node, count := range places {
		nodes[found] = uint32(node)
		found += int(-count >> 31)
	}
	return nodes[:found]
}

func countEvents(events []Event, places []uint32, byTime *slicing) {
	start, scale := byTime.start, byTime.scale
	for i := range events {
		places[events[i].Node]++
		byTime.places[uint8((events[i].At-start)*scale>>32)]++
	}
}

// assignPlaces replaces the count of each of the nodes by the place of its first event. The entry before that, which
// will be the previous node's end mark, precedes every event, and so stops any insertion.
func (s *Sorter) assignPlaces(nodes []uint32) {
	places, batch := s.places, s.batch
	var mark uint32
	for _, node := range nodes {
		batch[mark] = Event{Node: ^node}
		places[node], mark = mark+1, mark+1+places[node]
	}
}

// sortByTime returns the events that have been counted, in the order of their slices.
func (s *Sorter) sortByTime(count int, byTime *slicing) []Event {
	if count > len(s.byTime) {
		s.byTime = make([]Event, len(s.nodes))
	}
	var next uint32
	for i, count := range &byTime.places {
		byTime.places[i], next = next, next+count
	}
	for _, events := range slices.Backward(s.chunks) { // oldest first, since ties are mostly added in their order
		placeBySlice(events, &byTime.places, byTime.start, byTime.scale, s.byTime)
	}
	return s.byTime[:count]
}

// placeBySlice is a function of its own so that all its values stay in registers.
//
//go:noinline
func placeBySlice(events []Event, places *[timeSlices]uint32, start, scale unit.Time, to []Event) {
	for e, last := &events[0], &events[len(events)-1]; ; e = e.Following() {
		place := &places[uint8((e.At-start)*scale>>32)]
		index := *place
		*place, to[index] = index+1, *e
		if e == last {
			return
		}
	}
}

// placeByNode puts each event behind those of its node so far, or among them by insertion.
func (s *Sorter) placeByNode(events []Event) {
	for len(events) > 0 {
		done := placeInOrder(events, s.places, s.batch)
		if done < len(events) {
			s.insert(events[done])
			done++
		}
		events = events[done:]
	}
}

// placeInOrder places events until one belongs before the last of its node, and returns how many it has placed.
func placeInOrder(events []Event, places []uint32, batch []Event) int {
	e := &events[0]
	for done := 0; ; e = e.Following() {
		index := places[e.Node]
		last := &batch[index-1]
		if last.At >= e.At && (last.At > e.At || last.Key > e.Key) {
			return done
		}
		places[e.Node], *last.Following() = index+1, *e
		done++
		if done == len(events) {
			return done
		}
	}
}

func (s *Sorter) insert(e Event) {
	last := s.places[e.Node]
	s.places[e.Node]++
	place := last
	for ; e.Precedes(s.batch[place-1]); place-- {
		if last-place == longestInsertion {
			s.disordered = append(s.disordered, e.Node)
			break
		}
		s.batch[place] = s.batch[place-1]
	}
	s.batch[place] = e
}

// sortDisordered sorts the events of the nodes on which insert has given up.
func (s *Sorter) sortDisordered() {
	if len(s.disordered) == 0 {
		return
	}
	slices.Sort(s.disordered)
	for _, node := range slices.Compact(s.disordered) {
		first := s.places[node]
		for s.batch[first-1].Node == node {
			first--
		}
		slices.SortFunc(s.batch[first:s.places[node]], Event.Compare)
	}
	s.disordered = s.disordered[:0]
}
