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

// A table chooses by ranks and then by size. Each row and each step holds below its limit.
type table []struct {
	ranks int64
	steps steps
}

type steps []struct {
	bytes int64
	name  string
}

// rest is the limit of the last row or step.
const rest = math.MaxInt64

func (t table) find(ranks int, bytes int64) string {
	row, step := 0, 0
	for int64(ranks) >= t[row].ranks {
		row++
	}
	for bytes >= t[row].steps[step].bytes {
		step++
	}
	return t[row].steps[step].name
}

// openMPITables names what runs, which is not always what Open MPI calls it. Its rules pass no fan-out, segment
// size or window, so its chain is a pipeline, its segmented ring a ring, and its windowed alltoall linear.
// Its forms for two ranks are the same as those named here.
var openMPITables = [operations]table{
	vef.Broadcast: {
		{4, steps{
			{32, pipeline}, {256, binaryTree}, {512, pipeline}, {kib, kNomial}, {32 * kib, linear},
			{128 * kib, binaryTree}, {256 * kib, pipeline}, {512 * kib, linear}, {mib, binomial}, {rest, binaryTree},
		}},
		{8, steps{
			{64, binaryTree}, {128, binomial}, {2 * kib, binaryTree}, {8 * kib, binomial}, {mib, linear},
			{rest, pipeline},
		}},
		{16, steps{
			{8, kNomial}, {64, binaryTree}, {4 * kib, kNomial}, {16 * kib, binaryTree}, {32 * kib, binomial},
			{rest, linear},
		}},
		{32, steps{{4 * kib, kNomial}, {mib, binomial}, {rest, scatterAllgather}}},
		{64, steps{{2 * kib, binomial}, {rest, kNomial}}},
		{128, steps{{rest, kNomial}}},
		{256, steps{
			{2, binomial}, {16 * kib, binaryTree}, {32 * kib, linear}, {64 * kib, binaryTree}, {rest, kNomial},
		}},
		{1024, steps{{16 * kib, kNomial}, {32 * kib, splitBinaryTree}, {rest, kNomial}}},
		{2048, steps{{512 * kib, kNomial}, {rest, scatterAllgather}}},
		{4096, steps{{256 * kib, kNomial}, {rest, scatterAllgather}}},
		{rest, steps{{8 * kib, kNomial}, {16 * kib, binaryTree}, {256 * kib, kNomial}, {rest, scatterAllgather}}},
	},
	vef.Reduce: {
		{4, steps{{8, rabenseifner}, {16, binaryTree}, {32, pipeline}, {256 * kib, linear}, {rest, pipeline}}},
		{8, steps{
			{4 * kib, binaryTree}, {64 * kib, pipeline}, {256 * kib, binomial}, {512 * kib, linear}, {mib, binomial},
			{rest, linear},
		}},
		{16, steps{{8 * kib, binaryTree}, {rest, binomial}}},
		{32, steps{{4 * kib, binaryTree}, {rest, binomial}}},
		{256, steps{{rest, binomial}}},
		{512, steps{{8 * kib, binomial}, {16 * kib, inOrderTree}, {rest, binomial}}},
		{2048, steps{{rest, binomial}}},
		{4096, steps{
			{512, binomial}, {kib, inOrderTree}, {8 * kib, binomial}, {16 * kib, inOrderTree}, {rest, binomial},
		}},
		{rest, steps{
			{16, binomial}, {32, inOrderTree}, {kib, binomial}, {2 * kib, inOrderTree}, {8 * kib, binomial},
			{16 * kib, inOrderTree}, {rest, binomial},
		}},
	},
	vef.Allreduce: {
		{4, steps{
			{8, ring}, {4 * kib, doubling}, {8 * kib, ring}, {16 * kib, doubling}, {256 * kib, ring},
			{rest, rabenseifner},
		}},
		{8, steps{{16, ring}, {8 * kib, doubling}, {rest, rabenseifner}}},
		{16, steps{{8 * kib, doubling}, {rest, rabenseifner}}},
		{32, steps{{64, ring}, {4 * kib, doubling}, {rest, rabenseifner}}},
		{64, steps{{128, ring}, {rest, rabenseifner}}},
		{128, steps{{256 * kib, doubling}, {rest, rabenseifner}}},
		{256, steps{{128 * kib, nonOverlapping}, {256 * kib, doubling}, {rest, rabenseifner}}},
		{512, steps{{4 * kib, nonOverlapping}, {rest, rabenseifner}}},
		{2048, steps{{2 * kib, nonOverlapping}, {16 * kib, doubling}, {rest, rabenseifner}}},
		{4096, steps{{2 * kib, nonOverlapping}, {4 * kib, ring}, {16 * kib, doubling}, {rest, rabenseifner}}},
		{rest, steps{{2 * kib, nonOverlapping}, {16 * kib, ring}, {32 * kib, doubling}, {rest, rabenseifner}}},
	},
	vef.Gather: {
		{4, steps{
			{2, synchronous}, {4, linear}, {32 * kib, binomial}, {64 * kib, linear}, {128 * kib, binomial},
			{rest, synchronous},
		}},
		{8, steps{
			{kib, binomial}, {8 * kib, linear}, {32 * kib, binomial}, {256 * kib, linear}, {rest, synchronous},
		}},
		{256, steps{{rest, binomial}}},
		{512, steps{{2 * kib, binomial}, {8 * kib, linear}, {rest, binomial}}},
		{rest, steps{{rest, binomial}}},
	},
	vef.Scatter: {
		{4, steps{{2, nonblocking}, {128 * kib, linear}, {256 * kib, nonblocking}, {rest, linear}}},
		{8, steps{
			{2 * kib, binomial}, {4 * kib, linear}, {8 * kib, binomial}, {32 * kib, linear}, {mib, nonblocking},
			{rest, linear},
		}},
		{16, steps{{16 * kib, binomial}, {mib, nonblocking}, {rest, linear}}},
		{32, steps{{16 * kib, binomial}, {32 * kib, linear}, {rest, nonblocking}}},
		{64, steps{{512, binomial}, {8 * kib, nonblocking}, {16 * kib, binomial}, {rest, nonblocking}}},
		{rest, steps{{512, binomial}, {rest, nonblocking}}},
	},
	vef.Allgather: {
		{32, steps{{rest, doubling}}},
		{64, steps{{kib, doubling}, {64 * kib, neighbours}, {rest, ring}}},
		{128, steps{{512, doubling}, {64 * kib, neighbours}, {rest, ring}}},
		{256, steps{{512, doubling}, {128 * kib, neighbours}, {512 * kib, ring}, {mib, neighbours}, {rest, ring}}},
		{512, steps{
			{32, doubling}, {128, bruck}, {kib, doubling}, {128 * kib, neighbours}, {512 * kib, ring},
			{mib, neighbours}, {rest, ring},
		}},
		{1024, steps{{64, doubling}, {256, bruck}, {2 * kib, doubling}, {rest, neighbours}}},
		{2048, steps{
			{4, doubling}, {8, bruck}, {16, doubling}, {32, bruck}, {256, doubling}, {512, bruck},
			{4 * kib, doubling}, {rest, neighbours},
		}},
		{4096, steps{{32, bruck}, {128, doubling}, {512, bruck}, {4 * kib, doubling}, {rest, neighbours}}},
		{rest, steps{
			{2, doubling}, {8, bruck}, {16, doubling}, {512, bruck}, {4 * kib, doubling}, {rest, neighbours},
		}},
	},
	vef.Barrier: {
		{4, steps{{rest, doubling}}},
		{8, steps{{rest, linear}}},
		{64, steps{{rest, doubling}}},
		{256, steps{{rest, dissemination}}},
		{512, steps{{rest, binomial}}},
		{1024, steps{{rest, dissemination}}},
		{4096, steps{{rest, binomial}}},
		{rest, steps{{rest, dissemination}}},
	},
	vef.Alltoall: {
		{3, steps{{32 * kib, pairwise}, {256 * kib, linear}, {rest, pairwise}}},
		{8, steps{{512 * kib, linear}, {mib, pairwise}, {rest, linear}}},
		{16, steps{{rest, linear}}},
		{32, steps{{4, linear}, {512, bruck}, {rest, linear}}},
		{64, steps{{512, bruck}, {rest, linear}}},
		{256, steps{{kib, bruck}, {256 * kib, linear}, {rest, pairwise}}},
		{512, steps{{kib, bruck}, {32 * kib, linear}, {rest, pairwise}}},
		{1024, steps{{512, bruck}, {256 * kib, linear}, {rest, pairwise}}},
		{2048, steps{{512, bruck}, {rest, linear}}},
		{4096, steps{{kib, bruck}, {rest, linear}}},
		{rest, steps{{2 * kib, bruck}, {rest, linear}}},
	},
	vef.ReduceScatter: {
		{4, steps{{64 * kib, ring}, {128 * kib, butterfly}, {rest, ring}}},
		{8, steps{{8, nonOverlapping}, {256 * kib, halving}, {rest, ring}}},
		{32, steps{{256 * kib, halving}, {rest, ring}}},
		{64, steps{{64, nonOverlapping}, {2 * kib, halving}, {512 * kib, butterfly}, {rest, ring}}},
		{128, steps{
			{256, nonOverlapping}, {512, halving}, {2 * kib, butterfly}, {4 * kib, halving}, {rest, butterfly},
		}},
		{256, steps{{256, nonOverlapping}, {512, halving}, {rest, butterfly}}},
		{512, steps{{256, nonOverlapping}, {kib, halving}, {rest, butterfly}}},
		{1024, steps{
			{512, nonOverlapping}, {2 * kib, halving}, {8 * kib, butterfly}, {16 * kib, halving}, {rest, butterfly},
		}},
		{2048, steps{
			{512, nonOverlapping}, {4 * kib, halving}, {16 * kib, butterfly}, {32 * kib, halving}, {rest, butterfly},
		}},
		{4096, steps{{512, nonOverlapping}, {4 * kib, halving}, {rest, butterfly}}},
		{rest, steps{{kib, nonOverlapping}, {8 * kib, halving}, {rest, butterfly}}},
	},
	vef.Alltoallv: {
		{4, steps{{rest, pairwise}}},
		{64, steps{{rest, linear}}},
		{128, steps{{rest, pairwise}}},
		{256, steps{{rest, linear}}},
		{1024, steps{{rest, pairwise}}},
		{rest, steps{{rest, linear}}},
	},
}

// openMPIAllgatherv goes by the mean block.
var openMPIAllgatherv = table{
	{3, steps{{rest, ring}}},
	{8, steps{
		{256, gatherBroadcast}, {4 * kib, neighbours}, {8 * kib, ring}, {16 * kib, neighbours},
		{256 * kib, bruck}, {rest, neighbours},
	}},
	{16, steps{{kib, gatherBroadcast}, {rest, bruck}}},
	{32, steps{{128, gatherBroadcast}, {256 * kib, bruck}, {rest, ring}}},
	{64, steps{{256, gatherBroadcast}, {8 * kib, bruck}, {rest, ring}}},
	{128, steps{{256, gatherBroadcast}, {4 * kib, bruck}, {rest, ring}}},
	{256, steps{{kib, bruck}, {64 * kib, neighbours}, {rest, ring}}},
	{512, steps{{kib, bruck}, {rest, ring}}},
	{1024, steps{{512, bruck}, {kib, gatherBroadcast}, {4 * kib, bruck}, {mib, neighbours}, {rest, ring}}},
	{rest, steps{{4 * kib, bruck}, {rest, neighbours}}},
}
