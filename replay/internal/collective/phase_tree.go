package collective

// The phases in this file are Open MPI's broadcasts and reductions along a tree. The vector goes in
// segments, or whole, and a rank keeps two receives posted.

// treeBroadcast sends each segment to all of a rank's children at once, and the next segment when those sends have
// completed. Each segment takes two steps: one to receive it, and one to send it.
func treeBroadcast(t tree) phase {
	return func(s *Schedule, k int) bool {
		if k == 0 {
			s.findNode(t)
		}
		segment, segments := k/2, s.segments(s.bytes)
		if k%2 == 0 {
			s.awaitSegment(segment, segments)
			return true
		}
		for _, child := range s.node.children {
			s.isend(child, segment, s.segmentBytes(s.bytes, segment))
		}
		return segment+1 < segments
	}
}

// awaitSegment waits for a segment from the parent, and posts the receive for the next segment ahead. It does nothing
// at the root.
func (s *Schedule) awaitSegment(segment, segments int) {
	if s.node.parent == noParent {
		return
	}
	if segment == 0 {
		s.postAhead(0)
	}
	if segment+1 < segments {
		s.postAhead(segment + 1)
	}
	s.await(segment)
}

// treeReduce receives each segment from one child after another, and then sends it to the parent.
func treeReduce(t tree) phase {
	return func(s *Schedule, k int) bool {
		if k == 0 {
			s.findNode(t)
		}
		parent, children, segments := s.node.parent, s.node.children, s.segments(s.bytes)
		if len(children) == 0 {
			s.send(parent, k*s.n+s.me, s.segmentBytes(s.bytes, k))
			return k+1 < segments
		}
		// Receive i is for segment i/width from child i%width. Step 2i posts it and waits for receive i-1. If that
		// completes a segment, step 2i+1 sends the segment to the parent.
		width := len(children)
		label := func(i int) int { return i/width*s.n + children[i%width] }
		i, receives := k/2, segments*width
		if k%2 == 0 {
			if i < receives {
				s.postAhead(label(i))
			}
			if i > 0 {
				s.await(label(i - 1))
			}
			return true
		}
		if i > 0 && i%width == 0 && parent != noParent {
			segment := i/width - 1
			s.send(parent, segment*s.n+s.me, s.segmentBytes(s.bytes, segment))
		}
		return i < receives
	}
}

// halfFor returns the size of the half of the vector that a split binary tree sends to a rank. Odd ranks get the first
// half, which may be one element longer, and even ranks the second.
func (s *Schedule) halfFor(rank int) int64 {
	half := 1 - rank%2
	return s.element * pieces(s.elements(), 2, half, half+1)
}

// splitTreeBroadcast sends one half of the vector down each side of a binary tree, to one child at a time. A leaf
// posts one receive at a time.
func splitTreeBroadcast(s *Schedule, k int) bool {
	const stepsPerSegment = 3 // to receive, and to send to each child
	if k == 0 {
		s.findNode(binary)
	}
	children, segments := s.node.children, s.segments(s.halfFor(max(s.me, 1)))
	segment, turn := k/stepsPerSegment, k%stepsPerSegment
	switch {
	case turn == 0 && len(children) == 0:
		s.post(segment, 1)
	case turn == 0:
		s.awaitSegment(segment, segments)
	case turn <= len(children):
		child := children[turn-1]
		if half := s.halfFor(child); segment < s.segments(half) {
			s.send(child, segment, s.segmentBytes(half, segment))
		}
	}
	return k+1 < segments*stepsPerSegment
}

// swapHalves ends the split binary tree's broadcast: each odd rank swaps its half with the next rank. If the last rank
// is odd, it has no such partner, and the root sends it the second half.
func swapHalves(s *Schedule, _ int) bool {
	switch {
	case s.n%2 == 0 && (s.me == 0 || s.me == s.n-1):
		s.transfer(0, s.n-1, 0, s.halfFor(0))
	case s.me%2 == 1:
		s.sendrecv(s.me+1, 0, s.halfFor(s.me))
	case s.me > 0:
		s.sendrecv(s.me-1, 0, s.halfFor(s.me))
	}
	return false
}
