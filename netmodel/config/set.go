package config

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// Set changes one key, as in Set("link.rate", "400Gbps"). Strings need no quotes, and a list is separated by commas.
// Changing topology.kind, directly or by setting topology.path, unsets the previous topology's sizes, tables and failed
// links. Of job.N.map and job.N.placement, the later unsets the earlier, unless one file has both.
func (c *Config) Set(key, value string) error {
	return c.Apply(tomlfile.Entry{Key: key, Value: value})
}

// Apply does [Config.Set] for keys that were given together, as in one file. It applies topology.kind and topology.path
// first, so that they do not unset the other entries. An error starts with its entry's file and line.
func (c *Config) Apply(entries ...tomlfile.Entry) error {
	// Copies of a Config share these lists, and must not see the changes.
	c.Jobs, c.Host.Types, c.Regions = slices.Clone(c.Jobs), slices.Clone(c.Host.Types), slices.Clone(c.Regions)
	c.Link.Events = slices.Clone(c.Link.Events)
	ed := editor{Config: c, fixed: c.fixedSettings(), sources: map[string]string{}}
	for _, e := range topologyFirst(entries) {
		if err := ed.set(normalKey(e.Key), valueOf(e), e.File); err != nil {
			return e.Errorf("%w", err)
		}
	}
	return nil
}

// topologyFirst returns the entries with topology.kind first and topology.path second, and the others in their order.
func topologyFirst(entries []tomlfile.Entry) []tomlfile.Entry {
	var kinds, paths []tomlfile.Entry
	others := make([]tomlfile.Entry, 0, len(entries))
	for _, e := range entries {
		switch normalKey(e.Key) {
		case "topology.kind":
			kinds = append(kinds, e)
		case "topology.path":
			paths = append(paths, e)
		default:
			others = append(others, e)
		}
	}
	return slices.Insert(others, 0, append(kinds, paths...)...)
}

// valueOf returns an entry's value without the blanks around it, and a path as seen from the working folder.
func valueOf(e tomlfile.Entry) string {
	if namesFile(e.Key) && !slices.Contains([]string{"", "-", "none", "auto"}, strings.ToLower(e.Value)) {
		e.Value = e.Path()
		if strings.HasSuffix(e.Value, " ") {
			if _, err := os.Stat(e.Value); err == nil { // the blank is a part of the file's name
				return e.Value
			}
		}
	}
	return strings.TrimSpace(e.Value)
}

// namesFile reports whether the value of a key is a path.
func namesFile(key string) bool {
	topologyFiles := []string{"topology.path", "topology.routes", "topology.sl2vl"}
	return strings.HasSuffix(key, ".trace") || strings.HasSuffix(key, ".map") || slices.Contains(topologyFiles, key)
}

// maxListed bounds the hosts in all the lists of jobs, host types and regions that are given together.
const maxListed = 1 << 24

var errTooManyListed = fmt.Errorf("the jobs, host types and regions list over %d hosts in all, "+
	"which is the limit: shorten their lists", maxListed)

// An editor sets several keys of a Config.
type editor struct {
	*Config
	fixed  []setting // the settings that belong to no job, host type, region or link event
	listed int       // the hosts that the lists have named so far, against maxListed
	// job is the job of the latest key, and ofJob its settings, which serve again since a job's keys come together.
	job   *Job
	ofJob []setting
	// sources has the file, or "" for a flag, of each job.N.map and job.N.placement among the keys so far.
	sources map[string]string
}

// replace unsets the field of the key earlier, which excludes the key later that file has just set. The keys of one
// file have no order of precedence, so if it has both they stay, and a replay refuses them.
func (c *editor) replace(field *string, earlier, later, file string) {
	c.sources[later] = file
	if file == "" || c.sources[earlier] != file {
		*field = ""
	}
}

func (c *editor) set(key, value, file string) error {
	if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		value = value[1 : n-1]
	}
	if key == "link.event" {
		if !strings.EqualFold(value, "none") {
			return fmt.Errorf("link.event is %.200q, but can only be none: give an event as link.event.0.at and so on",
				value)
		}
		c.Link.Events = nil
		return nil
	}
	settings, listed, err := c.settingsFor(key)
	if err != nil {
		return fmt.Errorf("the key is %.200q, but %w", key, err)
	}
	i := slices.IndexFunc(settings, func(s setting) bool { return s.key() == key })
	if i < 0 {
		if whole := c.wholeFabricsKey(key); whole != "" {
			return fmt.Errorf("the key is %.200q, but a region has no %s of its own: set that for the whole fabric",
				key, whole)
		}
		return unknownKey(key, slices.Concat(
			settings, new(Job).settings(0), new(HostType).settings(0), new(Region).settings(0),
			new(LinkEvent).settings(0)))
	}
	former, chosen := c.Topology.kind(), c.Topology.Kind != ""
	if err := settings[i].set(value); err != nil {
		return fmt.Errorf("%s is %.200q, but %w", key, value, err)
	}
	if listed != nil && (strings.HasSuffix(key, ".hosts") || strings.HasSuffix(key, ".switches")) {
		c.listed += listed()
		if c.listed > maxListed {
			return fmt.Errorf("with %s, %w", key, errTooManyListed)
		}
	}
	if job, ok := strings.CutSuffix(key, ".placement"); ok && c.job.Placement != "" {
		c.replace(&c.job.Map, job+".map", key, file)
	} else if job, ok := strings.CutSuffix(key, ".map"); ok && c.job.Map != "" {
		c.replace(&c.job.Placement, job+".placement", key, file)
	}
	if key == "topology.path" && c.Topology.Path != "" && chosen {
		c.Topology.Kind = schema.File
	}
	if c.Topology.kind() != former {
		c.Topology.forget(former, chosen)
	}
	return nil
}

