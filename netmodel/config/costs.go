package config

import "github.com/vefkit/vefkit/netmodel/unit"

// Costs holds the software costs of communicating through a library. Bare flows pay none of them, and nor does any job
// under host.costs=none. docs/hosts.md gives the model.
type Costs struct {
	// SendOverhead and ReceiveOverhead occupy a task's core for each message between hosts, and IntraOverhead
	// at each end of one within a host.
	SendOverhead, ReceiveOverhead, IntraOverhead unit.Time
	// IntraSegment is the extra time of the first 8 KiB of a message within a host. A shorter message pays in
	// proportion.
	IntraSegment unit.Time
	// Latency, Service and IntraRate are the values of host.latency, host.adapter.service and host.intra_rate while
	// those keys are auto.
	Latency, Service unit.Time
	IntraRate        unit.Rate

	// FetchDelay is added for a message above InlineLimit, whose payload the adapter must fetch from memory.
	InlineLimit unit.Size
	FetchDelay  unit.Time
	// FirstSegmentDelay is added for a message's first 8 KiB, and NextSegmentDelay for every further 8 KiB
	// of an eager one. A part of a segment has that part of the delay.
	FirstSegmentDelay, NextSegmentDelay unit.Time

	// RendezvousDelay is added for the first 256 KiB of a rendezvous's data. A shorter message pays in proportion.
	RendezvousDelay unit.Time

	// HostRate caps the payload that a host sends and, separately, the payload that it receives. DuplexRate caps their
	// sum.
	HostRate, DuplexRate unit.Rate
	// CopyRate and ReduceRate are the rates at which one core copies and reduces in its own memory. Each block that it
	// copies takes CopyOverhead more.
	CopyRate, ReduceRate unit.Rate
	CopyOverhead         unit.Time
	// MemoryRate caps all the messages within a host together.
	MemoryRate unit.Rate
	// MemoryCores is the number of cores of the host on which MemoryRate was measured. A host with more slots gets a
	// higher rate in proportion.
	MemoryCores int
}

// NoCosts returns costs under which nothing takes any time.
func NoCosts() Costs {
	const free = unit.Unlimited
	return Costs{
		InlineLimit: 128, MemoryCores: 1,
		IntraRate: free, HostRate: free, DuplexRate: free, CopyRate: free, ReduceRate: free, MemoryRate: free,
	}
}

// sharedCosts returns the costs that all presets have, so that the presets differ only in their fabrics and adapters.
// vef-fabric calibrate fitted them to the OSU and IMB results of AlaSKA on EDR InfiniBand (stackhpc/hpc-tests). The
// caps on that host's rate are left out, since they would hide every faster link.
func sharedCosts() Costs {
	const ns, gbps = unit.Nanosecond, unit.Rate(1e9)
	c := NoCosts()
	c.SendOverhead, c.ReceiveOverhead, c.Service = 125*ns, 125*ns, 11*ns
	c.Latency, c.FetchDelay = 525*ns, 540*ns
	c.FirstSegmentDelay, c.NextSegmentDelay, c.RendezvousDelay = 1640*ns, 250*ns, 120*ns
	c.IntraOverhead, c.MemoryRate, c.MemoryCores = 530*ns, 270*gbps, 32
	c.CopyRate, c.ReduceRate = 140*gbps, 85*gbps
	// These two are assumed, since those results do not show them.
	c.IntraRate, c.CopyOverhead = 40*gbps, 15*ns
	return c
}

func (c *Costs) settings() []setting {
	return []setting{
		duration("costs.send_overhead", &c.SendOverhead, 0, unit.Second),
		duration("costs.receive_overhead", &c.ReceiveOverhead, 0, unit.Second),
		duration("costs.latency", &c.Latency, 0, maxDelay),
		size("costs.inline_limit", &c.InlineLimit, 0, 1<<50),
		duration("costs.fetch_delay", &c.FetchDelay, 0, unit.Second),
		duration("costs.first_segment_delay", &c.FirstSegmentDelay, 0, unit.Second),
		duration("costs.next_segment_delay", &c.NextSegmentDelay, 0, unit.Second),
		duration("costs.rendezvous_delay", &c.RendezvousDelay, 0, unit.Second),
		duration("costs.service", &c.Service, 0, unit.Second),
		rate("costs.host_rate", &c.HostRate),
		rate("costs.duplex_rate", &c.DuplexRate),
		duration("costs.intra_overhead", &c.IntraOverhead, 0, unit.Second),
		duration("costs.intra_segment", &c.IntraSegment, 0, unit.Second),
		rate("costs.intra_rate", &c.IntraRate),
		duration("costs.copy_overhead", &c.CopyOverhead, 0, unit.Second),
		rate("costs.copy_rate", &c.CopyRate),
		rate("costs.reduce_rate", &c.ReduceRate),
		rate("costs.memory_rate", &c.MemoryRate),
		integer("costs.memory_cores", &c.MemoryCores, 1, maxSlots),
	}
}
