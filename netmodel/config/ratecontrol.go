package config

import "github.com/vefkit/vefkit/netmodel/unit"

// This file has the keys of the congestion controls. The controls themselves are in netmodel/internal/cc.

// ECN says how switches mark for DCQCN, DCTCP and NSCC. All fields are auto.
type ECN struct {
	// Marking starts above a queue of Min bytes, and every packet is marked above Max.
	Min, Max    unit.Size
	Probability float64 // of a mark at Max
}

// AutoIBCC stands for auto in the fields of [IBCC] for which 0 is a valid value.
const AutoIBCC = -1

// IBCC holds the settings of InfiniBand's congestion control.
type IBCC struct {
	// Threshold is for marking: from 0, which never marks, to 15, the most eager. [AutoIBCC] marks from a queue of
	// a few packets. The scale from 0 to 15 cannot state that depth, so it stays auto in a resolved configuration.
	Threshold   int
	MarkingRate int       // the mean number of packets between marks, or [AutoIBCC]
	PacketSize  unit.Size // smaller packets are not marked
	// A BECN adds Increase to a flow's index in the congestion control table, which stays from MinIndex to Limit.
	Increase, Limit, MinIndex int
	Timer                     int // the index falls by one in so many times 1.024 µs; auto
	// The table's entry is a delay of Step packet times, multiplied by the index if Table is "linear", and by 0.064
	// times its square if Table is "quadratic".
	Table string
	Step  float64

	// In the Mode "monitored", a monitor reads the ports' counters in every Period and retunes the switches a
	// ControlDelay later. Ports that it has not found to be roots of congestion mark at MildMarkingRate.
	Mode                 string
	Period, ControlDelay unit.Time
	MildMarkingRate      int
}

// DCQCN holds the settings of rate.control=dcqcn. All but G are auto, and follow the variant.
type DCQCN struct {
	Variant     string
	G           float64   // the weight of one period in alpha
	CNPInterval unit.Time // the least time between two CNPs for one flow, or [AutoTime]
	// Without CNPs, alpha decays after each AlphaTimer, and the rate rises after each RateTimer and each ByteCounter.
	AlphaTimer, RateTimer unit.Time
	ByteCounter           unit.Size // or [Off]
	DecreaseTimer         unit.Time // the variant "mellanox" cuts the rate at most once in this time
	FastRecovery          int       // the stages of increase before the target rate rises too
	// RateAI and RateHAI are the steps of additive and of hyper increase.
	RateAI, RateHAI, MinRate unit.Rate
}

// DCTCP holds the settings of rate.control=dctcp.
type DCTCP struct {
	G             float64   // the weight of one round trip in alpha
	InitialWindow unit.Size // auto
}

// NSCC holds the settings of Ultra Ethernet's control at the sender.
type NSCC struct {
	Target  unit.Time // the queuing delay that it aims at; auto
	MaxBDPs float64   // the first and the largest window, in bandwidth-delay products
	Gamma   float64   // how hard a delay over Target cuts the window
}

// RCCC holds the settings of Ultra Ethernet's control at the receiver.
type RCCC struct {
	MaxBDPs float64   // the first and the largest credit of a sender, in bandwidth-delay products
	Grant   unit.Size // the most credit that a sender gets in one turn
	Share   float64   // of its link's rate, at which a receiver gives credit
}

// HPCC holds the settings of rate.control=hpcc.
type HPCC struct {
	Eta             float64   // the utilization that it aims at
	MaxStage        int       // the round trips of additive increase before one of multiplicative increase
	RateAI, MinRate unit.Rate // the step of additive increase, and the lowest rate; both auto
}

// Swift holds the settings of rate.control=swift.
type Swift struct {
	// The target for a flow's RTT is BaseTarget, HopTarget for each switch on its path, and up to FlowRange more for a
	// small window. BaseTarget is auto, and the other two may be [AutoTime].
	BaseTarget, HopTarget, FlowRange unit.Time
	AI                               float64 // the packets by which the window grows in a round trip
	// A cut takes Beta times the share of the RTT that is over the target, but at most MaxDecrease of the window.
	Beta, MaxDecrease float64
	MinWindow         float64   // in packets
	InitialWindow     unit.Size // auto
}

func (c *Config) setRateControlDefaults() {
	c.IBCC = IBCC{
		Threshold: AutoIBCC, MarkingRate: AutoIBCC, PacketSize: 512, Increase: 1, Limit: 127,
		Table: "quadratic", Step: 0.125,
		Mode: "fixed", Period: 100 * unit.Microsecond, ControlDelay: 100 * unit.Microsecond, MildMarkingRate: 1000,
	}
	c.DCQCN = DCQCN{G: 1.0 / 256, CNPInterval: AutoTime}
	c.DCTCP.G = 1.0 / 16
	c.NSCC = NSCC{MaxBDPs: 1.5, Gamma: 0.8}
	c.RCCC = RCCC{MaxBDPs: 1.5, Grant: 16 << 10, Share: 0.99}
	c.HPCC = HPCC{Eta: 0.95}
	c.Swift = Swift{HopTarget: AutoTime, FlowRange: AutoTime, AI: 1, Beta: 0.8, MaxDecrease: 0.5, MinWindow: 0.1}
}

