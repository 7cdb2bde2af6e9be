package simgrid

import (
	"cmp"
	"math"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/vague"
)

var collectives = map[string]lower.Op{
	"barrier": lower.Barrier, "bcast": lower.Broadcast, "reduce": lower.Reduce, "allreduce": lower.Allreduce,
	"scan": lower.Scan, "exscan": lower.Scan, "alltoall": lower.Alltoall, "alltoallv": lower.Distribute,
	"gather": lower.Gather, "gatherv": lower.Gather, "scatter": lower.Scatter, "scatterv": lower.Scatter,
	"allgather": lower.Allgather, "allgatherv": lower.Allgather, "reducescatter": lower.ReduceScatter,
}

// collectiveKey names the requests of all non-blocking collectives.
var collectiveKey = vague.Key{Source: noPeer, Tag: lower.Any}

func (r *rank) collective() {
	name, background := strings.CutPrefix(r.action, "i")
	c := lower.Call{
		Kind: lower.Collective, Name: strings.Replace(r.action, "reducescatter", "reduce_scatter", 1), Op: collectives[name],
		Comm: r.world, Rank: r.number, Background: background,
	}
	var flops float64 // of the reduction
	switch name {
	case "bcast":
		count := r.count()
		c.Root = r.root()
		c.Bytes = count * r.datatype()
	case "reduce", "allreduce", "scan", "exscan":
		count := r.count()
		if flops = r.amount("number of flops"); name == "reduce" {
			c.Root = r.root()
		}
		c.Bytes = count * r.datatype()
	case "gather", "scatter", "allgather", "alltoall":
		r.equalBlocks(&c)
	case "gatherv", "scatterv", "allgatherv":
		r.unequalBlocks(&c)
	case "alltoallv":
		r.count()
		c.Blocks = r.counts()
		r.count()
		r.counts() // which may be capacities
		size, _ := r.datatype(), r.datatype()
		for i := range c.Blocks {
			c.Blocks[i] *= size
		}
	case "reducescatter":
		count := r.counts()[r.number]
		flops = r.amount("number of flops")
		c.Bytes = count * r.datatype()
	}
	if background {
		r.waits.Start(collectiveKey, &c)
	} else {
		r.add(&c)
	}
	r.compute(flops * r.flopPS)
}

func (r *rank) equalBlocks(c *lower.Call) {
	rooted, arguments := c.Op == lower.Gather || c.Op == lower.Scatter, 4
	if rooted {
		arguments++
	}
	lacksZero := r.recorded && len(r.words) == arguments-1 // the tracer leaves out a receive count of 0
	var sent, received int64 = r.count(), 0
	if !lacksZero {
		received = r.count()
	}
	if rooted {
		c.Root = r.root()
	}
	r.takeBlock(c, sent, received)
	c.Back = min(c.Back, math.MaxInt64/lower.MaxRanks) * int64(len(r.world.Ranks))
}

func (r *rank) unequalBlocks(c *lower.Call) {
	var sent, received int64
	if c.Op == lower.Scatter {
		for _, count := range r.counts() {
			sent = min(sent+count, mostItems)
		}
		received = r.count()
	} else {
		sent, received = r.count(), r.counts()[r.number]
	}
	ranks := len(r.world.Ranks)
	if c.Op != lower.Allgather {
		c.Root = r.root()
	} else if n := len(r.words); n == ranks+2 || n == ranks && n != 2 {
		r.words = r.words[:n-ranks] // displacements
	}
	r.takeBlock(c, sent, received)
}

// takeBlock reads the two datatypes, and sets the rank's own block from the side that has it.
func (r *rank) takeBlock(c *lower.Call, sent, received int64) {
	sent, received = sent*r.datatype(), received*r.datatype()
	if c.Bytes = cmp.Or(sent, received); c.Op == lower.Scatter {
		c.Bytes, c.Back = received, sent
	}
}
