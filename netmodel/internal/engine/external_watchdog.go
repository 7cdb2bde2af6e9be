package engine

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file finds what the outside program has failed to do, and tells that from a deadlock of the fabric.
//
// When nothing moves any more, every waiting packet leads, by way of the lanes that lack credits, to one of three
// things: an external lane whose packets could all leave, one that keeps credits for packets that have left, or a
// cycle. The first two are faults and the last is a deadlock, so no such run goes on for ever.

// A program's patience is leastPatience, and as long as patientPassages full packets take to pass one by one.
const (
	leastPatience   = 100 * unit.Microsecond
	patientPassages = 100
)

// findNeglect returns a fault if some lane of an input has kept its packets or its credits for longer than the
// patience, without a reason.
func (x *Cosimulation) findNeglect(now unit.Time) error {
	lanes := x.net.lanes
	for _, sw := range x.switches {
		for index := range sw.inputs {
			input, port := &sw.inputs[index], index/lanes
			isRecent := func(in externalInput) bool { return now-max(in.leftAt, in.returnedAt) < x.patience }
			if kept := input.owed - input.bytes(); kept > 0 && !isRecent(*input) {
				return sw.faultAt(port, input.leftAt, fmt.Errorf("it has not returned %d bytes of credits for "+
					"lane %d, %v after their packets left", kept, index%lanes, x.patience.Rounded()))
			}
			hasReason := func(h *heldPacket) bool { return sw.lacksCredits(h) || !sw.hasIgnored(h, now) }
			if len(input.packets) == 0 || slices.ContainsFunc(input.packets, hasReason) ||
				slices.ContainsFunc(sw.inputs[port*lanes:][:lanes], isRecent) { // the lanes may share one way out
				continue
			}
			h, says := input.packets[0], "busy"
			if x.next == sim.Never {
				says = "idle"
			}
			return sw.faultAt(port, h.At, fmt.Errorf("it has lost or kept packet %d, which arrived then: "+
				"it says that it is %s, but port %d has been free, with credits, for %v",
				h.Packet, says, h.Out, x.patience.Rounded()))
		}
	}
	return nil
}

// bytes returns the size of the lane's packets.
func (in *externalInput) bytes() (sum unit.Size) {
	for _, h := range in.packets {
		sum += h.Bytes
	}
	return sum
}

// lacksCredits reports whether a packet's lane has no credits for a full packet. A design may wait for that many, so
// that small packets cannot starve large ones.
func (sw *externalSwitch) lacksCredits(h *heldPacket) bool {
	return !sw.ports[h.Out].canSend(&sw.lanes[sw.laneIndex(h.Out, h.OutLane)], sw.shard.links.fullWire)
}

// hasIgnored reports whether a packet's output has been idle, with the credits that it has now, for the whole patience.
func (sw *externalSwitch) hasIgnored(h *heldPacket, now unit.Time) bool {
	since := max(h.At, sw.ports[h.Out].freeAt, sw.outputs[sw.laneIndex(h.Out, h.OutLane)].creditedAt)
	return now-since >= sw.owner.patience
}

// addExternal adds the packets of an external switch. Only the design knows which of a lane's packets may go next, so
// the lane counts as moving while any has credits, until the program has shown that it will not send that one.
func (g *waitForGraph) addExternal(sw *externalSwitch, now unit.Time) {
	lanes, isIdle := sw.shard.lanes, sw.owner.next == sim.Never
	for index := range sw.inputs {
		input, in := &sw.inputs[index], &sw.ports[index/lanes]
		if input.owed == 0 {
			continue
		}
		channel := fabric.ChannelOf(in.peer.ports[in.peerPort].id, uint8(index%lanes))
		g.bytes[channel], g.moving[channel] = input.owed, input.owed > input.bytes()
		for _, h := range input.packets {
			o := &sw.ports[h.Out]
			if o.canSend(&sw.lanes[sw.laneIndex(h.Out, h.OutLane)], h.Bytes) && !isIdle && !sw.hasIgnored(h, now) {
				g.moving[channel] = true
			}
			awaited := fabric.ChannelOf(o.id, uint8(h.OutLane))
			if sw.lacksCredits(h) && !slices.Contains(g.awaits[channel], awaited) {
				g.awaits[channel] = append(g.awaits[channel], awaited)
			}
		}
	}
}

// bufferAhead returns the credits that an ordinary lane of a port starts with.
func (n *Network) bufferAhead(o *port, lane int) unit.Size {
	if o.peer.kind == externalNode {
		return o.peer.external.owner.design.Buffer
	}
	return n.zoneAhead(o).startingCredits(&n.plan, lane)
}
