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
	inNetwork        = "in-network"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	// operations is the number of collective operations.
	operations = vef.Alltoallv + 1
)

// textbook has a variant of every algorithm, and each library replaces some of them. A variant follows Thakur,
// Rabenseifner and Gropp, "Optimization of Collective Communication Operations in MPICH" (2005), if they describe the
// algorithm, and otherwise the library that has it. Rabenseifner's algorithm halves with the nearest partner first, as
// in all the libraries.
var textbook = catalogue{
	vef.Broadcast: {
		linear:           inPhases(fanOut(whole)),
		binomial:         inPhases(binomialDown(whole)),
		kNomial:          inPhases(treeBroadcast(fourNomial)),
		binaryTree:       inPhases(treeBroadcast(binary)),
		splitBinaryTree:  inSegments(8*kib, splitTreeBroadcast, swapHalves).withFallback(pipeline, halfUnderSegment),
		chain:            inSegments(64*kib, treeBroadcast(chains(4))),
		pipeline:         inSegments(64*kib, treeBroadcast(chains(1))),
		ring:             inPhases(binomialDown(chunks), ringPass(chunks, 0)),
		scatterAllgather: inPhases(skippingEmpty(binomialDown(roundedChunks)), doubleWithoutFolding),
		twoLevel:         {compose: broadcastInTwoLevels},
	},
	vef.Reduce: {
		linear:      inPhases(reducing(fanIn(whole))),
		binomial:    inPhases(reducing(binomialUp(whole))),
		binaryTree:  inPhases(reducing(treeReduce(binary))),
		inOrderTree: inPhases(reducing(treeReduce(inOrderBinary)), lastToRoot).inRankOrder(),
		chain:       inSegments(64*kib, reducing(treeReduce(chains(4)))),
		pipeline:    inSegments(64*kib, reducing(treeReduce(chains(1)))),
		rabenseifner: inPhases(reducing(foldIn(lastOut, whole)),
			halveNearestFirst(lastOut, keptOf(cubeChunks)), gatherHalves(lastOut, keptOf(cubeChunks))),
		twoLevel: {compose: reduceInTwoLevels},
	},
	vef.Allreduce: {
		linear:   inPhases(reducing(fanIn(whole)), fanOut(whole)),
		binomial: inPhases(reducing(binomialUp(whole)), binomialDown(whole)),
		doubling: recursiveDoubling(lastOut),
		ring:     inPhases(reducing(ringPass(chunks, 0)), ringPass(chunks, 1)),
		segmentedRing: inSegments(mib, reducing(ringReduce(chunks, 0)), ringPass(chunks, 1)).
			withFallback(ring, underSegmentPerRank),
		rabenseifner: rabenseifnerAllreduce(foldIn(lastOut, whole), lastOut, keptOf(cubeChunks)),

		nonOverlapping: {compose: reduceThenBroadcast},
		twoLevel:       {compose: allreduceInTwoLevels},
		inNetwork:      {compose: reduceInNetwork},
	},
	vef.Gather: {
		linear:      inPhases(fanIn(blocks)),
		synchronous: inSegments(kib, fanInOnRequest).inRankOrder(),
		binomial:    inPhases(binomialUp(blocks)),
	},
	vef.Scatter: {
		linear:      inPhases(fanOut(blocks)),
		nonblocking: inPhases(fanOut(blocks)).inRankOrder(),
		binomial:    inPhases(binomialDown(blocks)),
	},
	vef.Allgather: {
		linear: inPhases(allAtOnce(sendersBlock, nextFirst)),
		doubling: inPhases(foldIn(lastOut, blocks), doubleDistances(lastOut, blocksWithLast),
			foldOut(lastOut, otherBlocks)),
		ring:       inPhases(ringPass(blocks, 0)),
		bruck:      inPhases(thenRotating(disseminate(downwards, bruckAllgatherBytes))),
		neighbours: inPhases(neighbourExchange).withFallback(ring, oddRanks),

		gatherBroadcast: {compose: gatherThenBroadcast(false)},
		twoLevel:        {compose: allgatherInTwoLevels},
	},
	vef.Barrier: {
		linear:        inPhases(fanIn(whole), fanOut(whole)),
		binomial:      inPhases(binomialUp(whole), binomialDown(whole)),
		doubling:      recursiveDoubling(lastOut),
		dissemination: inPhases(disseminate(upwards, noBytes)),
		twoLevel:      {compose: barrierInTwoLevels},
		inNetwork:     {compose: reduceInNetwork},
	},
	vef.Alltoall: {
		linear:   inPhases(allAtOnce(evenBlock, nextFirst)),
		windowed: inPhases(skippingEmpty(windowedExchange(evenBlock))),
		pairwise: inPhases(pairwiseShift(evenBlock)),
		bruck:    inPhases(packing(disseminate(upwards, bruckAlltoallBytes))),
	},
	vef.ReduceScatter: {
		linear:   inPhases(reducing(skippingEmpty(allAtOnce(receiversBlock, nextFirst)))),
		pairwise: inPhases(reducing(pairwiseShift(receiversBlock))),
		ring:     inPhases(reducing(ringReduce(blocks, -1))),
		halving: inPhases(reducing(foldIn(evenOut, allBlocks)),
			reducing(skippingEmpty(halveFurthestFirst)), skippingEmpty(foldOut(evenOut, blocks))),
		butterfly: inPhases(reducing(foldIn(evenOut, allBlocks)),
			halveNearestFirst(evenOut, keptOf(blocksOfPairs)), swapWithBitReversed),
		nonOverlapping: {compose: reduceThenScatter},
	},
	vef.Alltoallv: {
		linear:   inPhases(listedAtOnce),
		windowed: inPhases(skippingEmpty(windowedExchange(listedBlock))),
		pairwise: inPhases(pairwiseShift(listedBlock)),
	},
}

// recursiveDoubling returns the allreduce, or barrier, in which partners exchange the whole vector. The fold f says
// which ranks stay outside the hypercube.
func recursiveDoubling(f fold) *variant {
	return inPhases(reducing(foldIn(f, whole)), reducing(doubleDistances(f, whole)), foldOut(f, whole))
}

// rabenseifnerAllreduce returns a reduce-scatter by recursive halving, followed by an allgather that retraces it. The
// phase first brings in the data of the ranks that the fold f leaves outside the hypercube.
func rabenseifnerAllreduce(first phase, f fold, kept keptSize) *variant {
	return inPhases(reducing(first), halveNearestFirst(f, kept), undoHalving(f, kept), foldOut(f, whole))
}
