package collective

import "github.com/vefkit/vefkit/vef"

// openMPIVariants has the algorithms of Open MPI's base component, which versions 4.0 and 4.1 share.
var openMPIVariants = textbook.with(catalogue{
	vef.Broadcast: {
		linear:   inPhases(fanOut(whole)).inRankOrder(),
		binomial: inPhases(streamDown(spreadBinomial)),
		ring: inPhases(skippingEmpty(treeDown(roundedChunks)), passRound(roundedChunks, 0)).
			orElse(linear, fewerElementsThanRanks),
		scatterAllgather: inPhases(skippingEmpty(treeDown(roundedChunks)), doubleWithoutFolding).
			orElse(linear, fewerElementsThanRanks),
	},
	vef.Reduce: {
		linear:   inPhases(reducing(fanInInTurn(whole, downwards))).inRankOrder(),
		binomial: inPhases(reducing(streamUp(rangeBinomial))),
		rabenseifner: inPhases(reducing(foldInByHalves), halveNearestFirst(oddOut, keptByBisection),
			gatherHalves(oddOut, keptByBisection)).inRankOrder().orElse(linear, fewerElementsThanCore),
	},
	vef.Allreduce: {
		linear:       inPhases(reducing(fanInInTurn(whole, downwards)), fanOut(whole)),
		doubling:     doublingOnCore(evenOut),
		ring:         inPhases(reducing(reduceRound(chunks, 0)), passRound(chunks, 1)).orElse(doubling, fewerElementsThanRanks),
		rabenseifner: halvingAndBack(foldInByHalves, oddOut, keptByBisection).orElse(linear, fewerElementsThanCore),
	},
	vef.Gather:  {linear: inPhases(skippingEmpty(fanInInTurn(blocks, upwards))).inRankOrder()},
	vef.Scatter: {linear: inPhases(skippingEmpty(fanOutInTurn(blocks))).inRankOrder()},
	vef.Allgather: {
		doubling:        inPhases(double(lastOut, blocks)).orElse(bruck, notPowerOfTwo),
		gatherBroadcast: {compose: gatherThenBroadcast(true)},
	},
	vef.Barrier:   {linear: inPhases(fanIn(whole), fanOutInTurn(whole))},
	vef.Alltoall:  {linear: inPhases(allAtOnce(evenBlock, previousFirst))},
	vef.Alltoallv: {linear: inPhases(allAtOnce(listedBlock, lowestFirst))},
})

// openMPI returns a version of Open MPI, given the rules of its tuned component. That component has no
// gatherv or scatterv, so those are always linear.
func openMPI(tuned func(c shape) (string, int64)) library {
	return library{
		variants: openMPIVariants,
		rule: func(c shape) (string, int64) {
			switch {
			case c.shares == nil:
			case c.op == vef.Gather || c.op == vef.Scatter:
				return linear, 0
			case c.op == vef.Alltoall:
				c.op = vef.Alltoallv // unequal totals can only have come from one
			}
			return tuned(c)
		},
		element:          func(_ vef.Op, bytes int64) int64 { return guessElement(bytes) },
		skipsEmptyCalls:  true,
		blocksInExchange: true,
	}
}
