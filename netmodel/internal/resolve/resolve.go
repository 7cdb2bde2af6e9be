// Package resolve turns a configuration into one that works: it builds and routes the topology, derives the
// values that are auto, and refuses what cannot go together.
package resolve

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Config is a configuration that works, with every derived value filled in and its files read.
type Config struct {
	config.Config
	Routes     *topology.Routing    // also holds the graph, with the links' rates and delays
	Reroutes   Reroutes             // what Routes change to while links are down
	LaneTables *topology.LaneTables // read from topology.sl2vl, or nil
	Control    cc.Control           // the row of rate.control
	// Warnings lists what was left out of the files, and the settings that probably do not do what was meant.
	Warnings []string

	links linkFacts
	lanes int                 // how many ordinary lanes each link has
	vls   int                 // how many virtual lanes the scheduler sees
	vlOf  [schema.Classes]int // the virtual lane of each class

	chosen fabricVariants

	givenTransport  config.Transport // as it was before anything was derived
	givenSwift      config.Swift     // likewise
	externalLatency unit.Time        // of the switches that an outside program simulates, or 0

	zone       zoneID    // see zones.go
	otherZones []*Config // by index, from 1; nil without regions
}

// New checks c, builds its topology and routes it. A topology whose size is left open is made
// to hold the given number of hosts. Resolving the result again changes nothing.
func New(c config.Config, hosts int) (*Config, error) { return resolve(c, hosts, nil) }

// resolve is New, but reuses the graph and what it can of the routes from an earlier result for the same topology.
// earlier may be nil.
func resolve(c config.Config, hosts int, earlier *Config) (*Config, error) {
	c.Jobs, c.Regions = slices.Clone(c.Jobs), slices.Clone(c.Regions)
	if err := c.Check(); err != nil {
		return nil, err
	}
	r := &Config{Config: c, givenTransport: c.Transport, givenSwift: c.Swift}
	if err := cmp.Or(r.findFabricVariants(), r.deriveRegionHardware(), r.deriveFailureDelays()); err != nil {
		return nil, err
	}
	var (
		g   *topology.Graph
		err error
	)
	if earlier != nil {
		g, r.links = earlier.Routes.Graph(), earlier.links
	} else {
		for _, region := range c.Regions {
			hosts = max(hosts, slices.Max(append([]int{0}, region.Hosts...))+1)
		}
		g, err = r.buildGraph(max(hosts, c.Host.HostsFor(1)))
		if err != nil {
			return nil, err
		}
	}
	if err := r.deriveServers(g); err != nil {
		return nil, err
	}
	if err := r.route(g, earlier); err != nil {
		return nil, err
	}
	r.links.slowestInUse = max(r.links.slowest, r.Routes.LeastRate())
	for i := range r.Jobs {
		if j := &r.Jobs[i]; j.Map == "" {
			j.Placement = cmp.Or(j.Placement, "packed")
		}
	}
	if r.Control.Telemetry != nil {
		schema.Derive(&r.Packet.Telemetry, r.Control.Telemetry(r.MostSwitchesOnPath()))
	}
	r.deriveClasses()
	r.deriveQueues()
	if err := r.deriveMechanisms(); err != nil {
		return nil, err
	}
	if err := r.checkCombination(); err != nil {
		return nil, err
	}
	return r, nil
}

// warn is the schema.Report that adds to Warnings.
func (c *Config) warn(bad bool, format string, args ...any) {
	if bad {
		c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
	}
}

// Undo sets back to auto each key that auto would give the same value, except for the keys of the topology, links, jobs
// and hosts, of which only a ratio of 1 and the delays after a failure are undone. Servers stay too. It returns a
// configuration that is not fully resolved as it is.
func Undo(c config.Config) config.Config {
	want, err := New(c, 1)
	if err != nil {
		return c
	}
	resolved := want.Config
	resolved.Jobs = c.Jobs // a job's keys may still be auto in a saved run, so they are not compared
	if !reflect.DeepEqual(resolved, c) {
		return c
	}
	undo := func(key string) {
		section, _, _ := strings.Cut(key, ".")
		trial := c
		stays := slices.Contains([]string{"topology", "link", "job", "host"}, section) ||
			section == "server" && c.Server.GPUs > 1
		isFailureDelay := key == "link.detect_delay" || key == "link.reroute_delay"
		if stays && !isFailureDelay || trial.Set(key, "auto") != nil {
			return
		}
		if got, err := resolve(trial, 1, want); err == nil && reflect.DeepEqual(got.Config, want.Config) {
			c = trial
		}
	}
	// switch.buffer and the counts of queues can each be derived from the other, so whichever is undone first leaves
	// the other fixed. The counts go first, since the buffer is the more likely to be the user's own.
	undo("queues.count")
	undo("isolation.queues")
	for _, key := range config.Keys() {
		inRegion, isOfRegion := strings.CutPrefix(key.Name, "region.0.")
		if !isOfRegion {
			undo(key.Name)
		} else if strings.Contains(inRegion, ".") && !strings.HasPrefix(inRegion, "link.") {
			for i := range c.Regions {
				undo(fmt.Sprintf("region.%d.%s", i, inRegion))
			}
		}
	}
	// Every fat tree is saved with a ratio. If a 1 counted as given, sizes then set to auto would be a taper's.
	if c.Topology.Oversubscription == 1 {
		c.Topology.Oversubscription = 0
	}
	return c
}
