package config

import (
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Routing says which paths packets take.
type Routing struct {
	Algorithm string    // auto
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

func (c *Config) routingSettings() []setting {
	r, a := &c.Routing, &c.Adaptive
	return []setting{
		choice("routing.algorithm", &r.Algorithm, "dmodk", "dimension-order", "minimal", "updown", "table",
			"ecmp", "spray", "adaptive", "port-groups", "valiant", "ugal", "par").orAuto(),
		integer("routing.layers", &r.Layers, 1, maxLanes).orAuto(),
		choice("routing.detour", &r.Detour, "any", "no-turnaround", "three-hop"),
		size("routing.bias", &r.Bias, 0, maxBuffer),

		size("adaptive.threshold", &a.Threshold, 0, maxBuffer),
		size("adaptive.release", &a.Release, 1, maxBuffer).or("none", 0),
		integer("adaptive.stage", &a.Stage, 1, 1<<16).or("all", 0),
		integer("adaptive.subset", &a.Subset, 1, topology.MaxSwitchPorts),
		boolean("adaptive.isolate", &a.Isolate),
	}
}
