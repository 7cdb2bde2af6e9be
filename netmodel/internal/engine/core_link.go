package engine

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the sizes and bounds that all links share. Each link's own rate and delay are its fabric.LinkTiming.

// wireRules holds what all links share.
type wireRules struct {
	header      unit.Size // packet.header
	fullWire    unit.Size // the wire size of a packet with packet.mtu bytes of payload
	controlWire unit.Size // the wire size of an ACK or any other control packet
	// lookahead is the shortest link delay. Nothing that a node does reaches another sooner, so it bounds a window.
	lookahead unit.Time
	// maxBytesPerPS is a little over the highest link rate, in bytes per picosecond. It is infinite if credits must
	// never be added early; see shard.applyCredit.
	maxBytesPerPS float64
	// underruns means that switches cut through and that links differ in rate. A packet may then have to wait before a
	// faster output, which would otherwise run out of bytes to send.
	underruns bool
}

func newWireRules(parts fabric.Parts, chosen *mechanisms) wireRules {
	c := parts.Config
	slowest, fastest := c.Rates()
	l := wireRules{
		header: c.Packet.Header, fullWire: c.Packet.MTU + c.Packet.Header, controlWire: c.Transport.AckSize,
		lookahead: parts.LeastDelay(), maxBytesPerPS: 1.001 * float64(fastest) / 8 / float64(unit.Second),
		underruns: slowest != fastest && !parts.StoreAndForward,
	}
	// Adaptive routing, dynamic VLs and shared buffers read the exact number of credits.
	if fastest == unit.Unlimited || chosen.routing.choose != nil || c.LendsLanes() || c.IsHierarchical() {
		l.maxBytesPerPS = math.Inf(1)
	}
	return l
}

// wireSize returns a packet's size on the wire. Even without payload and header it takes a byte, and so a credit.
func (l *wireRules) wireSize(payload unit.Size) unit.Size { return max(payload+l.header, 1) }

// packetsOf returns how many packets a message has. An empty message has one.
func packetsOf(bytes, mtu unit.Size) int64 { return int64(max((bytes+mtu-1)/mtu, 1)) }
