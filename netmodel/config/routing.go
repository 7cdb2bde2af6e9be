package config

import (
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Routing says which paths packets take.
type Routing struct {
	Algorithm string    // auto
	Preferred string    // the default of Algorithm where the congestion control allows it; empty for none
	Layers    int       // the virtual networks that keep the routes free of deadlock; auto
	Detour    string    // which intermediate switches Valiant, UGAL and PAR may draw
	Bias      unit.Size // the load by which UGAL and PAR prefer the minimal path
}

// Adaptive holds the restrictions of adaptive routing.
type Adaptive struct {
	Threshold unit.Size // the load up to which a packet keeps its usual port
	Release   unit.Size // the load to which a lane must fall before it is used again; 0 for no hysteresis
	Stage     int       // the only level of switches that chooses, from 1 at the leaves; 0 for all
	Subset    int       // only every nth port is allowed, counting from the usual one
	Isolate   bool      // a diverted packet travels in layers of its own
}

// Entropy holds the settings of the routings in which the sender gives each packet an entropy value.
type Entropy struct {
	Values int       // how many each flow has; a power of two
	Freeze unit.Time // for how long REPS keeps to the values that it knows, after a timeout
}

// Flowlet holds the setting of the routings that move a flow only when it has been silent.
type Flowlet struct {
	Gap unit.Time // the silence after which the flow may take another path, or [AutoTime]
}

func (c *Config) routingSettings() []setting {
	r, a := &c.Routing, &c.Adaptive
	algorithms := []string{
		"dmodk", "dimension-order", "minimal", "updown", "table", "ecmp", "spray",
		"spray-oblivious", "spray-bitmap", "spray-reps", "spray-mixed", "flowlet", "flowlet-adaptive",
		"adaptive", "port-groups", "valiant", "ugal", "par",
	}
	return []setting{
		choice("routing.algorithm", &r.Algorithm, algorithms...).orAuto(),
		choice("routing.preferred", &r.Preferred, algorithms...).orAuto(),
		integer("routing.layers", &r.Layers, 1, maxLanes).orAuto(),
		choice("routing.detour", &r.Detour, "any", "no-turnaround", "three-hop"),
		size("routing.bias", &r.Bias, 0, maxBuffer),

		size("adaptive.threshold", &a.Threshold, 0, maxBuffer),
		size("adaptive.release", &a.Release, 1, maxBuffer).or("none", 0),
		integer("adaptive.stage", &a.Stage, 1, 1<<16).or("all", 0),
		integer("adaptive.subset", &a.Subset, 1, topology.MaxSwitchPorts),
		boolean("adaptive.isolate", &a.Isolate),

		integer("entropy.values", &c.Entropy.Values, 1, 1<<16),
		duration("entropy.freeze", &c.Entropy.Freeze, 0, maxDelay),
		duration("flowlet.gap", &c.Flowlet.Gap, 0, maxDelay).or("auto", AutoTime),
	}
}
