package config

import (
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Hierarchical holds the settings of switch.architecture=hierarchical.
type Hierarchical struct {
	// GroupPorts is how many ports share a group's crossbar, and Uplinks how many links join a group to the central
	// crossbar.
	GroupPorts, Uplinks int
	// GroupSpeedup and CentralSpeedup are the crossbars' rates, as multiples of the rate of the switch's fastest link.
	GroupSpeedup, CentralSpeedup float64
	CentralLatency               unit.Time // what crossing the central crossbar adds
	OutputLatency                unit.Time // the part of switch.latency that follows the crossbars
	// CentralBuffer and OutputBuffer are for each port. Both are auto.
	CentralBuffer, OutputBuffer unit.Size
	// LaneMinimum is what each lane is guaranteed of any buffer, and LaneCap the most that it may hold. Both are auto.
	LaneMinimum, LaneCap unit.Size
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
