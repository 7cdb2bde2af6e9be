package nccl

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file adds lanes to a Run, and joins them to those of other ranks.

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
		in.way = r.onChannel(c.way(c.hosts[r.rank], c.hosts[peer], c.relayTowards(r.rank, peer), stepCosts{}), channel)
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
	if l := &r.lanes[len(r.lanes)-1]; peer != r.rank {
		r.addLink(&l.outputs, link{peer: peer, peerLane: peerLane, kind: Signal, ready: unbounded})
	}
}

// onChannel puts a way on a channel's first queue pair. Each communicator has connections of its own, and connection 0
// is that of sends and receives. The channels that share a host take its ports in turn.
func (r *Run) onChannel(w Way, channel int) Way {
	w.connection = uint32(((r.comm.number+1)*config.MaxNCCLChannels + channel) * config.MaxQueuePairs)
	w.adapter = uint8(channel/r.comm.rails + 1)
	return w
}
