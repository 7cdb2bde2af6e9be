package collective

import "github.com/vefkit/vefkit/vef"

// mpich is MPICH 4.3 with its ch4 device, for built-in reductions. Its broadcasts cut at any byte.
var mpich = library{
	variants: mpichVariants,
	rule:     func(c shape) (string, int64) { return mpichRule(c), 0 },
	element: func(op vef.Op, bytes int64) int64 {
		if op == vef.Broadcast {
			return 1
		}
		return guessElement(bytes)
	},
	skipsEmptyCalls: true,
}

// mpichVariants has MPICH's forms of the algorithms, where they differ from the textbook's.
var mpichVariants = textbook.with(catalogue{
	vef.Broadcast: {
		ring:     inPhases(skippingEmpty(binomialDown(roundedChunks)), ringPass(roundedChunks, 0)),
		twoLevel: {compose: mpichBroadcastInTwoLevels},
	},
	vef.Reduce: {
		rabenseifner: inPhases(reducing(foldIn(oddOut, whole)), halveNearestFirst(oddOut, keptOf(cubeChunks)),
			gatherHalves(oddOut, keptOf(cubeChunks))).inRankOrder().withFallback(binomial, fewerElementsThanCube),
		twoLevel: {compose: mpichReduceInTwoLevels},
	},
	vef.Allreduce: {
		doubling: recursiveDoubling(evenOut),
		rabenseifner: rabenseifnerAllreduce(foldIn(evenOut, whole), evenOut, keptOf(cubeChunks)).
			withFallback(doubling, fewerElementsThanCube),
	},
	vef.Gather:  {linear: inPhases(skippingEmpty(fanIn(blocks))).inRankOrder()},
	vef.Scatter: {linear: inPhases(skippingEmpty(fanOut(blocks))).inRankOrder()},
	vef.Allgather: {
		doubling: inPhases(doubleDistances(lastOut, blocks)).withFallback(bruck, notPowerOfTwo),
		ring:     inPhases(mpichAllgatherRing()),
	},
	vef.Alltoall: {pairwise: inPhases(pairwiseXOR(evenBlock))},
})

// mpichRule returns the algorithm that MPICH chooses by default.
func mpichRule(c shape) string {
	switch size := c.size(); c.op {
	case vef.Broadcast:
		// The limits for two levels are exclusive, and those for one level inclusive.
		if c.hasLevels && (c.n < 8 || size < 12*kib || size < 512*kib && isPowerOfTwo(c.n)) {
			return twoLevel
		}
		long := pick(size <= 512*kib && isPowerOfTwo(c.n), scatterAllgather, ring)
		return pick(c.n < 8 || size <= 12*kib, binomial, long)
	case vef.Reduce:
		return pick(c.hasLevels, twoLevel, pick(size <= 2*kib, binomial, rabenseifner))
	case vef.Allreduce:
		return pick(c.hasLevels, twoLevel, pick(size <= 8, doubling, rabenseifner))
	case vef.Gather, vef.Scatter:
		return pick(c.shares == nil, binomial, linear)
	case vef.Allgather:
		if isPowerOfTwo(c.n) {
			return pick(c.total() < 512*kib, doubling, ring)
		}
		return pick(c.total() < 80*kib, bruck, ring)
	case vef.Barrier:
		return pick(c.hasLevels, twoLevel, dissemination)
	case vef.Alltoall:
		// Unequal totals can only have come from an alltoallv.
		if c.shares == nil {
			return pick(size <= 256 && c.n >= 8, bruck, pick(size <= 32*kib, windowed, pairwise))
		}
	case vef.ReduceScatter:
		return pick(c.total() < 512*kib, halving, pairwise)
	}
	return windowed // alltoallv
}

// mpichBroadcastInTwoLevels chooses between MPICH's two hierarchical broadcasts.
func mpichBroadcastInTwoLevels(s *Schedule, c shape, g group, number int) {
	if c.n < 8 || c.bytes < 12*kib {
		broadcastFromLeader(s, c, g, number)
	} else {
		broadcastInTwoLevels(s, c, g, number)
	}
}

// mpichReduceInTwoLevels chooses between MPICH's two hierarchical reductions.
func mpichReduceInTwoLevels(s *Schedule, c shape, g group, number int) {
	if c.bytes <= 2*kib {
		reduceInTwoLevels(s, c, g, number)
	} else {
		reduceToFirstRank(s, c, g, number)
	}
}

// mpichAllgatherRing returns MPICH's ring, which passes equal blocks whole and the blocks of an allgatherv in
// segments.
func mpichAllgatherRing() phase {
	equal := ringPass(blocks, 0)
	return func(s *Schedule, k int) bool {
		if s.shares == nil {
			return equal(s, k)
		}
		return ringPassInSegments(s, k)
	}
}
