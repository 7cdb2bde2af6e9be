package replay

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/choice"
)

// A placement is a policy that maps a job's ranks to hosts.
type placement struct {
	assign assignFunc
	// scatters is true if the policy may leave many hosts partly filled.
	scatters bool
	// wholeNodes is true if the policy needs one host for each node of the traced run.
	wholeNodes bool
}

// An assignFunc takes slots for a job's ranks on the allowed hosts, and returns the host of each rank.
type assignFunc func(c *cluster, job placementRequest, allowed []int) ([]int, error)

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
	hosts []int // job.N.hosts, or empty for all hosts
}

// placementRequests returns a request for each job, or an error if a job's placement is not implemented.
func placementRequests(jobs []config.Job, traces []*vef.Trace) ([]placementRequest, error) {
	requests := make([]placementRequest, len(jobs))
	for i, j := range jobs {
		policy, err := choice.Lookup(placements, fmt.Sprintf("job.%d.placement", i), cmp.Or(j.Placement, "auto"))
		if err != nil {
			return nil, err
		}
		requests[i] = placementRequest{placement: policy, index: i, trace: traces[i], hosts: j.Hosts}
	}
	return requests, nil
}

// hostsNeeded returns the number of hosts in the smallest fabric that holds the jobs.
func hostsNeeded(c *config.Config, requests []placementRequest) int {
	// The fabric must include every host that a host type or a job's host list names.
	ranks, nodes, named := 0, 0, c.Host.HostsFor(0)
	for _, job := range requests {
		if job.wholeNodes {
			nodes += len(job.trace.Recording().NodeSizes())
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
	return nil
}

// inPlacementOrder returns the requests in the order in which the jobs take their hosts. Jobs with a host list go
// first, so that no other job takes those hosts. Each of the two groups keeps the order of the jobs' numbers, except
// that a job that needs whole nodes goes ahead of any job that scatters, which might leave no host with enough room.
func inPlacementOrder(requests []placementRequest) (ordered []placementRequest) {
	for _, hasList := range []bool{true, false} {
		var later []placementRequest
		for _, job := range requests {
			switch {
			case (len(job.hosts) > 0) != hasList:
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
}

// newCluster returns size empty hosts, with the slots and speeds that the configuration gives them.
func newCluster(c *config.Config, size int) *cluster {
	hosts := make([]hostProgram, size)
	slots, speeds := c.Host.Each(size)
	for i := range hosts {
		hosts[i].slots, hosts[i].speed = slots[i], speeds[i]
	}
	fixedSlots := map[int]bool{}
	for _, t := range c.Host.Types {
		for _, host := range t.Hosts {
			fixedSlots[host] = t.Slots > 0
		}
	}
	return &cluster{config: c, hosts: hosts, used: make([]int, size), fixedSlots: fixedSlots}
}

// place takes slots for a job's ranks by the job's policy, and returns the host of each rank.
func (c *cluster) place(job placementRequest) ([]int, error) {
	allowed := job.hosts
	if len(allowed) == 0 {
		for i := range c.hosts {
			allowed = append(allowed, i)
		}
	} else if last := slices.Max(allowed); last >= len(c.hosts) {
		return nil, fmt.Errorf("job.%d.hosts lists host %d, but the fabric has hosts 0 to %d: "+
			"change the list or the topology", job.index, last, len(c.hosts)-1)
	}
	return job.assign(c, job, allowed)
}

// freeSlots is a host and the number of its slots that no rank has taken.
type freeSlots struct{ host, slots int }

// A slotPicker returns a function that takes one slot out of free at each call, and returns the slot's host. The
// function may change free, and is called at most once for each slot.
type slotPicker func(free []freeSlots, random *rand.Rand) func() int

// rankByRank returns the policy in which each rank in turn takes the slot that the picker chooses.
func rankByRank(picker slotPicker) assignFunc {
	return func(c *cluster, job placementRequest, allowed []int) (hostOf []int, _ error) {
		total, ranks := 0, job.trace.Ranks()
		var free []freeSlots
		for _, host := range allowed {
			if slots := c.hosts[host].slots - c.used[host]; slots > 0 {
				free, total = append(free, freeSlots{host, slots}), total+slots
			}
		}
		if total < ranks {
			return nil, fmt.Errorf("job %d (%s) has %d tasks, but its %d hosts have only %d free slots at "+
				"host.slots=%d: raise host.slots, or give it more hosts with the topology or job.%[1]d.hosts",
				job.index, job.trace.Name(), ranks, len(allowed), total, c.config.Host.Slots)
		}
		next := picker(free, rand.New(rand.NewPCG(uint64(c.config.Seed), uint64(job.index))))
		for range ranks {
			host := next()
			hostOf = append(hostOf, host)
			c.used[host]++
		}
		return hostOf, nil
	}
}

// packed fills each host before it moves to the next (block placement).
func packed(free []freeSlots, _ *rand.Rand) func() int {
	return func() int {
		if free[0].slots == 0 {
			free = free[1:]
		}
		free[0].slots--
		return free[0].host
	}
}

// spread deals the ranks round robin to the hosts that still have a free slot (cyclic placement).
func spread(free []freeSlots, _ *rand.Rand) func() int {
	return func() int {
		first := free[0]
		free = free[1:]
		if first.slots > 1 {
			free = append(free, freeSlots{first.host, first.slots - 1})
		}
		return first.host
	}
}

// atRandom draws uniformly among the hosts that still have a free slot.
func atRandom(free []freeSlots, random *rand.Rand) func() int {
	return func() int {
		drawn := &free[random.IntN(len(free))]
		host := drawn.host
		drawn.slots--
		if drawn.slots == 0 {
			*drawn, free = free[len(free)-1], free[:len(free)-1]
		}
		return host
	}
}
