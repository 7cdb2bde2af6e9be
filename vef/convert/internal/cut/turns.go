package cut

import "container/heap"

// A turn is a strand's place in a queue.
type turn struct {
	order, tie int64
	strand     int
}

// turns is a min-heap by order, and then by tie.
type turns []turn

func (h *turns) push(t turn) {
	*h = append(*h, t)
	heap.Push(h, nil)
}

// pop removes the first turn, and returns its strand.
func (h *turns) pop() int {
	first := (*h)[0].strand
	heap.Pop(h)
	return first
}

func (h turns) Len() int      { return len(h) }
func (h turns) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h turns) Less(i, j int) bool {
	return h[i].order < h[j].order || h[i].order == h[j].order && h[i].tie < h[j].tie
}

// Push adds nothing and Pop returns nothing, because a turn passed as an interface value would be allocated.
func (h *turns) Push(any) {}
func (h *turns) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
