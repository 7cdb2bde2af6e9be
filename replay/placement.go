package replay

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/replay/internal/collective"
	"github.com/vefkit/vefkit/vef"
)

// hostsNeeded returns the size of the smallest fabric that holds the jobs.
func hostsNeeded(c *config.Config, traces []*vef.Trace) int {
	tasks, listed := 0, 0
	for i, trace := range traces {
		tasks += trace.Ranks()
		if hosts := c.Jobs[i].Hosts; len(hosts) > 0 {
			listed = max(listed, slices.Max(hosts)+1)
		}
	}
	return max(c.Host.HostsFor(tasks), listed)
}

// place gives each rank a slot. Jobs with a host list go first, so that the
// others do not take their hosts. Agents come last, since they take no slot.
func (r *Replay) place() error {
	hosts := make([]hostProgram, r.network.Topology().Hosts())
	slots, speeds := r.config.Host.Each(len(hosts))
	for i := range hosts {
		hosts[i].slots, hosts[i].speed = slots[i], speeds[i]
	}
	for _, listed := range []bool{true, false} {
		for _, j := range r.jobs {
			if (len(j.Hosts) > 0) == listed {
				if err := j.place(hosts); err != nil {
					return err
				}
			}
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
		if len(hosts[i].strands) > 0 {
			hosts[i].replay = r
			r.network.Attach(i, &hosts[i])
		}
	}
	return nil
}

func (j *job) place(hosts []hostProgram) error {
	allowed := j.Hosts
	if len(allowed) == 0 {
		for i := range hosts {
			allowed = append(allowed, i)
		}
	} else if last := slices.Max(allowed); last >= len(hosts) {
		return fmt.Errorf("job.%d.hosts lists host %d, but the fabric has hosts 0 to %d: change the list or the topology",
			j.index, last, len(hosts)-1)
	}
	total := 0
	var room []vacancy
	for _, host := range allowed {
		if free := hosts[host].slots - len(hosts[host].strands); free > 0 {
			room, total = append(room, vacancy{host, free}), total+free
		}
	}
	if total < j.trace.Ranks() {
		return fmt.Errorf("job %d (%s) has %d tasks, but its %d hosts have only %d free slots at host.slots=%d: "+
			"raise host.slots, or give it more hosts with the topology or job.%[1]d.hosts",
			j.index, j.trace.Name(), j.trace.Ranks(), len(allowed), total, j.replay.config.Host.Slots)
	}
	next := placements[j.Placement](room, rand.New(rand.NewPCG(uint64(j.replay.config.Seed), uint64(j.index))))
	for rank := range j.trace.Ranks() {
		j.hostOf = append(j.hostOf, next())
		hosts[j.hostOf[rank]].add(j, rank)
	}
	return nil
}

// layOutCommunicators notes which ranks of each communicator share a host, for the collectives.
func (j *job) layOutCommunicators() {
	header := j.trace.Header()
	if header.Collectives == 0 {
		return
	}
	j.layouts = map[int]*collective.Layout{}
	for comm, tasks := range header.Communicators {
		hosts := make([]int, len(tasks))
		for rank, task := range tasks {
			hosts[rank] = j.hostOf[task]
		}
		j.layouts[comm] = collective.NewLayout(hosts)
	}
}

type vacancy struct{ host, slots int }

// A placement returns a function that takes a slot out of room at each call and
// returns its host.
type placement func(room []vacancy, random *rand.Rand) func() int

var placements = map[string]placement{"packed": packed, "spread": spread, "random": atRandom}

func packed(room []vacancy, _ *rand.Rand) func() int {
	return func() int {
		if room[0].slots == 0 {
			room = room[1:]
		}
		room[0].slots--
		return room[0].host
	}
}

func spread(room []vacancy, _ *rand.Rand) func() int {
	return func() int {
		v := room[0]
		if room = room[1:]; v.slots > 1 {
			room = append(room, vacancy{v.host, v.slots - 1})
		}
		return v.host
	}
}

// atRandom draws among the hosts that still have a free slot.
func atRandom(room []vacancy, random *rand.Rand) func() int {
	return func() int {
		v := &room[random.IntN(len(room))]
		host := v.host
		if v.slots--; v.slots == 0 {
			*v, room = room[len(room)-1], room[:len(room)-1]
		}
		return host
	}
}
