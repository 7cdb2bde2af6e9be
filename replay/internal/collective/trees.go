package collective

import "math/bits"

// A node is a rank's place in a tree.
type node struct {
	parent   int // noParent at the root
	children []int
}

const noParent = -1

// A tree returns the parent of one of n ranks, and appends its children in the order in which it serves them.
// The trees are Open MPI's. All but inOrderBinary have rank 0 as their root.
type tree func(n, rank int, children []int) (parent int, _ []int)

func (s *Schedule) findNode(t tree) {
	s.node.parent, s.node.children = t(s.n, s.me, s.node.children[:0])
}

// chains hangs so many chains of consecutive ranks from the root, the longer ones first.
func chains(count int) tree {
	return func(n, rank int, children []int) (int, []int) {
		parent := noParent
		for chain := range min(count, n-1) {
			head, last := 1+int(pieces(int64(n-1), count, 0, chain)), int(pieces(int64(n-1), count, 0, chain+1))
			switch {
			case rank == 0:
				children = append(children, head)
			case rank == head:
				parent = 0
			case rank > head && rank <= last:
				parent = rank - 1
			}
			if rank >= head && rank < last {
				children = append(children, rank+1)
			}
		}
		return parent, children
	}
}

// binary fills its levels in rank order. The first children of a level's ranks come before all their
// second children, so odd ranks are under rank 1 and even ones under rank 2.
func binary(n, rank int, children []int) (int, []int) {
	width := floorPowerOfTwo(rank + 1) // of the rank's level, which begins at rank width-1
	for child := rank + width; child < n && child <= rank+2*width; child += width {
		children = append(children, child)
	}
	if rank == 0 {
		return noParent, children
	}
	return width/2 - 1 + (rank-(width-1))%(width/2), children
}

// inOrderBinary has a range of ranks in each subtree, and the last of the range at its top.
func inOrderBinary(n, rank int, children []int) (int, []int) {
	parent, lo, top := noParent, 0, n-1
	for {
		upper := lo + (top-lo+1)/2 // the first rank of the upper subtree
		if upper == top {
			upper = lo // two ranks make only one subtree
		}
		switch {
		case rank < upper:
			parent, top = top, upper-1
		case rank < top:
			parent, lo, top = top, upper, top-1
		default:
			if top > lo {
				children = append(children, top-1)
			}
			if upper > lo {
				children = append(children, upper-1)
			}
			return parent, children
		}
	}
}

// interleavedBinomial doubles the ranks that have the data with each level: a rank's parent lacks its highest bit.
func interleavedBinomial(n, rank int, children []int) (int, []int) {
	for distance := 1 << bits.Len(uint(rank)); rank+distance < n; distance *= 2 {
		children = append(children, rank+distance)
	}
	if rank == 0 {
		return noParent, children
	}
	return rank - floorPowerOfTwo(rank), children
}

// rangeBinomial has a range of ranks in each subtree: a rank's parent lacks its lowest bit.
func rangeBinomial(n, rank int, children []int) (int, []int) {
	for distance := 1; rank&distance == 0 && rank+distance < n; distance *= 2 {
		children = append(children, rank+distance)
	}
	if rank == 0 {
		return noParent, children
	}
	return rank & (rank - 1), children
}

// fourNomial is the k-nomial tree of Open MPI's radix, 4. A rank's parent lacks its lowest digit that is not 0.
// The largest subtrees come first.
func fourNomial(n, rank int, children []int) (int, []int) {
	const radix = 4
	span := 1 // of the rank's subtree
	for span < n && rank%(radix*span) == 0 {
		span *= radix
	}
	for distance := span / radix; distance > 0; distance /= radix {
		for child := rank + distance; child < min(rank+radix*distance, n); child += distance {
			children = append(children, child)
		}
	}
	if rank == 0 {
		return noParent, children
	}
	return rank - rank%(radix*span), children
}
