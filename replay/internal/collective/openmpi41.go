package collective

import (
	"math"

	"github.com/vefkit/vefkit/vef"
)

// openMPI41 has the fixed rules of Open MPI 4.1 for commutative reductions. They never use segments.
var openMPI41 = openMPI(func(c shape) (string, int64) {
	switch {
	case c.op == vef.ReduceScatter:
		return openMPITables[c.op].find(c.n, c.total()), 0
	case c.op == vef.Allgather && c.shares != nil:
		return openMPIAllgatherv.find(c.n, c.total()/int64(c.n)), 0
	}
	return openMPITables[c.op].find(c.n, c.size()), 0
})

// A decisionTable chooses an algorithm by the number of ranks, and then by size. The first row whose ranks exceeds the
// number of ranks applies.
type decisionTable []struct {
	ranks int64
	sizes sizeRules
}

// sizeRules lists algorithms by rising size. The first entry whose bytes exceeds the call's size applies.
type sizeRules []struct {
	bytes int64
	name  string
}

// noLimit is the bound of the last row of a decisionTable, and of the last entry of its sizeRules.
const noLimit = math.MaxInt64

// find returns the name of the algorithm for a call of the given ranks and size.
func (t decisionTable) find(ranks int, bytes int64) string {
	row, step := 0, 0
	for int64(ranks) >= t[row].ranks {
		row++
	}
	for bytes >= t[row].sizes[step].bytes {
		step++
	}
	return t[row].sizes[step].name
}

