package tester

import (
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/config"
)

// Fabrics of the golden cases. Each has at least the 16 hosts of the hot spot.
const (
	tree      = " topology.kind=fat-tree topology.radix=4 topology.levels=3"
	wideTree  = " topology.kind=leaf-spine topology.leaves=8 topology.spines=3 topology.hosts_per_leaf=2"
	dragonfly = " topology.kind=dragonfly topology.switches_per_group=2 topology.global_links=2 topology.hosts_per_switch=2"
	slimFly   = " topology.kind=slim-fly topology.q=3 topology.hosts_per_switch=1"
	credits   = "hot-spot infiniband" + tree
	lossless  = "hot-spot roce" + tree + " switch.buffer=120kB"
	lossy     = "hot-spot ethernet" + tree + " switch.buffer=60kB"
	uet       = "hot-spot uet" + tree
	flap      = " link.event.0.link=switch2-switch10 link.event.0.at=20us link.event.0.state=down" +
		" link.event.1.link=switch2-switch10 link.event.1.at=90us link.event.1.state=up"
	twoClasses = "hot-spot+hot-spot infiniband" + tree +
		" host.slots=2 job.0.placement=spread job.1.placement=spread job.1.class=1"
	mpi = "lulesh-8.vef infiniband" + tree + " replay.compute_scale=0.01"
)

// goldenChoices are written like the random tester's choices, but every combination of the alternatives is a case.
// The first word is a workload for each job, and the second a preset.
var goldenChoices = []string{
	"hot-spot|lulesh-8.vef infiniband|omni-path|bxi|roce|ethernet|ndp|uet" + tree,
	"hot-spot infiniband|roce" + wideTree + " output.tables=all,packets",

	// Switches and flow control.
	credits + " switch.architecture=voq|output-queued|hierarchical flow.control=credit",
	credits + " switch.architecture=input-queued|voq flow.control=pfc|none switch.buffer=60kB",
	credits + " switch.architecture=input-queued|voq queues.scheme=dbbm switch.speedup=1",
	credits + " switch.architecture=voq switch.allocator=round-robin|islip queues.scheme=dbbm",
	credits + " switch.architecture=voq switch.allocator=islip islip.iterations=1 link.rates=50Gbps,200Gbps",
	lossless + " switch.architecture=voq switch.allocator=islip",
	credits + " switch.forwarding=store-and-forward",
	credits + " switch.forwarding=cut-through link.rates=50Gbps,200Gbps",
	credits + " link.rate=unlimited",
	credits + " link.delay=2us queues.scheme=dbbm credit.min_buffer=1|1MiB",
	credits + " energy.idle=300ns energy.sleep_time=100ns energy.wake_time=300ns",
	credits + " replay.warmup=20us replay.until=90us",
	lossless + " pfc.xoff=20kB pfc.response=1us",
	lossless + " pfc.xoff=20kB packet.control_frame=300",
	lossless + " pfc.xoff=20kB pfc.allow_drops=true pfc.headroom=1kB",

	// Regions.
	"hot-spot infiniband|omni-path" + tree + " region.0.switches=0-1,8-9 region.0.flow.control=pfc|none region.0.link.rate=50Gbps",
	credits + " region.0.hosts=0 region.0.flow.control=none region.0.link.rate=25Gbps transport.scope=all|regions",
	lossless + " region.0.hosts=0-2 region.0.flow.control=credit gateway.buffer=60kB gateway.latency=300ns",

	// Congestion control and recovery.
	credits + " rate.control=ib-cc ibcc.marking_rate=0 ibcc.mode=fixed transport.flow=message|pair",
	credits + " rate.control=ib-cc ibcc.marking_rate=0 ibcc.mode=monitored ibcc.period=10us ibcc.control_delay=5us",
	credits + " rate.control=ib-cc ibcc.min_index=4",
	credits + " rate.control=ib-cc ibcc.table=linear|quadratic",
	lossless + " rate.control=none",
	lossless + " rate.control=dcqcn|dctcp ecn.min=10kB transport.flow=message|pair",
	lossless + " rate.control=dcqcn ecn.min=10kB transport.recovery=none",
	lossless + " rate.control=dcqcn ecn.min=12kB dcqcn.variant=mellanox|paper",
	lossy + " rate.control=none|dctcp transport.recovery=go-back-n|selective",
	lossy + " rate.control=dctcp transport.flow=pair host.throttle.messages=2",
	lossy + " link.error_rate=0.01 transport.ack_every=3 transport.timeout=20us transport.timer=fixed|measured",
	"hot-spot ndp" + tree + " rate.control=ndp link.error_rate=0.01 transport.timeout=40us transport.flow=message|pair",
	"hot-spot ndp" + tree + " transport.flow=pair host.throttle.messages=2",
	uet + " rate.control=nscc|rccc|nscc+rccc|swift transport.recovery=uet|selective link.error_rate=0.002",
	uet + " rate.control=hpcc|swift",
	uet + " rate.control=nscc|nscc+rccc transport.flow=pair",
	uet + " drop.policy=tail switch.buffer=60kB",
	lossless + " rate.control=hpcc",

	// Link events.
	"hot-spot infiniband|roce|uet" + tree + flap + " link.detect_delay=5us link.reroute_delay=15us|1ms",
	credits + " link.event.0.link=switch0-switch8 link.event.0.at=20us link.event.0.rate=10Gbps",
	uet + " link.event.0.link=host5:0 link.event.0.at=20us link.event.0.error_rate=0.1",

	// Isolation and dropping.
	credits + " isolation.scheme=fbicm|ccfit",
	credits + " isolation.scheme=dvl switch.architecture=output-queued",
	lossless + " isolation.scheme=dvl isolation.priority=weighted|strict|round-robin",
	lossy + " isolation.scheme=none drop.policy=red|trim",
	lossy + " isolation.scheme=dvl switch.alpha=none drop.policy=tail|congesting-first",

	// Topologies, routing and queuing schemes.
	"hot-spot infiniband topology.kind=single-switch",
	"hot-spot infiniband topology.kind=k-ary-n-tree topology.arity=2 topology.levels=4",
	"hot-spot infiniband topology.kind=xgft topology.children=4,2,2 topology.parents=1,2,2",
	"hot-spot infiniband topology.kind=rail-only server.gpus=2 topology.radix=8",
	"hot-spot h100-rails topology.kind=rail-optimised routing.algorithm=ecmp|spray",
	"hot-spot infiniband topology.kind=megafly topology.leaves=2 topology.spines=2 topology.global_links=1 topology.hosts_per_leaf=3",
	"hot-spot infiniband topology.kind=torus|mesh|hyperx|kns topology.dimensions=4x4 routing.algorithm=dimension-order",
	"hot-spot infiniband topology.kind=file topology.path=../../../samples/fabrics/irregular.edges host.slots=2 routing.algorithm=minimal|updown",
	"hot-spot infiniband" + wideTree + " routing.algorithm=dmodk|ecmp|spray|adaptive|port-groups seed=2",
	"hot-spot infiniband" + wideTree + " routing.algorithm=adaptive adaptive.isolate=true adaptive.threshold=8kB",
	"hot-spot uet" + wideTree + " routing.algorithm=spray-oblivious|spray-bitmap|spray-reps|spray-mixed",
	"hot-spot uet" + wideTree + " routing.algorithm=flowlet|flowlet-adaptive flowlet.gap=2us",
	"hot-spot infiniband" + wideTree + " topology.random_failures=2",
	"hot-spot infiniband" + dragonfly + " routing.algorithm=minimal|valiant|ugal|par",
	"hot-spot infiniband" + dragonfly + " queues.scheme=h2lq",
	"hot-spot infiniband" + slimFly + " routing.algorithm=valiant routing.detour=any|no-turnaround|three-hop",
	"hot-spot infiniband" + slimFly + " queues.scheme=sf2lq",
	credits + " queues.scheme=single|dbbm|obqa|voqnet|vftree|flow2sl|path2sl|bbq|virtual-networks queues.count=3",
	"hot-spot infiniband" + wideTree + " queues.scheme=voqsw queues.service_levels=2",

	// Classes.
	twoClasses + " qos.scheduler=round-robin|strict",
	twoClasses + " qos.scheduler=vlarb|sbt|dtable qos.shares=0.3,0.7",
	twoClasses + " switch.architecture=voq switch.allocator=islip qos.scheduler=dtable qos.shares=0.3,0.7",
	twoClasses + " switch.architecture=output-queued|hierarchical rate.control=ib-cc",

	// Hosts and libraries.
	credits + " host.throttle.messages=1",
	credits + " host.slots=4 host.throttle.cores=1 host.throttle.proxies=2 host.adapter.miss_penalty=50ns",
	mpi + " job.0.library=none|openmpi|openmpi-4.0|mpich",
	"lulesh-8.vef h100-rails server.gpus=2 replay.compute_scale=0.01 job.0.library=nccl",
	"hot-spot infiniband|ndp" + tree + " topology.planes=2 host.stripe.threshold=none|1",
	mpi + " host.costs=none",
	mpi + " host.slots=4 costs.host_rate=20Gbps costs.duplex_rate=30Gbps costs.memory_rate=30Gbps",
	mpi + " replay.eager_limit=1kB",
	"upc-nas-is-16.vef.zst infiniband|roce" + tree + " job.0.library=gasnet replay.compute_scale=0 replay.until=300us",
}

