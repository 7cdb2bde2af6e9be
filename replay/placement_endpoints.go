package replay

import (
	"fmt"
	"strconv"
	"sync"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/vef"
)

// This file puts the tasks of a flow list on the hosts that the list names, if the fabric's file has those names.

// endpointsOf returns what a trace says of its hosts. A trace without annotations in which nothing waits may be a
// numbered list, since that is what --plain and the first release make of one. That guess counts only in ns-3's files.
func endpointsOf(trace *vef.Trace) vef.Endpoints {
	if !trace.Annotated() && !trace.HasWaits() {
		return vef.Endpoints{Numbering: vef.SomeNumbers}
	}
	return trace.Endpoints()
}

// namesItsHosts reports whether the job's hosts are left to its trace.
func (job *placementRequest) namesItsHosts() bool {
	e := endpointsOf(job.trace)
	return job.isAuto && len(job.hosts) == 0 && (e.Numbering != "" || e.Names != nil)
}

// hasTraffic reports whether a rank has a record, or is sent a message. A numbered list has a rank without either for
// every number that it skips. A rank that cannot be read counts as having traffic, so that the run reports the error.
func hasTraffic(trace *vef.Trace, rank int) bool {
	_, _, err := trace.Inbound(rank).Next()
	return !isEnd(err) || !isEnd(trace.Program(rank).Next(new(vef.Step)))
}

// pinToEndpoints turns the requests of the jobs that name their hosts into requests for those hosts.
func (r *Replay) pinToEndpoints(requests []placementRequest) error {
	fabricNames := sync.OnceValue(r.network.Topology().Names)
	for i := range requests {
		job := &requests[i]
		if !job.namesItsHosts() {
			continue
		}
		// The saved configuration keeps auto, so that a rerun looks the names up again, also in another topology.
		r.config.Jobs[i].Placement = ""
		if fabricNames() == nil {
			continue
		}
		warning, err := job.findEndpoints(fabricNames())
		if err != nil {
			return err
		} else if warning != "" {
			r.warnings = append(r.warnings, warning)
		}
	}
	return nil
}

// findEndpoints looks up the hosts of a job that names them, and makes its request one for those hosts. It leaves the
// request as it is if the fabric's names are of another kind than the list's. A list that the fabric fits only in part
// is an error, unless its numbers may as well be places in the order of the hosts, for which it returns a warning.
func (job *placementRequest) findEndpoints(names *topology.Names) (warning string, _ error) {
	e, isGuess := endpointsOf(job.trace), !job.trace.Annotated()
	if isGuess && !names.IsNS3 {
		return "", nil
	}
	hostOf, idle := make([]int, job.trace.Ranks()), make([]bool, job.trace.Ranks())
	missing, anyKnown, anyMoved := "", false, false
	for rank := range hostOf {
		name := strconv.Itoa(rank)
		if e.Names != nil {
			name = e.Names[rank]
		}
		host, isKnown := names.Host(name)
		hostOf[rank], idle[rank] = host, !hasTraffic(job.trace, rank)
		if idle[rank] {
			continue
		}
		anyKnown, anyMoved = anyKnown || isKnown, anyMoved || isKnown && host != rank
		switch {
		case missing != "", host != none:
		case isKnown:
			missing = fmt.Sprintf("%.60q, which is a switch, or several machines, in the topology's file", name)
		default:
			missing = fmt.Sprintf("%.60q, which is not in the topology's file", name)
		}
	}
	mayBePlaces := e.Numbering == vef.SomeNumbers
	switch {
	case !anyKnown, mayBePlaces && !anyMoved:
	case missing == "":
		job.placement, job.isPinned = placement{assign: onTheseHosts(hostOf, idle)}, true
		if isGuess {
			warning = fmt.Sprintf("job %d (%s) has no annotations, and its tasks are taken for the node ids of ns-3: "+
				"job.%[1]d.placement=packed takes them for places in the order of the hosts",
				job.index, job.trace.Name())
		}
	case mayBePlaces:
		warning = fmt.Sprintf("job %d (%s) has traffic at %s, so its numbers are taken as places in the order of "+
			"the hosts, from 0: job.%[1]d.hosts gives another order", job.index, job.trace.Name(), missing)
	default:
		return "", fmt.Errorf("job %d (%s) has traffic at %s: give the topology that the flows were made for, "+
			"or set job.%[1]d.placement=packed to put them on any hosts", job.index, job.trace.Name(), missing)
	}
	return warning, nil
}

// onTheseHosts returns the policy that gives each rank the listed host. An idle rank takes no slot, and if the list
// has no host for it, it stays with the first rank that has traffic.
func onTheseHosts(hostOf []int, idle []bool) assignFunc {
	return func(c *cluster, job placementRequest) ([]int, error) {
		first := none
		for rank, host := range hostOf {
			if idle[rank] {
				continue
			}
			if c.freeOn(host) == 0 {
				return nil, fmt.Errorf("job %d (%s) names the host of its task %d, but that has no slot left at "+
					"host.slots=%d: raise host.slots to share it, or set job.%[1]d.placement=packed to take any hosts",
					job.index, job.trace.Name(), rank, c.config.Host.Slots)
			}
			c.take(host, 1)
			if first == none {
				first = host
			}
		}
		for rank, host := range hostOf {
			if host == none {
				hostOf[rank] = first
			}
		}
		return hostOf, nil
	}
}
