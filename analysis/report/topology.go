package report

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

// topology rebuilds the run's topology from its config.toml, and checks the result against the ports table. That check
// makes it safe to skip the keys and values that only a later version of vefkit knows.
func (r *subject) topology(ports []folder.Port) (*topology.Graph, error) {
	file, unreadable := tomlfile.Read(filepath.Join(r.Dir(), folder.ConfigFile), config.MaxFileMiB)
	c, err := config.Preset(config.DefaultPreset)
	var unknown error
	entries := slices.DeleteFunc(file.Entries, func(e tomlfile.Entry) bool {
		trial := c
		err := trial.Set(e.Key, e.Value)
		unknown = cmp.Or(unknown, err)
		return err != nil
	})
	var fabric *netmodel.Fabric
	err = cmp.Or(unreadable, err, c.Apply(entries...))
	if err == nil {
		fabric, err = netmodel.NewFabric(c, r.Manifest().Fabric.Hosts)
	}
	switch {
	case err == nil && hasPorts(fabric.Topology(), ports):
		return fabric.Topology(), nil
	case err == nil && unknown == nil:
		return nil, folder.Lackf("the fabric's file has changed since %s was run: restore %s, or repeat the run",
			r.Name(), c.Topology.Path)
	}
	return nil, folder.Lackf("the fabric of %s cannot be built again: %w", r.Name(), cmp.Or(err, unknown))
}

// hasPorts reports whether g has exactly the given ports, in order and between nodes of the same names.
func hasPorts(g *topology.Graph, ports []folder.Port) bool {
	id, same := 0, true
	for node := range g.Hosts() + g.Switches() {
		for i := range g.Ports(node) {
			peer, _ := g.Peer(node, i)
			same = same && id < len(ports) && ports[id].From.Name == g.Name(node) && ports[id].To.Name == g.Name(peer)
			id++
		}
	}
	return same && id == len(ports)
}
