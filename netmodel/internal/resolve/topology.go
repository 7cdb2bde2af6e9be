package resolve

import (
	"errors"
	"fmt"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// A shape is a topology whose sizes are being filled in.
type shape config.Topology

// build fills in the sizes that are open, so that there are at least so many hosts, and makes the graph.
func (t *shape) build(hosts int) (g *topology.Graph, warnings []string, err error) {
	t.Kind = schema.Kind(t.Kind, t.Path)
	if t.Kind == schema.File {
		if t.Path == "" {
			return nil, nil, errors.New("topology.kind=file needs its file: set topology.path")
		}
		g, warnings, err = topology.Read(t.Path)
		if err != nil {
			err = fmt.Errorf("topology.path: %w", err)
		}
		return g, warnings, err
	}
	if err := t.fill(hosts); err != nil {
		return nil, nil, err
	}
	switch t.Kind {
	case schema.SingleSwitch:
		g, err = topology.SingleSwitch(t.Hosts)
	case schema.FatTree:
		g, err = topology.FatTree(t.Radix, t.Levels, t.leafUplinks())
	case schema.LeafSpine:
		g, err = topology.LeafSpine(t.Leaves, t.Spines, t.HostsPerLeaf)
	case schema.KAryNTree:
		g, err = topology.KAryNTree(t.Arity, t.Levels)
	case schema.XGFT:
		g, err = topology.XGFT(t.Children, t.Parents[1:])
	case schema.Dragonfly:
		g, err = topology.Dragonfly(t.Groups, t.SwitchesPerGroup, t.GlobalLinks, t.HostsPerSwitch)
	case schema.Megafly:
		g, err = topology.Megafly(t.Groups, t.Leaves, t.Spines, t.GlobalLinks, t.HostsPerLeaf)
	case schema.SlimFly:
		g, err = topology.SlimFly(t.Q, t.HostsPerSwitch)
	case schema.Torus:
		g, err = topology.Torus(t.Dimensions, t.HostsPerSwitch)
	case schema.Mesh:
		g, err = topology.Mesh(t.Dimensions, t.HostsPerSwitch)
	case schema.HyperX:
		g, err = topology.HyperX(t.Dimensions, t.HostsPerSwitch)
	default:
		g, err = topology.KNS(t.Dimensions, t.LineLevels, t.HostsPerSwitch)
	}
	if err != nil {
		err = fmt.Errorf("there is no %v, since %w: change the sizes, or topology.kind", config.Topology(*t), err)
	}
	return g, nil, err
}
