package resolve

import (
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	kinds "github.com/vefkit/vefkit/netmodel/internal/shape"
)

// fabricVariants are the rows that the configuration's names choose.
type fabricVariants struct{ kind kinds.Kind }

// findFabricVariants looks the names up. A name without a row is an error.
func (c *Config) findFabricVariants() (err error) {
	c.chosen.kind, err = kinds.Kinds.Find(schema.Kind(c.Topology.Kind, c.Topology.Path))
	return err
}
