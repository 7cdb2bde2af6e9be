// Package cycle finds a cycle in a directed graph.
package cycle

import (
	"cmp"
	"maps"
	"slices"
)

// Find returns the nodes of a cycle, starting from its lowest node, or nil if there is none. No shorter cycle passes
// through the node at which it was found. next holds each node's successors, and the result depends on their order.
func Find[Node cmp.Ordered](next map[Node][]Node) []Node {
	onPath, done := map[Node]bool{}, map[Node]bool{}
	var search func(Node) []Node
	search = func(node Node) (found []Node) {
		if onPath[node] {
			return shortest(next, node)
		}
		onPath[node] = true
		for i := 0; found == nil && !done[node] && i < len(next[node]); i++ {
			found = search(next[node][i])
		}
		onPath[node], done[node] = false, true
		return found
	}
	for _, node := range slices.Sorted(maps.Keys(next)) {
		if found := search(node); found != nil {
			lowest := slices.Index(found, slices.Min(found))
			return slices.Concat(found[lowest:], found[:lowest])
		}
	}
	return nil
}

// shortest returns the shortest cycle through start, by a breadth-first search. start must lie on a cycle.
func shortest[Node cmp.Ordered](next map[Node][]Node, start Node) []Node {
	before := map[Node]Node{}
	for queue := []Node{start}; ; queue = queue[1:] {
		for _, node := range next[queue[0]] {
			if _, seen := before[node]; !seen {
				before[node], queue = queue[0], append(queue, node)
			}
		}
		if _, closed := before[start]; closed {
			break
		}
	}
	found := []Node{start}
	for node := before[start]; node != start; node = before[node] {
		found = append(found, node)
	}
	slices.Reverse(found)
	return found
}
