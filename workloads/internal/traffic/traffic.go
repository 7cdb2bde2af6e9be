// Package traffic has the generators. Each is a [Generator] with a row in [Kinds]: it declares its parameters, checks
// them together, and then writes to a [script.Script]. An open loop injects messages at drawn times, whatever the
// network does. A closed loop waits for its messages, so the network sets its pace.
//
//	flows.go, incast.go, shuffle.go   the generators of those names
//	rpc.go, storage.go                request and reply, on the closed loop of clients.go
//	training.go                       distributed training; stage.go is one pipeline stage, and sharding.go its FSDP
//	collective.go                     one collective, repeated
//	pattern.go                        synthetic patterns, with rules.go, halo.go and grid.go
//	openloop.go, arrivals.go          from a load to arrival times
//	draw.go                           random hosts and delays
//	env.go                            shared parameters, and fitting a closed loop into a duration
package traffic

import (
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
	"github.com/vefkit/vefkit/workloads/internal/sizes"
)

// A Generator makes one kind of traffic. Its methods are called in this order.
type Generator interface {
	// Declare adds the generator's parameters to the Env, which the generator keeps.
	Declare(*Env)
	// Prepare checks the parameters together, once they are parsed.
	Prepare() (Plan, error)
	// Run may be called several times, and does the same each time.
	Run(*script.Script)
}

// A Kind is a generator's name and purpose.
type Kind struct {
	Name, Summary string
	New           func() Generator
}

// Kinds lists the generators.
var Kinds = []Kind{
	{"flows", "flows of realistic sizes between random hosts, at a given load", func() Generator { return new(flows) }},
	{
		"incast", "partition/aggregate queries, or bursts from many hosts to one at a given load",
		func() Generator { return new(incast) },
	},
	{"rpc", "clients with a bounded number of requests outstanding", func() Generator { return new(rpc) }},
	{"storage", "clients that read and write replicated blocks", func() Generator { return new(storage) }},
	{"shuffle", "map-reduce coflows", func() Generator { return new(shuffle) }},
	{
		"training", "steps of data-parallel or sharded, pipeline-, tensor- and expert-parallel training",
		func() Generator { return new(training) },
	},
	{"collective", "one NCCL collective, repeated as nccl-tests does", func() Generator { return new(collective) }},
	{"pattern", "the classic synthetic patterns, and halo exchanges", func() Generator { return new(pattern) }},
}

// A Plan is what a generator knows before it runs.
type Plan struct {
	About   string              // for the report
	Records float64             // an estimate, which must not be far above the true number
	Sizes   *sizes.Distribution // of the main messages, or nil

	NCCL     bool // the traffic is that of a program on GPUs, and not bare flows
	OpenLoop bool // nothing waits for a message
	// PartlyGrouped means that an open loop has messages both in groups and outside them.
	PartlyGrouped bool
	// Load, unless 0, is the share of their links that Senders hosts are to fill
	// for the Duration.
	Load    float64
	Senders int
}

// An Env holds the parameters that all generators have.
type Env struct {
	*param.Set
	Hosts    int
	HostList []int // each host's task in the trace
	Rate     unit.Rate
	Duration unit.Time // 0 if none is given
	// NoDuration, if set, is the error for a generator that needs its duration.
	NoDuration error
	latency    unit.Time

	usesRate bool
	Warnings []string

	tables        sizes.Options
	Distributions []*sizes.Distribution // all that were parsed
}
