package nccl

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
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

// spread returns how many lanes stand for so many channels, and how many channels each stands for. Within one domain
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

// ringCut returns the cut of a ring that passes each rank's block on so many times, and the messages that fit in a
// connection's buffer. Under the simple protocol a chunk has two slices, each of two slots.
func (r *Run) ringCut(block, width int64, steps int) (c cut, window int64) {
	slot := r.protocol.slot * width
	if r.protocol == simple {
		return cut{left: block, chunk: 4 * slot, slice: 2 * slot, width: width, steps: steps}, bufferSlots / 2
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

// The lanes of a reduction in the switches, in the order in which a chunk passes them.
const (
	scatterLane = iota // gives each rank of the domain its part of the chunk
	upLane             // sends the domain's sum of this rank's part towards the switches
	downLane           // receives as much, and tells the coordinator
	combineLane        // in the coordinator: waits until all have, and tells them
	gatherLane         // gives the result to the other ranks of the domain
	endLane            // takes their results
)

// inNetworkWindow is how many chunks a rank may have in the switches: the buffers of its adapter's two channels.
const inNetworkWindow = 2 * bufferSlots

// layOutInNetwork lays out a reduction in the switches. Each of a domain's ranks reduces one part of the vector along
// its rail. Its members send that to their successors on a tour of the leaves, which puts the part once in each
// direction on every link of the switches' tree. A chunk's result is there once all have received theirs.
//
// With one domain, its own switch reduces. Each rank sends the whole vector and its part of the result.
func (r *Run) layOutInNetwork(size int64) {
	c := r.comm
	d, i, own := c.domainOf[r.rank], c.local[r.rank], c.hosts[r.rank]
	r.protocol, r.costs = simple, collNetCosts
	locals, part, width := c.domains[d], divideUp(size, int64(len(c.domains[d]))), int64(1)
	members, place := len(c.domains), c.tourPlace[d]
	member := func(place int) int { return c.domains[c.tour[place%members]][i] }
	if members == 1 {
		r.costs, locals, part, width = nvlsCosts, nil, size+part, int64(c.channels)
		members, place = len(c.hosts), i
		member = func(place int) int { return c.domains[0][place%members] }
	}
	chunk := min(max(part/width/inNetworkWindow, 32*kib), simple.slot)
	cut, coordinator := pipelineCut(part, chunk, width), member(0)
	fromLocals := func() {
		for _, peer := range locals {
			r.addInput(peer, none, 0, unbounded)
		}
	}
	toLocals := func(lane int) {
		for distance := range locals {
			r.addOutput(locals[(i+distance)%len(locals)], lane, 0, unbounded, own)
		}
	}
	r.addLane(cut, 0)
	toLocals(upLane)
	r.addLane(cut, 0)
	fromLocals()
	r.addOutput(member(place+1), downLane, 0, unbounded, own)
	r.addLane(cut, 0)
	r.addInput(member(place+members-1), none, 0, unbounded)
	r.addSignal(coordinator, combineLane)
	r.addLane(cut, 0)
	for other := 1; r.rank == coordinator && other < members; other++ {
		r.addInput(member(other), none, 0, unbounded)
	}
	for other := 1; r.rank == coordinator && other < members; other++ {
		r.addSignal(member(other), gatherLane)
	}
	r.addLane(cut, 0)
	r.addInput(coordinator, none, 0, unbounded)
	toLocals(endLane)
	r.addLane(cut, 0)
	fromLocals()
	for lane := range r.lanes {
		slices.SortFunc(r.lanes[lane].inputs, func(a, b link) int { return a.peer - b.peer })
		if lane > scatterLane {
			r.follow(lane, lane-1, 0)
		}
	}
	r.follow(scatterLane, endLane, inNetworkWindow)
}

// addLane adds a lane and returns its index. Its inputs must be added next, and then its outputs.
func (r *Run) addLane(c cut, phase int) int {
	r.lanes = append(r.lanes, lane{cut: c, phase: phase, leader: none, follower: none})
	return len(r.lanes) - 1
}

// follow lets one lane be at most lead operations ahead of another.
func (r *Run) follow(follower, leader int, lead int64) {
	r.lanes[follower].leader, r.lanes[follower].lead, r.lanes[leader].follower = leader, lead, follower
}

// addLink adds a link to a list of the last lane. The lists lie in r.links, so that a Run that is started again
// allocates nothing. A list that is left behind when that grows stays valid.
func (r *Run) addLink(list *[]link, l link) {
	r.links = append(r.links, l)
	*list = r.links[len(r.links)-len(*list)-1:]
}

// creditBatch returns how many slots each credit frees on the last lane's link to a peer, or 0 if that needs none.
// Within a domain a ring needs none, since its ranks cannot drift apart and the link is too short for the buffer to
// limit its rate. For that reason a chain or a tree can do with fewer there.
func (r *Run) creditBatch(peer int, window int64) int64 {
	switch {
	case window == unbounded:
		return 0
	case r.comm.domainOf[peer] != r.comm.domainOf[r.rank]:
		return 1
	case r.lanes[len(r.lanes)-1].steps > 0:
		return 0
	}
	return window / 2
}

// addInput gives the last lane an input from a lane of a peer, unless that is none or the rank itself. The
// connection's buffer holds window messages.
func (r *Run) addInput(peer, peerLane, channel int, window int64) {
	if peer == none || peer == r.rank {
		return
	}
	c, l := r.comm, &r.lanes[len(r.lanes)-1]
	in := link{peer: peer, peerLane: peerLane, kind: Credit, batch: r.creditBatch(peer, window)}
	if in.batch > 0 {
		own, other := c.hosts[r.rank], c.hosts[peer]
		in.way = r.onChannel(c.way(own, other, c.onRailOf(other, own), stepCosts{}), channel)
		in.owed = divideUp(max(l.messages()-window, 0), in.batch)
	}
	r.addLink(&l.inputs, in)
}

// addOutput is addInput for an output, which leaves the domain from the adapter of the host relay.
func (r *Run) addOutput(peer, peerLane, channel int, window int64, relay int) {
	if peer == none || peer == r.rank {
		return
	}
	c := r.comm
	out := link{peer: peer, peerLane: peerLane, kind: Chunk, ready: unbounded, batch: r.creditBatch(peer, window)}
	out.way = r.onChannel(c.way(c.hosts[r.rank], c.hosts[peer], relay, r.costs), channel)
	if out.batch > 0 {
		out.ready = window
	}
	l := &r.lanes[len(r.lanes)-1]
	if c.charges && c.domainOf[peer] == c.domainOf[r.rank] && c.hosts[peer] != c.hosts[r.rank] {
		portTime := 8 * float64(unit.Second) / float64(c.scaleUp.Rate)
		out.copyTime = portTime * max(float64(loneDomainChannels)/float64(l.width)-1, 0)
	}
	r.addLink(&l.outputs, out)
}

// addSignal gives the last lane an output of signals, unless the peer is the rank itself.
func (r *Run) addSignal(peer, peerLane int) {
	if peer != r.rank {
		r.addLink(&r.lanes[len(r.lanes)-1].outputs, link{peer: peer, peerLane: peerLane, kind: Signal, ready: unbounded})
	}
}

// onChannel puts a way on a channel's first queue pair. Each communicator has connections of its own, and connection 0
// is that of sends and receives. The channels that share a host take its ports in turn.
func (r *Run) onChannel(w Way, channel int) Way {
	w.connection = uint32(((r.comm.number+1)*config.MaxNCCLChannels + channel) * config.MaxQueuePairs)
	w.adapter = uint8(channel/r.comm.rails + 1)
	return w
}
