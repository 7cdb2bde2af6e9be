package nccl

import (
	"math"
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// This file is NCCL's choice: the algorithm and protocol with the least latency + size / bandwidth by its own estimate.
// The estimate only chooses. The time comes from the messages.

type algorithm uint8

const (
	ring algorithm = iota
	tree
)

// algorithms has, for each value of nccl.algorithm, those among which an allreduce may choose.
var algorithms = map[string][]algorithm{"auto": {ring, tree}, "ring": {ring}, "tree": {tree}}

// onlyRing is the choice of every other operation.
var onlyRing = []algorithm{ring}

// A tuning is the way in which one call runs.
type tuning struct {
	algorithm algorithm
	*protocol
	channels int
}

// tune chooses for a call whose whole array has a size.
func (c *Communicator) tune(op vef.Op, size int64, among []algorithm) tuning {
	var best tuning
	least := math.Inf(1)
	for _, a := range among {
		for _, p := range c.protocols {
			if time := float64(c.latency(op, a, p, size)) + float64(size)/c.bandwidth(op, a, p); time < least {
				best, least = tuning{algorithm: a, protocol: p}, time
			}
		}
	}
	perChannel := best.perChannel
	if best.algorithm == ring && best.protocol == ll {
		perChannel *= int64(len(c.hosts))
	}
	best.channels = int(min(max(size/perChannel, 1), int64(c.channels)))
	return best
}

// costs returns what the steps of an algorithm cost in this communicator.
func (c *Communicator) costs(a algorithm, p *protocol) stepCosts {
	if a == tree {
		return p.tree
	}
	costs := p.ring
	if len(c.domains) > 1 {
		costs.scaleUp = max(costs.scaleUp, p.proxyCost)
	}
	if len(c.domains) == len(c.hosts) { // no step on NVLink hides a part of the network's
		costs.network = p.tree.network
	}
	return costs
}

// latency is the estimate for a call without data.
func (c *Communicator) latency(op vef.Op, a algorithm, p *protocol, size int64) unit.Time {
	n, k, costs := int64(len(c.hosts)), int64(len(c.domains)), c.costs(a, p)
	if a == tree {
		depth := int64(bits.Len64(uint64(k)) - 1)
		return costs.launch + 2*(costs.scaleUp.Times(n/k-1)+costs.network.Times(depth))
	}
	lap := costs.scaleUp.Times(n-k) + costs.network.Times(k-1)
	if op != vef.Allreduce {
		return costs.launch + lap
	}
	latency := costs.launch + 2*lap
	if p == simple && k > 1 && size >= 64*int64(c.channels)*n { // NCCL's allowance for a ring's slow rise with size
		latency = latency * 14 / 10
	}
	return latency
}

// mostLLRate caps the estimate of LL's bus bandwidth, in GB/s, for one domain, two, and more.
var mostLLRate = [3]float64{141, 39, 20.4}

// bandwidth is the estimate of how much of the whole array is done in each picosecond, in bytes.
func (c *Communicator) bandwidth(op vef.Op, a algorithm, p *protocol) float64 {
	n, k := float64(len(c.hosts)), len(c.domains)
	bus, mostLL := float64(c.busRate)/8/float64(unit.Second), mostLLRate[min(k, 3)-1]*1e9/float64(unit.Second)
	if a == tree {
		bus *= 0.92
		switch {
		case p == ll:
			bus = min(bus/3.8, mostLL)
		case p == ll128 && k == 1:
			bus *= 7.0 / 9
		case p == ll128:
			bus *= 120.0 / 128
		}
		return bus / 2
	}
	switch p {
	case ll:
		bus = min(bus/2, mostLL)
	case ll128:
		bus *= 0.92
	}
	switch op {
	case vef.Allreduce:
		return bus * n / (2 * (n - 1))
	case vef.Allgather, vef.ReduceScatter:
		return bus * n / (n - 1)
	}
	return bus
}

// treeChunk returns the size of a tree's chunks. Under LL128 a short call gets smaller ones, to keep the tree's levels
// busy at once.
func (c *Communicator) treeChunk(t tuning, size int64) int64 {
	chunk := t.slot
	if t.protocol != ll128 {
		return chunk
	}
	perDomain := float64(len(c.hosts)) / float64(len(c.domains))
	levels := float64(bits.Len(uint(len(c.domains)))) + 0.1*perDomain
	shrink := func(chunksPerLevel float64, floor int64) {
		for chunk > floor && float64(size/int64(t.channels)/chunk) < levels*chunksPerLevel/perDomain {
			chunk /= 2
		}
	}
	shrink(64, 128*kib)
	shrink(16, 32*kib)
	return chunk
}
