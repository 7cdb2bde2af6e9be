package config

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Limits that the engine's packed events and 64-bit times rely on.
const (
	maxLanes  = schema.MaxLanes
	maxMTU    = 256 << 20
	maxHeader = schema.MaxHeader
	maxBuffer = schema.MaxBuffer
	maxDelay  = schema.MaxDelay
	minRate   = schema.MinRate
	maxJobs   = 1 << 16
)

// A Key is one that [Config.Set] takes.
type Key struct {
	Name string
	// Words are those of its values that are names, such as auto.
	Words []string
}

// Keys lists every key. Job 0, host type 0, region 0 and link event 0 stand for the others.
func Keys() (keys []Key) {
	c := Config{Jobs: make([]Job, 1), Host: Host{Types: make([]HostType, 1)}, Regions: make([]Region, 1)}
	c.Link.Events = make([]LinkEvent, 1)
	for _, s := range c.settings() {
		keys = append(keys, Key{s.key(), s.names()})
	}
	return keys
}

// Check reports a value that its key does not take, as after assigning to a field. Whether the values work
// together shows when the fabric is built.
func (c *Config) Check() error {
	kind, withoutJobs := c.Topology.kind(), *c
	withoutJobs.Jobs = nil
	if err := checkEach(withoutJobs.settings(), kind); err != nil {
		return err
	}
	// Binding the keys costs more than checking them, so one Job stands in for each of thousands in turn.
	var job Job
	ofJob := job.settings(0)
	for i := range c.Jobs {
		job = c.Jobs[i]
		if checkEach(ofJob, kind) != nil {
			return checkEach(job.settings(i), kind)
		}
	}
	return nil
}

// checkEach is [Config.Check] for some settings, under a kind of topology.
func checkEach(settings []setting, kind string) error {
	for _, s := range settings {
		if err := s.check(); err != nil {
			return fmt.Errorf("%s is %.200q, but %w", s.key(), fmt.Sprint(s.value()), err)
		}
		if kinds := s.topologies(); kinds != nil && !slices.Contains(kinds, kind) && !s.isUnset() {
			return fmt.Errorf("%s is %v, but is not for a %s: set topology.kind=%s, or leave it out",
				s.key(), s.value(), kind, strings.Join(kinds, " or "))
		}
	}
	return nil
}

// settings binds every key to its field of c, in the order of a saved file.
func (c *Config) settings() []setting {
	list := c.fixedSettings()
	for i := range c.Regions {
		list = append(list, c.Regions[i].settings(i)...)
	}
	for i := range c.Link.Events {
		list = append(list, c.Link.Events[i].settings(i)...)
	}
	for i := range c.Host.Types {
		list = append(list, c.Host.Types[i].settings(i)...)
	}
	for i := range c.Jobs {
		list = append(list, c.Jobs[i].settings(i)...)
	}
	return list
}

// fixedSettings leaves out those of the regions, the link events, the host types and the jobs.
func (c *Config) fixedSettings() []setting {
	return slices.Concat(
		[]setting{integer("seed", &c.Seed, math.MinInt64, math.MaxInt64)},
		c.Topology.settings(), c.hardwareSettings(), c.Hierarchical.settings(), c.routingSettings(),
		c.Queues.settings(), c.qosSettings(), c.Host.settings(), c.Costs.settings(), c.Energy.settings(),
		c.replaySettings(), c.Collectives.settings(), c.NCCL.settings(),
		c.outputSettings(), c.mechanismSettings(),
		c.rateControlSettings(), c.Gateway.settings(), c.serverSettings(),
	)
}