// openMPITables holds each operation's table. It names the algorithm that really runs, which is not always what Open
// MPI calls it: the rules pass no fan-out, segment size or window, so Open MPI's chain is a pipeline, its segmented
// ring is a ring, and its windowed alltoall is linear. Its special forms for two ranks send the same messages as the
// algorithms named here.
var openMPITables = [operations]decisionTable{
	vef.Broadcast: {
		{4, sizeRules{
			{32, pipeline}, {256, binaryTree}, {512, pipeline}, {kib, kNomial}, {32 * kib, linear},
			{128 * kib, binaryTree}, {256 * kib, pipeline}, {512 * kib, linear}, {mib, binomial}, {noLimit, binaryTree},
		}},
		{8, sizeRules{
			{64, binaryTree}, {128, binomial}, {2 * kib, binaryTree}, {8 * kib, binomial}, {mib, linear},
			{noLimit, pipeline},
		}},
		{16, sizeRules{
			{8, kNomial}, {64, binaryTree}, {4 * kib, kNomial}, {16 * kib, binaryTree}, {32 * kib, binomial},
			{noLimit, linear},
		}},
		{32, sizeRules{{4 * kib, kNomial}, {mib, binomial}, {noLimit, scatterAllgather}}},
		{64, sizeRules{{2 * kib, binomial}, {noLimit, kNomial}}},
		{128, sizeRules{{noLimit, kNomial}}},
		{256, sizeRules{
			{2, binomial}, {16 * kib, binaryTree}, {32 * kib, linear}, {64 * kib, binaryTree}, {noLimit, kNomial},
		}},
		{1024, sizeRules{{16 * kib, kNomial}, {32 * kib, splitBinaryTree}, {noLimit, kNomial}}},
		{2048, sizeRules{{512 * kib, kNomial}, {noLimit, scatterAllgather}}},
		{4096, sizeRules{{256 * kib, kNomial}, {noLimit, scatterAllgather}}},
		{noLimit, sizeRules{
			{8 * kib, kNomial}, {16 * kib, binaryTree}, {256 * kib, kNomial}, {noLimit, scatterAllgather},
		}},
	},
	vef.Reduce: {
		{4, sizeRules{{8, rabenseifner}, {16, binaryTree}, {32, pipeline}, {256 * kib, linear}, {noLimit, pipeline}}},
		{8, sizeRules{
			{4 * kib, binaryTree}, {64 * kib, pipeline}, {256 * kib, binomial}, {512 * kib, linear}, {mib, binomial},
			{noLimit, linear},
		}},
		{16, sizeRules{{8 * kib, binaryTree}, {noLimit, binomial}}},
		{32, sizeRules{{4 * kib, binaryTree}, {noLimit, binomial}}},
		{256, sizeRules{{noLimit, binomial}}},
		{512, sizeRules{{8 * kib, binomial}, {16 * kib, inOrderTree}, {noLimit, binomial}}},
		{2048, sizeRules{{noLimit, binomial}}},
		{4096, sizeRules{
			{512, binomial}, {kib, inOrderTree}, {8 * kib, binomial}, {16 * kib, inOrderTree}, {noLimit, binomial},
		}},
		{noLimit, sizeRules{
			{16, binomial}, {32, inOrderTree}, {kib, binomial}, {2 * kib, inOrderTree}, {8 * kib, binomial},
			{16 * kib, inOrderTree}, {noLimit, binomial},
		}},
	},
	vef.Allreduce: {
		{4, sizeRules{
			{8, ring}, {4 * kib, doubling}, {8 * kib, ring}, {16 * kib, doubling}, {256 * kib, ring},
			{noLimit, rabenseifner},
		}},
		{8, sizeRules{{16, ring}, {8 * kib, doubling}, {noLimit, rabenseifner}}},
		{16, sizeRules{{8 * kib, doubling}, {noLimit, rabenseifner}}},
		{32, sizeRules{{64, ring}, {4 * kib, doubling}, {noLimit, rabenseifner}}},
		{64, sizeRules{{128, ring}, {noLimit, rabenseifner}}},
		{128, sizeRules{{256 * kib, doubling}, {noLimit, rabenseifner}}},
		{256, sizeRules{{128 * kib, nonOverlapping}, {256 * kib, doubling}, {noLimit, rabenseifner}}},
		{512, sizeRules{{4 * kib, nonOverlapping}, {noLimit, rabenseifner}}},
		{2048, sizeRules{{2 * kib, nonOverlapping}, {16 * kib, doubling}, {noLimit, rabenseifner}}},
		{4096, sizeRules{{2 * kib, nonOverlapping}, {4 * kib, ring}, {16 * kib, doubling}, {noLimit, rabenseifner}}},
		{noLimit, sizeRules{
			{2 * kib, nonOverlapping}, {16 * kib, ring}, {32 * kib, doubling}, {noLimit, rabenseifner},
		}},
	},
	vef.Gather: {
		{4, sizeRules{
			{2, synchronous}, {4, linear}, {32 * kib, binomial}, {64 * kib, linear}, {128 * kib, binomial},
			{noLimit, synchronous},
		}},
		{8, sizeRules{
			{kib, binomial}, {8 * kib, linear}, {32 * kib, binomial}, {256 * kib, linear}, {noLimit, synchronous},
		}},
		{256, sizeRules{{noLimit, binomial}}},
		{512, sizeRules{{2 * kib, binomial}, {8 * kib, linear}, {noLimit, binomial}}},
		{noLimit, sizeRules{{noLimit, binomial}}},
	},
	vef.Scatter: {
		{4, sizeRules{{2, nonblocking}, {128 * kib, linear}, {256 * kib, nonblocking}, {noLimit, linear}}},
		{8, sizeRules{
			{2 * kib, binomial}, {4 * kib, linear}, {8 * kib, binomial}, {32 * kib, linear}, {mib, nonblocking},
			{noLimit, linear},
		}},
		{16, sizeRules{{16 * kib, binomial}, {mib, nonblocking}, {noLimit, linear}}},
		{32, sizeRules{{16 * kib, binomial}, {32 * kib, linear}, {noLimit, nonblocking}}},
		{64, sizeRules{{512, binomial}, {8 * kib, nonblocking}, {16 * kib, binomial}, {noLimit, nonblocking}}},
		{noLimit, sizeRules{{512, binomial}, {noLimit, nonblocking}}},
	},
	vef.Allgather: {
		{32, sizeRules{{noLimit, doubling}}},
		{64, sizeRules{{kib, doubling}, {64 * kib, neighbours}, {noLimit, ring}}},
		{128, sizeRules{{512, doubling}, {64 * kib, neighbours}, {noLimit, ring}}},
		{256, sizeRules{
			{512, doubling}, {128 * kib, neighbours}, {512 * kib, ring}, {mib, neighbours}, {noLimit, ring},
		}},
		{512, sizeRules{
			{32, doubling}, {128, bruck}, {kib, doubling}, {128 * kib, neighbours}, {512 * kib, ring},
			{mib, neighbours}, {noLimit, ring},
		}},
		{1024, sizeRules{{64, doubling}, {256, bruck}, {2 * kib, doubling}, {noLimit, neighbours}}},
		{2048, sizeRules{
			{4, doubling}, {8, bruck}, {16, doubling}, {32, bruck}, {256, doubling}, {512, bruck},
			{4 * kib, doubling}, {noLimit, neighbours},
		}},
		{4096, sizeRules{{32, bruck}, {128, doubling}, {512, bruck}, {4 * kib, doubling}, {noLimit, neighbours}}},
		{noLimit, sizeRules{
			{2, doubling}, {8, bruck}, {16, doubling}, {512, bruck}, {4 * kib, doubling}, {noLimit, neighbours},
		}},
	},
	vef.Barrier: {
		{4, sizeRules{{noLimit, doubling}}},
		{8, sizeRules{{noLimit, linear}}},
		{64, sizeRules{{noLimit, doubling}}},
		{256, sizeRules{{noLimit, dissemination}}},
		{512, sizeRules{{noLimit, binomial}}},
		{1024, sizeRules{{noLimit, dissemination}}},
		{4096, sizeRules{{noLimit, binomial}}},
		{noLimit, sizeRules{{noLimit, dissemination}}},
	},
	vef.Alltoall: {
		{3, sizeRules{{32 * kib, pairwise}, {256 * kib, linear}, {noLimit, pairwise}}},
		{8, sizeRules{{512 * kib, linear}, {mib, pairwise}, {noLimit, linear}}},
		{16, sizeRules{{noLimit, linear}}},
		{32, sizeRules{{4, linear}, {512, bruck}, {noLimit, linear}}},
		{64, sizeRules{{512, bruck}, {noLimit, linear}}},
		{256, sizeRules{{kib, bruck}, {256 * kib, linear}, {noLimit, pairwise}}},
		{512, sizeRules{{kib, bruck}, {32 * kib, linear}, {noLimit, pairwise}}},
		{1024, sizeRules{{512, bruck}, {256 * kib, linear}, {noLimit, pairwise}}},
		{2048, sizeRules{{512, bruck}, {noLimit, linear}}},
		{4096, sizeRules{{kib, bruck}, {noLimit, linear}}},
		{noLimit, sizeRules{{2 * kib, bruck}, {noLimit, linear}}},
	},
	vef.ReduceScatter: {
		{4, sizeRules{{64 * kib, ring}, {128 * kib, butterfly}, {noLimit, ring}}},
		{8, sizeRules{{8, nonOverlapping}, {256 * kib, halving}, {noLimit, ring}}},
		{32, sizeRules{{256 * kib, halving}, {noLimit, ring}}},
		{64, sizeRules{{64, nonOverlapping}, {2 * kib, halving}, {512 * kib, butterfly}, {noLimit, ring}}},
		{128, sizeRules{
			{256, nonOverlapping}, {512, halving}, {2 * kib, butterfly}, {4 * kib, halving}, {noLimit, butterfly},
		}},
		{256, sizeRules{{256, nonOverlapping}, {512, halving}, {noLimit, butterfly}}},
		{512, sizeRules{{256, nonOverlapping}, {kib, halving}, {noLimit, butterfly}}},
		{1024, sizeRules{
			{512, nonOverlapping}, {2 * kib, halving}, {8 * kib, butterfly}, {16 * kib, halving}, {noLimit, butterfly},
		}},
		{2048, sizeRules{
			{512, nonOverlapping}, {4 * kib, halving}, {16 * kib, butterfly}, {32 * kib, halving}, {noLimit, butterfly},
		}},
		{4096, sizeRules{{512, nonOverlapping}, {4 * kib, halving}, {noLimit, butterfly}}},
		{noLimit, sizeRules{{kib, nonOverlapping}, {8 * kib, halving}, {noLimit, butterfly}}},
	},
	vef.Alltoallv: {
		{4, sizeRules{{noLimit, pairwise}}},
		{64, sizeRules{{noLimit, linear}}},
		{128, sizeRules{{noLimit, pairwise}}},
		{256, sizeRules{{noLimit, linear}}},
		{1024, sizeRules{{noLimit, pairwise}}},
		{noLimit, sizeRules{{noLimit, linear}}},
	},
}

