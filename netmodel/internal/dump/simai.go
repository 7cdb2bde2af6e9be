package dump

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file takes the NVSwitches out of a topology of SimAI, and describes them as a scale-up network.

// Servers are the GPU servers that a file describes. Each has consecutive hosts.
type Servers struct {
	GPUs       int       // of a server
	DomainGPUs int       // that NVSwitches join; a multiple of GPUs
	Rate       unit.Rate // of all the NVLinks of one GPU
	Latency    unit.Time // of two NVLinks, from a GPU to an NVSwitch and on to another GPU
}

// takeNVSwitches sets d.Servers, and removes the NVSwitches from isSwitch and their links from d.Cables, which hold the
// file's ids. If they are all that the file has, they stay as the fabric, since every host needs a cable. Errors name
// the header's line.
func (d *draft) takeNVSwitches(isSwitch, isNVSwitch map[int]bool, serverGPUs, line int) error {
	var nvLinks, others []Cable
	for _, c := range d.Cables {
		a, b := c.Ends[0].Node, c.Ends[1].Node
		switch {
		case !isNVSwitch[a] && !isNVSwitch[b]:
			others = append(others, c)
		case isNVSwitch[a] != isNVSwitch[b] && isSwitch[a] && isSwitch[b]:
			return d.Errorf(line, "the link from %d to %d joins an NVSwitch to a switch of the network: "+
				"list the %d NVSwitches first among the switches, or correct their count", a, b, len(isNVSwitch))
		default:
			nvLinks = append(nvLinks, c)
		}
	}
	gpus := slices.DeleteFunc(slices.Sorted(maps.Keys(isSwitch)), func(id int) bool { return isSwitch[id] })
	domainGPUs, err := d.findDomains(gpus, nvLinks, line)
	if err != nil {
		return err
	}
	if serverGPUs < 1 || domainGPUs%serverGPUs != 0 {
		return d.Errorf(line, "NVSwitches join groups of %d GPUs, which are no whole servers: correct the GPUs per "+
			"server, which is the second number, to a divisor of %[1]d", domainGPUs)
	}
	d.Servers = &Servers{GPUs: serverGPUs, DomainGPUs: domainGPUs}
	d.measureNVLinks(gpus, nvLinks, isSwitch)
	if len(others) == 0 {
		return nil
	}
	hasNIC := map[int]bool{}
	for _, c := range others {
		hasNIC[c.Ends[0].Node], hasNIC[c.Ends[1].Node] = true, true
	}
	if i := slices.IndexFunc(gpus, func(id int) bool { return !hasNIC[id] }); i >= 0 {
		return d.Errorf(line, "GPU %d has only NVLinks, but a host is a GPU with its NIC: give it a link to a leaf",
			gpus[i])
	}
	maps.DeleteFunc(isSwitch, func(id int, _ bool) bool { return isNVSwitch[id] })
	d.Cables = others
	return nil
}

// findDomains returns the size of the groups that NVLinks make of the GPUs. All must be equal, and consecutive.
func (d *draft) findDomains(gpus []int, nvLinks []Cable, line int) (size int, _ error) {
	peers := map[int][]int{}
	for _, c := range nvLinks {
		a, b := c.Ends[0].Node, c.Ends[1].Node
		peers[a], peers[b] = append(peers[a], b), append(peers[b], a)
	}
	firstOf := map[int]int{} // by id: the index in gpus of the first GPU of its group
	for i, gpu := range gpus {
		if len(peers[gpu]) == 0 {
			return 0, d.Errorf(line, "GPU %d has no link to an NVSwitch: give it one, or count the NVSwitches "+
				"among the other switches to have them in the fabric", gpu)
		}
		for queue := []int{gpu}; len(queue) > 0; queue = queue[1:] {
			if _, isSeen := firstOf[queue[0]]; !isSeen {
				firstOf[queue[0]], queue = i, append(queue, peers[queue[0]]...)
			}
		}
		if firstOf[gpu] == 0 {
			size++
		}
	}
	for i, gpu := range gpus {
		if firstOf[gpu] != i-i%size || i == len(gpus)-1 && len(gpus)%size != 0 {
			return 0, d.Errorf(line, "the NVSwitches of GPU %d do not join a group of %d consecutive GPUs, as large "+
				"as the first: number the GPUs server by server, and give all servers equally many", gpu, size)
		}
	}
	return max(size, 1), nil
}

// measureNVLinks fills in the rate and the latency of d.Servers, from the slowest GPU.
func (d *draft) measureNVLinks(gpus []int, nvLinks []Cable, isSwitch map[int]bool) {
	rates, delays := map[int]unit.Rate{}, map[int]unit.Time{}
	for _, c := range nvLinks {
		if c.ErrorRate > 0 {
			d.Warn("the error rates of NVLinks are ignored", fmt.Sprintf("from %d", c.Ends[0].Node))
		}
		for _, end := range c.Ends {
			if id := end.Node; !isSwitch[id] {
				rates[id] += min(c.Rate, unit.Unlimited-rates[id])
				delays[id] = max(delays[id], min(c.Delay, unit.MaxTime/2))
			}
		}
	}
	s := d.Servers
	s.Rate = unit.Unlimited
	for _, gpu := range gpus {
		if rates[gpu] != rates[gpus[0]] || delays[gpu] != delays[gpus[0]] {
			d.Warn("the NVLinks of some GPUs differ, and all get the lowest rate and the longest delay",
				fmt.Sprintf("GPU %d", gpu))
		}
		s.Rate, s.Latency = min(s.Rate, rates[gpu]), max(s.Latency, 2*delays[gpu], unit.Nanosecond)
	}
}
