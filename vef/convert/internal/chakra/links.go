package chakra

import (
	"cmp"
	"fmt"
	"slices"
)

// link turns the ids in the nodes' dependencies into indexes. They may point forward in the file.
func (f *file) link(ids []uint64) error {
	indexes := make(map[uint64]int32, len(f.nodes))
	for i, n := range f.nodes {
		if _, again := indexes[n.id]; again {
			return fmt.Errorf("%s has two nodes with the id %d: give each its own", f.Path, n.id)
		}
		indexes[n.id] = int32(i)
	}
	isCall := func(id uint64) bool {
		index, ok := indexes[id]
		return ok && f.nodes[index].op != nil
	}
	var producers map[int]int32
	if !slices.ContainsFunc(ids, isCall) {
		producers = f.producers()
	}
	f.lacksWaits, f.deps = len(producers) > 0, make([]int32, 0, len(ids)+len(producers))
	start := int32(0)
	for i := range f.nodes {
		n := &f.nodes[i]
		for _, id := range ids[start:n.endOfDeps] {
			if index, ok := indexes[id]; ok {
				f.deps = append(f.deps, index)
			} else {
				f.dangling++
			}
		}
		if producer, ok := producers[i]; ok {
			f.deps = append(f.deps, producer)
		}
		start, n.endOfDeps = n.endOfDeps, int32(len(f.deps))
	}
	return nil
}

// producers returns, for the index of each collective's kernel, that of the last computing kernel with a lower id.
// Chakra's converter loses the dependencies between streams, but PyTorch makes a collective wait for the computation
// that was launched before it, and the ids follow the launches.
func (f *file) producers() map[int]int32 {
	var kernels []int
	for i, n := range f.nodes {
		if n.isKernel && (n.durationPS > 0 || n.op != nil) {
			kernels = append(kernels, i)
		}
	}
	slices.SortFunc(kernels, func(a, b int) int { return cmp.Compare(f.nodes[a].id, f.nodes[b].id) })
	producers, last := map[int]int32{}, -1
	for _, i := range kernels {
		if f.nodes[i].op == nil {
			last = i
		} else if last >= 0 {
			producers[i] = int32(last)
		}
	}
	return producers
}
