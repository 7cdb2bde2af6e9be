package nccl

import (
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// This file lays out the lanes of each algorithm. All ranks number their lanes alike, so each knows its peers'.

// The values of the collectives.* keys that NCCL runs in its own way.
const (
	ringName      = "ring"
	twoLevelName  = "two-level"
	inNetworkName = "in-network"
)

// barrierBytes is the size of the allreduce by which programs make a barrier, since NCCL has none.
const barrierBytes = 4

// Start begins a rank's part in a call, and returns the name of the algorithm. forced is the algorithm that a
// collectives.* key names for the call, or "". The result is "" if the call is not one that NCCL runs in channels, has
// nothing to send, or must run another library's algorithm. The Run is then not started.
func (r *Run) Start(c *Communicator, op vef.Op, call *vef.Call, forced string) (name string) {
	n, k, size, among := int64(len(c.hosts)), len(c.domains), call.Bytes, onlyRing
	switch op {
	case vef.Barrier:
		op, size, among = vef.Allreduce, barrierBytes, c.algorithms
	case vef.Allreduce:
		if forced != ringName {
			among = c.algorithms
		}
	case vef.Allgather, vef.ReduceScatter:
		size *= n
	case vef.Broadcast, vef.Reduce:
	default:
		return ""
	}
	isOwn := forced == "" || forced == ringName && !op.HasRoot() ||
		op == vef.Allreduce && (forced == twoLevelName || forced == inNetworkName)
	if !isOwn || size == 0 || n == 1 || call.Shares != nil {
		return ""
	}
	*r = Run{Sends: r.Sends[:0], comm: c, rank: call.Rank, lanes: r.lanes[:0], links: r.links[:0]}
	if forced == inNetworkName && c.isEven && (k > 1 || c.rails > 1) {
		r.layOutInNetwork(size)
		return inNetworkName
	}
	inTwoLevels := forced == twoLevelName && c.isEven && k > 1 && int64(k) < n
	if inTwoLevels {
		among = onlyRing
	}
	t := c.tune(op, size, among)
	r.protocol, r.costs = t.protocol, c.costs(t.algorithm, t.protocol)
	switch {
	case inTwoLevels:
		r.layOutTwoLevels(t, size)
		return twoLevelName
	case t.algorithm == tree:
		r.layOutTrees(t, size)
		return t.treeName
	case op.HasRoot():
		r.layOutChains(t, size, op, call.Root)
	case op == vef.Allreduce:
		r.layOutRings(t, divideUp(size, n), 2*int(n-1))
	default:
		r.layOutRings(t, call.Bytes, int(n-1))
	}
	return t.ringName
}

// spread returns how many lanes simulate the given channels, and how many channels each stands for. Within one domain
// all channels pass the same ports in step, so one lane with longer messages does for them all.
func (c *Communicator) spread(channels int) (lanes int, width int64) {
	if len(c.domains) == 1 {
		return 1, int64(channels)
	}
	return channels, 1
}

// shareOf returns the part of some bytes that one of several lanes carries. Every lane has something.
func shareOf(bytes int64, lanes, lane int) int64 {
	return max((bytes+int64(lanes-1-lane))/int64(lanes), 1)
}

// ringCut returns the cut of a ring that passes each rank's block on steps times, and the messages that fit in a
// connection's buffer. Under the simple protocol a chunk has two slices, each of two slots.
func (r *Run) ringCut(block, width int64, steps int) (c cut, window int64) {
	slot := r.protocol.slot * width
	if r.protocol == simple {
		return cut{left: block, chunk: 4 * slot, slice: 2 * slot, width: width, steps: steps}, bufferSlots / 2
	}
	// LL128 lets a GPU pass on a chunk's first lines before its last have come. That matters where every step crosses
	// the fabric, since no other channel's step on NVLink then fills the gap. Two slices stand for it.
	if r.protocol == ll128 && len(r.comm.domains) == len(r.comm.hosts) {
		return cut{left: block, chunk: slot, slice: slot / 2, width: width, steps: steps}, 2 * bufferSlots
	}
	return cut{left: block, chunk: slot, slice: slot, width: width, steps: steps}, bufferSlots
}

// pipelineCut returns the cut of a chain or a tree that carries some bytes, given the chunk of one channel.
func pipelineCut(bytes, chunk, width int64) cut {
	return cut{left: bytes, chunk: chunk * width, slice: chunk * width, width: width}
}

func (r *Run) layOutRings(t tuning, block int64, steps int) {
	c := r.comm
	lanes, width := c.spread(t.channels)
	for channel := range lanes {
		cut, window := r.ringCut(shareOf(block, lanes, channel), width, steps)
		r.addLane(cut, 0)
		r.addInput(c.ringNeighbour(channel, r.rank, -1), channel, channel, window)
		r.addOutput(c.ringNeighbour(channel, r.rank, 1), channel, channel, window, c.ringRelay(channel, r.rank))
	}
}

// layOutChains lays out a broadcast, which goes along each ring from the root, or a reduce, which ends there.
func (r *Run) layOutChains(t tuning, size int64, op vef.Op, root int) {
	c := r.comm
	lanes, width := c.spread(t.channels)
	for channel := range lanes {
		before, after := c.ringNeighbour(channel, r.rank, -1), c.ringNeighbour(channel, r.rank, 1)
		isFirst, isLast := r.rank == root, after == root
		if op == vef.Reduce {
			isFirst, isLast = before == root, r.rank == root
		}
		r.addLane(pipelineCut(shareOf(size, lanes, channel), t.slot, width), 0)
		if !isFirst {
			r.addInput(before, channel, channel, bufferSlots)
		}
		if !isLast {
			r.addOutput(after, channel, channel, bufferSlots, c.ringRelay(channel, r.rank))
		}
	}
}

// layOutTrees gives each channel a lane that reduces towards the root, and one that broadcasts from it.
func (r *Run) layOutTrees(t tuning, size int64) {
	c := r.comm
	lanes, width := c.spread(t.channels)
	chunk, own := c.treeChunk(t, size), c.hosts[r.rank]
	for channel := range lanes {
		parent, children := c.treeNeighbours(channel, r.rank)
		slices.Sort(children[:])
		up, down, cut := 2*channel, 2*channel+1, pipelineCut(shareOf(size, lanes, channel), chunk, width)
		r.addLane(cut, 0)
		for _, child := range children {
			r.addInput(child, up, channel, bufferSlots)
		}
		r.addOutput(parent, up, channel, bufferSlots, own)
		r.addLane(cut, 0)
		r.addInput(parent, down, channel, bufferSlots)
		for _, child := range children {
			r.addOutput(child, down, channel, bufferSlots, own)
		}
		if parent == none {
			r.follow(down, up, 0)
		}
	}
}

// layOutTwoLevels lays out three phases of rings: a reduce-scatter within each domain, an allreduce of each rank's part
// along its rail, and an allgather within each domain.
func (r *Run) layOutTwoLevels(t tuning, size int64) {
	c := r.comm
	d, k, i := c.domainOf[r.rank], len(c.domains), c.local[r.rank]
	g, own := len(c.domains[d]), c.hosts[r.rank]
	part := divideUp(size, int64(g))
	addRing := func(phase, channel int, block, width int64, steps, before, after int) {
		cut, window := r.ringCut(block, width, steps)
		index := r.addLane(cut, phase)
		r.addInput(before, index, channel, window)
		r.addOutput(after, index, channel, window, own)
	}
	withinDomain := func(phase int) {
		addRing(phase, 0, part, int64(t.channels), g-1, c.domains[d][(i+g-1)%g], c.domains[d][(i+1)%g])
	}
	withinDomain(0)
	lanes := max(t.channels/c.rails, 1)
	for lane := range lanes {
		addRing(1, lane*c.rails, shareOf(divideUp(part, int64(k)), lanes, lane), 1, 2*(k-1),
			c.domains[(d+k-1)%k][i], c.domains[(d+1)%k][i])
	}
	withinDomain(2)
}
