package lower

import (
	"slices"

	"github.com/vefkit/vefkit/vef/convert/internal/clockheap"
)

// looseRequests holds the receives and background collectives that no Wait names, for a WaitAll or a WaitAny.
type looseRequests struct {
	// list has them oldest first, and nil where a WaitAny has taken one. All before first are nil.
	list         []*receive
	first, count int
	// completed holds those that have their message, by its clock and then by their place. It is kept only while
	// ordered is set, which is from a WaitAny to the next WaitAll.
	completed clockheap.Heap[*receive]
	ordered   bool
}

func (q *looseRequests) add(w *receive) {
	q.list, w.place = append(q.list, w), len(q.list)
	q.count++
	q.noteCompleted(w)
}

func (q *looseRequests) has(w *receive) bool { return w.place < len(q.list) && q.list[w.place] == w }

// noteCompleted must be called when a request gets its message.
func (q *looseRequests) noteCompleted(w *receive) {
	if q.ordered && w.message != nil && q.has(w) {
		q.completed.Push(w.message.clock, int64(w.place), w)
	}
}

// replace puts a request that has no message in the place of one that q has.
func (q *looseRequests) replace(w, with *receive) { q.list[w.place], with.place = with, w.place }

// takeAll removes and returns the requests, oldest first.
func (q *looseRequests) takeAll() []*receive {
	all := slices.DeleteFunc(q.list, func(w *receive) bool { return w == nil })
	*q = looseRequests{}
	return all
}

// takeAny removes the request whose message was first or, if none has one, the oldest. There must be a request.
func (q *looseRequests) takeAny() *receive {
	if !q.ordered || len(q.list) > 2*q.count+16 {
		all := q.takeAll()
		q.list, q.ordered = all[:0], true
		for _, w := range all {
			q.add(w)
		}
	}
	for q.list[q.first] == nil {
		q.first++
	}
	w := q.list[q.first]
	if len(q.completed) > 0 {
		w = q.completed.Pop()
	}
	q.list[w.place] = nil
	q.count--
	return w
}
