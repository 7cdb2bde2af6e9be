package replay

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
)

// placeAsRecorded implements job.N.placement=recorded: ranks share a host if they shared a node in the traced run.
func placeAsRecorded(c *cluster, job placementRequest) ([]int, error) {
	recording := job.trace.Recording()
	if recording.Nodes == nil {
		return nil, fmt.Errorf("job.%d.placement is recorded, but %s does not say which ranks shared a node: "+
			"convert a DUMPI, Score-P or GASNet trace again without --plain, "+
			"or use job.%[1]d.placement=packed and set host.slots to the ranks of a node", job.index, job.trace.Name())
	}
	return c.placeNodes(job, recording, "recorded")
}

// placeNodes gives each node of a layout in turn the next allowed host that it fits on. origin describes the nodes in
// an error.
func (c *cluster) placeNodes(job placementRequest, layout vef.Recording, origin string) (hostOf []int, _ error) {
	sizes := layout.NodeSizes()
	hostOfNode, next := make([]int, len(sizes)), 0 // next is an index in job.hosts, or else a host
	for node, size := range sizes {
		host := none
		if len(job.hosts) == 0 {
			host = c.firstFit(next, size)
			next = host + 1
		} else if i := slices.IndexFunc(job.hosts[next:], func(h int) bool { return c.fitsNode(h, size) }); i >= 0 {
			host, next = job.hosts[next+i], next+i+1
		}
		if host == none {
			return nil, fmt.Errorf("job %d (%s) needs a host for each of its %d %s nodes, "+
				"but none is left for node %d, of size %d: give it more hosts with the topology or job.%[1]d.hosts, "+
				"or more slots on those that have a type or another job",
				job.index, job.trace.Name(), len(sizes), origin, node, size)
		}
		hostOfNode[node] = host
		c.take(host, size)
	}
	for _, node := range layout.Nodes {
		hostOf = append(hostOf, hostOfNode[node])
	}
	return hostOf, nil
}

// firstFit returns the first host, from the given one on, that has room for a recorded node, or none.
func (c *cluster) firstFit(from, ranks int) int {
	// Hosts only fill up, so one that is too full need never be looked at again.
	for c.tooFull[ranks] < len(c.hosts) && !c.fitsNode(c.tooFull[ranks], ranks) {
		c.tooFull[ranks]++
	}
	for host := max(from, c.tooFull[ranks]); host < len(c.hosts); host++ {
		if c.fitsNode(host, ranks) {
			return host
		}
	}
	return none
}

// fitsNode reports whether a host has room for a recorded node with the given number of ranks. An empty host takes a
// node of any size, even above host.slots, and is then full; other jobs thus still see host.slots slots on each host.
// A number of slots that a host type sets is never exceeded.
func (c *cluster) fitsNode(host, ranks int) bool {
	return c.used[host]+ranks <= c.hosts[host].slots || c.used[host] == 0 && !c.fixedSlots[host]
}

// hostsUsedInTrial places the jobs on a trial cluster of upperBound hosts, and returns the highest host used plus one.
// Adding up slots cannot size a fabric for recorded placement, because whether a node fits depends on each host and
// on what it already holds. If the trial fails, the result is upperBound, and the real run reports the error.
func hostsUsedInTrial(c *config.Config, requests []placementRequest, upperBound int) (used int) {
	if upperBound > maxTrialHosts || c.Check() != nil {
		return upperBound
	}
	cluster := newCluster(c, upperBound)
	for _, job := range inPlacementOrder(requests) {
		// A job that scatters fits wherever a packed one does, but would use up the whole trial cluster.
		if job.scatters && len(job.hosts) == 0 {
			job.placement = packedPlacement
		}
		hostOf, err := cluster.place(job)
		if err != nil {
			return upperBound
		}
		used = max(used, slices.Max(hostOf)+1)
	}
	return used
}

// maxTrialHosts is more hosts than any fabric has. It keeps a mistyped host number from exhausting the memory.
const maxTrialHosts = 1 << 23
