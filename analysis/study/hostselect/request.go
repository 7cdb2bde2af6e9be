package hostselect

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

// A request is a study's one run together with its checked [select] table. Job 0 is the job to find hosts for.
type request struct {
	*studyfile.Setup
	hosts      []int            // the candidates, as host numbers of the fabric
	hostsPlace tomlfile.Entry   // select.hosts, for errors; empty if it is not given
	taken      []int            // the hosts of the other jobs
	scalable   bool             // job 0 is a workload that is generated with a task for each chosen slot
	divide     []tomlfile.Entry // the workload's keys whose values are divided by its number of tasks
	tolerance  float64
	maxReplays int
}

func newRequest(s *studyfile.File) (*request, error) {
	if !s.IsOneRun() {
		return nil, s.Place("vary", "variant").Errorf("the study varies %s, but select searches for one run: "+
			"give each one value, as with --set", strings.Join(s.Dimensions(), " and "))
	}
	if s.Alone || len(s.Plots) > 0 {
		at := s.Place("alone", "plot")
		return nil, at.Errorf("the study has alone or a [[plot]], which are for vef-sweep run: take them out")
	}
	runs, err := s.Runs()
	if err != nil {
		return nil, err
	}
	c := &request{Setup: runs[0].Setup, tolerance: 0.002, maxReplays: 200}
	_, sized := studyfile.Last(c.Sources[0].Keys, "hosts")
	c.scalable = c.Sources[0].Path == "" && !sized
	if c.Config.Jobs[0].Map != "" {
		return nil, c.Locate(errors.New("job.0.map gives each rank its host, which leaves select nothing to choose: " +
			"set it to none"))
	}
	c.hosts, err = replay.ListedHosts(c.Config, 0)
	if err != nil {
		return nil, c.Locate(err)
	}
	c.Config.Jobs[0].HostNames = "" // the search gives the job its hosts by number
	for _, e := range s.Selection {
		if err := c.set(e); err != nil {
			return nil, err
		}
	}
	if role := c.Config.Jobs[0].Role; role != "" {
		return nil, c.Locate(fmt.Errorf("job.0.role is %s, but select chooses the hosts of an application: "+
			"make that the first job", role))
	}
	for job := 1; job < len(c.Config.Jobs); job++ {
		hosts, err := replay.ListedHosts(c.Config, job)
		if err != nil {
			return nil, c.Locate(err)
		} else if len(hosts) == 0 {
			return nil, fmt.Errorf("job %d would move with the choice for job 0: give it job.%[1]d.hosts", job)
		}
		c.taken = append(c.taken, hosts...)
	}
	return c, nil
}

// set applies one key of the [select] table.
func (c *request) set(e tomlfile.Entry) (err error) {
	switch e.Key {
	case "hosts":
		c.hostsPlace = e
		if named := c.Config; named.Set("job.0.hosts", e.Value) == nil && named.Jobs[0].HostNames != "" {
			c.hosts, err = replay.ListedHosts(named, 0)
			if err != nil {
				return e.Errorf("%s", strings.Replace(err.Error(), "job.0.hosts", "select.hosts", 1))
			}
			return nil
		}
		c.hosts, err = unit.ParseList(e.Value)
		if err == nil && len(slices.Compact(slices.Sorted(slices.Values(c.hosts)))) < len(c.hosts) {
			return e.Errorf("select.hosts is %q, but must list each host once", e.Value)
		}
	case "tolerance":
		c.tolerance, err = studyfile.ParseNumber(e.Value)
		if err != nil || c.tolerance < 0 || c.tolerance >= 1 {
			return e.Errorf("select.tolerance is %q, but must be a fraction under 1, such as 0.01", e.Value)
		}
	case "max_replays":
		c.maxReplays, err = strconv.Atoi(e.Value)
		if err != nil || c.maxReplays < 2 {
			return e.Errorf("select.max_replays is %q, but must be a whole number from 2", e.Value)
		}
	case "divide":
		return c.setDivide(e)
	default:
		return e.Errorf("unknown key %q: [select] has hosts, divide, tolerance and max_replays", e.Key)
	}
	if err != nil {
		return e.Errorf("select.%s is %q, but %w", e.Key, e.Value, err)
	}
	return nil
}

