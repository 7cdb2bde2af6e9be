// Package config is vefkit's one configuration schema: the fabric, the jobs and
// the output. docs/configuration.md describes every key.
//
// Start from [Preset], change it with [Config.Load], [Config.Set] or by
// assigning to fields, and hand it to the replay, which derives the values that are auto.
//
// Later releases may add fields to any struct, so name them in a literal.
package config

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Config holds every setting; fields are named after their keys. A field
// marked "auto" is derived while it is zero.
type Config struct {
	Seed     int64
	Topology Topology
	Link     struct {
		Rate      unit.Rate
		Delay     unit.Time
		ErrorRate float64 // the share of packets that a link loses
		// Rates and Delays, if given, replace Rate and Delay level by level, from the hosts' links up. The last
		// entry holds for all higher levels.
		Rates  []unit.Rate
		Delays []unit.Time
		// Events change links during the run. The nodes at the ends of a link that has gone down avoid it after
		// DetectDelay, and all routes follow a change after RerouteDelay. Either may be [AutoTime].
		Events                    []LinkEvent
		DetectDelay, RerouteDelay unit.Time
	}
	Packet struct {
		MTU, Header unit.Size
		// ControlFrame is the size on the wire of a PFC pause frame or an isolator's notification, and the least that
		// transport.ack_size=auto gives.
		ControlFrame unit.Size
		// Telemetry is the room for the switches' records in every data packet and ACK, beyond Header; auto, or [Off].
		Telemetry unit.Size
	}
	Switch struct {
		Architecture, Forwarding string
		Latency                  unit.Time
		Buffer                   unit.Size // per port; auto
		Alpha                    float64   // auto, or [Off] if ports do not share their buffers
		Sizing                   string    // the rule that derives Buffer and Alpha in a switch that drops
		Speedup                  int       // packets leaving an input at once; 0 for no limit
		Allocator                string    // how a switch with input queues matches them to its outputs
	}
	ISLIP struct {
		Iterations int // auto
	}
	Hierarchical Hierarchical
	Flow         struct{ Control string }
	Routing      Routing
	Adaptive     Adaptive
	Entropy      Entropy
	Flowlet      Flowlet
	Queues       Queues
	Credit       Credit
	PFC          PFC
	Isolation    Isolation
	Drop         struct {
		Policy      string
		HeaderQueue unit.Size // or [Off], or [AutoHeaderQueue]
		HeaderBurst int       // the control packets in a row that may pass waiting data at an output queue; auto
	}
	RED       RED
	Transport Transport
	Rate      struct {
		Control string    // auto
		BaseRTT unit.Time // the round trip of an idle fabric, as the controls know it; auto
	}
	ECN    ECN
	IBCC   IBCC
	DCQCN  DCQCN
	DCTCP  DCTCP
	NSCC   NSCC
	RCCC   RCCC
	HPCC   HPCC
	Swift  Swift
	QoS    QoS
	DTable DTable
	VLArb  VLArb
	Host   Host
	Costs  Costs
	Energy Energy

	Server  Server
	ScaleUp ScaleUp

	Regions []Region
	Gateway Gateway

	// Jobs holds the settings of the first traces; the others get a zero Job.
	Jobs   []Job
	Replay struct {
		ComputeScale float64
		EagerLimit   unit.Size // a size, [AutoEagerLimit] or [NoEagerLimit]
		Warmup       unit.Time
		Until        unit.Time // 0 for no limit
	}
	Collectives Collectives
	NCCL        NCCL
	Output      struct{ Tables []string }
	Series      struct {
		MaxRows  int
		Interval unit.Time // 0 lets it grow with the run
		Ports    []int     // nil for all
	}
	Packets Packets
}

// DataHeader returns the bytes that a data packet has on the wire beyond its payload: packet.header, and any telemetry.
func (c *Config) DataHeader() unit.Size { return c.Packet.Header + max(c.Packet.Telemetry, 0) }

