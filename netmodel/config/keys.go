package config

import (
	"fmt"
	"math"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// Limits that the engine's packed events and 64-bit times rely on.
const (
	maxHosts       = 1 << 22
	maxSwitchPorts = 1 << 13
	maxLanes       = 64
	maxMTU         = 256 << 20
	maxBuffer      = 1 << 50
	maxDelay       = 1000 * unit.Second
	minRate        = unit.Rate(1e6)
	maxJobs        = 1 << 16
)

// settings binds every key to its field of c, in the order of a saved file.
func (c *Config) settings() []setting {
	t, coll := &c.Topology, &c.Collectives
	list := []setting{
		integer("seed", &c.Seed, math.MinInt64, math.MaxInt64),

		choice("topology.kind", &t.Kind, singleSwitch, fatTree, leafSpine).orAuto(),
		integer("topology.hosts", &t.Hosts, 1, maxSwitchPorts).orAuto().onlyFor(singleSwitch),
		integer("topology.radix", &t.Radix, 2, maxSwitchPorts).orAuto().onlyFor(fatTree),
		integer("topology.levels", &t.Levels, 1, maxLevels).orAuto().onlyFor(fatTree),
		factor("topology.oversubscription", &t.Oversubscription, 1, maxSwitchPorts).orAuto().onlyFor(fatTree),
		integer("topology.leaves", &t.Leaves, 1, maxSwitchPorts).orAuto().onlyFor(leafSpine),
		integer("topology.spines", &t.Spines, 1, maxSwitchPorts).orAuto().onlyFor(leafSpine),
		integer("topology.hosts_per_leaf", &t.HostsPerLeaf, 1, maxSwitchPorts).orAuto().onlyFor(leafSpine),

		rate("link.rate", &c.Link.Rate),
		duration("link.delay", &c.Link.Delay, unit.Nanosecond, maxDelay),
		factor("link.error_rate", &c.Link.ErrorRate, 0, 1),
		size("packet.mtu", &c.Packet.MTU, 1, maxMTU),
		size("packet.header", &c.Packet.Header, 0, 64<<10),

		choice("switch.architecture", &c.Switch.Architecture, "input-queued", "voq", "output-queued"),
		choice("switch.forwarding", &c.Switch.Forwarding, "cut-through", "store-and-forward"),
		duration("switch.latency", &c.Switch.Latency, 0, maxDelay),
		size("switch.buffer", &c.Switch.Buffer, 1, maxBuffer).orAuto(),
		factor("switch.alpha", &c.Switch.Alpha, 1e-3, 1e3).orAuto().or("none", Off),
		integer("switch.speedup", &c.Switch.Speedup, 1, maxSwitchPorts).or("none", 0),

		choice("routing.algorithm", &c.Routing.Algorithm, "dmodk", "ecmp", "spray").orAuto(),
		choice("queues.scheme", &c.Queues.Scheme, "single", "dbbm"),
		integer("queues.count", &c.Queues.Count, 1, maxLanes).orAuto(),
		choice("qos.scheduler", &c.QoS.Scheduler, "round-robin"),

		integer("host.slots", &c.Host.Slots, 1, 1<<22),
		duration("host.latency", &c.Host.Latency, 0, maxDelay),
		duration("host.intra_latency", &c.Host.IntraLatency, 0, maxDelay),
		rate("host.intra_rate", &c.Host.IntraRate),

		factor("replay.compute_scale", &c.Replay.ComputeScale, 0, 1e9),
		size("replay.eager_limit", &c.Replay.EagerLimit, 0, 1<<50).or("none", NoEagerLimit),
		duration("replay.warmup", &c.Replay.Warmup, 0, unit.MaxTime/2),
		duration("replay.until", &c.Replay.Until, 1, unit.MaxTime/2).or("none", 0),

		choice("collectives.broadcast", &coll.Broadcast, "linear", "binomial", "ring").orAuto(),
		choice("collectives.reduce", &coll.Reduce, "linear", "binomial", "rabenseifner").orAuto(),
		choice("collectives.allreduce", &coll.Allreduce, "linear", "binomial", "recursive-doubling", "ring", "rabenseifner").orAuto(),
		choice("collectives.gather", &coll.Gather, "linear", "binomial").orAuto(),
		choice("collectives.scatter", &coll.Scatter, "linear", "binomial").orAuto(),
		choice("collectives.allgather", &coll.Allgather, "linear", "recursive-doubling", "ring", "bruck").orAuto(),
		choice("collectives.barrier", &coll.Barrier, "linear", "binomial", "recursive-doubling", "dissemination").orAuto(),
		choice("collectives.alltoall", &coll.Alltoall, "linear", "pairwise", "bruck").orAuto(),

		choices("output.tables", &c.Output.Tables, tableNames()...),
		integer("series.max_rows", &c.Series.MaxRows, 1, 1<<30),
		duration("series.interval", &c.Series.Interval, unit.Nanosecond, unit.MaxTime/2).orAuto(),
		numberList("series.ports", &c.Series.Ports),
	}
	list = append(list, c.mechanismSettings()...)
	for i := range c.Jobs {
		list = append(list, c.Jobs[i].settings(i)...)
	}
	return list
}

func (j *Job) settings(index int) []setting {
	prefix := fmt.Sprintf("job.%d.", index)
	return []setting{
		text(prefix+"trace", &j.Trace),
		numberList(prefix+"hosts", &j.Hosts),
		choice(prefix+"placement", &j.Placement, "packed", "spread", "random").orAuto(),
		duration(prefix+"start", &j.Start, 0, unit.MaxTime/2),
		integer(prefix+"class", &j.Class, 0, 255),
		choice(prefix+"role", &j.Role, Background).or("application", ""),
	}
}
