package collective

import "github.com/vefkit/vefkit/vef"

// openMPIVariants has the algorithms of Open MPI's base component, which versions 4.0 and 4.1 share.
var openMPIVariants = textbook.with(catalogue{
	vef.Broadcast: {
		linear:   inPhases(fanOut(whole)).inRankOrder(),
		binomial: inPhases(treeBroadcast(interleavedBinomial)),
		ring: inPhases(skippingEmpty(binomialDown(roundedChunks)), ringPass(roundedChunks, 0)).
			withFallback(linear, fewerElementsThanRanks),
		scatterAllgather: inPhases(skippingEmpty(binomialDown(roundedChunks)), doubleWithoutFolding).
			withFallback(linear, fewerElementsThanRanks),
	},
	vef.Reduce: {
		linear:   inPhases(reducing(fanInInTurn(whole, downwards))).inRankOrder(),
		binomial: inPhases(reducing(treeReduce(rangeBinomial))),
		rabenseifner: inPhases(reducing(foldInByHalves), halveNearestFirst(oddOut, keptByBisection),
			gatherHalves(oddOut, keptByBisection)).inRankOrder().withFallback(linear, fewerElementsThanCube),
	},
	vef.Allreduce: {
		linear:   inPhases(reducing(fanInInTurn(whole, downwards)), fanOut(whole)),
		doubling: recursiveDoubling(evenOut),
		ring: inPhases(reducing(ringReduce(chunks, 0)), ringPass(chunks, 1)).
			withFallback(doubling, fewerElementsThanRanks),
		rabenseifner: rabenseifnerAllreduce(foldInByHalves, oddOut, keptByBisection).
			withFallback(linear, fewerElementsThanCube),
	},
	vef.Gather:  {linear: inPhases(skippingEmpty(fanInInTurn(blocks, upwards))).inRankOrder()},
	vef.Scatter: {linear: inPhases(skippingEmpty(fanOutInTurn(blocks))).inRankOrder()},
	vef.Allgather: {
		doubling:        inPhases(doubleDistances(lastOut, blocks)).withFallback(bruck, notPowerOfTwo),
		gatherBroadcast: {compose: gatherThenBroadcast(true)},
	},
	vef.Barrier:   {linear: inPhases(fanIn(whole), fanOutInTurn(whole))},
	vef.Alltoall:  {linear: inPhases(allAtOnce(evenBlock, previousFirst))},
	vef.Alltoallv: {linear: inPhases(allAtOnce(listedBlock, lowestFirst))},
})

// openMPI returns a version of Open MPI, given the decision rules of its tuned component. That component has no
// gatherv or scatterv, so a gather or a scatter of unequal blocks is always linear.
func openMPI(tuned func(c shape) (string, int64)) library {
	return library{
		variants: openMPIVariants,
		rule: func(c shape) (string, int64) {
			switch {
			case c.shares == nil:
			case c.op == vef.Gather || c.op == vef.Scatter:
				return linear, 0
			case c.op == vef.Alltoall:
				c.op = vef.Alltoallv // unequal totals can only have come from an MPI_Alltoallv
			}
			return tuned(c)
		},
		element:         func(_ vef.Op, bytes int64) int64 { return guessElement(bytes) },
		skipsEmptyCalls: true,
		sendrecvBlocks:  true,
	}
}
