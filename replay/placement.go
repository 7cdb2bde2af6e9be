package replay

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/choice"
)

// A placement is a policy that maps a job's ranks to hosts.
type placement struct {
	assign assignFunc
	// scatters is true if the policy may leave many hosts partly filled.
	scatters bool
	// wholeNodes is true if the policy needs one host for each node of the traced run, or of a map.
	wholeNodes bool
}

// An assignFunc takes slots for a job's ranks on the hosts that it may use, and returns the host of each rank.
type assignFunc func(c *cluster, job placementRequest) ([]int, error)

// placements implements the values of job.N.placement.
var placements = map[string]placement{
	"auto":     packedPlacement,
	"packed":   packedPlacement,
	"spread":   {assign: rankByRank(spread), scatters: true},
	"random":   {assign: rankByRank(atRandom), scatters: true},
	"recorded": {assign: placeAsRecorded, wholeNodes: true},
}

var packedPlacement = placement{assign: rankByRank(packed)}

// A placementRequest is what placement needs to know of one job. Requests exist before the jobs and the fabric do,
// because the size of the fabric may follow from them.
type placementRequest struct {
	placement
	index int // the N of job.N
	trace *vef.Trace
	hosts []int // those of job.N.map or job.N.hosts, or empty for all hosts
	nodes int   // how many hosts it needs, if it needs wholeNodes
	// isAuto is true if neither job.N.placement nor job.N.map chooses a policy, and isPinned if job.N.hosts, the map or
	// the trace names the job's hosts. isMapped is true if the map does.
	isAuto, isPinned, isMapped bool
}

// placementRequests returns a request for each job, or an error if a job's placement is not implemented.
func placementRequests(jobs []config.Job, traces []*vef.Trace) ([]placementRequest, error) {
	requests := make([]placementRequest, len(jobs))
	for i, j := range jobs {
		name := cmp.Or(j.Placement, "auto")
		policy, err := choice.Lookup(placements, fmt.Sprintf("job.%d.placement", i), name)
		if err != nil {
			return nil, err
		}
		requests[i] = placementRequest{
			placement: policy, index: i, trace: traces[i], hosts: j.Hosts,
			isAuto: name == "auto", isPinned: len(j.Hosts) > 0 || j.HostNames != "",
		}
		if policy.wholeNodes {
			requests[i].nodes = len(traces[i].Recording().NodeSizes())
		}
	}
	return requests, nil
}

// newNetwork builds the fabric and looks up the hosts that the jobs name, for which it returns the warnings. The names
// in a built-in topology come first, since its size may follow from them. Those in a file need the fabric.
func newNetwork(c config.Config, requests []placementRequest) (n *netmodel.Network, warnings []string, err error) {
	if c.Topology.Path != "" {
		n, err = netmodel.New(c, 1)
		if err == nil && slices.ContainsFunc(c.Jobs, namesHosts) {
			warnings, err = nameHosts(c.Jobs, requests, newDirectory(n.Fabric))
		}
		return n, warnings, err
	}
	warnings, err = nameHosts(c.Jobs, requests, new(directory))
	if err == nil {
		n, err = netmodel.New(c, hostsNeeded(&c, requests))
	}
	return n, warnings, err
}

func namesHosts(j config.Job) bool { return len(j.Hosts) > 0 || j.HostNames != "" || j.Map != "" }

// hostsNeeded returns the number of hosts in the smallest fabric that holds the jobs.
func hostsNeeded(c *config.Config, requests []placementRequest) int {
	// The fabric must include every host that a host type or a job's host list names.
	ranks, nodes, named := 0, 0, c.Host.HostsFor(0)
	for _, job := range requests {
		if job.wholeNodes {
			nodes += job.nodes
		} else {
			ranks += job.trace.Ranks()
		}
		if len(job.hosts) > 0 {
			named = max(named, slices.Max(job.hosts)+1)
		}
	}
	if nodes == 0 {
		return max(c.Host.HostsFor(ranks), named)
	}
	upperBound := named + nodes + ranks/max(c.Host.Slots, 1) + 1
	return max(hostsUsedInTrial(c, requests, upperBound), named)
}

