package nccl

import "slices"

// This file is the reduction in the switches: CollNet between domains, and NVLS within one.

// The lanes of a reduction in the switches, in the order in which a chunk passes them.
const (
	scatterLane = iota // gives each rank of the domain its part of the chunk
	upLane             // sends the domain's sum of this rank's part towards the switches
	downLane           // receives as much, and tells the coordinator
	combineLane        // in the coordinator: waits until all have, and tells them
	gatherLane         // gives the result to the other ranks of the domain
	endLane            // takes their results
)

// inNetworkWindow is how many chunks a rank may have in the switches, for each port: the buffers of two channels.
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
	window := int64(inNetworkWindow * c.ports)
	chunk := min(max(part/width/window, 32*kib), simple.slot)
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
	r.links[len(r.links)-1].ports = int64(c.ports)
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
	r.follow(scatterLane, endLane, window)
}
