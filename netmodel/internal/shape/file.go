package shape

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	// Most real fabrics are trees, so a file may be routed adaptively.
	Kinds.Add(schema.File, Kind{load: readFile, HasUpPorts: true})
}

// JoinsAdapters says, for each value of topology.adapters, whether the ports of one machine form a host.
var JoinsAdapters = schema.Table[bool]{
	Key: "topology.adapters", Rows: map[string]bool{"separate": false, "joined": true},
}

func readFile(t *config.Topology, need Need) (*topology.Graph, []string, error) {
	if t.Path == "" {
		return nil, nil, errors.New("topology.kind=file needs its file: set topology.path")
	}
	joins, err := JoinsAdapters.Find(cmp.Or(t.Adapters, "separate"))
	if err != nil {
		return nil, nil, err
	}
	g, warnings, err := topology.ReadWith(t.Path, topology.ReadOptions{
		HostsPerSwitch: t.HostsPerSwitch, JoinAdapters: joins, ServerGPUs: need.Server,
	})
	if err != nil {
		return nil, nil, fmt.Errorf("topology.path: %w", err)
	}
	return g, warnings, nil
}
