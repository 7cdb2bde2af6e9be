package simgrid

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/waitinfer"
)

// collectives gives each collective's operation, and the tag with which SimGrid 3.32 waits for its non-blocking form.
var collectives = map[string]struct {
	op  lower.Op
	tag int
}{
	"barrier": {lower.Barrier, -779}, "bcast": {lower.Broadcast, -3335},
	"reduce": {lower.Reduce, -113}, "allreduce": {lower.Allreduce, -4446},
	"scan": {lower.Scan, -889}, "exscan": {lower.Scan, -889},
	"alltoall": {lower.Alltoall, -1113}, "alltoallv": {lower.AlltoallvSent, -1001},
	"gather": {lower.Gather, -446}, "gatherv": {lower.Gather, -2224},
	"scatter": {lower.Scatter, -224}, "scatterv": {lower.Scatter, -335},
	"allgather": {lower.Allgather, -557}, "allgatherv": {lower.Allgather, -668},
	"reducescatter": {lower.ReduceScatter, -890},
}

// collectiveKey returns the key of the non-blocking collective that a wait with the given tag completes. If no open
// request has that tag, it takes any open collective.
func (r *rank) collectiveKey(tag int) waitinfer.Key {
	key := waitinfer.Key{Peer: noPeer, Tag: tag}
	if !r.waits.Has(key) {
		for _, name := range slices.Sorted(maps.Keys(collectives)) {
			key.Tag = collectives[name].tag
			if r.waits.Has(key) {
				break
			}
		}
	}
	return key
}

func (r *rank) collective() {
	name, background := strings.CutPrefix(r.action, "i")
	c := lower.Call{
		Kind: lower.Collective, Name: strings.Replace(r.action, "reducescatter", "reduce_scatter", 1),
		Op: collectives[name].op, Comm: r.world, Rank: r.number, Background: background,
	}
	var flops float64 // of the reduction
	switch name {
	case "bcast":
		count := r.count()
		c.Root = r.root()
		c.Bytes = count * r.datatype()
	case "reduce", "allreduce", "scan", "exscan":
		count := r.count()
		flops = r.amount("number of flops")
		if name == "reduce" {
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
		// For MPI_Reduce_scatter_block the tracer writes a zero for each item of a block, and the datatype.
		items, isNonzero := len(r.words)-1, func(w []byte) bool { return string(w) != "0" }
		if r.recorded && items > 0 && !slices.ContainsFunc(r.words[:items], isNonzero) {
			r.words, c.Name = r.words[items:], c.Name+"_block"
			c.Bytes = int64(items) * r.datatype()
			break
		}
		count := r.counts()[r.number]
		flops = r.amount("number of flops")
		c.Bytes = count * r.datatype()
	}
	if background {
		r.waits.Start(waitinfer.Key{Peer: noPeer, Tag: collectives[name].tag}, &c)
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
	c.RecvBytes = min(c.RecvBytes, math.MaxInt64/lower.MaxRanks) * int64(len(r.world.Ranks))
}

func (r *rank) unequalBlocks(c *lower.Call) {
	var sent, received int64
	if c.Op == lower.Scatter {
		for _, count := range r.counts() {
			sent = min(sent+count, maxItems)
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
	c.Bytes = cmp.Or(sent, received)
	if c.Op == lower.Scatter {
		c.Bytes, c.RecvBytes = received, sent
	}
}
