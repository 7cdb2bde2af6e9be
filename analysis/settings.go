package analysis

import (
	"fmt"
	"path/filepath"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// settings returns the run's by key, as its file has them.
func (r *Run) settings() (map[string]string, error) {
	entries, err := config.ReadEntries(filepath.Join(r.dir, configFile))
	settings := map[string]string{}
	for _, e := range entries {
		if settings[e.Key] = e.Value; e.Items != nil && len(e.Items) == 0 {
			settings[e.Key] = "none"
		}
	}
	return settings, err
}

// topology builds the run's again, and checks it against its ports.
func (r *Run) topology(ports []port) (*topology.Graph, error) {
	c, err := config.Fabric(filepath.Join(r.dir, configFile))
	var resolved *config.Resolved
	if err == nil {
		resolved, err = c.Resolve(r.manifest.Fabric.Hosts)
	}
	if err != nil {
		return nil, lackError{fmt.Errorf("the fabric of %s cannot be built again: %w", r.name, err)}
	}
	g, id, same := resolved.Routes.Graph(), 0, true
	for node := range g.Hosts() + g.Switches() {
		for i := range g.Ports(node) {
			peer, _ := g.Peer(node, i)
			same = same && id < len(ports) && ports[id].from.name == g.Name(node) && ports[id].to.name == g.Name(peer)
			id++
		}
	}
	if !same || id != len(ports) {
		return nil, lackError{fmt.Errorf("the fabric's file has changed since %s was run: restore %s, or repeat the run", r.name, c.Topology.Path)}
	}
	return g, nil
}