// place gives each rank a slot on a host, puts each agent on its owner's host, and attaches a program to every host
// that has a task. Agents take no slot, so they are added after the ranks of all jobs.
func (r *Replay) place(requests []placementRequest) error {
	if err := r.pinToEndpoints(requests); err != nil {
		return err
	}
	cluster := newCluster(&r.config, r.network.Topology().Hosts())
	hosts := cluster.hosts
	for _, request := range inPlacementOrder(requests) {
		j := r.jobs[request.index]
		var err error
		j.hostOf, err = cluster.place(request)
		if err != nil {
			return err
		}
		for rank, host := range j.hostOf {
			hosts[host].add(j, rank)
		}
	}
	for _, j := range r.jobs {
		for agent := j.trace.Ranks(); agent < len(j.tasks); agent++ {
			j.hostOf = append(j.hostOf, j.hostOf[j.trace.Owner(agent)])
			hosts[j.hostOf[agent]].add(j, agent)
		}
		j.layOutCommunicators()
	}
	for i := range hosts {
		if len(hosts[i].steppers) > 0 {
			hosts[i].replay = r
			r.network.Attach(i, &hosts[i])
		}
	}
	r.warnOfUnusedTaper()
	return nil
}

// warnOfUnusedTaper warns if a fat tree is oversubscribed, but no job has ranks under two of its leaves.
func (r *Replay) warnOfUnusedTaper() {
	t := &r.config.Topology
	if t.Oversubscription <= 1 || t.Kind != "fat-tree" {
		return
	}
	leafHosts := t.Radix / 2
	for _, j := range r.jobs {
		if slices.Min(j.hostOf)/leafHosts != slices.Max(j.hostOf)/leafHosts {
			return
		}
	}
	r.warnings = append(r.warnings, fmt.Sprintf("topology.oversubscription has no effect, since no job reaches "+
		"beyond one leaf of %d hosts: lower topology.radix, or set job.N.placement=random", leafHosts))
}

// inPlacementOrder returns the requests in the order in which the jobs take their hosts. Mapped jobs have no choice,
// and go first. Then come those that name their hosts, so that no other job takes those. Each group keeps the order of
// the jobs' numbers, except that a job that needs whole nodes goes ahead of any job that scatters, which might leave no
// host with enough room.
func inPlacementOrder(requests []placementRequest) []placementRequest {
	ordered := slices.DeleteFunc(slices.Clone(requests), func(job placementRequest) bool { return !job.isMapped })
	for _, isPinned := range []bool{true, false} {
		var later []placementRequest
		for _, job := range requests {
			switch {
			case job.isMapped, job.isPinned != isPinned:
			case job.scatters, len(later) > 0 && !job.wholeNodes:
				later = append(later, job)
			default:
				ordered = append(ordered, job)
			}
		}
		ordered = append(ordered, later...)
	}
	return ordered
}

// A cluster counts the slots in use on each host while the jobs are placed.
type cluster struct {
	config     *config.Config
	hosts      []hostProgram
	used       []int        // slots taken, by host
	fixedSlots map[int]bool // true for a host whose host type sets its number of slots
	notFull    *hostSet     // the hosts that have a free slot
	allFree    int          // the free slots of all hosts together
	// tooFull gives, for a number of ranks, a host before which none has room for a recorded node of that size.
	tooFull map[int]int
}

// newCluster returns size empty hosts, with the slots and speeds that the configuration gives them.
func newCluster(c *config.Config, size int) *cluster {
	all := &cluster{
		config: c, hosts: make([]hostProgram, size), used: make([]int, size), notFull: newHostSet(size),
		fixedSlots: map[int]bool{}, tooFull: map[int]int{},
	}
	slots, speeds := c.Host.Each(size)
	for i := range all.hosts {
		all.hosts[i].slots, all.hosts[i].speed = slots[i], speeds[i]
		all.allFree += slots[i]
	}
	for _, t := range c.Host.Types {
		for _, host := range t.Hosts {
			all.fixedSlots[host] = t.Slots > 0
		}
	}
	return all
}

// freeOn returns how many of a host's slots no rank has taken.
func (c *cluster) freeOn(host int) int { return max(c.hosts[host].slots-c.used[host], 0) }

