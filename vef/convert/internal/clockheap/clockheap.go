// Package clockheap is the queue by which the converters take ranks, nodes and messages in the order of their clocks.
package clockheap

// A Heap is a min-heap ordered by Clock, with ties broken by Order. Its entries hold both keys, so that
// comparing them touches no other memory.
type Heap[T any] []Entry[T]

// An Entry is an item with its keys. A Heap has the least entry at index 0.
type Entry[T any] struct {
	Clock, Order int64
	Item         T
}

func (e *Entry[T]) precedes(other *Entry[T]) bool {
	return e.Clock < other.Clock || e.Clock == other.Clock && e.Order < other.Order
}

// Push adds an item with its keys.
func (a *Heap[T]) Push(clock, order int64, item T) {
	e := Entry[T]{clock, order, item}
	h := append(*a, e)
	i := len(h) - 1
	for ; i > 0 && e.precedes(&h[(i-1)/2]); i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i], *a = e, h
}

// Pop removes the least entry and returns its item. The heap must not be empty.
func (a *Heap[T]) Pop() T {
	h := *a
	first, last, i := h[0].Item, h[len(h)-1], 0
	for child := 1; child < len(h)-1; i, child = child, 2*child+1 {
		if child+1 < len(h)-1 && h[child+1].precedes(&h[child]) {
			child++
		}
		if !h[child].precedes(&last) {
			break
		}
		h[i] = h[child]
	}
	h[i], *a = last, h[:len(h)-1]
	return first
}
