package sim

import (
	"math/bits"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

const (
	// fewEvents is the most events that are sorted by insertion alone.
	fewEvents = 12
	// timeSlices is how finely the counting sort divides a window.
	timeSlices = 256
	// longestInsertion is how many places an event may move by insertion before its node's events are sorted by a
	// general method, whose time does not grow with the square of the ties.
	longestInsertion = 24
	// noNode is the node of the event that ends a batch.
	noNode = 1<<32 - 1
)

// A Sorter turns the events of one window into a batch: node by node, and those of one node in their order. It sorts by
// counting, in loops that have no branch to mispredict.
type Sorter struct {
	places        []uint32 // by node: a count of events, and then the next place for one; 0 between calls
	nodes         []uint32 // those that have an event
	byTime, batch []Event
}

// NewSorter returns a Sorter for the events of nodes with numbers below the given one.
func NewSorter(nodes int) Sorter { return Sorter{places: make([]uint32, nodes)} }

// Sort returns the batch for events whose times lie in [start, end). An extra event of no node ends it. The batch is
// valid until the next call.
func (s *Sorter) Sort(due Day, start, end unit.Time) []Event {
	count := due.Len()
	if count >= cap(s.batch) {
		room := count + count/4 + fewEvents
		s.batch, s.byTime, s.nodes = make([]Event, room), make([]Event, room), make([]uint32, room)
	}
	batch := s.batch[:count+1]
	batch[count] = Event{At: Never, Node: noNode}
	if count <= fewEvents {
		sortFew(due, batch)
		return batch
	}
	nodes := s.countNodes(due)
	s.assignPlaces(nodes)
	if 2*count < 3*len(nodes) { // most nodes have one event, so little is left to order
		for events := range due.Chunks {
			s.placeByNode(events)
		}
	} else {
		s.placeByNode(s.sortByTime(due, start, end))
	}
	for _, node := range nodes {
		s.places[node] = 0
	}
	orderWithinNodes(batch[:count])
	return batch
}

func sortFew(due Day, batch []Event) {
	for events := range due.Chunks {
		for i, e := range events {
			for ; i > 0 && (e.Node < batch[i-1].Node || e.Node == batch[i-1].Node && e.Precedes(batch[i-1])); i-- {
				batch[i] = batch[i-1]
			}
			batch[i] = e
		}
	}
}

// countNodes counts each node's events in places, and returns the nodes that have any.
func (s *Sorter) countNodes(due Day) []uint32 {
	places, nodes, found := s.places, s.nodes, 0
	for events := range due.Chunks {
		for i := range events {
			node := events[i].Node
			nodes[found] = node
			found += int((places[node] - 1) >> 31)
			places[node]++
		}
	}
	return nodes[:found]
}

// assignPlaces replaces the count of each of the nodes by the place of its first event. If many nodes have events, they
// follow each other as their state does in memory.
func (s *Sorter) assignPlaces(nodes []uint32) {
	places := s.places
	if 8*len(nodes) > len(places) {
		all, found := nodes[:len(nodes)+1], 0
		for node, count := range places {
			all[found] = uint32(node)
			found += int(-count >> 31)
		}
	}
	var next uint32
	for _, node := range nodes {
		places[node], next = next, next+places[node]
	}
}

// sortByTime returns the events in the order of their slices of the window.
func (s *Sorter) sortByTime(due Day, start, end unit.Time) []Event {
	var places [timeSlices]uint32
	shift := uint(max(bits.Len64(uint64(end-start-1))-bits.Len(timeSlices-1), 0)) % 64
	for events := range due.Chunks {
		for i := range events {
			places[uint64(events[i].At-start)>>shift%timeSlices]++
		}
	}
	var next uint32
	for i, count := range &places {
		places[i], next = next, next+count
	}
	byTime := s.byTime[:due.Len()]
	for events := range due.Chunks {
		for i := range events {
			place := &places[uint64(events[i].At-start)>>shift%timeSlices]
			byTime[*place] = events[i]
			*place++
		}
	}
	return byTime
}

func (s *Sorter) placeByNode(events []Event) {
	places, batch := s.places, s.batch
	for i := range events {
		place := &places[events[i].Node]
		batch[*place] = events[i]
		*place++
	}
}

// orderWithinNodes finishes a batch in which each node's events lie together, and as a rule nearly in order.
func orderWithinNodes(batch []Event) {
	for i := 1; i < len(batch); i++ {
		before, e := &batch[i-1], &batch[i]
		if uint64(before.Node^e.Node)|uint64(before.At-e.At)>>63 == 0 && e.Precedes(*before) {
			i = moveBack(batch, i)
		}
	}
}

// moveBack puts event i in its place among the earlier events of its node. It returns the index up to which the batch is
// then in order.
func moveBack(batch []Event, i int) int {
	e, place := batch[i], i
	for ; place > 0 && batch[place-1].Node == e.Node && e.Precedes(batch[place-1]); place-- {
		batch[place] = batch[place-1]
	}
	batch[place] = e
	if i-place <= longestInsertion {
		return i
	}
	for place > 0 && batch[place-1].Node == e.Node {
		place--
	}
	for i+1 < len(batch) && batch[i+1].Node == e.Node {
		i++
	}
	slices.SortFunc(batch[place:i+1], Event.Compare)
	return i
}
