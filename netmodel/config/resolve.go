package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Resolve checks c and returns it with every derived value filled in. A
// topology whose size is left open is made to hold the given number of hosts.
// Resolving the result again changes nothing.
func (c Config) Resolve(hosts int) (Config, error) {
	c.Jobs = slices.Clone(c.Jobs)
	kind := cmp.Or(c.Topology.Kind, fatTree)
	for _, s := range c.settings() {
		if err := s.check(); err != nil {
			return c, fmt.Errorf("%s is %q, but %w", s.key(), fmt.Sprint(s.value()), err)
		}
		if s.topology() != "" && s.topology() != kind && !s.isUnset() {
			return c, fmt.Errorf("%s is %v, but a %s has no such size: set topology.kind=%s, or leave it out",
				s.key(), s.value(), kind, s.topology())
		}
	}
	c.Topology.Kind = kind
	if err := c.Topology.resolve(max(hosts, 1)); err != nil {
		return c, err
	}
	c.Routing.Algorithm = cmp.Or(c.Routing.Algorithm, "dmodk")
	if c.Queues.Scheme == "dbbm" {
		c.Queues.Count = cmp.Or(c.Queues.Count, 4)
	}
	c.Queues.Count = cmp.Or(c.Queues.Count, 1)
	for i := range c.Jobs {
		c.Jobs[i].Placement = cmp.Or(c.Jobs[i].Placement, "packed")
	}
	c.deriveMechanisms()
	err := c.checkCombination()
	return c, err
}

// Unresolve undoes [Config.Resolve] for the fabric's mechanisms, so that changing
// one key of a saved run has the others follow: each value that auto would give
// becomes auto. It leaves alone a configuration that is not fully resolved.
func (c *Config) Unresolve() {
	want := *c
	givesWant := func(c Config) bool {
		got, err := c.Resolve(1)
		return err == nil && reflect.DeepEqual(got, want)
	}
	if !givesWant(want) {
		return
	}
	for i, s := range c.settings() {
		trial := *c
		if !strings.HasPrefix(s.key(), "topology.") && !strings.HasPrefix(s.key(), "job.") && trial.settings()[i].set("auto") == nil && givesWant(trial) {
			*c = trial
		}
	}
}
