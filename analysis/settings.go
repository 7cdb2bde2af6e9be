package analysis

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// settings returns the run's by key, as its file has them.
func (r *Run) settings() (map[string]string, error) {
	path := filepath.Join(r.dir, configFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var tree map[string]any
	if err := toml.Unmarshal(text, &tree); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): copy it again, or repeat the run", path, err)
	}
	settings := map[string]string{}
	var add func(prefix string, tree map[string]any)
	add = func(prefix string, tree map[string]any) {
		for key, value := range tree {
			switch v := value.(type) {
			case map[string]any:
				add(prefix+key+".", v)
			case []any:
				if settings[prefix+key] = strings.ReplaceAll(strings.Trim(fmt.Sprint(v), "[]"), " ", ","); len(v) == 0 {
					settings[prefix+key] = "none"
				}
			default:
				settings[prefix+key] = fmt.Sprint(v)
			}
		}
	}
	add("", tree)
	return settings, nil
}

// topology builds the run's again, and checks it against its ports.
func (r *Run) topology(ports []port) (*topology.Graph, error) {
	c, err := config.Preset(config.DefaultPreset)
	if err == nil {
		err = c.Load(filepath.Join(r.dir, configFile))
	}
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
