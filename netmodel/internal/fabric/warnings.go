package fabric

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Warnings lists the settings that work but probably do not do what was meant.
func (f *Fabric) Warnings() []string {
	c := f.parts.Config
	warnings := slices.Clone(c.Warnings)
	warn := func(bad bool, format string, args ...any) {
		if bad {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	for index, zone := range c.Zones() {
		var need unit.Size // by a lane, on the link whose credits take longest
		for _, timing := range f.parts.links {
			if timing.Zone == index {
				need = max(need, timing.CreditRoundTrip)
			}
		}
		warnOfCredits(zone, need, warn)
	}
	f.parts.Queues.Warn(warn)
	return warnings
}

// warnOfCredits warns if the lanes of a zone have less buffer than they need to keep their links busy.
func warnOfCredits(c *resolve.Config, need unit.Size, warn schema.Report) {
	ordinary, congesting := c.LaneBuffers()
	credited := c.Flow.Control == "credit"
	remedy := fmt.Sprintf("%s to %v, or set it to auto", c.Key("switch.buffer"), need*(c.Switch.Buffer/ordinary))
	if c.IsHierarchical() {
		remedy = fmt.Sprintf("switch.buffer to %v, and hierarchical.lane_cap to %v, or set them to auto",
			need*unit.Size(c.OrdinaryLanes()), need)
	}
	warn(credited && ordinary < need, "a lane's %v of buffer do not cover the round trip of its credits, "+
		"so even a lone message is slower than its ideal time: raise %s", ordinary, remedy)
	warn(credited && congesting < ordinary && congesting < need, "a queue of congesting traffic has %v, "+
		"which do not cover the round trip of its credits, so it can slow a flow more than the congestion does: "+
		"set switch.buffer to auto, or lower isolation.queues", congesting)
}

// DeadlockRemedy says which settings would remove a cycle from the channel dependency graph.
func (f *Fabric) DeadlockRemedy() string {
	layers, needed := f.parts.Config.Routing.Layers, f.parts.Config.NeededLayers()
	if layers >= needed && len(f.parts.Config.Reroutes.Changes) > 0 && f.parts.Config.LaneTables == nil {
		return "packets on the old and the new routes around a link event have met, which no number of layers rules " +
			"out: move the event, or use a fabric that drops"
	}
	if layers < needed && f.parts.Config.LaneTables == nil && f.parts.Config.IsolationLanes() == 0 {
		return fmt.Sprintf("set routing.layers=%d, which these routes need, or routing.algorithm=updown", needed)
	}
	return "set routing.algorithm=updown"
}
