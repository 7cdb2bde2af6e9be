package replay

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
)

// hostsNeeded returns the size of the smallest fabric that holds the jobs.
func hostsNeeded(c *config.Config, traces []*vef.Trace) int {
	tasks, nodes, named := 0, 0, c.Host.HostsFor(0)
	for i, trace := range traces {
		if c.Jobs[i].Placement == recordedPlacement {
			nodes += len(trace.Recording().NodeSizes())
		} else {
			tasks += trace.Ranks()
		}
		if hosts := c.Jobs[i].Hosts; len(hosts) > 0 {
			named = max(named, slices.Max(hosts)+1)
		}
	}
	if nodes == 0 {
		return max(c.Host.HostsFor(tasks), named)
	}
	return max(hostsReached(c, traces, named+nodes+tasks/max(c.Host.Slots, 1)+1), named)
}

// place gives each rank a slot. Agents come last, since they take no slot.
func (r *Replay) place() error {
	cluster := newCluster(&r.config, r.network.Topology().Hosts())
	hosts := cluster.hosts
	for _, i := range placingOrder(r.config.Jobs) {
		j := r.jobs[i]
		var err error
		j.hostOf, err = cluster.place(i, &j.Job, j.trace)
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

// placingOrder returns the jobs' numbers in the order in which they take their hosts. Those with a host list go
// first, so that the others do not take their hosts. Within each kind, a recorded layout goes ahead of any job that
// is scattered, which might leave it no host with room for a whole node.
func placingOrder(jobs []config.Job) (order []int) {
	for _, listed := range []bool{true, false} {
		var later []int
		for i, j := range jobs {
			switch scattered := j.Placement == "spread" || j.Placement == "random"; {
			case (len(j.Hosts) > 0) != listed:
			case scattered, len(later) > 0 && j.Placement != recordedPlacement:
				later = append(later, i)
			default:
				order = append(order, i)
			}
		}
		order = append(order, later...)
	}
	return order
}

// A cluster keeps count of the hosts' slots while the jobs are placed.
type cluster struct {
	config     *config.Config
	hosts      []hostProgram
	used       []int        // by host
	fixedSlots map[int]bool // the hosts whose type sets their slots
}

func newCluster(c *config.Config, size int) *cluster {
	hosts := make([]hostProgram, size)
	slots, speeds := c.Host.Each(size)
	for i := range hosts {
		hosts[i].slots, hosts[i].speed = slots[i], speeds[i]
	}
	ownSlots := map[int]bool{}
	for _, t := range c.Host.Types {
		for _, host := range t.Hosts {
			ownSlots[host] = t.Slots > 0
		}
	}
	return &cluster{config: c, hosts: hosts, used: make([]int, size), fixedSlots: ownSlots}
}

// place takes slots for a job's ranks, and returns the host of each.
func (c *cluster) place(index int, j *config.Job, trace *vef.Trace) (hostOf []int, _ error) {
	allowed := j.Hosts
	if len(allowed) == 0 {
		for i := range c.hosts {
			allowed = append(allowed, i)
		}
	} else if last := slices.Max(allowed); last >= len(c.hosts) {
		return nil, fmt.Errorf("job.%d.hosts lists host %d, but the fabric has hosts 0 to %d: change the list or the topology",
			index, last, len(c.hosts)-1)
	}
	if j.Placement == recordedPlacement {
		return c.placeAsRecorded(index, trace, allowed)
	}
	total := 0
	var room []freeSlots
	for _, host := range allowed {
		if free := c.hosts[host].slots - c.used[host]; free > 0 {
			room, total = append(room, freeSlots{host, free}), total+free
		}
	}
	if total < trace.Ranks() {
		return nil, fmt.Errorf("job %d (%s) has %d tasks, but its %d hosts have only %d free slots at host.slots=%d: "+
			"raise host.slots, or give it more hosts with the topology or job.%[1]d.hosts",
			index, trace.Name(), trace.Ranks(), len(allowed), total, c.config.Host.Slots)
	}
	next := placements[j.Placement](room, rand.New(rand.NewPCG(uint64(c.config.Seed), uint64(index))))
	for range trace.Ranks() {
		host := next()
		hostOf = append(hostOf, host)
		c.used[host]++
	}
	return hostOf, nil
}

type freeSlots struct{ host, slots int }

// A placement returns a function that takes a slot out of room at each call and
// returns its host.
type placement func(room []freeSlots, random *rand.Rand) func() int

var placements = map[string]placement{"packed": packed, "spread": spread, "random": atRandom}

func packed(room []freeSlots, _ *rand.Rand) func() int {
	return func() int {
		if room[0].slots == 0 {
			room = room[1:]
		}
		room[0].slots--
		return room[0].host
	}
}

func spread(room []freeSlots, _ *rand.Rand) func() int {
	return func() int {
		v := room[0]
		room = room[1:]
		if v.slots > 1 {
			room = append(room, freeSlots{v.host, v.slots - 1})
		}
		return v.host
	}
}

// atRandom draws among the hosts that still have a free slot.
func atRandom(room []freeSlots, random *rand.Rand) func() int {
	return func() int {
		v := &room[random.IntN(len(room))]
		host := v.host
		v.slots--
		if v.slots == 0 {
			*v, room = room[len(room)-1], room[:len(room)-1]
		}
		return host
	}
}
