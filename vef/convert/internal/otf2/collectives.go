package otf2

import (
	"cmp"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// operations are those that move data, by number. The later ones make and free handles.
var operations = [...]struct {
	name string
	op   lower.Op
}{
	{"barrier", lower.Barrier}, {"bcast", lower.Broadcast}, {"gather", lower.Gather}, {"gatherv", lower.Gather},
	{"scatter", lower.Scatter}, {"scatterv", lower.Scatter}, {"allgather", lower.Allgather}, {"allgatherv", lower.Allgather},
	{"alltoall", lower.Alltoall}, {"alltoallv", lower.Spread}, {"alltoallw", lower.Spread}, {"allreduce", lower.Allreduce},
	{"reduce", lower.Reduce}, {"reduce_scatter", lower.ReduceScatter}, {"scan", lower.Scan}, {"exscan", lower.Scan},
	{"reduce_scatter_block", lower.ReduceScatter},
}

func (r *reader) collective() {
	number, background := r.byte(), r.kind == backgroundEnd
	// In the wait for a reused request, EZTrace ends whichever collective once had it.
	if r.ezTrace && r.depth > 0 && r.region.role != blockingCollective {
		return
	}
	if r.recorded = true; number >= uint64(len(operations)) {
		if r.skip(4); background {
			delete(r.requests, r.number())
		}
		return
	}
	name := operations[number].name
	c := lower.Call{Kind: lower.Collective, Name: name, Op: operations[number].op, Background: background}
	m, root, sent, received := r.communicator(), r.number(), r.size(), r.size()
	if m == nil {
		return
	}
	if background {
		c.Name = "i" + name
	}
	ranks := int64(len(m.peers))
	if c.Comm, c.Rank, c.Bytes = m.comm, m.rank, scorePBlock(name, ranks, sent, received); r.ezTrace {
		c.Bytes = ezTraceBlock(name, ranks, sent, received)
	}
	switch r.collectives++; {
	case m.remote:
		c.Skipped = c.Name + " on an intercommunicator"
	case c.Op == lower.Spread:
		r.spread++
		c.Back = received
	case c.Op == lower.Broadcast, c.Op == lower.Reduce, c.Op == lower.Gather, c.Op == lower.Scatter:
		if c.Root, c.Back = m.index(root), sent; c.Root < 0 {
			r.failf("root %d is not among the %d ranks of its communicator", root, ranks)
		}
	}
	if background {
		r.finish(&c, true)
	} else {
		r.add(&c)
	}
}

// scorePBlock returns the lowering's Bytes. Score-P counts a block once for every
// rank that it goes to or comes from, the caller included unless the call is in place.
func scorePBlock(name string, ranks, sent, received int64) int64 {
	share := func(total int64) int64 {
		if total%ranks != 0 && total%(ranks-1) == 0 {
			return total / (ranks - 1)
		}
		return total / ranks
	}
	switch name {
	case "bcast", "scatter", "scatterv":
		return received
	case "gather", "gatherv":
		return sent
	case "reduce":
		return cmp.Or(sent, received/max(ranks-1, 1))
	case "allreduce", "allgather", "allgatherv", "alltoall":
		return share(sent)
	case "reduce_scatter", "reduce_scatter_block":
		return share(received)
	case "scan":
		return (sent + received) / (ranks + 1)
	case "exscan":
		return (sent + received) / max(ranks-1, 1)
	case "alltoallv", "alltoallw":
		return sent
	}
	return 0
}

// ezTraceBlock returns the lowering's Bytes. EZTrace logs the call's arguments, of
// which MPI_IN_PLACE and the ranks other than the root leave some unused.
func ezTraceBlock(name string, ranks, sent, received int64) int64 {
	switch name {
	case "barrier":
		return 0
	case "scatter", "scatterv", "allgather", "alltoall":
		return received
	case "allgatherv":
		return cmp.Or(sent, received/ranks)
	case "reduce_scatter":
		return sent / ranks
	case "alltoallv", "alltoallw":
		return sent
	}
	return sent
}
