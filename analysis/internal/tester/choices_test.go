package tester

// A choice is some settings that go together. Each value lists its alternatives.

var topologies = []string{
	"",
	"topology.kind=single-switch topology.hosts=6|17|40",
	"topology.kind=fat-tree topology.radix=4|6 topology.levels=2|3",
	"topology.kind=fat-tree topology.radix=8 topology.levels=2 topology.oversubscription=1|2|4",
	"topology.kind=k-ary-n-tree topology.arity=2|3 topology.levels=3",
	"topology.kind=leaf-spine topology.leaves=2|5 topology.spines=1|3 topology.hosts_per_leaf=3|8",
	"topology.kind=xgft topology.children=2,3,2|4,4,2 topology.parents=1,2,3|1,1,2",
	"topology.kind=rail-optimised",
	"topology.kind=rail-optimised server.gpus=2|3 topology.radix=8 topology.hosts_per_leaf=2|4 topology.segments=1|2 topology.levels=2|3 topology.oversubscription=1|2",
	"topology.kind=rail-only server.gpus=auto|3 topology.radix=auto|4 scale_up.gpus=auto|24",
	"topology.kind=dragonfly topology.switches_per_group=2|4 topology.global_links=1|2 topology.hosts_per_switch=1|2 topology.groups=auto|3",
	"topology.kind=megafly topology.leaves=2|3 topology.spines=2 topology.global_links=1|2 topology.hosts_per_leaf=2",
	"topology.kind=slim-fly topology.q=3|5 topology.hosts_per_switch=1",
	"topology.kind=torus|mesh|hyperx topology.dimensions=7|5x4|3x2x3 topology.hosts_per_switch=1|2",
	"topology.kind=kns topology.dimensions=4x4 topology.line_levels=1|2",
	"topology.path=../../../samples/fabrics/irregular.edges",
	"topology.path=testdata/mesh.edges|testdata/servers.edges|testdata/planes.edges host.stripe.threshold=auto|1",
}

// mechanisms are tried first, since they decide which of the others are accepted.
var mechanisms = []string{
	"switch.architecture=input-queued|voq|output-queued|hierarchical",
	"switch.architecture=voq switch.allocator=round-robin|islip|islip|islip islip.iterations=auto|1|2",
	"flow.control=credit|pfc|none switch.buffer=auto",
	"routing.algorithm=dmodk|dimension-order|minimal|updown|ecmp|spray|adaptive|port-groups|valiant|ugal|par",
	"queues.scheme=dbbm|obqa|voqsw|voqnet|vftree|flow2sl|path2sl|bbq|h2lq|sf2lq|virtual-networks",
	"isolation.scheme=fbicm|ccfit switch.architecture=input-queued flow.control=credit",
	"isolation.scheme=dvl switch.architecture=output-queued",
	"drop.policy=tail|red|congesting-first|trim",
	"rate.control=none|ib-cc|dcqcn|dctcp|ndp",
	"transport.flow=pair|message",
	"transport.recovery=none|go-back-n|selective",
	"qos.scheduler=strict|vlarb|sbt|dtable qos.shares=0.5,0.3,0.2|0.9,0.05,0.05",
	"host.slots=2|4",
	"topology.planes=2|3 host.stripe.threshold=auto|1|9kB",
	"region.0.hosts=none|0-1|3 region.0.switches=none|1|0-2 region.0.flow.control=auto|credit|pfc|none",
}

