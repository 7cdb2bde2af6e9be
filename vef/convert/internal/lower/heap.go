package lower

// A clockHeap is a min-heap ordered by clock, with ties broken by order. Its entries hold both keys, so that
// comparing them touches no other memory.
type clockHeap[T any] []entry[T]

type entry[T any] struct {
	clock, order int64
	item         T
}

func (e *entry[T]) precedes(other *entry[T]) bool {
	return e.clock < other.clock || e.clock == other.clock && e.order < other.order
}

func (a *clockHeap[T]) push(clock, order int64, item T) {
	e := entry[T]{clock, order, item}
	h := append(*a, e)
	i := len(h) - 1
	for ; i > 0 && e.precedes(&h[(i-1)/2]); i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i], *a = e, h
}

func (a *clockHeap[T]) pop() T {
	h := *a
	first, last, i := h[0].item, h[len(h)-1], 0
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