func (c *request) setDivide(e tomlfile.Entry) error {
	c.divide = nil
	for key := range strings.FieldsFuncSeq(e.Value, func(r rune) bool { return r == ',' }) {
		whole, given := studyfile.Last(c.Sources[0].Keys, studyfile.NormalKey(key))
		if !c.scalable {
			return e.Errorf("select.divide is for a job whose size is open: " +
				"make job 0 a workload without hosts, or leave it out")
		} else if !given {
			return e.Errorf("select.divide has %q, but the workload does not set that: "+
				"give it the value for the whole job", key)
		} else if _, ok := divided(whole.Value, 1); !ok {
			return e.Errorf("select.divide has %s, but that is %q: give it a time, a size or a count", key, whole.Value)
		}
		c.divide = append(c.divide, whole)
	}
	return nil
}

// divided returns a size, a count or a time divided by parts and rounded up, and whether whole is one of those.
func divided(whole string, parts int) (string, bool) {
	part := func(n int64) int64 { return int64(math.Ceil(float64(n) / float64(parts))) }
	if bytes, err := unit.ParseSize(whole); err == nil { // a count too
		return strconv.FormatInt(part(int64(bytes)), 10), true
	}
	time, err := unit.ParseTime(whole)
	return unit.Time(part(int64(time))).String(), err == nil
}

// job returns the source of job 0 with the given number of tasks. A job that is not scalable keeps its own size.
func (c *request) job(tasks int) studyfile.Source {
	job := c.Sources[0]
	if c.scalable {
		job.Keys = append(slices.Clone(job.Keys), tomlfile.Entry{Key: "hosts", Value: strconv.Itoa(tasks)})
	}
	for _, e := range c.divide {
		e.Value, _ = divided(e.Value, tasks)
		job.Keys = append(job.Keys, e)
	}
	return job
}

// settleFabric fixes the topology's sizes, large enough for the given number of tasks, so that the fabric does not
// change with the hosts that are tried. It then fills in the candidate hosts if the study named none, and returns their
// total slots.
func (c *request) settleFabric(tasks int) (slots int, _ error) {
	needed, taken := c.Config.Host.HostsFor(0), map[int]bool{}
	if len(c.hosts) > 0 {
		needed = max(needed, slices.Max(c.hosts)+1)
	}
	unnamed := reflect.DeepEqual(c.Config.Topology, config.Topology{})
	if unnamed && needed == 0 {
		return 0, fmt.Errorf("there are no hosts to choose among: " +
			"give a topology, [[set.host.type]] tables or select.hosts")
	}
	described := needed
	for _, host := range c.taken {
		needed, taken[host] = max(needed, host+1), true
	}
	fabric, err := netmodel.NewFabric(c.Config, max(needed, c.Config.Host.HostsFor(tasks)))
	if err != nil {
		return 0, err
	}
	c.Config.Topology = fabric.Config().Topology
	hosts := fabric.Topology().Hosts()
	if !unnamed { // a default fat tree is rounded up with hosts that the user never described
		described = hosts
	}
	if len(c.hosts) == 0 {
		for host := range described {
			if !taken[host] {
				c.hosts = append(c.hosts, host)
			}
		}
	}
	if len(c.hosts) == 0 {
		return 0, fmt.Errorf("the other jobs have all %d hosts: name those that job 0 may share in select.hosts",
			described)
	} else if last := slices.Max(c.hosts); last >= hosts {
		return 0, c.hostsPlace.Errorf("select.hosts lists host %d, but the fabric has hosts 0 to %d: "+
			"change the list or the topology", last, hosts-1)
	}
	each, _ := c.Config.Host.Each(hosts)
	for _, host := range c.hosts {
		slots += each[host]
	}
	return slots, nil
}
