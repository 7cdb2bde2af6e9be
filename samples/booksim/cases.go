package main

import (
	"fmt"
	"math/rand/v2"
)

// A network is one case of the comparison, as each simulator is told it.
type network struct {
	name string
	// peer and own are the settings of BookSim and vefkit, beyond peerRouter and ownRouter.
	peer, own string
	traffic
	// Saturation is the highest throughput at any of the overloads. Latency is measured at the loads.
	overloads, loads []float64
}

// A traffic is a pattern of BookSim's, written out for vefkit.
type traffic struct {
	senders     int // the first so many hosts send
	destination func(r *rand.Rand, src int) int
}

// acrossCrossbar is BookSim's uniform traffic on one switch. That includes packets from a node to itself, which would
// not leave a host of vefkit, so each node is two hosts here: one that sends and one that receives.
func acrossCrossbar(ports int) traffic {
	return traffic{ports, func(r *rand.Rand, _ int) int { return ports + r.IntN(ports) }}
}

// uniform is BookSim's uniform traffic on a network whose switches have an even number of hosts. A packet from a host
// to itself goes to its neighbour instead, which is as far and loads the links alike.
func uniform(hosts int) traffic {
	return traffic{hosts, func(r *rand.Rand, src int) int {
		if dst := r.IntN(hosts); dst != src {
			return dst
		}
		return src ^ 1
	}}
}

// nextGroup sends each packet to a random host of the dragonfly's next group.
func nextGroup(hosts, groupSize int) traffic {
	return traffic{hosts, func(r *rand.Rand, src int) int {
		return ((src/groupSize+1)*groupSize + r.IntN(groupSize)) % hosts
	}}
}

var networks = []network{
	crossbar("fifo", 0.1, 0.3, 0.4, 0.5, 0.55, 0.58).withFIFOs(1, 64),
	crossbar("voq", 0.1, 0.5, 0.7, 0.8, 0.9, 0.95).withVOQs(16, 256).with("input_speedup=16", ""),
	crossbar("islip-1", 0.1, 0.5, 0.6, 0.7, 0.8, 0.9).withVOQs(16, 256).withISLIP(1),
	crossbar("islip-2", 0.1, 0.5, 0.7, 0.8, 0.9, 0.95).withVOQs(16, 256).withISLIP(2),
	crossbar("islip-4", 0.1, 0.5, 0.7, 0.8, 0.9, 0.95).withVOQs(16, 256).withISLIP(4),

	tree("fifo", 0.1, 0.3, 0.5, 0.55, 0.58).withFIFOs(1, 16),
	tree("islip-1", 0.1, 0.3, 0.5, 0.6, 0.7).withVOQs(8, 64).withISLIP(1),
	tree("islip-3", 0.1, 0.5, 0.7, 0.8, 0.85).withVOQs(8, 64).withISLIP(3),

	dragonfly("minimal-uniform", 0.1, 0.3, 0.5, 0.6, 0.64).withMinimalRouting(),
	dragonfly("minimal-next", 0.02, 0.06, 0.1, 0.11, 0.12).withMinimalRouting().toNextGroup(),
	dragonfly("ugal-uniform", 0.1, 0.3, 0.5, 0.6, 0.64).withUGAL(),
	// BookSim carries less the more it is offered here, so its saturation must be searched for.
	dragonfly("ugal-next", 0.05, 0.1, 0.15, 0.2, 0.24).withUGAL().toNextGroup().overloaded(0.25, 0.275, 0.3, 0.5),
}

// crossbar is one switch of 16 ports.
func crossbar(name string, loads ...float64) network {
	return network{
		"crossbar-" + name, "topology=fly k=16 n=1 routing_function=dest_tag",
		"topology.kind=single-switch topology.hosts=32", acrossCrossbar(16), []float64{1}, loads,
	}
}

// tree is a 4-ary 3-tree, in which each packet goes up by random ports.
func tree(name string, loads ...float64) network {
	return network{
		"tree-" + name, "topology=fattree k=4 n=3 routing_function=nca",
		"topology.kind=k-ary-n-tree topology.arity=4 topology.levels=3 routing.algorithm=spray",
		uniform(64), []float64{1}, loads,
	}
}

// dragonfly has 9 groups of 4 switches, each with 2 hosts and 2 global links. The delays are fixed in BookSim.
func dragonfly(name string, loads ...float64) network {
	return network{
		"dragonfly-" + name, "topology=dragonflynew k=2 n=1",
		"topology.kind=dragonfly topology.switches_per_group=4 topology.global_links=2 topology.hosts_per_switch=2 " +
			"link.delays=1ns,10ns,100ns",
		uniform(72), []float64{1}, loads,
	}
}

// with adds settings of BookSim and of vefkit.
func (n network) with(peer, own string) network {
	n.peer, n.own = n.peer+" "+peer, n.own+" "+own
	return n
}

// withFIFOs gives each input a FIFO of so many flits for each VC. They are read independently, as vefkit's are.
func (n network) withFIFOs(vcs, flits int) network {
	return n.with(fmt.Sprintf("num_vcs=%d input_speedup=%[1]d vc_buf_size=%d", vcs, flits),
		fmt.Sprintf("switch.buffer=%dB", vcs*flits*flitBytes))
}

// withVOQs gives each input VOQs that share so many flits. In BookSim they are VCs, which the node upstream picks by
// the output that the packet will take.
func (n network) withVOQs(ports, flits int) network {
	return n.with(
		fmt.Sprintf("noq=1 num_vcs=%d buffer_policy=shared buf_size=%d private_bufs=1 private_buf_size=%[2]d",
			ports, flits),
		fmt.Sprintf("switch.architecture=voq switch.buffer=%dB", flits*flitBytes))
}

// withISLIP names the iterations with the allocator, since BookSim's router does not pass alloc_iters on.
func (n network) withISLIP(iterations int) network {
	return n.with(fmt.Sprintf("sw_allocator=islip(%d)", iterations),
		fmt.Sprint("switch.allocator=islip islip.iterations=", iterations))
}

func (n network) withMinimalRouting() network {
	return n.withFIFOs(2, 256).with("routing_function=min", "routing.algorithm=minimal")
}

// withUGAL has the bias that is fixed in BookSim, of 30 flits.
func (n network) withUGAL() network {
	return n.withFIFOs(3, 256).with("routing_function=ugal", "routing.algorithm=ugal routing.bias=3000B")
}

func (n network) toNextGroup() network {
	n.traffic = nextGroup(72, 8)
	return n.with("traffic=bad_dragon", "")
}

// overloaded also looks for the saturation at some loads below 1.
func (n network) overloaded(loads ...float64) network {
	n.overloads = append(loads, n.overloads...)
	return n
}
