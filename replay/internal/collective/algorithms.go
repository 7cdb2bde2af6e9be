package collective

import "github.com/vefkit/vefkit/vef"

// The algorithms' names, as the keys collectives.* and the collectives table spell them.
const (
	linear           = "linear"
	windowed         = "windowed-linear"
	synchronous      = "synchronous-linear"
	nonblocking      = "nonblocking-linear"
	pairwise         = "pairwise"
	binomial         = "binomial"
	kNomial          = "k-nomial"
	chain            = "chain"
	pipeline         = "pipeline"
	binaryTree       = "binary-tree"
	splitBinaryTree  = "split-binary-tree"
	inOrderTree      = "in-order-binary-tree"
	ring             = "ring"
	segmentedRing    = "segmented-ring"
	neighbours       = "neighbour-exchange"
	bruck            = "bruck"
	dissemination    = "dissemination"
	doubling         = "recursive-doubling"
	halving          = "recursive-halving"
	butterfly        = "butterfly"
	rabenseifner     = "rabenseifner"
	scatterAllgather = "scatter-allgather"
	gatherBroadcast  = "gather-broadcast"
	nonOverlapping   = "non-overlapping"
	twoLevel         = "two-level"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	operations = vef.Alltoallv + 1
)

// textbook has every algorithm. Where Thakur, Rabenseifner and Gropp describe one, in "Optimization of
// Collective Communication Operations in MPICH" (2005), it follows them; the others are as in the library
// that has them. Rabenseifner's algorithm halves with the nearest partner first, as all libraries do.
var textbook = catalogue{
	vef.Broadcast: {
		linear:           inPhases(fanOut(whole)),
		binomial:         inPhases(treeDown(whole)),
		kNomial:          inPhases(streamDown(fourNomial)),
		binaryTree:       inPhases(streamDown(binary)),
		splitBinaryTree:  inSegments(8*kib, streamHalvesDown, swapHalves).orElse(pipeline, halfUnderSegment),
		chain:            inSegments(64*kib, streamDown(chains(4))),
		pipeline:         inSegments(64*kib, streamDown(chains(1))),
		ring:             inPhases(treeDown(chunks), passRound(chunks, 0)),
		scatterAllgather: inPhases(skippingEmpty(treeDown(roundedChunks)), doubleWithoutFolding),
		twoLevel:         {compose: broadcastInTwoLevels},
	},
	vef.Reduce: {
		linear:      inPhases(reducing(fanIn(whole))),
		binomial:    inPhases(reducing(treeUp(whole))),
		binaryTree:  inPhases(reducing(streamUp(binary))),
		inOrderTree: inPhases(reducing(streamUp(inOrderBinary)), lastToRoot).inRankOrder(),
		chain:       inSegments(64*kib, reducing(streamUp(chains(4)))),
		pipeline:    inSegments(64*kib, reducing(streamUp(chains(1)))),
		rabenseifner: inPhases(reducing(foldIn(lastOut, whole)),
			halveNearestFirst(lastOut, keptOf(coreChunks)), gatherHalves(lastOut, keptOf(coreChunks))),
		twoLevel: {compose: reduceInTwoLevels},
	},
	vef.Allreduce: {
		linear:   inPhases(reducing(fanIn(whole)), fanOut(whole)),
		binomial: inPhases(reducing(treeUp(whole)), treeDown(whole)),
		doubling: doublingOnCore(lastOut),
		ring:     inPhases(reducing(passRound(chunks, 0)), passRound(chunks, 1)),
		segmentedRing: inSegments(mib, reducing(reduceRound(chunks, 0)), passRound(chunks, 1)).
			orElse(ring, underSegmentPerRank),
		rabenseifner: halvingAndBack(foldIn(lastOut, whole), lastOut, keptOf(coreChunks)),

		nonOverlapping: {compose: reduceThenBroadcast},
		twoLevel:       {compose: allreduceInTwoLevels},
	},
	vef.Gather: {
		linear:      inPhases(fanIn(blocks)),
		synchronous: inSegments(kib, fanInOnRequest).inRankOrder(),
		binomial:    inPhases(treeUp(blocks)),
	},
	vef.Scatter: {
		linear:      inPhases(fanOut(blocks)),
		nonblocking: inPhases(fanOut(blocks)).inRankOrder(),
		binomial:    inPhases(treeDown(blocks)),
	},
	vef.Allgather: {
		linear:     inPhases(allAtOnce(sendersBlock, nextFirst)),
		doubling:   inPhases(foldIn(lastOut, blocks), double(lastOut, blocksWithLast), foldOut(lastOut, otherBlocks)),
		ring:       inPhases(passRound(blocks, 0)),
		bruck:      inPhases(thenRotating(disseminate(downwards, bruckBlocks))),
		neighbours: inPhases(withNeighbours).orElse(ring, oddRanks),

		gatherBroadcast: {compose: gatherThenBroadcast(false)},
		twoLevel:        {compose: allgatherInTwoLevels},
	},
	vef.Barrier: {
		linear:        inPhases(fanIn(whole), fanOut(whole)),
		binomial:      inPhases(treeUp(whole), treeDown(whole)),
		doubling:      doublingOnCore(lastOut),
		dissemination: inPhases(disseminate(upwards, nothing)),
		twoLevel:      {compose: barrierInTwoLevels},
	},
	vef.Alltoall: {
		linear:   inPhases(allAtOnce(evenBlock, nextFirst)),
		windowed: inPhases(skippingEmpty(inWindows(evenBlock))),
		pairwise: inPhases(inShifts(evenBlock)),
		bruck:    inPhases(packing(disseminate(upwards, bruckPeerBlocks))),
	},
	vef.ReduceScatter: {
		linear:   inPhases(reducing(skippingEmpty(allAtOnce(receiversBlock, nextFirst)))),
		pairwise: inPhases(reducing(inShifts(receiversBlock))),
		ring:     inPhases(reducing(reduceRound(blocks, -1))),
		halving: inPhases(reducing(foldIn(evenOut, allBlocks)),
			reducing(skippingEmpty(halveFurthestFirst)), skippingEmpty(foldOut(evenOut, blocks))),
		butterfly: inPhases(reducing(foldIn(evenOut, allBlocks)),
			halveNearestFirst(evenOut, keptOf(blocksOfPairs)), swapWithMirror),
		nonOverlapping: {compose: reduceThenScatter},
	},
	vef.Alltoallv: {
		linear:   inPhases(listedAtOnce),
		windowed: inPhases(skippingEmpty(inWindows(listedBlock))),
		pairwise: inPhases(inShifts(listedBlock)),
	},
}

// doublingOnCore is recursive doubling of a whole vector.
func doublingOnCore(f fold) *variant {
	return inPhases(reducing(foldIn(f, whole)), reducing(double(f, whole)), foldOut(f, whole))
}

// halvingAndBack is Rabenseifner's allreduce. Its first phase folds in the ranks that f leaves out.
func halvingAndBack(first phase, f fold, kept remainder) *variant {
	return inPhases(reducing(first), halveNearestFirst(f, kept), undoHalving(f, kept), foldOut(f, whole))
}
