package dumpi

import (
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

var collectiveOps = map[string]lower.Op{
	"MPI_Barrier": lower.Barrier, "MPI_Bcast": lower.Broadcast,
	"MPI_Reduce": lower.Reduce, "MPI_Allreduce": lower.Allreduce,
	"MPI_Gather": lower.Gather, "MPI_Gatherv": lower.Gather,
	"MPI_Scatter": lower.Scatter, "MPI_Scatterv": lower.Scatter,
	"MPI_Allgather": lower.Allgather, "MPI_Allgatherv": lower.Allgather,
	"MPI_Alltoall": lower.Alltoall, "MPI_Alltoallv": lower.AlltoallvReceived, "MPI_Alltoallw": lower.AlltoallvReceived,
	"MPI_Reduce_scatter": lower.ReduceScatter, "MPI_Scan": lower.Scan, "MPI_Exscan": lower.Scan,
}

// collective converts a collective call. The trace does not mark MPI_IN_PLACE, so the arguments that it would leave
// unused are avoided: at a root, and in the all-to-all forms, sizes come from the side that holds all the blocks.
func (r *reader) collective(name string, op lower.Op) {
	if r.surveying {
		return
	}
	m := r.comm()
	c := lower.Call{Kind: lower.Collective, Name: name, Op: op}
	if m == nil || m.remote {
		c.Skipped = r.name + unknownComm
		if m != nil {
			c.Skipped = r.name + " on an intercommunicator"
		}
		r.emit(c)
		return
	}
	c.Comm, c.Rank = m.comm, m.rank
	if r.at.root >= 0 {
		c.Root = r.numberAt(r.at.root)
		if c.Root < 0 || c.Root >= len(m.peers) {
			r.failf("root %d is not among the %d ranks of its communicator: ranks are missing, or the file is damaged",
				c.Root, len(m.peers))
		}
	}
	switch isRoot := c.Rank == c.Root; c.Op {
	case lower.Broadcast, lower.Reduce, lower.Allreduce, lower.Scan:
		c.Bytes = r.bytes(r.numberAt(r.at.count), r.numberAt(r.at.datatype))
	case lower.Gather, lower.Scatter, lower.Allgather, lower.Alltoall:
		side := &receiving
		if c.Op == lower.Gather && !isRoot || c.Op == lower.Scatter && isRoot {
			side = &sending
		}
		if r.position(side.count) >= 0 {
			c.Bytes = r.bytes(r.number(side.count), r.number(side.datatype))
			c.RecvBytes = times(c.Bytes, len(m.peers))
			break
		}
		for rank, bytes := range r.blocks(side, m) {
			c.RecvBytes = plus(c.RecvBytes, bytes)
			if rank == m.rank {
				c.Bytes = bytes
			}
		}
	case lower.AlltoallvReceived:
		c.Blocks = r.blocks(&receiving, m)
	case lower.ReduceScatter:
		c.Bytes = r.blocks(&receiving, m)[m.rank]
	}
	r.emit(c)
}

// arguments names the fields of one side of a collective.
type arguments struct{ count, counts, datatype string }

var (
	sending   = arguments{"sendcount", "sendcounts", "sendtype"}
	receiving = arguments{"recvcount", "recvcounts", "recvtype"}
)

// blocks returns the bytes for each rank.
func (r *reader) blocks(side *arguments, m *membership) []int64 {
	blocks, counts := make([]int64, len(m.peers)), r.array(side.counts)
	// Only MPI_Alltoallw has a datatype for each rank, and only its receiving side is read.
	oneType := r.position(side.datatype, "datatype") >= 0
	if len(counts) != len(blocks) || !oneType && len(r.array("recvtypes")) != len(blocks) {
		r.failf("it has sizes for %d ranks, but its communicator has %d: ranks are missing, or the file is damaged",
			len(counts), len(blocks))
		return blocks
	}
	for rank, count := range counts {
		if oneType {
			blocks[rank] = r.bytes(int(count), r.number(side.datatype, "datatype"))
		} else {
			blocks[rank] = r.bytes(int(count), int(r.array("recvtypes")[rank]))
		}
	}
	return blocks
}
