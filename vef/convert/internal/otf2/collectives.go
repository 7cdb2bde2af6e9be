package otf2

import (
	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// An operation is OTF2's number for a collective.
type operation uint8

const (
	barrier operation = iota
	bcast
	gather
	gatherv
	scatter
	scatterv
	allgather
	allgatherv
	alltoall
	alltoallv
	alltoallw
	allreduce
	reduce
	reduceScatter
	scan
	exscan
	reduceScatterBlock

	// The numbers after these make and free handles.
	lastHandleOperation = 22
)

func (o operation) reduces() bool { return o >= allreduce }

var operations = [...]struct {
	name, background string
	op               lower.Op
}{
	barrier: {"barrier", "ibarrier", lower.Barrier}, bcast: {"bcast", "ibcast", lower.Broadcast},
	gather: {"gather", "igather", lower.Gather}, gatherv: {"gatherv", "igatherv", lower.Gather},
	scatter: {"scatter", "iscatter", lower.Scatter}, scatterv: {"scatterv", "iscatterv", lower.Scatter},
	allgather: {"allgather", "iallgather", lower.Allgather}, allgatherv: {"allgatherv", "iallgatherv", lower.Allgather},
	alltoall:  {"alltoall", "ialltoall", lower.Alltoall},
	alltoallv: {"alltoallv", "ialltoallv", lower.AlltoallvTotals},
	alltoallw: {"alltoallw", "ialltoallw", lower.AlltoallvTotals},
	allreduce: {"allreduce", "iallreduce", lower.Allreduce}, reduce: {"reduce", "ireduce", lower.Reduce},
	scan: {"scan", "iscan", lower.Scan}, exscan: {"exscan", "iexscan", lower.Scan},
	reduceScatter:      {"reduce_scatter", "ireduce_scatter", lower.ReduceScatter},
	reduceScatterBlock: {"reduce_scatter_block", "ireduce_scatter_block", lower.ReduceScatter},
}

var operationNamed = func() map[string]operation {
	all := map[string]operation{}
	for number, o := range operations {
		all[o.name], all[o.background] = operation(number), operation(number)
	}
	return all
}()

// A background is the start of a non-blocking collective.
type background struct {
	call  *region
	slots []callspool.Slot // for the sends and receives of a neighbourhood collective
	// unclear is set for a persistent request that may be a neighbourhood collective or the plain collective with the
	// same operation number.
	unclear bool
}

func (r *reader) startCollective() {
	if r.ezTrace {
		return
	}
	r.recorded = true
	b := &background{call: r.region, unclear: r.region.role == starts && r.persistent.neighborhood}
	r.requests[r.number()] = request{slot: r.out.Reserve(r.rank), collective: b}
	if r.region.neighborhood {
		for range 2 * r.maxNeighbors {
			b.slots = append(b.slots, r.out.Reserve(r.rank))
		}
	}
}

// collective handles the event that ends a collective. The call gets the event's totals as Bytes and RecvBytes, which
// [source.size] later turns into blocks.
func (r *reader) collective() {
	number, isBackground := r.byte(), r.kind == backgroundEnd
	// In the wait for a reused request, EZTrace ends whichever collective once had it.
	if r.ezTrace && r.region.role != blockingCollective {
		return
	}
	comm, root, sent, received := r.id(mapComm), r.number(), r.size(), r.size()
	var q request
	begun := background{call: r.region}
	if isBackground {
		r.recorded, q = true, r.takeRequest(r.number())
		if q.collective != nil {
			begun = *q.collective
		}
	}
	if number >= uint64(len(operations)) && number <= lastHandleOperation {
		return
	}
	r.recorded = true
	if number > lastHandleOperation || begun.unclear {
		r.add(&lower.Call{Skipped: begun.call.name})
		return
	}
	o, m := operation(number), r.member(comm)
	if m == nil {
		return
	}
	if begun.call.neighborhood { // Score-P gives it the number of the plain operation
		r.exchangeWithNeighbors(begun, m, r.gridOf(comm), o, sent)
		return
	}
	c := lower.Call{
		Kind: lower.Collective, Name: operations[o].name, Op: operations[o].op, Background: isBackground,
		Comm: m.comm, Rank: m.rank, Bytes: sent, RecvBytes: received,
	}
	if isBackground {
		c.Name = operations[o].background
	}
	r.collectives++
	switch {
	case m.remote:
		c.Skipped = c.Name + " on an intercommunicator"
	case c.Op == lower.Broadcast, c.Op == lower.Reduce, c.Op == lower.Gather, c.Op == lower.Scatter:
		c.Root = m.index(root)
		if c.Root < 0 {
			r.failf("root %d is not among the %d ranks of its communicator", root, len(m.peers))
		}
	default:
		r.observe(o, &c)
	}
	if isBackground {
		r.finish(&c, q)
	} else {
		r.add(&c)
	}
}
