package collective

import "github.com/vefkit/vefkit/vef"

// openMPI40 has the fixed rules of Open MPI 4.0 for commutative reductions.
var openMPI40 = openMPI(func(c shape) (string, int64) {
	switch size := c.size(); c.op {
	case vef.Broadcast:
		return openMPI40Broadcast(c)
	case vef.Reduce:
		return openMPI40Reduce(c)
	case vef.Allreduce:
		return openMPI40Allreduce(c)
	case vef.Gather:
		return openMPI40Gather(c)
	case vef.Scatter:
		return pick(c.n > 10 && size < 300, binomial, linear), 0
	case vef.Allgather:
		if c.n > 2 && c.total() >= 50_000 {
			return neighbours, 0
		}
		return pick(c.shares == nil || c.n == 2, doubling, bruck), 0
	case vef.Barrier:
		return pick(isPowerOfTwo(c.n), doubling, dissemination), 0
	case vef.Alltoall:
		return pick(c.n > 12 && size < 200, bruck, pick(c.n > 2 && size < 3000, linear, pairwise)), 0
	case vef.ReduceScatter:
		total := c.total()
		isShort := total <= 12*kib || total <= 256*kib && isPowerOfTwo(c.n) || float64(c.n) >= ranksAt(total, 0.0012, 8)
		return pick(isShort, halving, ring), 0
	}
	return pairwise, 0 // alltoallv
})

// ranksAt evaluates the line ranks = perByte*bytes + atZero. Open MPI 4.0 divides the plane of message sizes and
// numbers of ranks among its algorithms by such lines.
func ranksAt(bytes int64, perByte, atZero float64) float64 {
	// The conversion forbids a fused multiply-add, which some machines would round differently.
	return float64(perByte*float64(bytes)) + atZero
}

func openMPI40Broadcast(c shape) (string, int64) {
	switch n := float64(c.n); {
	case c.bytes < 2*kib || c.elements() <= 1:
		return binomial, 0
	case c.bytes < 370_728:
		return splitBinaryTree, kib
	case n < ranksAt(c.bytes, 1.6134e-6, 2.1102):
		return pipeline, 128 * kib
	case n < 13:
		return splitBinaryTree, 8 * kib
	case n < ranksAt(c.bytes, 2.3679e-6, 1.1787):
		return pipeline, 64 * kib
	case n < ranksAt(c.bytes, 3.2118e-6, 8.7936):
		return pipeline, 16 * kib
	}
	return pipeline, 8 * kib
}

func openMPI40Reduce(c shape) (string, int64) {
	switch n := float64(c.n); {
	case n < 8 && c.bytes < 512:
		return linear, 0
	case n < 8 && c.bytes < 20*kib || c.bytes < 2*kib:
		return binomial, 0
	case n > ranksAt(c.bytes, 0.6016/kib, 1.3496):
		return binomial, kib
	case n > ranksAt(c.bytes, 0.0410/kib, 9.7128):
		return pipeline, kib
	case n > ranksAt(c.bytes, 0.0422/kib, 1.1614):
		return binaryTree, 32 * kib
	case n > ranksAt(c.bytes, 0.0033/kib, 1.6761):
		return pipeline, 32 * kib
	}
	return pipeline, 64 * kib
}

func openMPI40Allreduce(c shape) (string, int64) {
	switch n := int64(c.n); {
	case c.bytes < 10_000:
		return doubling, 0
	case c.elements() <= n:
		return nonOverlapping, 0
	case c.bytes <= n*mib:
		return ring, 0
	}
	return segmentedRing, mib
}

func openMPI40Gather(c shape) (string, int64) {
	switch {
	case c.bytes > 90*kib:
		return synchronous, 32 * kib
	case c.bytes > 6000:
		return synchronous, kib
	}
	return pick(c.n > 60 || c.n > 10 && c.bytes < kib, binomial, linear), 0
}