// openMPIAllgatherv is the table for an allgather of unequal blocks. Its size is the mean block.
var openMPIAllgatherv = decisionTable{
	{3, sizeRules{{noLimit, ring}}},
	{8, sizeRules{
		{256, gatherBroadcast}, {4 * kib, neighbours}, {8 * kib, ring}, {16 * kib, neighbours},
		{256 * kib, bruck}, {noLimit, neighbours},
	}},
	{16, sizeRules{{kib, gatherBroadcast}, {noLimit, bruck}}},
	{32, sizeRules{{128, gatherBroadcast}, {256 * kib, bruck}, {noLimit, ring}}},
	{64, sizeRules{{256, gatherBroadcast}, {8 * kib, bruck}, {noLimit, ring}}},
	{128, sizeRules{{256, gatherBroadcast}, {4 * kib, bruck}, {noLimit, ring}}},
	{256, sizeRules{{kib, bruck}, {64 * kib, neighbours}, {noLimit, ring}}},
	{512, sizeRules{{kib, bruck}, {noLimit, ring}}},
	{1024, sizeRules{{512, bruck}, {kib, gatherBroadcast}, {4 * kib, bruck}, {mib, neighbours}, {noLimit, ring}}},
	{noLimit, sizeRules{{4 * kib, bruck}, {noLimit, neighbours}}},
}