func (c *Config) rateControlSettings() []setting {
	const most = maxBuffer
	ib, q := &c.IBCC, &c.DCQCN
	return []setting{
		choice("rate.control", &c.Rate.Control, "none", "ib-cc", "dcqcn", "dctcp", "ndp",
			"nscc", "rccc", "nscc+rccc", "hpcc", "swift").orAuto(),
		span("rate.base_rtt", &c.Rate.BaseRTT).orAuto(),
		size("ecn.min", &c.ECN.Min, 1, most).orAuto(),
		size("ecn.max", &c.ECN.Max, 1, most).orAuto(),
		share("ecn.probability", &c.ECN.Probability).orAuto(),

		integer("ibcc.threshold", &ib.Threshold, 0, 15).or("auto", AutoIBCC),
		integer("ibcc.marking_rate", &ib.MarkingRate, 0, 1<<16).or("auto", AutoIBCC),
		size("ibcc.packet_size", &ib.PacketSize, 0, maxMTU),
		integer("ibcc.increase", &ib.Increase, 0, 1<<14),
		integer("ibcc.timer", &ib.Timer, 1, 1<<16).orAuto(),
		integer("ibcc.limit", &ib.Limit, 0, 1<<14),
		integer("ibcc.min_index", &ib.MinIndex, 0, 1<<14),
		factor("ibcc.step", &ib.Step, 1e-6, 1<<10),
		choice("ibcc.table", &ib.Table, "linear", "quadratic"),
		choice("ibcc.mode", &ib.Mode, "fixed", "monitored"),
		duration("ibcc.period", &ib.Period, unit.Microsecond, maxDelay),
		duration("ibcc.control_delay", &ib.ControlDelay, 0, maxDelay),
		integer("ibcc.mild_marking_rate", &ib.MildMarkingRate, 0, 1<<16),

		choice("dcqcn.variant", &q.Variant, "mellanox", "paper").orAuto(),
		share("dcqcn.g", &q.G),
		duration("dcqcn.cnp_interval", &q.CNPInterval, 0, maxDelay).or("auto", AutoTime),
		span("dcqcn.alpha_timer", &q.AlphaTimer).orAuto(),
		span("dcqcn.decrease_timer", &q.DecreaseTimer).orAuto(),
		span("dcqcn.rate_timer", &q.RateTimer).orAuto(),
		size("dcqcn.byte_counter", &q.ByteCounter, 1<<10, most).orAuto().or("none", Off),
		integer("dcqcn.fast_recovery", &q.FastRecovery, 1, 1<<10).orAuto(),
		bounded("dcqcn.rate_ai", &q.RateAI, 1e3, 1e15, unit.ParseRate).orAuto(),
		bounded("dcqcn.rate_hai", &q.RateHAI, 1e3, 1e15, unit.ParseRate).orAuto(),
		bounded("dcqcn.min_rate", &q.MinRate, 1e3, 1e15, unit.ParseRate).orAuto(),

		share("dctcp.g", &c.DCTCP.G),
		size("dctcp.initial_window", &c.DCTCP.InitialWindow, 1, most).orAuto(),

		span("nscc.target", &c.NSCC.Target).orAuto(),
		factor("nscc.max_bdps", &c.NSCC.MaxBDPs, 0.01, 1000),
		share("nscc.gamma", &c.NSCC.Gamma),
		factor("rccc.max_bdps", &c.RCCC.MaxBDPs, 0.01, 1000),
		size("rccc.grant", &c.RCCC.Grant, 256, 1<<30),
		factor("rccc.share", &c.RCCC.Share, 0.01, 1),

		factor("hpcc.eta", &c.HPCC.Eta, 0.01, 1),
		integer("hpcc.max_stage", &c.HPCC.MaxStage, 0, 1<<10),
		bounded("hpcc.rate_ai", &c.HPCC.RateAI, 1e3, 1e15, unit.ParseRate).orAuto(),
		bounded("hpcc.min_rate", &c.HPCC.MinRate, 1e3, 1e15, unit.ParseRate).orAuto(),

		span("swift.base_target", &c.Swift.BaseTarget).orAuto(),
		duration("swift.hop_target", &c.Swift.HopTarget, 0, maxDelay).or("auto", AutoTime),
		duration("swift.flow_range", &c.Swift.FlowRange, 0, maxDelay).or("auto", AutoTime),
		factor("swift.ai", &c.Swift.AI, 1e-6, 1000),
		share("swift.beta", &c.Swift.Beta),
		factor("swift.max_decrease", &c.Swift.MaxDecrease, 0.01, 0.99),
		factor("swift.min_window", &c.Swift.MinWindow, 1e-4, 1),
		size("swift.initial_window", &c.Swift.InitialWindow, 1, most).orAuto(),
	}
}
