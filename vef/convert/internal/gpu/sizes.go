package gpu

import (
	"math/bits"
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// A meeting is one collective of the output.
type meeting struct {
	group *jobGroup
	ops   []*Op // each member's call
	// shards is how many times more shards there are than in the recorded job, as a fraction. It is 1 unless the
	// collective is an allreduce of a shard.
	shards struct{ now, recorded int64 }
}

func (j *job) newMeeting(g *jobGroup, ops []*Op) *meeting {
	m := &meeting{group: g, ops: ops}
	m.shards.now, m.shards.recorded = 1, 1
	if slices.ContainsFunc(ops, (*Op).isOfGrowingShards) {
		m.shards.now, m.shards.recorded = int64(len(j.seats)), int64(j.world)
	}
	return m
}

// operation returns the collective's operation, which is Alltoallv if some member's shares differ.
func (m *meeting) operation() vef.Op {
	if slices.ContainsFunc(m.ops, func(op *Op) bool { return op.Splits != nil }) {
		return vef.Alltoallv
	}
	return m.ops[0].Operation
}

// input returns the size of a member's input in the output's group.
//
// A group grows by data parallelism, so the model and each rank's batch keep their sizes. A vector of gradients or
// weights then stays as it is, also where it is sharded: an allgather's blocks shrink, and so does a shard that its
// replicas reduce. What a rank exchanges in an alltoall comes from its batch, so that total stays, and so does its
// block in a gather or a scatter.
func (m *meeting) input(member int) int64 {
	op, recorded, size := m.ops[member], int64(len(m.group.recorded)), int64(len(m.ops))
	switch op.Operation {
	case vef.Barrier:
		return 0
	case vef.Allreduce:
		return (op.Bytes*m.shards.recorded + m.shards.now - 1) / m.shards.now
	case vef.Allgather:
		return (op.Bytes*recorded + size - 1) / size
	}
	return op.Bytes
}

// maxCollectiveBytes is VEF's limit on the sum of a collective's blocks.
const maxCollectiveBytes = 1 << 50

// total returns the sum of the members' inputs.
func (m *meeting) total() (sum int64) {
	for i := range m.ops {
		sum += m.input(i)
	}
	return sum
}

// lines returns the operation and the sizes of each member's record, and passes any blocks to addBlocks. The first
// member is the root, since neither format records which one is.
func (m *meeting) lines(addBlocks func(blocks []int64)) []vef.Record {
	lines, size, operation := make([]vef.Record, len(m.ops)), int64(len(m.ops)), m.operation()
	sum, largest := m.total(), int64(0)
	for i := range m.ops {
		largest = max(largest, m.input(i))
	}
	var blocks []int64
	var whole int64 // of a reduce-scatter
	if operation == vef.ReduceScatter {
		// Each input is the member's block times the size of the group, so their mean is the whole array.
		whole = sum / size
		blocks = m.divide(whole, m.input)
		addBlocks(blocks)
	}
	for i := range lines {
		line, input := &lines[i], m.input(i)
		line.Op = operation
		switch isRoot := int64(1 - min(i, 1)); operation {
		case vef.Allreduce:
			line.Bytes, line.RecvBytes = input, input
		case vef.Broadcast:
			line.Bytes, line.RecvBytes = input*isRoot, input*(1-isRoot)
		case vef.Reduce:
			line.Bytes, line.RecvBytes = input*(1-isRoot), input*isRoot
		case vef.Allgather:
			line.Bytes, line.RecvBytes = input, sum
		case vef.Gather:
			line.Bytes, line.RecvBytes = input, sum*isRoot
		case vef.Scatter:
			block := largest / int64(len(m.group.recorded))
			line.Bytes, line.RecvBytes = block*size*isRoot, block
		case vef.Alltoall:
			line.Bytes, line.RecvBytes = input-input/size, 1
		case vef.Alltoallv:
			blocks = m.divide(input, func(member int) int64 { return m.ops[i].split(m.group.positions[member]) })
			addBlocks(blocks)
			line.Op, line.Bytes, line.RecvBytes = vef.Alltoall, input-blocks[i], 1
		case vef.ReduceScatter:
			line.Op, line.Bytes, line.RecvBytes = vef.Alltoall, whole-blocks[i], 1
		}
	}
	return lines
}

// split returns the weight of an alltoall's share for the member at a position of the recorded group.
func (op *Op) split(position int) int64 {
	if op.Splits == nil {
		return 1
	}
	return op.Splits[position]
}

// divide shares bytes among the members in proportion to their weights. The shares add up to bytes exactly, unless all
// weights are 0.
func (m *meeting) divide(bytes int64, weightOf func(member int) int64) []int64 {
	shares := make([]int64, len(m.ops))
	var total, passed, given uint64
	for i := range shares {
		shares[i] = weightOf(i)
		total += uint64(shares[i])
	}
	for i, weight := range shares {
		passed += uint64(weight)
		high, low := bits.Mul64(uint64(bytes), passed)
		due, _ := bits.Div64(high, low, max(total, 1))
		shares[i], given = int64(due-given), due
	}
	return shares
}
