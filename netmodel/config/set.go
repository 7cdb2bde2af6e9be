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

// settingsFor returns the settings among which key should be. It adds the job or the
// host type that the key names.
func (c *Config) settingsFor(key string) []setting {
	if n, ok := reach(&c.Jobs, key, "job.", maxJobs); ok {
		return c.Jobs[n].settings(n)
	}
	if n, ok := reach(&c.Host.Types, key, hostTypePrefix, maxHostTypes); ok {
		return c.Host.Types[n].settings(n)
	}
	return slices.Concat(c.settings(), new(Job).settings(0), new(HostType).settings(0)) // the last two only to suggest them
}

// reach returns the number that follows a prefix in key, if there is one, and makes
// the list a copy that has such an item. Copies of a Config thus share no change.
func reach[T any](list *[]T, key, prefix string, limit int) (n int, ok bool) {
	rest, found := strings.CutPrefix(key, prefix)
	digits, _, more := strings.Cut(rest, ".")
	n, err := strconv.Atoi(digits)
	if !found || !more || err != nil || n < 0 || n >= limit {
		return 0, false
	}
	*list = slices.Concat(*list, make([]T, max(n+1-len(*list), 0)))
	return n, true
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
