package config

import (
	"github.com/vefkit/vefkit/netmodel/topology"
)

// Queues says how the packets of a link are divided among its lanes.
type Queues struct {
	Scheme string
	// Count is the number of lanes in the routing's first layer, and EscapeCount in each other layer. Both are auto.
	Count, EscapeCount int
	// ServiceLevels is how many of InfiniBand's service levels voqsw may use.
	ServiceLevels int
	// MapInjection makes voqsw map the hosts' links too, and not only those between switches.
	MapInjection bool
}

// settings lists the keys. Each name of queues.scheme has a row in netmodel/internal/queuing.
func (q *Queues) settings() []setting {
	return []setting{
		choice("queues.scheme", &q.Scheme, "single", "dbbm", "obqa", "voqsw", "voqnet", "vftree", "flow2sl",
			"path2sl", "bbq", "h2lq", "sf2lq", "virtual-networks"),
		integer("queues.count", &q.Count, 1, maxLanes).orAuto(),
		integer("queues.escape_count", &q.EscapeCount, 1, maxLanes).orAuto(),
		integer("queues.service_levels", &q.ServiceLevels, 1, topology.ServiceLevels),
		boolean("queues.map_injection", &q.MapInjection),
	}
}
