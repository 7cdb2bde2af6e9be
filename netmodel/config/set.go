package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Set changes one key, as in Set("link.rate", "400Gbps"). Strings need no
// quotes, and a list is separated by commas. Changing topology.kind, which a
// topology.path does too, forgets what belonged to the former topology.
func (c *Config) Set(key, value string) error {
	key, value = normalKey(key), strings.TrimSpace(value)
	if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		value = value[1 : n-1]
	}
	settings := c.settingsFor(key)
	i := slices.IndexFunc(settings, func(s setting) bool { return s.key() == key })
	if i < 0 {
		return unknownKey(key, settings)
	}
	former, chosen := c.Topology.kind(), c.Topology.Kind != ""
	if err := settings[i].set(value); err != nil {
		return fmt.Errorf("%s is %q, but %w", key, value, err)
	}
	if key == "topology.path" && c.Topology.Path != "" && chosen {
		c.Topology.Kind = fromFile
	}
	if c.Topology.kind() != former {
		c.Topology.forget(former, chosen)
	}
	return nil
}

func normalKey(key string) string { return strings.ToLower(strings.TrimSpace(key)) }

// KeyOrder compares keys that are to be set together. Those that choose the topology come first,
// since they forget a former one's settings. The others are equal.
func KeyOrder(a, b string) int {
	first := []string{"topology.path", "topology.kind"}
	return slices.Index(first, normalKey(b)) - slices.Index(first, normalKey(a))
}

// forget unsets the sizes that the present kind does not have. If the former kind was chosen, and not
// just the default, its tables and failed links go too, and all sizes unless both kinds are grids.
func (t *Topology) forget(former string, chosen bool) {
	kind := t.kind()
	alike := !chosen || slices.Contains(gridKinds(), former) && slices.Contains(gridKinds(), kind)
	for _, s := range t.settings() {
		if kinds := s.topologies(); slices.Contains(kinds, former) && (!alike || !slices.Contains(kinds, kind)) {
			_ = s.set("auto") // every size of a topology takes it
		}
	}
	if chosen {
		t.Routes, t.SL2VL, t.FailedLinks = "", "", nil
	}
}

// settingsFor returns the settings among which key should be. For a job's key
// it adds the job, to a slice that no copy of c shares.
func (c *Config) settingsFor(key string) []setting {
	if parts := strings.Split(key, "."); len(parts) == 3 && parts[0] == "job" {
		if n, err := strconv.Atoi(parts[1]); err == nil && n >= 0 && n < maxJobs {
			jobs := make([]Job, max(n+1, len(c.Jobs)))
			copy(jobs, c.Jobs)
			c.Jobs = jobs
			return jobs[n].settings(n)
		}
	}
	return append(c.settings(), new(Job).settings(0)...) // the job's keys, only to suggest them
}

// unknownKey suggests the nearest key, with or without its section.
func unknownKey(key string, settings []setting) error {
	distance := func(s setting) int {
		name := s.key()[strings.LastIndex(s.key(), ".")+1:]
		return min(levenshtein.ComputeDistance(key, s.key()), 1+levenshtein.ComputeDistance(key, name))
	}
	nearest := slices.MinFunc(settings, func(a, b setting) int { return distance(a) - distance(b) })
	return fmt.Errorf("unknown key %q: did you mean %s?", key, nearest.key())
}