// hardwareSettings binds the keys of links, packets and switches.
func (c *Config) hardwareSettings() []setting {
	return []setting{
		rate("link.rate", &c.Link.Rate),
		duration("link.delay", &c.Link.Delay, unit.Nanosecond, maxDelay),
		several("link.rates", &c.Link.Rates, rate("", nil)),
		several("link.delays", &c.Link.Delays, duration("", nil, unit.Nanosecond, maxDelay)),
		factor("link.error_rate", &c.Link.ErrorRate, 0, 1),
		duration("link.detect_delay", &c.Link.DetectDelay, 0, maxDelay).or("auto", AutoTime),
		duration("link.reroute_delay", &c.Link.RerouteDelay, 0, maxDelay).or("auto", AutoTime),
		size("packet.mtu", &c.Packet.MTU, 1, maxMTU),
		size("packet.header", &c.Packet.Header, 0, maxHeader),
		size("packet.control_frame", &c.Packet.ControlFrame, 1, maxHeader),
		size("packet.telemetry", &c.Packet.Telemetry, 1, maxHeader).orAuto().or("none", Off),

		choice("switch.architecture", &c.Switch.Architecture, "input-queued", "voq", "output-queued", "hierarchical"),
		forwarding("switch.forwarding", &c.Switch.Forwarding),
		duration("switch.latency", &c.Switch.Latency, 0, maxDelay),
		size("switch.buffer", &c.Switch.Buffer, 1, maxBuffer).orAuto(),
		alpha("switch.alpha", &c.Switch.Alpha),
		choice("switch.sizing", &c.Switch.Sizing, "fixed", "bdp"),
		integer("switch.speedup", &c.Switch.Speedup, 1, topology.MaxSwitchPorts).or("none", 0),
		choice("switch.allocator", &c.Switch.Allocator, "round-robin", "islip"),
		integer("islip.iterations", &c.ISLIP.Iterations, 1, topology.MaxSwitchPorts).orAuto(),
	}
}

func (c *Config) replaySettings() []setting {
	return []setting{
		factor("replay.compute_scale", &c.Replay.ComputeScale, 0, 1e9),
		size("replay.eager_limit", &c.Replay.EagerLimit, 0, 1<<50).
			or("none", NoEagerLimit).or("auto", AutoEagerLimit),
		duration("replay.warmup", &c.Replay.Warmup, 0, unit.MaxTime/2),
		duration("replay.until", &c.Replay.Until, 1, unit.MaxTime/2).or("none", 0),
	}
}

// outputSettings binds the keys that say which tables are written, and which rows.
func (c *Config) outputSettings() []setting {
	return []setting{
		choices("output.tables", &c.Output.Tables, usualTables(), "packets"),
		integer("series.max_rows", &c.Series.MaxRows, 1, 1<<30),
		duration("series.interval", &c.Series.Interval, unit.Nanosecond, unit.MaxTime/2).orAuto(),
		numberList("series.ports", &c.Series.Ports).emptyAs("all"),
		numberList("packets.jobs", &c.Packets.Jobs).emptyAs("all"),
		numberList("packets.messages", &c.Packets.Messages).emptyAs("all"),
		numberList("packets.hosts", &c.Packets.Hosts).emptyAs("all"),
		numberList("packets.ports", &c.Packets.Ports).emptyAs("all"),
		duration("packets.from", &c.Packets.From, 0, unit.MaxTime),
		duration("packets.until", &c.Packets.Until, 1, unit.MaxTime).or("none", 0),
	}
}

func (j *Job) settings(index int) []setting {
	prefix := fmt.Sprintf("job.%d.", index)
	return []setting{
		text(prefix+"trace", &j.Trace),
		nodeList{numberList(prefix+"hosts", &j.Hosts).emptyAs("all"), &j.HostNames},
		text(prefix+"map", &j.Map).or("none", "").orAuto(),
		choice(prefix+"placement", &j.Placement, "packed", "spread", "random", "recorded").orAuto(),
		duration(prefix+"start", &j.Start, 0, unit.MaxTime/2),
		integer(prefix+"class", &j.Class, 0, schema.Classes-1),
		classList(prefix+"classes", &j.Classes),
		choice(prefix+"role", &j.Role, Background, Idle).or("application", ""),
		choice(prefix+"library", &j.Library, "none", "openmpi", "openmpi-4.0", "mpich", "gasnet", "nccl").orAuto(),
	}
}