// goldenCases expands the choices.
func goldenCases() (cases []string) {
	for _, choice := range goldenChoices {
		expanded := []string{""}
		for word := range strings.FieldsSeq(choice) {
			key := word[:strings.Index(word, "=")+1] // with its sign, or empty
			var longer []string
			for _, start := range expanded {
				for value := range strings.SplitSeq(word[len(key):], "|") {
					longer = append(longer, strings.TrimSpace(start+" "+key+value))
				}
			}
			expanded = longer
		}
		cases = append(cases, expanded...)
	}
	return cases
}

// variants returns, as key=value, each name that selects an architecture or a mechanism. It leaves out
// routing by a cluster's own tables, which needs their files.
func variants() (settings []string) {
	keys := []string{
		"topology.kind", "switch.architecture", "switch.allocator", "switch.forwarding", "flow.control",
		"routing.algorithm", "routing.detour",
		"queues.scheme", "qos.scheduler", "isolation.scheme", "isolation.priority", "drop.policy", "transport.flow",
		"transport.recovery", "transport.timer", "rate.control", "dcqcn.variant", "ibcc.mode", "ibcc.table", "job.0.library",
	}
	for _, key := range config.Keys() {
		for _, word := range key.Words {
			setting := key.Name + "=" + word
			if slices.Contains(keys, key.Name) && word != "auto" && setting != "routing.algorithm=table" {
				settings = append(settings, setting)
			}
		}
	}
	return settings
}
