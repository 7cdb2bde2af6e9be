package replay

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A sortKey has what orders nearly all rows of a table, by time, job and id, so that sorting seldom reads a row.
type sortKey struct {
	time unit.Time
	id   int64
	job  int32
	row  int32 // the row's index; set by sortRows
}

// A rowOrder is the order of one table's rows.
type rowOrder[Row any] struct {
	key func(*Row) sortKey
	tie func(a, b *Row) int // orders rows of equal keys; nil if there are none
}

var (
	messageOrder = rowOrder[Message]{
		key: func(m *Message) sortKey { return sortKey{time: m.Finish, job: int32(m.Job), id: m.ID} },
	}
	waitOrder = rowOrder[Wait]{
		key: func(w *Wait) sortKey { return sortKey{time: w.End, job: int32(w.Job), id: int64(w.Task)} },
	}
	visitOrder = rowOrder[pendingVisit]{
		key: func(v *pendingVisit) sortKey { return sortKey{time: v.made, job: int32(v.Job), id: int64(v.Task)} },
		tie: func(a, b *pendingVisit) int { return a.number - b.number },
	}
	collectiveOrder = rowOrder[Collective]{
		key: func(c *Collective) sortKey { return sortKey{time: c.Exit, job: int32(c.Job), id: c.ID} },
		tie: func(a, b *Collective) int { // A task and its agent may both take part.
			return cmp.Or(a.Task-b.Task, cmp.Compare(a.Entry, b.Entry), cmp.Compare(a.Bytes, b.Bytes))
		},
	}
)

// A rowSorter is the scratch space of sortRows.
type rowSorter struct {
	keys, sorted []sortKey
	ends         []int32 // by bucket
}

// sortRows sorts large structs cheaply. It deals their keys into buckets by time, sorts each bucket, and then moves
// each row once.
func sortRows[Row any](s *rowSorter, rows []Row, order rowOrder[Row]) {
	if len(rows) < 2 {
		return
	}
	s.keys = slices.Grow(s.keys[:0], len(rows))[:len(rows)]
	for i := range rows {
		s.keys[i] = order.key(&rows[i])
		s.keys[i].row = int32(i)
	}
	compare := func(a, b sortKey) int {
		switch {
		case a.time != b.time:
			return cmp.Compare(a.time, b.time)
		case a.job != b.job:
			return cmp.Compare(a.job, b.job)
		case a.id != b.id || order.tie == nil:
			return cmp.Compare(a.id, b.id)
		}
		return order.tie(&rows[a.row], &rows[b.row])
	}
	s.deal()
	var start int32
	for _, end := range s.ends {
		if end-start > 1 {
			slices.SortFunc(s.sorted[start:end], compare)
		}
		start = end
	}
	permute(rows, s.sorted)
}

// deal copies keys to sorted by a counting sort, into buckets of equal spans of time, and notes where each ends. There
// are about as many buckets as keys.
func (s *rowSorter) deal() {
	first, last := s.keys[0].time, s.keys[0].time
	for _, k := range s.keys {
		first, last = min(first, k.time), max(last, k.time)
	}
	span := uint64(last - first)
	shift := max(bits.Len64(span)-bits.Len(uint(len(s.keys))), 0)
	buckets := int(span>>shift) + 1
	s.sorted = slices.Grow(s.sorted[:0], len(s.keys))[:len(s.keys)]
	s.ends = slices.Grow(s.ends[:0], buckets)[:buckets]
	places := s.ends
	clear(places)
	for _, k := range s.keys {
		places[uint64(k.time-first)>>shift]++
	}
	var sum int32
	for i, count := range places {
		places[i], sum = sum, sum+count
	}
	for _, k := range s.keys {
		place := &places[uint64(k.time-first)>>shift]
		s.sorted[*place] = k
		*place++
	}
}

// permute moves the row that each key names to that key's index. It overwrites the keys.
func permute[Row any](rows []Row, keys []sortKey) {
	for start := range int32(len(rows)) {
		if keys[start].row == start {
			continue
		}
		first, i := rows[start], start
		for from := keys[i].row; from != start; i, from = from, keys[from].row { // follow one cycle
			rows[i] = rows[from]
			keys[i].row = i
		}
		rows[i], keys[i].row = first, i
	}
}
