package replay

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/replay/internal/hostfile"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// This file turns the hosts that a job's keys name, in job.N.hosts and job.N.map, into its request for placement.

// nameHosts looks up the hosts of every job that names some, and returns the warnings.
func nameHosts(jobs []config.Job, requests []placementRequest, d *directory) (warnings []string, err error) {
	for i, j := range jobs {
		job := &requests[i]
		for _, host := range j.Hosts {
			d.noteNumber(host)
		}
		if j.HostNames != "" {
			job.hosts, err = d.list(i, j.HostNames)
			if err != nil {
				return nil, err
			}
		}
		if j.Map != "" {
			more, err := job.followMap(j.Map, d)
			if err != nil {
				return nil, fmt.Errorf("job.%d.map: %w", i, err)
			}
			warnings = append(warnings, more...)
		}
		warnings = append(warnings, d.takeWarnings(i)...)
	}
	return warnings, nil
}

// followMap reads the job's map, and makes the request one for the hosts in it.
func (job *placementRequest) followMap(path string, d *directory) (warnings []string, _ error) {
	if !job.isAuto {
		return nil, fmt.Errorf("the map gives each rank its host, which leaves job.%d.placement nothing to choose: "+
			"keep one of them", job.index)
	}
	job.isAuto = false
	file, err := hostfile.Read(path)
	if err != nil {
		return nil, err
	}
	ranks := job.trace.Ranks()
	mismatch := fmt.Sprintf("%s has hosts for %s, but job %d (%s) has %d",
		path, wording.Count(file.Ranks, "rank", "ranks"), job.index, job.trace.Name(), ranks)
	switch {
	case file.IsRankfile && file.Ranks != ranks:
		return nil, fmt.Errorf("%s: give the file of a run with as many", mismatch)
	case file.Ranks < ranks:
		return nil, fmt.Errorf("%s: give each rank a line, or each host a line with its count, as in node1 slots=%d",
			mismatch, (ranks+len(file.Entries)-1)/len(file.Entries))
	case file.Ranks > ranks:
		warnings = append(warnings, mismatch+", so it takes the first of them, as mpirun -n does")
	}
	entries := firstRanks(file.Entries, ranks)
	if d.fabric == nil && !slices.ContainsFunc(entries, func(e hostfile.Entry) bool { return d.isBuiltIn(e.Host) }) {
		layout, err := layoutOf(entries, path)
		if err != nil {
			return nil, err
		}
		job.placement, job.nodes = placement{assign: onAnyHosts(layout), wholeNodes: true}, len(layout.NodeSizes())
		return append(warnings, fmt.Sprintf("a built-in topology has no host %.80q, so its hosts stand in, in order, "+
			"for the %s of %s: topology.path gives your cluster's own", entries[0].Host,
			wording.Count(job.nodes, "node", "nodes"), path)), nil
	}
	hostOf, err := d.hostsOfRanks(entries, path, job.index, job.hosts)
	if err != nil {
		return nil, err
	}
	job.hosts = distinct(hostOf)
	job.placement, job.nodes = placement{assign: asMapped(hostOf, d), wholeNodes: true}, len(job.hosts)
	job.isPinned, job.isMapped = true, true
	return warnings, nil
}

// firstRanks returns the entries of the first so many ranks, of which there must be enough.
func firstRanks(entries []hostfile.Entry, ranks int) (first []hostfile.Entry) {
	for i := 0; ranks > 0; i++ {
		e := entries[i]
		e.Ranks = min(e.Ranks, ranks)
		first, ranks = append(first, e), ranks-e.Ranks
	}
	return first
}

// distinct returns each host once, in the order of its first place.
func distinct(hosts []int) []int {
	isSeen := map[int]bool{}
	return slices.DeleteFunc(slices.Clone(hosts), func(host int) bool {
		wasSeen := isSeen[host]
		isSeen[host] = true
		return wasSeen
	})
}

// isBuiltIn reports whether a map's name means something in a built-in topology.
func (d *directory) isBuiltIn(name string) bool {
	return d.lookUp(name) != none || strings.HasPrefix(name, "+")
}

// hostName matches the name of a machine, perhaps followed by that of an adapter, such as HCA-1 or mlx5_0.
var hostName = regexp.MustCompile(`^\w[\w.-]*( \S*\d)?$`)

// layoutOf returns which ranks of a map share a node.
func layoutOf(entries []hostfile.Entry, path string) (layout vef.Recording, _ error) {
	var names []string
	for _, e := range entries {
		// No fabric vouches for these names, so a title or a message in the file must not pass for one.
		if !hostName.MatchString(e.Host) {
			return layout, fmt.Errorf("%s:%d: %.80q is not a host's name: give each host a line, "+
				"and start any other text with #", path, e.Line, e.Host)
		}
		names = append(names, slices.Repeat([]string{strings.ToLower(e.Host)}, e.Ranks)...)
	}
	return vef.Recording{Nodes: vef.NumberNodes(names)}, nil
}

