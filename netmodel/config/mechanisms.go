package config

import (
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Off stands for the word "none" in the fields whose comments name it.
const Off = -1

// Dynamic is the value of pfc.xoff under which the pause threshold follows the free part of the shared buffer.
const Dynamic = -1

// AutoHeaderQueue is the value of drop.header_queue that stands for twice switch.buffer.
const AutoHeaderQueue = -2

// Credit holds the settings of credit-based flow control.
type Credit struct {
	MinBuffer unit.Size // the least that switch.buffer=auto gives
}

// PFC holds the settings of priority flow control, for each lane of an input.
type PFC struct {
	XOff       unit.Size // the bytes held above which the lane is paused; auto, or [Dynamic]
	Hysteresis unit.Size // how far below XOff it is resumed; auto
	Headroom   unit.Size // the room for what arrives after a pause; auto
	Response   unit.Time // how long the upstream port takes to act on a pause or a resume
	AllowDrops bool      // accepts a Headroom that is too small to be lossless
}

// RED holds the settings of random early detection.
type RED struct {
	// Drops start above an average queue of Min bytes, and every packet is dropped from Max. Both are auto.
	Min, Max    unit.Size
	Probability float64 // of a drop just below Max
	Weight      float64 // of each packet's sample in the average
}

// Isolation says how congesting traffic is set apart.
type Isolation struct {
	Scheme string
	// Traffic is isolated when it finds a queue over Threshold, and the upstream port is told once the queue of
	// congesting traffic is over Notify. Both are auto.
	Threshold, Notify unit.Size
	TableSize         int       // pairs at an output under DVL, or destinations in a queue under FBICM; auto
	Queues            int       // FBICM's congestion queues at an input; auto
	Hold              unit.Time // for how long a queue must be empty before its traffic is released; auto
	Priority          string    // how DVL's congesting lane shares a link with the ordinary lanes
	// CCFIT marks from when a congestion queue passes High until it falls below Low. Both are auto.
	High, Low unit.Size
}

// Transport says what a flow is, and how it recovers from loss.
type Transport struct {
	Flow     string    // whether each message is a flow, or those of a pair of tasks share one; auto
	Recovery string    // auto
	Scope    string    // whether all flows have a window and congestion control, or only those of regions; auto
	AckEvery int       // packets for each ACK
	AckSize  unit.Size // on the wire, of every control packet; auto
	Window   unit.Size // the most payload in flight; auto, or [Off]
	Timeout  unit.Time // the least RTO, before back-off and jitter; auto, or [Off]
	Timer    string    // "measured" lets long round trips raise the RTO above Timeout, and "fixed" does not; auto
	Retries  int       // the RTOs without progress that a flow survives
	// PreferredRecovery is the default of Recovery where the other mechanisms allow it. It is empty for none.
	PreferredRecovery string
}

func (c *Config) setMechanismDefaults() {
	c.Credit.MinBuffer = 512 << 10
	c.Drop.Policy, c.Drop.HeaderQueue, c.Drop.HeaderBurst = "tail", Off, 10
	c.RED = RED{Probability: 0.02, Weight: 0.002}
	c.Isolation = Isolation{Scheme: "none", Priority: "weighted"}
	c.Transport = Transport{AckEvery: 1, Retries: 20}
}

// mechanismSettings binds the keys of flow control, isolation, dropping and recovery.
func (c *Config) mechanismSettings() []setting {
	const most = maxBuffer
	iso, t := &c.Isolation, &c.Transport
	return []setting{
		flowControl("flow.control", &c.Flow.Control),
		size("credit.min_buffer", &c.Credit.MinBuffer, 1, most),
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
		choice("isolation.priority", &iso.Priority, "weighted", "strict", "round-robin"),
		size("isolation.high", &iso.High, 1, most).orAuto(),
		size("isolation.low", &iso.Low, 1, most).orAuto(),

		choice("drop.policy", &c.Drop.Policy, "tail", "red", "congesting-first", "trim"),
		size("drop.header_queue", &c.Drop.HeaderQueue, 0, most).or("none", Off).or("auto", AutoHeaderQueue),
		integer("drop.header_burst", &c.Drop.HeaderBurst, 1, schema.MaxHeaderBurst).orAuto(),
		size("red.min", &c.RED.Min, 1, most).orAuto(),
		size("red.max", &c.RED.Max, 1, most).orAuto(),
		share("red.probability", &c.RED.Probability),
		share("red.weight", &c.RED.Weight),

		choice("transport.flow", &t.Flow, "message", "pair").orAuto(),
		choice("transport.recovery", &t.Recovery, "none", "go-back-n", "selective", "uet").orAuto(),
		choice("transport.preferred_recovery", &t.PreferredRecovery, "go-back-n", "selective", "uet").orAuto(),
		choice("transport.scope", &t.Scope, "all", "regions").orAuto(),
		integer("transport.ack_every", &t.AckEvery, 1, 1<<20),
		size("transport.ack_size", &t.AckSize, 1, maxHeader).orAuto(),
		size("transport.window", &t.Window, 1, most).orAuto().or("none", Off),
		span("transport.timeout", &t.Timeout).orAuto().or("none", Off),
		choice("transport.timer", &t.Timer, "measured", "fixed").orAuto(),
		integer("transport.retries", &t.Retries, 0, 1000),
	}
}

// span binds a key whose value is a positive length of time.
func span(name string, field *unit.Time) scalar[unit.Time] {
	return duration(name, field, unit.Nanosecond, maxDelay)
}

// share binds a key whose value is a fraction above 0 and at most 1.
func share(name string, field *float64) scalar[float64] { return factor(name, field, 1e-9, 1) }
