package resolve

import (
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// IsHierarchical reports whether the switches' architecture is hierarchical.
func (c *Config) IsHierarchical() bool { return c.Switch.Architecture == "hierarchical" }

// LaneCap returns the most that one lane can hold of a buffer in a hierarchical switch.
func (c *Config) LaneCap(buffer unit.Size) unit.Size {
	return min(c.Hierarchical.LaneCap, buffer-(c.bufferedLanes()-1)*c.Hierarchical.LaneMinimum)
}

// stageBuffers returns what a lane needs of the central buffer and of the output buffer, to keep the fastest link busy
// through the latency of each stage.
func (c *Config) stageBuffers() (central, output unit.Size) {
	through := func(latency unit.Time) unit.Size {
		return min(schema.BytesIn(c.links.fastest, latency)+2*c.wire(), schema.MaxBuffer)
	}
	return through(c.Hierarchical.CentralLatency), through(min(c.Hierarchical.OutputLatency, c.inputs().latency))
}

// deriveHierarchy sizes the buffers of a hierarchical switch like its input buffer, or larger if their lanes need that
// to cover the stage's latency. By default a lane is guaranteed half of an equal share of the smallest buffer, or the
// round trip of its credits if that is more and fits.
func (c *Config) deriveHierarchy() {
	if !c.IsHierarchical() {
		return
	}
	h, lanes, input := &c.Hierarchical, c.bufferedLanes(), c.Switch.Buffer
	central, output := c.stageBuffers()
	schema.Derive(&h.CentralBuffer, min(max(input, lanes*central), schema.MaxBuffer))
	schema.Derive(&h.OutputBuffer, min(max(input, lanes*output), schema.MaxBuffer))
	schema.Derive(&h.LaneCap, max(input, h.CentralBuffer, h.OutputBuffer))
	share := min(input, h.CentralBuffer, h.OutputBuffer) / lanes
	schema.Derive(&h.LaneMinimum, max(min(max(share/2, c.ampleCreditTrip()), share, h.LaneCap), c.wire()))
}

func (c *Config) checkHierarchy(refuse schema.Report) {
	if !c.IsHierarchical() {
		return
	}
	h, lanes := &c.Hierarchical, c.bufferedLanes()
	refuse(c.Flow.Control != "credit" || c.Isolation.Scheme != "none",
		"switch.architecture=hierarchical shares its buffers by credits, and isolates nothing: "+
			"set flow.control=credit and isolation.scheme=none, or another architecture")
	refuse(c.Switch.Speedup != 0, "switch.speedup is not for a hierarchical switch: "+
		"set it to none, and use hierarchical.group_speedup and central_speedup")
	refuse(h.Uplinks > h.GroupPorts, "hierarchical.uplinks is %d, but each port uses one, "+
		"so it must be at most hierarchical.group_ports=%d", h.Uplinks, h.GroupPorts)
	refuse(min(h.LaneMinimum, h.LaneCap) < c.wire(),
		"hierarchical.lane_minimum and lane_cap must hold a packet of %v: raise them, or set them to auto", c.wire())
	refuse(h.LaneCap < h.LaneMinimum,
		"hierarchical.lane_cap is %v, but must be at least hierarchical.lane_minimum=%v", h.LaneCap, h.LaneMinimum)
	central, output := c.stageBuffers()
	for _, b := range []struct {
		key        string
		size, need unit.Size
	}{
		{"switch.buffer", c.Switch.Buffer, 0}, // fabric.Warnings checks it against each link's round trip
		{"hierarchical.central_buffer", h.CentralBuffer, central},
		{"hierarchical.output_buffer", h.OutputBuffer, output},
	} {
		refuse(b.size < lanes*h.LaneMinimum, "%s is %v, but must hold hierarchical.lane_minimum=%v for each of its "+
			"%d lanes: raise it to at least %dB", b.key, b.size, h.LaneMinimum, lanes, int64(lanes*h.LaneMinimum))
		c.warn(c.LaneCap(b.size) < b.need && c.links.fastest != unit.Unlimited,
			"a lane can have only %v of %s, where %v would cover that stage's latency, "+
				"so even a lone message may be slower than its ideal time: raise it, or hierarchical.lane_cap",
			c.LaneCap(b.size), b.key, b.need)
	}
}