var details = []string{
	"topology.random_failures=1|3",
	"link.rate=10Gbps|56Gbps|400Gbps|unlimited",
	"link.delay=1ns|37ns|1us|4us",
	"link.rates=50Gbps,100Gbps,25Gbps|100Gbps,400Gbps",
	"link.delays=20ns,3ns,700ns|1us,10ns",
	"link.error_rate=0.0005|0.02",
	"packet.mtu=256|1000|9000",
	"packet.header=0|1|250",
	"packet.control_frame=1|300",
	"switch.forwarding=cut-through|store-and-forward",
	"switch.latency=0|1ps|1us",
	"switch.buffer=5kB|12kB|40kB|2MB",
	"credit.min_buffer=1|40kB",
	"switch.alpha=none|0.03|8",
	"switch.speedup=1|2",
	"hierarchical.group_ports=1|3 hierarchical.uplinks=1|2 hierarchical.group_speedup=1|3 hierarchical.central_speedup=1|1.5",
	"hierarchical.central_latency=0|300ns hierarchical.output_latency=0|40ns",
	"hierarchical.central_buffer=auto|20kB hierarchical.output_buffer=auto|20kB hierarchical.lane_minimum=auto|4400 hierarchical.lane_cap=auto|10kB",
	"region.0.link.rate=10Gbps|400Gbps region.0.link.delay=auto|1ns|3us region.0.packet.header=auto|1|250",
	"region.0.packet.control_frame=1|300 region.0.transport.ack_size=auto|1|500",
	"region.0.switch.architecture=input-queued|voq|output-queued region.0.switch.latency=auto|0|1us",
	"region.0.switch.forwarding=cut-through|store-and-forward region.0.switch.buffer=auto|40kB region.0.switch.alpha=auto|none|0.03",
	"region.0.pfc.xoff=1|3kB|dynamic region.0.pfc.hysteresis=auto|1 region.0.pfc.headroom=auto|1MB",
	"region.1.hosts=2 region.1.flow.control=credit|pfc|none",
	"gateway.latency=0|1ps|5us gateway.buffer=auto|12kB|40kB",
	"server.gpus=2|3 scale_up.gpus=auto|6 scale_up.rate=auto|50Gbps scale_up.latency=auto|1ns|3us",
	"host.latency=1ps|700ns",
	"host.costs=auto|none host.mpi=openmpi|openmpi-4.0|mpich",
	"costs.send_overhead=0|1ps|2us costs.receive_overhead=0|3us costs.latency=0|1us costs.service=0|300ns",
	"costs.inline_limit=0|1kB costs.fetch_delay=0|5us costs.first_segment_delay=0|3us costs.next_segment_delay=0|2us costs.rendezvous_delay=0|9us",
	"costs.host_rate=5Gbps|70Gbps|unlimited costs.duplex_rate=8Gbps|120Gbps|unlimited",
	"costs.intra_overhead=0|1us costs.intra_segment=0|3us costs.intra_rate=10Gbps|unlimited costs.memory_rate=3Gbps|30Gbps|unlimited costs.memory_cores=1|3 host.slots=4|8",
	"costs.copy_overhead=0|100ns costs.copy_rate=5Gbps|unlimited costs.reduce_rate=2Gbps|unlimited",
	"host.intra_latency=0|2us host.intra_rate=10Gbps|unlimited",
	"host.type.0.hosts=0,3|1-4 host.type.0.speed=0.3|2 host.type.0.rate=auto|25Gbps|400Gbps host.type.0.slots=auto|3",
	"host.stripe.threshold=none|1|9kB host.stripe.ports=auto|2",
	"host.throttle.messages=1|3",
	"host.throttle.cores=1|2",
	"host.throttle.proxies=1|2 host.throttle.handoff=0|200ns host.throttle.messages=1|2",
	"host.adapter.service=0|20ns host.adapter.miss_penalty=50ns host.adapter.cache=1|4 host.adapter.core_penalty=0|10ns host.adapter.free_cores=1|2",
	"routing.layers=1",
	"routing.detour=no-turnaround|three-hop",
	"routing.bias=0|20kB",
	"adaptive.threshold=8kB adaptive.release=none|2kB",
	"adaptive.stage=all|1|2 adaptive.subset=1|2",
	"adaptive.isolate=true",
	"queues.count=2|3|8",
	"queues.escape_count=1",
	"queues.service_levels=2|16 queues.map_injection=true|false",
	"qos.mtus=100,256|1000,200,64",
	"qos.sl2sc=1,0|0,0,1",
	"qos.sc2vl=0,2,3|1,1,0",
	"qos.distances=2,4,4|0,8 dtable.entries=16|128 dtable.w=4|8 dtable.k=1|2",
	"vlarb.high=0:2|2:255,1:1 vlarb.high_limit=0|3|255",
	"energy.idle=0|300ns|5us energy.sleep_time=0|100ns|2.88us energy.wake_time=0|300ns|4.48us",
	"pfc.xoff=1|3kB|30kB pfc.hysteresis=auto|1|1kB",
	"pfc.response=100ns|2us",
	"pfc.allow_drops=true pfc.headroom=1|5kB",
	"drop.header_queue=64|1kB",
	"red.min=1kB|8kB red.max=auto|9kB red.probability=0.02|0.5 red.weight=0.002|1",
	"isolation.threshold=1|1kB|10kB",
	"isolation.notify=1|8kB",
	"isolation.table_size=1|3",
	"isolation.queues=1|2|6",
	"isolation.hold=1ns|300ns|50us",
	"isolation.priority=weighted|strict|round-robin",
	"isolation.high=2kB isolation.low=1|1kB",
	"transport.scope=all|regions",
	"transport.ack_every=1|3|100",
	"transport.ack_size=1|500",
	"transport.window=none|9kB|30kB",
	"transport.timeout=10us|40us",
	"transport.timer=measured|fixed",
	"transport.retries=0|2",
	"ecn.min=1|5kB ecn.max=auto|6kB ecn.probability=auto|1",
	"ibcc.threshold=auto|8|15 ibcc.marking_rate=auto|0|2 ibcc.packet_size=0|512 ibcc.increase=1|20 ibcc.timer=auto|1 ibcc.limit=15|127 ibcc.min_index=0|4 ibcc.step=0.01|0.125|1 ibcc.table=linear|quadratic",
	"ibcc.mode=monitored ibcc.period=1us|7us ibcc.control_delay=5us|11us ibcc.mild_marking_rate=5|1000",
	"dcqcn.g=0.004|0.5 dcqcn.cnp_interval=1us|50us dcqcn.alpha_timer=2us|55us dcqcn.rate_timer=3us|55us dcqcn.byte_counter=10kB|10MB dcqcn.fast_recovery=1|5",
	"dcqcn.variant=mellanox|paper dcqcn.decrease_timer=1us|50us",
	"dcqcn.rate_ai=1Gbps dcqcn.rate_hai=5Gbps dcqcn.min_rate=1Gbps|10Gbps",
	"dctcp.g=0.01|1 dctcp.initial_window=auto|9kB",
	"job.0.placement=spread|random|recorded",
	"job.1.placement=spread|random|recorded job.1.start=0|3us|1s job.1.class=0|1 job.1.role=application|background",
	"replay.compute_scale=0|0.01|3",
	"replay.eager_limit=0|5kB|none",
	"job.0.library=none|openmpi|openmpi-4.0|mpich|gasnet|nccl host.messaging=ucx|psm2",
	"nccl.algorithm=auto|ring|tree nccl.protocol=auto|ll|ll128|simple nccl.channels=auto|1|3 nccl.queue_pairs=1|2 nccl.pxn=true|false",
	"replay.warmup=2.5us",
	"replay.until=6us|31us",
	"series.max_rows=100|2000",
	"series.interval=50us",
	"collectives.broadcast=linear|binomial|k-nomial|binary-tree|split-binary-tree|chain|pipeline|ring|scatter-allgather|two-level " +
		"collectives.reduce=linear|binomial|binary-tree|in-order-binary-tree|chain|pipeline|rabenseifner|two-level " +
		"collectives.allreduce=linear|binomial|recursive-doubling|ring|segmented-ring|rabenseifner|non-overlapping|two-level " +
		"collectives.gather=linear|synchronous-linear|binomial collectives.scatter=linear|nonblocking-linear|binomial " +
		"collectives.allgather=linear|recursive-doubling|ring|bruck|neighbour-exchange|gather-broadcast|two-level " +
		"collectives.barrier=linear|binomial|recursive-doubling|dissemination|two-level " +
		"collectives.reduce_scatter=linear|pairwise|ring|recursive-halving|butterfly|non-overlapping " +
		"collectives.alltoall=linear|windowed-linear|pairwise|bruck collectives.alltoallv=linear|windowed-linear|pairwise",
}

