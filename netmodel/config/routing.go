package config

import (
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Routing says which paths packets take.
type Routing struct {
	Algorithm string // auto
	Layers    int    // auto
	Detour    string
	Bias      unit.Size // by which UGAL and PAR prefer the minimal path
}

// Adaptive holds the restrictions of adaptive routing.
type Adaptive struct {
	Threshold unit.Size
	Release   unit.Size // 0 for no hysteresis
	Stage     int       // 0 for all
	Subset    int
	Isolate   bool
}

func (c *Config) routingSettings() []setting {
	r, a := &c.Routing, &c.Adaptive
	return []setting{
		choice("routing.algorithm", &r.Algorithm, "dmodk", "dimension-order", "minimal", "updown", "table", "ecmp", "spray",
			"adaptive", "port-groups", "valiant", "ugal", "par").orAuto(),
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
