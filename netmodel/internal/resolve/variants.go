package resolve

import (
	"cmp"

	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/queuing"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/internal/shape"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// fabricVariants are the rows that the configuration's names choose from the tables of topologies, queuing schemes,
// routing and isolation. The rest of the package reads their properties.
type fabricVariants struct {
	kind      shape.Kind
	scheme    queuing.Variant
	algorithm algorithm
	detour    topology.Detour
	isolation isolationScheme
}

// findFabricVariants fills in the names that are auto, and looks all up. A name without a row is an error.
func (c *Config) findFabricVariants() (err error) {
	c.Topology.Kind = schema.Kind(c.Topology.Kind, c.Topology.Path)
	c.chosen.kind, err = shape.Kinds.Find(c.Topology.Kind)
	if err != nil {
		return err
	}
	c.chosen.scheme, err = queuing.Variants.Find(c.Queues.Scheme)
	if err != nil {
		return err
	}
	c.chosen.isolation, err = isolationSchemes.Find(c.Isolation.Scheme)
	if err != nil {
		return err
	}
	c.Control, err = cc.Find(cmp.Or(c.Rate.Control, "none")) // a control that is derived needs nothing of the routing
	if err != nil {
		return err
	}
	schema.Derive(&c.Routing.Algorithm, c.defaultAlgorithm())
	c.chosen.algorithm, err = algorithms.Find(c.Routing.Algorithm)
	if err != nil {
		return err
	}
	c.chosen.detour, err = detours.Find(c.Routing.Detour)
	return err
}