// undrawn holds the starts of the keys that name files, only filter or scale what is written, or follow from the workload.
var undrawn = []string{
	"topology.routes", "topology.sl2vl", "topology.failed_links", "energy.power", "energy.asleep", "energy.transition",
	"output.", "packets.", "series.ports", "qos.classes", "vlarb.low",
}

const (
	sizes    = " size=0|8|4KiB|4097|uniform:1,30000|lognormal:9000,1.5|100kB"
	arrivals = " load=0.1|0.5|1 duration=4us|15us arrivals=poisson|lognormal|periodic"
	// The sizes of an open loop are not tiny, which would make it too many messages.
	openSizes = " size=700|4KiB|uniform:1,30000|lognormal:9000,1.5"
)

// generators start with their kind. A sample is a recorded trace instead, and mpi a random program.
var generators = []string{
	"flows skew=0|1.5" + openSizes + arrivals,
	"pattern pattern=uniform|permutation|shift|tornado|hot-spot|all-to-all" + sizes,
	"pattern pattern=uniform|permutation|hot-spot" + openSizes + arrivals,
	"pattern pattern=halo grid=24x24x24|48x48x16 steps=1|3 work=0|20us",
	"incast queries=1|3 aggregators=1|2 service_time=0|2us" + sizes,
	"incast fan_in=2|5" + openSizes + arrivals,
	"rpc requests=2|6 outstanding=1|4 service_time=0|1us skew=0|2" + sizes,
	"storage requests=2|4 service_time=0|3us write_share=0.3|1 replication=primary|chain" + sizes,
	"shuffle coflows=1|2 drivers=1|2 map_time=0|1us" + sizes,
	"training steps=1|2 gradients=30kB|200kB bucket=25kB|1MB forward=5us layers=2 activations=8kB pipeline=1|2 tensor=1|2 allreduce=overlapped|after",
	"sample lulesh-8.vef",
	"mpi", "mpi", "mpi",
}
