package config

import (
	"fmt"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Region is a part of the fabric with links and switches of another kind, such as the Ethernet network of a storage
// system. Its keys repeat those of the whole fabric. Add one with [Config.Set], which leaves all its fields auto.
type Region struct {
	// Hosts and Switches list its nodes by number. A list that has names is kept as text, in HostNames or SwitchNames.
	Hosts, Switches        []int
	HostNames, SwitchNames string

	FlowControl string // auto
	// Rate and Delay are those of its links. Both are auto, which leaves the links as they are.
	Rate  unit.Rate
	Delay unit.Time

	// The rest are auto too.
	Header, ControlFrame, AckSize unit.Size
	Architecture, Forwarding      string
	Latency                       unit.Time // or [AutoTime]
	Buffer                        unit.Size
	Alpha                         float64 // or [Off]
	XOff, Hysteresis, Headroom    unit.Size
}

// Gateway holds the settings of the switches that have links in more than one [Region], or in one and outside any.
type Gateway struct {
	Buffer  unit.Size // for each input; auto
	Latency unit.Time // what a packet takes to change its region, on top of the switch's latency
}

const (
	maxRegions   = 64
	regionPrefix = "region."
)

// DefaultGatewayLatency is the default of gateway.latency. It is our assumption, and not measured on any product.
const DefaultGatewayLatency = unit.Microsecond

func (r *Region) settings(index int) []setting {
	prefix := fmt.Sprintf("%s%d.", regionPrefix, index)
	return []setting{
		nodeList{numberList(prefix+"hosts", &r.Hosts).emptyAs("none"), &r.HostNames},
		nodeList{numberList(prefix+"switches", &r.Switches).emptyAs("none"), &r.SwitchNames},
		flowControl(prefix+"flow.control", &r.FlowControl).orAuto(),
		rate(prefix+"link.rate", &r.Rate).orAuto(),
		span(prefix+"link.delay", &r.Delay).orAuto(),
		size(prefix+"packet.header", &r.Header, 1, maxHeader).orAuto(),
		size(prefix+"packet.control_frame", &r.ControlFrame, 1, maxHeader).orAuto(),
		size(prefix+"transport.ack_size", &r.AckSize, 1, maxHeader).orAuto(),
		choice(prefix+"switch.architecture", &r.Architecture, "input-queued", "voq", "output-queued").orAuto(),
		forwarding(prefix+"switch.forwarding", &r.Forwarding).orAuto(),
		duration(prefix+"switch.latency", &r.Latency, 0, maxDelay).or("auto", AutoTime),
		size(prefix+"switch.buffer", &r.Buffer, 1, maxBuffer).orAuto(),
		alpha(prefix+"switch.alpha", &r.Alpha),
		size(prefix+"pfc.xoff", &r.XOff, 1, maxBuffer).orAuto().or("dynamic", Dynamic),
		size(prefix+"pfc.hysteresis", &r.Hysteresis, 1, maxBuffer).orAuto(),
		size(prefix+"pfc.headroom", &r.Headroom, 1, maxBuffer).orAuto(),
	}
}

func (g *Gateway) settings() []setting {
	return []setting{
		size("gateway.buffer", &g.Buffer, 1, maxBuffer).orAuto(),
		duration("gateway.latency", &g.Latency, 0, maxDelay),
	}
}

// These three bind the keys that take the same values in a region as in the whole fabric.

func flowControl(name string, field *string) scalar[string] {
	return choice(name, field, "credit", "pfc", "none")
}

func forwarding(name string, field *string) scalar[string] {
	return choice(name, field, "cut-through", "store-and-forward")
}

func alpha(name string, field *float64) scalar[float64] {
	return factor(name, field, 1e-3, 1e3).orAuto().or("none", Off)
}
