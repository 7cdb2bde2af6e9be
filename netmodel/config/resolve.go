package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/topology"
)

// A Resolved is a configuration that works, with every derived value filled in and its files read.
// Its fields are for anyone to read. Its methods are exported only for netmodel's engine.
type Resolved struct {
	Config
	Routes     *topology.Routing    // and through that the graph, with the links' rates and delays
	LaneTables *topology.LaneTables // of topology.sl2vl, or nil
	// Warnings lists what was left out of the files, and the settings that probably do not do what was meant.
	Warnings []string

	links linkFacts
	lanes int // ordinary ones
	vls   int
	vlOf  [classCount]int
}

// Resolve checks c, builds its topology and routes it. A topology whose size is left open is made
// to hold the given number of hosts. Resolving the result's Config again changes nothing.
func (c Config) Resolve(hosts int) (*Resolved, error) { return c.resolve(hosts, nil) }

// resolve takes over what it can from an earlier result for the same topology.
func (c Config) resolve(hosts int, earlier *Resolved) (*Resolved, error) {
	c.Jobs = slices.Clone(c.Jobs)
	kind := c.Topology.kind()
	for _, s := range c.settings() {
		if err := s.check(); err != nil {
			return nil, fmt.Errorf("%s is %.200q, but %w", s.key(), fmt.Sprint(s.value()), err)
		}
		if kinds := s.topologies(); kinds != nil && !slices.Contains(kinds, kind) && !s.isUnset() {
			return nil, fmt.Errorf("%s is %v, but is not for a %s: set topology.kind=%s, or leave it out",
				s.key(), s.value(), kind, strings.Join(kinds, " or "))
		}
	}
	r := &Resolved{Config: c}
	var (
		g   *topology.Graph
		err error
	)
	if earlier != nil {
		g, r.links = earlier.Routes.Graph(), earlier.links
	} else if g, err = r.buildGraph(max(hosts, c.Host.HostsFor(1))); err != nil {
		return nil, err
	}
	if err := r.route(g, earlier); err != nil {
		return nil, err
	}
	for i := range r.Jobs {
		r.Jobs[i].Placement = cmp.Or(r.Jobs[i].Placement, "packed")
	}
	r.deriveClasses()
	r.deriveQueues()
	r.deriveMechanisms()
	if err := r.checkCombination(); err != nil {
		return nil, err
	}
	return r, nil
}

func (c *Resolved) warn(bad bool, format string, args ...any) {
	if bad {
		c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
	}
}

// Unresolve undoes [Config.Resolve] for the fabric's mechanisms, so that changing
// one key of a saved run has the others follow: each value that auto would give
// becomes auto. It leaves alone a configuration that is not fully resolved.
func (c *Config) Unresolve() {
	want, err := c.Resolve(1)
	if err != nil || !reflect.DeepEqual(want.Config, *c) {
		return
	}
	for i, s := range c.settings() {
		trial := *c
		if section, _, _ := strings.Cut(s.key(), "."); section == "topology" || section == "link" || section == "job" || section == "host" || trial.settings()[i].set("auto") != nil {
			continue
		}
		if got, err := trial.resolve(1, want); err == nil && reflect.DeepEqual(got.Config, want.Config) {
			*c = trial
		}
	}
}
