package config

import (
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Off stands for none in the fields whose comments name it.
const Off = -1

// Dynamic is the value of pfc.xoff under which it follows the free shared buffer.
const Dynamic = -1

// PFC holds the settings of priority flow control, for each lane of an input.
type PFC struct {
	XOff       unit.Size // auto, or [Dynamic]
	Hysteresis unit.Size // auto
	Headroom   unit.Size // auto
	Response   unit.Time
	AllowDrops bool
}

// ECN holds the marking of DCQCN and DCTCP. All fields are auto.
type ECN struct {
	Min, Max    unit.Size
	Probability float64
}

// RED holds the settings of random early detection.
type RED struct {
	Min, Max            unit.Size // auto
	Probability, Weight float64
}

// Isolation says how congesting traffic is set apart.
type Isolation struct {
	Scheme            string
	Threshold, Notify unit.Size // auto
	TableSize, Queues int       // auto
	Hold              unit.Time // auto
	Priority          string
	High, Low         unit.Size // auto
}

// Transport says what a flow is, and how it recovers from loss.
type Transport struct {
	Flow     string
	Recovery string // auto
	AckEvery int
	AckSize  unit.Size // auto
	Window   unit.Size // auto, or [Off]
	Timeout  unit.Time // auto, or [Off]
	Retries  int
}

// IBCC holds the settings of InfiniBand's congestion control.
type IBCC struct {
	Threshold, MarkingRate    int
	PacketSize                unit.Size
	Increase, Limit, MinIndex int
	Timer                     int // auto
	Step                      float64

	Mode                 string
	Period, ControlDelay unit.Time
	MildMarkingRate      int
}

// DCQCN holds the settings of rate.control=dcqcn.
type DCQCN struct {
	G                                  float64
	CNPInterval, AlphaTimer, RateTimer unit.Time
	ByteCounter                        unit.Size
	FastRecovery                       int
	RateAI, RateHAI, MinRate           unit.Rate // auto
}

// DCTCP holds the settings of rate.control=dctcp.
type DCTCP struct {
	G             float64
	InitialWindow unit.Size // auto
}

func (c *Config) setMechanismDefaults() {
	c.Drop.Policy, c.Drop.HeaderQueue = "tail", Off
	c.RED = RED{Probability: 0.02, Weight: 0.002}
	c.Isolation = Isolation{Scheme: "none", Priority: "strict"}
	c.Transport = Transport{AckEvery: 1, Retries: 20}
	c.IBCC = IBCC{
		Threshold: 15, MarkingRate: 10, PacketSize: 512, Increase: 1, Limit: 127, Step: 0.125,
		Mode: "fixed", Period: 100 * unit.Microsecond, ControlDelay: 100 * unit.Microsecond, MildMarkingRate: 1000,
	}
	c.DCQCN = DCQCN{
		G: 1.0 / 256, CNPInterval: 50 * unit.Microsecond, AlphaTimer: 55 * unit.Microsecond, RateTimer: 55 * unit.Microsecond,
		ByteCounter: 10e6, FastRecovery: 5,
	}
	c.DCTCP.G = 1.0 / 16
}

// mechanismSettings binds the keys of flow control, isolation, dropping, recovery and rate control.
func (c *Config) mechanismSettings() []setting {
	const most = maxBuffer
	iso, t, ib, q := &c.Isolation, &c.Transport, &c.IBCC, &c.DCQCN
	span := func(name string, field *unit.Time) scalar[unit.Time] {
		return duration(name, field, unit.Nanosecond, maxDelay)
	}
	share := func(name string, field *float64) scalar[float64] { return factor(name, field, 1e-9, 1) }
	return []setting{
		choice("flow.control", &c.Flow.Control, "credit", "pfc", "none"),
		size("pfc.xoff", &c.PFC.XOff, 1, most).orAuto().or("dynamic", Dynamic),
		size("pfc.hysteresis", &c.PFC.Hysteresis, 1, most).orAuto(),
		size("pfc.headroom", &c.PFC.Headroom, 1, most).orAuto(),
		duration("pfc.response", &c.PFC.Response, 0, maxDelay),
		boolean("pfc.allow_drops", &c.PFC.AllowDrops),

		choice("isolation.scheme", &iso.Scheme, "none", "dvl", "fbicm", "ccfit"),
		size("isolation.threshold", &iso.Threshold, 1, most).orAuto(),
		size("isolation.notify", &iso.Notify, 1, most).orAuto(),
		integer("isolation.table_size", &iso.TableSize, 1, 1<<16).orAuto(),
		integer("isolation.queues", &iso.Queues, 1, maxLanes-2).orAuto(),
		span("isolation.hold", &iso.Hold).orAuto(),
		choice("isolation.priority", &iso.Priority, "strict", "round-robin"),
		size("isolation.high", &iso.High, 1, most).orAuto(),
		size("isolation.low", &iso.Low, 1, most).orAuto(),

		choice("drop.policy", &c.Drop.Policy, "tail", "red", "congesting-first", "trim"),
		size("drop.header_queue", &c.Drop.HeaderQueue, 0, most).or("none", Off),
		size("red.min", &c.RED.Min, 1, most).orAuto(),
		size("red.max", &c.RED.Max, 1, most).orAuto(),
		share("red.probability", &c.RED.Probability),
		share("red.weight", &c.RED.Weight),

		choice("transport.flow", &t.Flow, "message", "pair").orAuto(),
		choice("transport.recovery", &t.Recovery, "none", "go-back-n", "selective").orAuto(),
		integer("transport.ack_every", &t.AckEvery, 1, 1<<20),
		size("transport.ack_size", &t.AckSize, 1, 64<<10).orAuto(),
		size("transport.window", &t.Window, 1, most).orAuto().or("none", Off),
		span("transport.timeout", &t.Timeout).orAuto().or("none", Off),
		integer("transport.retries", &t.Retries, 0, 1000),

		choice("rate.control", &c.Rate.Control, "none", "ib-cc", "dcqcn", "dctcp", "ndp").orAuto(),
		size("ecn.min", &c.ECN.Min, 1, most).orAuto(),
		size("ecn.max", &c.ECN.Max, 1, most).orAuto(),
		share("ecn.probability", &c.ECN.Probability).orAuto(),

		integer("ibcc.threshold", &ib.Threshold, 0, 15),
		integer("ibcc.marking_rate", &ib.MarkingRate, 0, 1<<16),
		size("ibcc.packet_size", &ib.PacketSize, 0, maxMTU),
		integer("ibcc.increase", &ib.Increase, 0, 1<<14),
		integer("ibcc.timer", &ib.Timer, 1, 1<<16).orAuto(),
		integer("ibcc.limit", &ib.Limit, 0, 1<<14),
		integer("ibcc.min_index", &ib.MinIndex, 0, 1<<14),
		factor("ibcc.step", &ib.Step, 1e-6, 1<<10),
		choice("ibcc.mode", &ib.Mode, "fixed", "monitored"),
		duration("ibcc.period", &ib.Period, unit.Microsecond, maxDelay),
		duration("ibcc.control_delay", &ib.ControlDelay, 0, maxDelay),
		integer("ibcc.mild_marking_rate", &ib.MildMarkingRate, 0, 1<<16),

		share("dcqcn.g", &q.G),
		duration("dcqcn.cnp_interval", &q.CNPInterval, 0, maxDelay),
		span("dcqcn.alpha_timer", &q.AlphaTimer),
		span("dcqcn.rate_timer", &q.RateTimer),
		size("dcqcn.byte_counter", &q.ByteCounter, 1<<10, most),
		integer("dcqcn.fast_recovery", &q.FastRecovery, 1, 1<<10),
		bounded("dcqcn.rate_ai", &q.RateAI, 1e3, 1e15, unit.ParseRate).orAuto(),
		bounded("dcqcn.rate_hai", &q.RateHAI, 1e3, 1e15, unit.ParseRate).orAuto(),
		bounded("dcqcn.min_rate", &q.MinRate, 1e3, 1e15, unit.ParseRate).orAuto(),

		share("dctcp.g", &c.DCTCP.G),
		size("dctcp.initial_window", &c.DCTCP.InitialWindow, 1, most).orAuto(),
	}
}
