package collective

import "math/bits"

// The phases in this file are reduce-scatters by recursive halving on the core, and their reverses. They
// follow Rabenseifner, "Optimization of Collective Reduction Operations" (2004).

// A remainder returns the bytes that a corner keeps after so many halvings with its nearest partners.
type remainder func(s *Schedule, corner, halvings int) int64

// mirror reverses the lowest bits of a corner, and drops the others.
func mirror(corner, width int) int { return int(bits.Reverse(uint(corner)) >> (bits.UintSize - width)) }

// keptOf is for data that has been cut beforehand into a piece for each corner. Bit i of a corner says
// which half it keeps in halving i, so it ends with the piece of its mirror image.
func keptOf(size measure) remainder {
	return func(s *Schedule, corner, halvings int) int64 {
		width := s.core() >> halvings
		lo := mirror(corner, halvings) * width
		return size(s, lo, lo+width)
	}
}

// coreChunks cuts the vector into a piece for each corner.
func coreChunks(s *Schedule, lo, hi int) int64 {
	return s.element * pieces(s.elements(), s.core(), lo, hi)
}

// keptByBisection cuts what is left in two each time, and gives an odd element to the higher corner.
func keptByBisection(s *Schedule, corner, halvings int) int64 {
	elements := s.elements()
	for i := range halvings {
		elements = (elements + int64(corner>>i&1)) / 2
	}
	return elements * s.element
}

// halveNearestFirst gives away half of what is left in each step, so the largest piece goes to the
// nearest corner. It reduces the half that it receives.
func halveNearestFirst(f fold, kept remainder) phase {
	return reducing(func(s *Schedule, k int) bool {
		corner, inCore := f.cornerOf(s, s.me)
		if !inCore {
			return false
		}
		partner := corner ^ 1<<k
		s.exchange(f.rankAt(s, partner), k, kept(s, partner, k+1))
		return k+1 < s.dimensions()
	})
}

// undoHalving is the allgather that retraces halveNearestFirst.
func undoHalving(f fold, kept remainder) phase {
	return func(s *Schedule, k int) bool {
		corner, inCore := f.cornerOf(s, s.me)
		if !inCore {
			return false
		}
		bit := s.dimensions() - 1 - k
		s.exchange(f.rankAt(s, corner^1<<bit), k, kept(s, corner, bit+1))
		return bit > 0
	}
}

// gatherHalves retraces halveNearestFirst towards the root alone. A root outside the core first takes
// over corner 0 and its piece.
func gatherHalves(f fold, kept remainder) phase {
	return func(s *Schedule, k int) bool {
		target, rootInCore := f.cornerOf(s, s.root)
		if !rootInCore {
			target = 0
		}
		if k == 0 {
			s.handOver(f.rankAt(s, target), s.root, k, kept(s, target, s.dimensions()))
			return true
		}
		corner, inCore := f.cornerOf(s, s.me)
		if s.me == s.root {
			corner = target
		} else if !inCore || corner == target {
			return false
		}
		bit := s.dimensions() - k
		partner := corner ^ 1<<bit
		switch {
		case corner>>bit == target>>bit:
			s.post(k, 1)
			return bit > 0
		case partner == target:
			s.send(s.root, k, kept(s, corner, bit+1))
		default:
			s.send(f.rankAt(s, partner), k, kept(s, corner, bit+1))
		}
		return false
	}
}

// halveFurthestFirst is the halving of a reduce-scatter, under evenOut. It leaves each corner with its own
// block and its mate's.
func halveFurthestFirst(s *Schedule, k int) bool {
	corner, inCore := evenOut.cornerOf(s, s.me)
	if !inCore {
		return false
	}
	distance := s.core() >> (k + 1)
	kept := corner &^ (distance - 1)
	given := kept ^ distance
	s.receive(k, blocksOfPairs(s, kept, kept+distance))
	s.sendBeside(evenOut.rankAt(s, corner^distance), k, blocksOfPairs(s, given, given+distance))
	return distance > 1
}

// swapWithMirror ends a butterfly. After halveNearestFirst under evenOut, each corner sends the blocks that
// it holds to their owners: first to the mate of its mirror image, and then to the image itself.
func swapWithMirror(s *Schedule, k int) bool {
	corner, inCore := evenOut.cornerOf(s, s.me)
	if !inCore {
		s.post(0, 1)
		return false
	}
	image := mirror(corner, s.dimensions())
	owner := evenOut.rankAt(s, image)
	switch {
	case k == 0 && image < s.n-s.core():
		s.send(owner-1, k, blocks(s, owner-1, owner))
	case k == 1 && image != corner:
		s.exchange(owner, k, blocks(s, owner, owner+1))
	}
	return k == 0
}