// Packets says which hops the packets table has. A nil list stands for all.
type Packets struct {
	Jobs, Messages, Hosts, Ports []int
	From, Until                  unit.Time // Until is 0 for no limit
}

// The values of replay.eager_limit that are no size.
const (
	AutoEagerLimit unit.Size = -1            // each job has its library's
	NoEagerLimit   unit.Size = math.MaxInt64 // no message is too large to be sent at once
)

// A Job says where and when one trace runs.
type Job struct {
	Trace string // the file; only the commands read it
	Hosts []int  // nil for all, unless HostNames is set
	// HostNames is job.N.hosts as it was written, if it has names. Hosts is then nil, and a replay looks them up.
	HostNames string
	Map       string // the file that gives each rank's host, or ""
	Placement string // auto
	Start     unit.Time
	Class     int
	// Classes lists the traffic classes that the trace's labels name, if any. A replay fills it in.
	Classes []int
	Role    string // "" for an application, Background or Idle
	// Library is the communication library whose protocols and collectives it has. It is auto,
	// and stays so in a resolved configuration, since it follows from the trace.
	Library string
}

// The roles of a job, other than that of an application.
const (
	// A Background job only loads the fabric, and repeats for as long as the applications run. Its times are not
	// scaled, and neither replay.eager_limit nor throttling holds its tasks.
	Background = "background"
	// An Idle job takes its slots and its lanes, and sends nothing. The other jobs are thus placed as they
	// would be beside it, which gives the baseline for its interference.
	Idle = "idle"
)

// base returns the settings that all presets share.
func base() Config {
	var c Config
	c.Seed = 1
	c.Packet.ControlFrame = 64
	c.Link.DetectDelay, c.Link.RerouteDelay = AutoTime, AutoTime
	c.Switch.Allocator, c.Switch.Sizing = "round-robin", "fixed"
	c.Routing = Routing{Detour: "any", Bias: schema.UsualBias}
	c.Gateway.Latency = DefaultGatewayLatency
	c.Adaptive.Subset = 1
	c.Entropy = Entropy{Values: schema.UsualEntropyValues, Freeze: 10 * unit.Millisecond}
	c.Flowlet.Gap = AutoTime
	c.Queues = Queues{Scheme: "single", ServiceLevels: topology.ServiceLevels, MapInjection: true}
	c.setMechanismDefaults()
	c.setRateControlDefaults()
	c.QoS.Scheduler = "round-robin"
	c.DTable = DTable{Entries: 128, W: 8, K: 2}
	c.Hierarchical = Hierarchical{
		GroupPorts: 4, Uplinks: 2, GroupSpeedup: 3, CentralSpeedup: 4,
		CentralLatency: 10 * unit.Nanosecond, OutputLatency: 40 * unit.Nanosecond,
	}
	c.Energy = Energy{
		Idle: Off, SleepTime: 2880 * unit.Nanosecond, WakeTime: 4480 * unit.Nanosecond,
		Power: unit.Watt, Asleep: 0.1, Transition: 1,
	}
	c.Host.Throttle.HandOff = 200 * unit.Nanosecond
	c.Host.Adapter = Adapter{Service: AutoTime, Cache: 1, FreeCores: 1}
	c.Host.Slots = 1
	c.Host.Messaging, c.Host.MPI = "ucx", "openmpi"
	c.Host.Latency, c.Host.IntraLatency = AutoTime, AutoTime
	c.Costs = sharedCosts()
	c.NCCL = NCCL{QueuePairs: 1, PXN: true}
	c.Replay.ComputeScale = 1
	c.Replay.EagerLimit = AutoEagerLimit
	c.Output.Tables = usualTables()
	c.Series.MaxRows = 100_000
	return c
}

// usualTables returns the tables that are written unless output.tables says otherwise.
func usualTables() []string {
	return []string{"messages", "tasks", "waits", "collectives", "regions", "ports", "series", "events"}
}
