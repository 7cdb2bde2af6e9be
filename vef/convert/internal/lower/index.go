package lower

import (
	"slices"

	"github.com/vefkit/vefkit/vef/convert/internal/clockheap"
)

// A shape says which parts of a receive's channel are wildcards. A channel has at most one pattern of each shape that
// covers it, so whatever is filed under those patterns can be found without a search.
type shape uint8

const (
	anyComm shape = 1 << iota
	anySource
	anyTag
)

// wildShapes are the shapes of the patterns that are [channel.isWild].
var wildShapes = [...]shape{
	anySource, anyTag, anySource | anyTag, anyComm | anySource, anyComm | anyTag, anyComm | anySource | anyTag,
}

func (c channel) shape() (s shape) {
	if c.comm == nil {
		s |= anyComm
	}
	if c.source == Any {
		s |= anySource
	}
	if c.tag == Any {
		s |= anyTag
	}
	return s
}

// pattern returns the pattern of a shape that covers c, if there is one.
func (s shape) pattern(c channel) (pattern channel, ok bool) {
	ok = s&anyTag == 0 || c.tag >= Any
	if s&anyComm != 0 {
		c.comm = nil
	}
	if s&anySource != 0 {
		c.source = Any
	}
	if s&anyTag != 0 {
		c.tag = Any
	}
	return c, ok
}

// An index files items under the pattern of one shape that covers their channel, in a heap for each pattern. An item
// that is no longer wanted stays until a search meets it, or until the whole index is dropped.
type index[T any] struct {
	shape    shape
	filtered bool // it holds only some kind of item, which its owner defines
	heaps    map[channel]clockheap.Heap[T]
	added    int // since it was built
}

// add files an item. Those with the least key are found first.
func (x *index[T]) add(c channel, key int64, item T) {
	if pattern, ok := x.shape.pattern(c); ok {
		heap := x.heaps[pattern]
		heap.Push(key, 0, item)
		x.heaps[pattern] = heap
		x.added++
	}
}

// first returns the first item under a pattern that is current and wanted. It removes those before it that are not
// current.
func (x *index[T]) first(pattern channel, current, wanted func(T) bool) (item T, found bool) {
	heap := x.heaps[pattern]
	var unwanted []clockheap.Entry[T]
	for len(heap) > 0 {
		top := heap[0]
		if current(top.Item) {
			if wanted(top.Item) {
				item, found = top.Item, true
				break
			}
			unwanted = append(unwanted, top)
		}
		heap.Pop()
	}
	for _, e := range unwanted {
		heap.Push(e.Clock, e.Order, e.Item)
	}
	if len(heap) == 0 {
		delete(x.heaps, pattern)
	} else {
		x.heaps[pattern] = heap
	}
	return item, found
}

// indexes holds the indexes of one collection. Each is built when a search first needs it, so a program without
// wildcards has none.
type indexes[T any] []*index[T]

// of returns an index. If there is none yet, fill must add all items of the collection to the new one.
func (all *indexes[T]) of(s shape, filtered bool, fill func(*index[T])) *index[T] {
	for _, x := range *all {
		if x.shape == s && x.filtered == filtered {
			return x
		}
	}
	x := &index[T]{shape: s, filtered: filtered, heaps: map[channel]clockheap.Heap[T]{}}
	fill(x)
	x.added, *all = 0, append(*all, x)
	return x
}

// dropStale drops the indexes that may be mostly stale, given the size of the collection. That bounds their memory,
// and the items added to each have paid for building it again.
func (all *indexes[T]) dropStale(size int) {
	*all = slices.DeleteFunc(*all, func(x *index[T]) bool { return x.added > 2*size+64 })
}
