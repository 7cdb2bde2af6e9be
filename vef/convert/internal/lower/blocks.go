package lower

import (
	"math/bits"

	"github.com/vefkit/vefkit/vef"
)

// hasBlocks reports whether an operation becomes an alltoall whose blocks are in an annotation.
func (o Op) hasBlocks() bool { return AlltoallvTotals <= o && o <= ReduceScatter }

// writeBlocks writes the annotation of a collective that hasBlocks, once all members have entered it. It sets each
// part's bytes to the rank's total for the other ranks, which is what the rank's record states.
func (l *lowering) writeBlocks(m *openCollective) {
	row := make([]int64, len(m.parts))
	if m.op == ReduceScatter {
		for i := range m.parts {
			row[i], m.parts[i].bytes = m.parts[i].bytes, m.sum-m.parts[i].bytes
		}
		l.addBlocks(m, vef.ReduceScatter, row)
		return
	}
	fill := m.copyRow
	if m.op == AlltoallvTotals {
		fill = l.fitRows(m)
	}
	for from := range m.parts {
		fill(from, row)
		row[from] = 0
		m.parts[from].bytes = total(row)
		l.addBlocks(m, vef.Alltoallv, row)
	}
}

func (l *lowering) addBlocks(m *openCollective, op vef.Op, blocks []int64) {
	if l.err == nil {
		l.err = l.out.AddBlocks(op, l.idOf(m), blocks)
	}
}

// copyRow fills row with what rank from sends to each rank, for an alltoallv whose blocks are all recorded.
func (m *openCollective) copyRow(from int, row []int64) {
	if m.op == AlltoallvSent {
		copy(row, m.parts[from].blocks)
		return
	}
	for to := range row {
		row[to] = m.parts[to].blocks[from]
	}
}

// fitRows returns a function that fills in the rows of an AlltoallvTotals. It must be called for the ranks in order.
//
// A block is sent[i] * received[j] / total, the matrix that assumes least beyond the totals. Each row is divided in
// proportion to what the ranks have yet to receive, so rounding keeps both totals exact, and no block is negative.
func (l *lowering) fitRows(m *openCollective) func(from int, row []int64) {
	sent, room := make([]int64, len(m.parts)), make([]int64, len(m.parts))
	for i := range m.parts {
		sent[i], room[i] = m.parts[i].bytes, m.parts[i].recvBytes
	}
	switch {
	case m.sum == 0: // as with MPI_IN_PLACE, where a rank sends what it receives
		copy(sent, room)
	case total(room) == 0:
		for i := range room {
			room[i] = 1
		}
	case total(room) != m.sum:
		l.unbalanced.addAt(m.firstPlace)
	}
	apportion(total(sent), room, room)
	return func(from int, row []int64) {
		apportion(sent[from], room, row)
		for to, bytes := range row {
			room[to] -= bytes
		}
	}
}

// apportion divides an amount into shares in proportion to the weights. shares may be the same slice as weights. It
// rounds the running sums, so the shares add up exactly unless all weights are 0.
func apportion(amount int64, weights, shares []int64) {
	all := uint64(max(total(weights), 1))
	var weighed, given uint64
	for i, weight := range weights {
		weighed += uint64(weight)
		high, low := bits.Mul64(uint64(amount), weighed)
		due, _ := bits.Div64(high, low, all)
		shares[i], given = int64(due-given), due
	}
}

func total(values []int64) (sum int64) {
	for _, value := range values {
		sum = add(sum, value)
	}
	return sum
}

// tooLarge reports whether an alltoall of any kind moves more than VEF can hold. All members must have entered it.
func (m *openCollective) tooLarge() bool {
	if m.op == Alltoall || m.op == ReduceScatter {
		return m.sum > maxBytes/max(int64(len(m.parts)-1), 1)
	}
	if !m.op.hasBlocks() {
		return false
	}
	var others int64 // the received totals, or all blocks
	for i := range m.parts {
		others = add(others, add(m.parts[i].recvBytes, total(m.parts[i].blocks)))
	}
	return max(m.sum, others) > maxBytes
}