// take puts some ranks on a host that has a free slot.
func (c *cluster) take(host, ranks int) {
	c.allFree -= min(ranks, c.freeOn(host))
	c.used[host] += ranks
	if c.freeOn(host) == 0 {
		c.notFull.remove(host)
	}
}

// place takes slots for a job's ranks by the job's policy, and returns the host of each rank.
func (c *cluster) place(job placementRequest) ([]int, error) {
	if len(job.hosts) > 0 && slices.Max(job.hosts) >= len(c.hosts) {
		key := "hosts"
		if job.isMapped {
			key = "map"
		}
		return nil, fmt.Errorf("job.%d.%s lists host %d, but the fabric has hosts 0 to %d: "+
			"change the list or the topology", job.index, key, slices.Max(job.hosts), len(c.hosts)-1)
	}
	return job.assign(c, job)
}

// freeAmong returns the listed hosts that have a free slot, or all such hosts if the list is empty, and the number of
// their free slots. The list is valid until the next take.
func (c *cluster) freeAmong(hosts []int) (list *freeList, slots int) {
	length, hostAt := c.notFull.size, c.notFull.at
	if len(hosts) == 0 {
		slots = c.allFree
	} else {
		hosts = slices.DeleteFunc(slices.Clone(hosts), func(host int) bool { return c.freeOn(host) == 0 })
		length, hostAt = len(hosts), func(index int) int { return hosts[index] }
		for _, host := range hosts {
			slots += c.freeOn(host)
		}
	}
	return &freeList{length: length, original: func(index int) freeSlots {
		host := hostAt(index)
		return freeSlots{host, c.freeOn(host)}
	}}, slots
}

// A slotPicker returns a function that takes one slot out of free at each call, and returns the slot's host. The
// function may change free, and is called at most once for each slot.
type slotPicker func(free *freeList, random *rand.Rand) func() int

// rankByRank returns the policy in which each rank in turn takes the slot that the picker chooses.
func rankByRank(picker slotPicker) assignFunc {
	return func(c *cluster, job placementRequest) ([]int, error) {
		free, total := c.freeAmong(job.hosts)
		if total < job.trace.Ranks() {
			return nil, fmt.Errorf("job %d (%s) has %d tasks, but its %d hosts have only %d free slots at "+
				"host.slots=%d: raise host.slots, or give it more hosts with the topology or job.%[1]d.hosts",
				job.index, job.trace.Name(), job.trace.Ranks(), cmp.Or(len(job.hosts), len(c.hosts)), total,
				c.config.Host.Slots)
		}
		next := picker(free, rand.New(rand.NewPCG(uint64(c.config.Seed), uint64(job.index))))
		hostOf := make([]int, job.trace.Ranks())
		for rank := range hostOf {
			hostOf[rank] = next()
		}
		for _, host := range hostOf {
			c.take(host, 1)
		}
		return hostOf, nil
	}
}

// packed fills each host before it moves to the next (block placement).
func packed(free *freeList, _ *rand.Rand) func() int {
	var current freeSlots
	next := 0
	return func() int {
		if current.slots == 0 {
			current, next = free.at(next), next+1
		}
		current.slots--
		return current.host
	}
}

// spread deals the ranks round robin to the hosts that still have a free slot (cyclic placement).
func spread(free *freeList, _ *rand.Rand) func() int {
	var again []freeSlots // the hosts that have had a turn and still have a free slot
	next := 0
	return func() int {
		var turn freeSlots
		if next < free.length {
			turn, next = free.at(next), next+1
		} else {
			turn, again = again[0], again[1:]
		}
		if turn.slots > 1 {
			again = append(again, freeSlots{turn.host, turn.slots - 1})
		}
		return turn.host
	}
}

// atRandom draws uniformly among the hosts that still have a free slot.
func atRandom(free *freeList, random *rand.Rand) func() int {
	return func() int {
		index := random.IntN(free.length)
		drawn := free.at(index)
		if drawn.slots > 1 {
			free.set(index, freeSlots{drawn.host, drawn.slots - 1})
		} else {
			free.length--
			free.set(index, free.at(free.length))
		}
		return drawn.host
	}
}
