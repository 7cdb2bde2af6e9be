package config

import (
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Hierarchical holds the settings of switch.architecture=hierarchical.
type Hierarchical struct {
	GroupPorts, Uplinks int
	// The crossbars' rates, as multiples of the switch's fastest link.
	GroupSpeedup, CentralSpeedup float64
	CentralLatency               unit.Time
	OutputLatency                unit.Time // the part of switch.latency that follows the crossbars
	// All of these are auto. The buffers are per port, and the limits for each lane in any buffer.
	CentralBuffer, OutputBuffer unit.Size
	LaneMinimum, LaneCap        unit.Size
}

func (h *Hierarchical) settings() []setting {
	return []setting{
		integer("hierarchical.group_ports", &h.GroupPorts, 1, topology.MaxSwitchPorts),
		integer("hierarchical.uplinks", &h.Uplinks, 1, topology.MaxSwitchPorts),
		factor("hierarchical.group_speedup", &h.GroupSpeedup, 1, 1e3),
		factor("hierarchical.central_speedup", &h.CentralSpeedup, 1, 1e3),
		duration("hierarchical.central_latency", &h.CentralLatency, 0, maxDelay),
		duration("hierarchical.output_latency", &h.OutputLatency, 0, maxDelay),
		size("hierarchical.central_buffer", &h.CentralBuffer, 1, maxBuffer).orAuto(),
		size("hierarchical.output_buffer", &h.OutputBuffer, 1, maxBuffer).orAuto(),
		size("hierarchical.lane_minimum", &h.LaneMinimum, 1, maxBuffer).orAuto(),
		size("hierarchical.lane_cap", &h.LaneCap, 1, maxBuffer).orAuto(),
	}
}
