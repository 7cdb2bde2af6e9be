package replay

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
)

// recordedPlacement is the value of job.N.placement that gives each recorded node a host.
const recordedPlacement = "recorded"

// placeAsRecorded gives each of a trace's nodes the next allowed host that takes it, and returns the host of each rank.
func (c *cluster) placeAsRecorded(index int, trace *vef.Trace, allowed []int) (hostOf []int, _ error) {
	recording := trace.Recording()
	if recording.Nodes == nil {
		return nil, fmt.Errorf("job.%d.placement is recorded, but %s does not say which ranks shared a node: convert a DUMPI, "+
			"Score-P or GASNet trace again without --plain, or use job.%[1]d.placement=packed and set host.slots to the ranks of a node",
			index, trace.Name())
	}
	sizes := recording.NodeSizes()
	var chosen []int // by node
	for _, host := range allowed {
		if node := len(chosen); node < len(sizes) && c.fitsNode(host, sizes[node]) {
			chosen = append(chosen, host)
			c.used[host] += sizes[node]
		}
	}
	if node := len(chosen); node < len(sizes) {
		return nil, fmt.Errorf("job %d (%s) needs a host for each of its %d recorded nodes, but none is left for node %d, of size %d: "+
			"give it more hosts with the topology or job.%[1]d.hosts, or more slots on those that have a type or another job",
			index, trace.Name(), len(sizes), node, sizes[node])
	}
	for _, node := range recording.Nodes {
		hostOf = append(hostOf, chosen[node])
	}
	return hostOf, nil
}

// fitsNode reports whether a host has room for a node of so many ranks. An empty one grows beyond host.slots for them, and
// is then full, so that the slots of other jobs stay as they are. The slots that a host's type gives it are a limit.
func (c *cluster) fitsNode(host, ranks int) bool {
	return c.used[host]+ranks <= c.hosts[host].slots || c.used[host] == 0 && !c.fixedSlots[host]
}

// hostsReached places the jobs on an ample number of hosts for a trial, and returns how far they reach. A sum of slots
// cannot size a fabric for recorded layouts, since whether a node fits depends on each host and what is on it.
func hostsReached(c *config.Config, traces []*vef.Trace, ample int) (reached int) {
	if ample > maxTrialHosts || c.Check() != nil {
		return ample // building the fabric reports the fault
	}
	cluster := newCluster(c, ample)
	for _, i := range placingOrder(c.Jobs) {
		j := c.Jobs[i]
		// A scattered job fits wherever a packed one does, but would reach further.
		if j.Placement == "" || j.Placement != recordedPlacement && len(j.Hosts) == 0 {
			j.Placement = "packed"
		}
		hostOf, err := cluster.place(i, &j, traces[i])
		if err != nil {
			return ample // placing the jobs on the fabric reports it
		}
		reached = max(reached, slices.Max(hostOf)+1)
	}
	return reached
}

// maxTrialHosts is more than any fabric has. It keeps a mistyped host's number from filling the memory.
const maxTrialHosts = 1 << 23