// wholeFabricsKey returns the key that a key under region.N repeats, if the fabric has it, and otherwise "".
func (c *editor) wholeFabricsKey(key string) string {
	parts := strings.SplitN(key, ".", 3)
	if _, isOfRegion := numberAfter(key, regionPrefix); isOfRegion &&
		slices.ContainsFunc(c.fixed, func(s setting) bool { return s.key() == parts[2] }) {
		return parts[2]
	}
	return ""
}

func normalKey(key string) string { return strings.ToLower(strings.TrimSpace(key)) }

// forget is called when the kind has changed from former, and unsets the former kind's sizes that the new kind lacks.
// chosen means that the former kind was set explicitly and was not just the default. In that case its tables and failed
// links go too, and so do the sizes that both kinds have, unless both are grids.
func (t *Topology) forget(former string, chosen bool) {
	kind := t.kind()
	alike := !chosen || slices.Contains(schema.Grids(), former) && slices.Contains(schema.Grids(), kind)
	for _, s := range t.settings() {
		if kinds := s.topologies(); slices.Contains(kinds, former) && (!alike || !slices.Contains(kinds, kind)) {
			_ = s.set("auto") // every size of a topology takes it
		}
	}
	if chosen {
		t.Routes, t.SL2VL, t.FailedLinks = "", "", nil
	}
}

// settingsFor returns the settings among which to look for key. If the key names a job, a host type, a region or a
// link event, settingsFor creates that as needed. If that has a list of hosts, listed counts them.
func (c *editor) settingsFor(key string) (settings []setting, listed func() int, err error) {
	if n, ok := numberAfter(key, "job."); ok {
		if err := extend(&c.Jobs, n, maxJobs); err != nil {
			return nil, nil, err
		}
		if c.job != &c.Jobs[n] {
			c.job, c.ofJob = &c.Jobs[n], c.Jobs[n].settings(n)
		}
		return c.ofJob, c.job.listedHosts, nil
	}
	if n, ok := numberAfter(key, hostTypePrefix); ok {
		if err := extend(&c.Host.Types, n, maxHostTypes); err != nil {
			return nil, nil, err
		}
		return c.Host.Types[n].settings(n), func() int { return len(c.Host.Types[n].Hosts) }, nil
	}
	if n, ok := numberAfter(key, regionPrefix); ok {
		known := len(c.Regions)
		if err := extend(&c.Regions, n, maxRegions); err != nil {
			return nil, nil, err
		}
		for i := known; i <= n; i++ {
			c.Regions[i].Latency = AutoTime
		}
		return c.Regions[n].settings(n), c.Regions[n].listedNodes, nil
	}
	if n, ok := numberAfter(key, linkEventPrefix); ok {
		known := len(c.Link.Events)
		if err := extend(&c.Link.Events, n, maxLinkEvents); err != nil {
			return nil, nil, err
		}
		for i := known; i <= n; i++ {
			c.Link.Events[i].At = AutoTime
		}
		return c.Link.Events[n].settings(n), nil, nil
	}
	return c.fixed, nil, nil
}

// numberAfter returns the N of a key such as job.N.class, if it has that prefix.
func numberAfter(key, prefix string) (n int, ok bool) {
	rest, found := strings.CutPrefix(key, prefix)
	digits, _, more := strings.Cut(rest, ".")
	n, err := strconv.Atoi(digits)
	return n, found && more && err == nil && n >= 0
}

// extend makes a list long enough to have item n.
func extend[T any](list *[]T, n, limit int) error {
	if n >= limit {
		return fmt.Errorf("its number must be under %d: count from 0", limit)
	}
	*list = append(*list, make([]T, max(n+1-len(*list), 0))...)
	return nil
}

// unknownKey returns the error for a key that none of the settings has, which suggests the nearest of their keys.
func unknownKey(key string, settings []setting) error {
	var keys []string
	for _, s := range settings {
		keys = append(keys, s.key())
	}
	return fmt.Errorf("unknown key %.200q: did you mean %s?", key, wording.Nearest(key, keys))
}
