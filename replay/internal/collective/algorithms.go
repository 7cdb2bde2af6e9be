package collective

import "github.com/vefkit/vefkit/vef"

// algorithms lists each operation's algorithms as their phases. They follow the
// descriptions in Thakur, Rabenseifner and Gropp, "Optimization of Collective
// Communication Operations in MPICH" (2005).
var algorithms = [...]map[string][]phase{
	vef.Broadcast: {
		"linear":   {fanOut(whole)},
		"binomial": {treeDown(whole)},
		"ring":     {treeDown(chunks), ring(chunks, 0)},
	},
	vef.Reduce: {
		"linear":       {fanIn(whole)},
		"binomial":     {treeUp(whole, everyRank)},
		"rabenseifner": {foldIn(whole), halving, treeUp(coreChunks, (*Schedule).core)},
	},
	vef.Allreduce: {
		"linear":             {fanIn(whole), fanOut(whole)},
		"binomial":           {treeUp(whole, everyRank), treeDown(whole)},
		"recursive-doubling": {foldIn(whole), doubling(whole), foldOut(whole)},
		"ring":               {ring(chunks, 0), ring(chunks, 1)},
		"rabenseifner":       {foldIn(whole), halving, doubling(coreChunks), foldOut(whole)},
	},
	vef.Gather: {
		"linear":   {fanIn(blocks)},
		"binomial": {treeUp(blocks, everyRank)},
	},
	vef.Scatter: {
		"linear":   {fanOut(blocks)},
		"binomial": {treeDown(blocks)},
	},
	vef.Allgather: {
		"linear":             {allAtOnce(ownBlock)},
		"recursive-doubling": {foldIn(blocks), doubling(foldedBlocks), foldOut(otherBlocks)},
		"ring":               {ring(blocks, 0)},
		"bruck":              {dissemination(-1, bruckBlocks)},
	},
	vef.Barrier: {
		"linear":             {fanIn(whole), fanOut(whole)},
		"binomial":           {treeUp(whole, everyRank), treeDown(whole)},
		"recursive-doubling": {foldIn(whole), doubling(whole), foldOut(whole)},
		"dissemination":      {dissemination(+1, ownBlock)},
	},
	vef.Alltoall: {
		"linear":   {allAtOnce(peerBlock)},
		"pairwise": {pairwise},
		"bruck":    {dissemination(+1, bruckPeerBlocks)},
	},
}

// bySize chooses an algorithm by size: few rounds for short messages, few bytes
// for long ones. The thresholds are ours. All ranks of a call choose alike.
func bySize(op vef.Op, call *vef.Call) string {
	const kib = 1 << 10
	ranks, bytes := int64(len(call.Tasks)), call.Bytes
	pick := func(isShort bool, short, long string) string {
		if isShort {
			return short
		}
		return long
	}
	switch op {
	case vef.Broadcast:
		return pick(bytes < 512*kib || ranks < 8, "binomial", "ring")
	case vef.Reduce:
		return pick(bytes < 16*kib, "binomial", "rabenseifner")
	case vef.Allreduce:
		return pick(bytes < 16*kib, "recursive-doubling", pick(bytes/ranks < 128*kib, "rabenseifner", "ring"))
	case vef.Gather, vef.Scatter:
		return pick(bytes < 8*kib && call.Shares == nil, "binomial", "linear")
	case vef.Allgather:
		return pick(bytes < 8*kib, "bruck", "ring")
	case vef.Alltoall:
		perPeer := bytes / max(ranks-1, 1)
		return pick(perPeer <= 256 && ranks >= 8, "bruck", pick(perPeer <= 32*kib, "linear", "pairwise"))
	}
	return "dissemination"
}
