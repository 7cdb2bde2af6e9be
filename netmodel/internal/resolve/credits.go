package resolve

import (
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file sizes the buffers of a fabric with credits. A lane that runs out of credits before the first have come back
// leaves its link idle, even if nothing else is in the fabric.

// CreditTrip returns the buffer that a lane needs to keep a link busy with packets of one size, until the credits of
// the first come back. wait is the link's delay both ways, and the latency of the switch at its far end.
func CreditTrip(rate unit.Rate, wire unit.Size, wait unit.Time, storeAndForward bool) unit.Size {
	length := max(rate.TimeFor(wire), 1)
	packets := int64((wait+length-1)/length) + 1 // a packet's room is free only once its last byte has left
	if storeAndForward {
		packets++
	}
	return unit.Size(unit.Time(wire).Times(packets)) // saturates
}

// creditTrip returns the largest [CreditTrip] of any link, with the packets of any class. It is a byte if regions have
// taken all the links.
func (c *Config) creditTrip() unit.Size {
	most, latency := unit.Size(1), c.inputs().latency
	if c.IsHierarchical() { // the input's buffer is left before the output stage
		latency -= min(c.Hierarchical.OutputLatency, latency)
	}
	for _, l := range c.inputs().kinds {
		for _, mtu := range append([]unit.Size{c.Packet.MTU}, c.QoS.MTUs...) {
			most = max(most, CreditTrip(l.Rate, mtu+c.DataHeader(), 2*l.Delay+latency, c.storesAndForwards()))
		}
	}
	return min(most, schema.MaxBuffer)
}

// ampleCreditTrip is creditTrip with up to a packet to spare, so that it holds for any mix of packet sizes too.
func (c *Config) ampleCreditTrip() unit.Size { return max(c.creditTrip(), c.inFlight(0)+2*c.wire()) }

// creditBuffer returns credit.min_buffer, or else the least buffer in which every lane covers its credits' round trip.
func (c *Config) creditBuffer() unit.Size {
	need := c.bufferedLanes() * c.creditTrip()
	switch {
	case c.chosen.isolation.atInputs: // the congestion queues share half the buffer
		need = 2 * unit.Size(c.Isolation.Queues) * c.ampleCreditTrip()
	case c.IsHierarchical():
		need = max(need, c.bufferedLanes()*c.Hierarchical.LaneMinimum)
	}
	return min(max(c.Credit.MinBuffer, need), schema.MaxBuffer)
}
