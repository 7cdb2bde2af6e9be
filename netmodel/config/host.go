package config

import "github.com/vefkit/vefkit/netmodel/unit"

// Host holds the settings that all hosts share, and the types of those that differ.
type Host struct {
	Slots int
	// Costs is "" for auto, under which the jobs that have a library pay [Config.Costs], or "none".
	Costs string
	// These hold for every job, unless they are [AutoTime].
	Latency, IntraLatency unit.Time
	IntraRate             unit.Rate // likewise; auto
	// Messaging is the layer between MPI and the adapter, "ucx" or "psm2", which sets the eager limits.
	Messaging string
	// MPI is the library that job.N.library=auto gives an MPI program.
	MPI      string
	Throttle Throttle
	Adapter  Adapter
	Types    []HostType
}

// AutoTime is the value auto of a time that may also be 0.
const AutoTime unit.Time = -1

// BareIntraRate is what host.intra_rate=auto gives a job that pays no costs.
const BareIntraRate unit.Rate = 100e9

// Throttle caps what a host's tasks have in flight. 0 is no cap.
type Throttle struct {
	Messages, Cores int
	Proxies         int // 0 if each task throttles itself
	HandOff         unit.Time
}

// Adapter is the model of contention in a host's adapter. Its Service may be [AutoTime].
type Adapter struct {
	Service, MissPenalty, CorePenalty unit.Time
	Cache, FreeCores                  int
}

const maxSlots = 1 << 22

func (h *Host) settings() []setting {
	t, a := &h.Throttle, &h.Adapter
	return []setting{
		integer("host.slots", &h.Slots, 1, maxSlots),
		choice("host.costs", &h.Costs, "none").orAuto(),
		duration("host.latency", &h.Latency, 0, maxDelay).or("auto", AutoTime),
		duration("host.intra_latency", &h.IntraLatency, 0, maxDelay).or("auto", AutoTime),
		rate("host.intra_rate", &h.IntraRate).orAuto(),
		choice("host.messaging", &h.Messaging, "ucx", "psm2"),
		choice("host.mpi", &h.MPI, "openmpi", "openmpi-4.0", "mpich"),

		integer("host.throttle.messages", &t.Messages, 1, 1<<30).or("none", 0).or("unlimited", 0),
		integer("host.throttle.cores", &t.Cores, 1, maxSlots).or("none", 0).or("unlimited", 0),
		integer("host.throttle.proxies", &t.Proxies, 1, 1<<10).or("none", 0),
		duration("host.throttle.handoff", &t.HandOff, 0, maxDelay),

		duration("host.adapter.service", &a.Service, 0, unit.Second).or("auto", AutoTime),
		duration("host.adapter.miss_penalty", &a.MissPenalty, 0, unit.Second),
		integer("host.adapter.cache", &a.Cache, 1, 1<<30),
		duration("host.adapter.core_penalty", &a.CorePenalty, 0, unit.Second),
		integer("host.adapter.free_cores", &a.FreeCores, 0, maxSlots),
	}
}
