package resolve

import (
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
)

// This file has transport.scope. An Ethernet region needs a window and a congestion control, while a fabric with
// credits usually runs without either. By default they therefore hold only for the flows with an end in a region.

// controlsOnlyRegions says, for each value of transport.scope, whether the window and the congestion control hold only
// for the flows with an end in a region.
var controlsOnlyRegions = schema.Table[bool]{
	Key: "transport.scope", Rows: map[string]bool{"all": false, "regions": true},
}

// deriveRegionsControl gives a lossy region the congestion control of its usual preset. Without one, senders overrun
// its buffers for as long as they send.
func (c *Config) deriveRegionsControl() {
	if c.Flow.Control != "none" && c.hasFlowControl("none") {
		schema.Derive(&c.Rate.Control, "dctcp")
	}
}

// deriveScope fills in transport.scope, once the congestion control has derived its keys.
func (c *Config) deriveScope() error {
	if c.Flow.Control == "credit" && c.hasFlowControl("pfc", "none") && c.controlGoesByECN() {
		schema.Derive(&c.Transport.Scope, "regions")
	}
	schema.Derive(&c.Transport.Scope, "all")
	_, err := controlsOnlyRegions.Find(c.Transport.Scope)
	return err
}

// controlGoesByECN reports whether there is no congestion control, or one that a flow escapes by taking no ECN marks.
// One with grants is not, since its receivers would keep no room for the flows outside its scope.
func (c *Config) controlGoesByECN() bool {
	if c.Rate.Control == "none" {
		return true
	}
	return c.Control.New(&c.Config).Marking == cc.ECNMarking && !c.Control.HasGrants
}

// ControlsOnlyRegions reports whether a flow needs an end in a region to have a window and congestion control.
func (c *Config) ControlsOnlyRegions() bool { return controlsOnlyRegions.Rows[c.Transport.Scope] }

func (c *Config) checkScope(refuse schema.Report) {
	if c.ControlsOnlyRegions() {
		refuse(len(c.Regions) == 0, "transport.scope is regions, but the fabric has none: set it to auto")
		refuse(!c.controlGoesByECN(), "transport.scope=regions works with the controls that go by ECN, "+
			"and rate.control=%s does not: set the scope to all, or use dcqcn, dctcp or nscc", c.Rate.Control)
	}
}
