package config

import "github.com/vefkit/vefkit/netmodel/unit"

// Host holds the settings that all hosts share, and the types of those that differ.
type Host struct {
	Slots                 int
	Latency, IntraLatency unit.Time
	IntraRate             unit.Rate
	// Messaging is the layer between MPI and the adapter, "ucx" or "psm2", which sets the eager limits.
	Messaging string
	Throttle  Throttle
	Adapter   Adapter
	Types     []HostType
}

// Throttle caps what a host's tasks have in flight. 0 is no cap.
type Throttle struct {
	Messages, Cores int
	Proxies         int // 0 if each task throttles itself
	HandOff         unit.Time
}

// Adapter is the model of contention in a host's adapter. It is off while its times are 0.
type Adapter struct {
	Service, MissPenalty, CorePenalty unit.Time
	Cache, FreeCores                  int
}

const maxSlots = 1 << 22

func (h *Host) settings() []setting {
	t, a := &h.Throttle, &h.Adapter
	return []setting{
		integer("host.slots", &h.Slots, 1, maxSlots),
		duration("host.latency", &h.Latency, 0, maxDelay),
		duration("host.intra_latency", &h.IntraLatency, 0, maxDelay),
		rate("host.intra_rate", &h.IntraRate),
		choice("host.messaging", &h.Messaging, "ucx", "psm2"),

		integer("host.throttle.messages", &t.Messages, 1, 1<<30).or("none", 0).or("unlimited", 0),
		integer("host.throttle.cores", &t.Cores, 1, maxSlots).or("none", 0).or("unlimited", 0),
		integer("host.throttle.proxies", &t.Proxies, 1, 1<<10).or("none", 0),
		duration("host.throttle.handoff", &t.HandOff, 0, maxDelay),

		duration("host.adapter.service", &a.Service, 0, unit.Second),
		duration("host.adapter.miss_penalty", &a.MissPenalty, 0, unit.Second),
		integer("host.adapter.cache", &a.Cache, 1, 1<<30),
		duration("host.adapter.core_penalty", &a.CorePenalty, 0, unit.Second),
		integer("host.adapter.free_cores", &a.FreeCores, 0, maxSlots),
	}
}
