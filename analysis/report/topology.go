package report

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/diagram"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

// topology returns the run's graph. It is rebuilt if that can be done from unchanged files, and otherwise taken from
// the ports table.
func (r *subject) topology(ports []folder.Port) (diagram.Graph, error) {
	saved, changes := r.FabricFiles()
	c, unknown, err := r.config()
	if err == nil && len(changes) == 0 {
		saved.FindFiles(&c)
		t := &c.Topology
		// A pipe cannot be read again, and trying would wait for its writer.
		if isStored(t.Path) && isStored(t.Routes) && isStored(t.SL2VL) {
			var fabric *netmodel.Fabric
			fabric, err = netmodel.NewFabric(c, r.Manifest().Fabric.Hosts)
			if err == nil && hasPorts(fabric.Topology(), ports) {
				return fabric.Topology(), nil
			}
		}
	}
	hasFiles := c.Topology.Path+c.Topology.Routes+c.Topology.SL2VL != ""
	if g := newPortGraph(ports); g != nil && hasFiles {
		return g, nil
	}
	return nil, folder.Lackf("the fabric of %s cannot be built again: %w", r.Name(),
		cmp.Or(err, unknown, errors.New("its config.toml does not describe its ports table")))
}

// config loads the run's config.toml. It skips the keys and values that only a later version of vefkit knows, and
// returns the refusal of the first as unknown. Checking the result against the ports table makes that safe.
func (r *subject) config() (c config.Config, unknown, err error) {
	file, unreadable := tomlfile.Read(filepath.Join(r.Dir(), folder.ConfigFile), config.MaxFileMiB)
	preset, err := config.Preset(config.DefaultPreset)
	if err := cmp.Or(unreadable, err); err != nil {
		return c, nil, err
	}
	c = preset
	unknown = c.Apply(file.Entries...)
	if unknown == nil {
		return c, nil, nil
	}
	known := slices.DeleteFunc(file.Entries, func(e tomlfile.Entry) bool {
		trial := preset
		// The jobs do not shape the graph, and a trial of each would take time in the square of their number.
		return strings.HasPrefix(e.Key, "job.") || trial.Set(e.Key, e.Value) != nil
	})
	c = preset
	err = c.Apply(known...)
	return c, unknown, err
}

// isStored reports whether a path is empty, or leads to a plain file or a folder.
func isStored(path string) bool {
	info, err := os.Stat(path)
	return path == "" || err == nil && (info.IsDir() || info.Mode().IsRegular())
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