// onAnyHosts returns the policy that gives each node of a map the next host with room, as for a recorded layout.
func onAnyHosts(layout vef.Recording) assignFunc {
	return func(c *cluster, job placementRequest) ([]int, error) {
		if most, slots := slices.Max(layout.NodeSizes()), c.config.Host.Slots; slots > 1 && most > slots {
			return nil, fmt.Errorf("job.%d.map puts %d ranks on a node, but host.slots is %d: "+
				"raise that to %[2]d, or change the map", job.index, most, slots)
		}
		return c.placeNodes(job, layout, "mapped")
	}
}

// hostsOfRanks returns the host of each rank of a map. allowed is the job's job.N.hosts, or empty.
func (d *directory) hostsOfRanks(entries []hostfile.Entry, path string, job int, allowed []int) ([]int, error) {
	isAllowed, known := map[int]bool{}, map[string][]int{}
	for _, host := range allowed {
		isAllowed[host] = true
	}
	var hostOf []int
	dealt := map[int]int{} // the ranks so far, by the first host of a name
	for _, e := range entries {
		hosts, isKnown := known[e.Host]
		if !isKnown {
			var err error
			hosts, err = d.findInMap(e.Host, job, allowed)
			if err == nil && len(allowed) > 0 && slices.ContainsFunc(hosts, func(h int) bool { return !isAllowed[h] }) {
				err = fmt.Errorf("job.%d.hosts does not list it: add it, or set that to all", job)
			}
			if err != nil {
				return nil, fmt.Errorf("%s:%d: the line has %.80q, but %w", path, e.Line, e.Host, err)
			}
			known[e.Host] = hosts
		}
		for range e.Ranks { // the ranks of a server take its GPUs in turn
			hostOf = append(hostOf, hosts[dealt[hosts[0]]%len(hosts)])
			dealt[hosts[0]]++
		}
	}
	return hostOf, nil
}

// findInMap is find for a name in a map. That may also be Open MPI's +n2, for the third host of the allocation, which
// is job.N.hosts or else the whole fabric.
func (d *directory) findInMap(name string, job int, allowed []int) ([]int, error) {
	place, isRelative := parseHost(strings.TrimPrefix(strings.ToLower(name), "+n"))
	switch {
	case !strings.HasPrefix(name, "+"):
		return d.find(name)
	case !isRelative:
		return nil, errors.New("the only relative names here are +n0, +n1 and so on: use those, or the hosts' names")
	case len(allowed) == 0:
		return []int{place}, nil
	case place >= len(allowed):
		return nil, fmt.Errorf("job.%d.hosts has only +n0 to +n%d: list more hosts", job, len(allowed)-1)
	}
	return allowed[place : place+1], nil
}

// asMapped returns the policy that gives each rank the listed host.
func asMapped(hostOf []int, d *directory) assignFunc {
	return func(c *cluster, job placementRequest) ([]int, error) {
		ranksOn := map[int]int{}
		for _, host := range hostOf {
			ranksOn[host]++
		}
		for _, host := range job.hosts {
			ranks, used, slots := ranksOn[host], c.used[host], c.hosts[host].slots
			// The default of one slot is no statement about the machine, as any other number is.
			if used+ranks <= slots || used == 0 && slots == 1 && !c.fixedSlots[host] {
				c.take(host, ranks)
				continue
			}
			key, problem := "host.slots", "has "+wording.Count(slots, "slot", "slots")
			if c.fixedSlots[host] {
				key = "the slots of its host type"
			}
			if used > 0 {
				problem += fmt.Sprintf(" and %s of other jobs", wording.Count(used, "rank", "ranks"))
			}
			return nil, fmt.Errorf("job.%d.map puts %s on %q, which %s: raise %s to %d, or change the map",
				job.index, wording.Count(ranks, "rank", "ranks"), d.name(host), problem, key, used+ranks)
		}
		return slices.Clone(hostOf), nil
	}
}

// ListedHosts returns the numbers of the hosts that a job's keys name: those of job.N.hosts, or else those of job.N.map
// in the order of their first ranks. It returns nil if the job may have any hosts.
func ListedHosts(c config.Config, job int) ([]int, error) {
	j, d := c.Jobs[job], new(directory)
	if j.HostNames == "" && (j.Map == "" || len(j.Hosts) > 0) {
		return j.Hosts, nil
	}
	if c.Topology.Path != "" {
		f, err := netmodel.NewFabric(c, 1)
		if err != nil {
			return nil, err
		}
		d = newDirectory(f)
	}
	if j.HostNames != "" {
		return d.list(job, j.HostNames)
	}
	file, err := hostfile.Read(j.Map)
	if err != nil {
		return nil, fmt.Errorf("job.%d.map: %w", job, err)
	}
	for i := range file.Entries {
		file.Entries[i].Ranks = 1
	}
	if d.fabric == nil && !d.isBuiltIn(file.Entries[0].Host) {
		return nil, nil
	}
	hostOf, err := d.hostsOfRanks(file.Entries, j.Map, job, nil)
	if err != nil {
		return nil, fmt.Errorf("job.%d.map: %w", job, err)
	}
	return distinct(hostOf), nil
}
