package collective

import "math/bits"

// A node is a rank's place in a tree.
type node struct {
	parent   int // noParent at the root
	children []int
}

const noParent = -1

// A tree is the shape of a tree over n ranks. It returns a rank's parent, and appends the rank's children in the order
// in which the rank serves them. The shapes are Open MPI's. All but inOrderBinary have rank 0 as their root.
type tree func(n, rank int, children []int) (parent int, _ []int)

// findNode sets s.node to this rank's place in a tree.
func (s *Schedule) findNode(t tree) {
	s.node.parent, s.node.children = t(s.n, s.me, s.node.children[:0])
}

// chains returns the tree in which the given number of chains of consecutive ranks hang from the root, the longer
// chains first. A single chain is a pipeline.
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

// binary is the binary tree that fills its levels in rank order. The first children of a level's ranks come before all
// their second children, so the odd ranks are under rank 1 and the even ranks under rank 2.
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

// inOrderBinary is the binary tree in which each subtree is a range of ranks, with the last rank of the range at its
// top. Its root is rank n-1.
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

// interleavedBinomial is the binomial tree whose subtrees interleave: a rank's parent is the rank with its highest set
// bit cleared.
func interleavedBinomial(n, rank int, children []int) (int, []int) {
	for distance := 1 << bits.Len(uint(rank)); rank+distance < n; distance *= 2 {
		children = append(children, rank+distance)
	}
	if rank == 0 {
		return noParent, children
	}
	return rank - floorPowerOfTwo(rank), children
}

// rangeBinomial is the binomial tree in which each subtree is a range of ranks: a rank's parent is the rank with its
// lowest set bit cleared.
func rangeBinomial(n, rank int, children []int) (int, []int) {
	for distance := 1; rank&distance == 0 && rank+distance < n; distance *= 2 {
		children = append(children, rank+distance)
	}
	if rank == 0 {
		return noParent, children
	}
	return rank & (rank - 1), children
}

// fourNomial is the k-nomial tree with Open MPI's radix of 4. A rank's parent is the rank with its lowest non-zero
// digit in base 4 cleared. The largest subtrees come first.
func fourNomial(n, rank int, children []int) (int, []int) {
	const radix = 4
	span := 1 // becomes the number of ranks that the rank's subtree could hold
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
