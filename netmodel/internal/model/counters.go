package model

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// Counters say what one port did over some time.
type Counters struct {
	Bytes   unit.Size // on the wire, of the packets that started
	Packets int64
	Busy    unit.Time // sending
	Stalled unit.Time // idle with packets waiting, none of which had credits or was free of a pause
	// PeakQueue is the most bytes that waited for the port in its node. A packet
	// counts from when it is ready until it starts. A host counts payload only.
	PeakQueue unit.Size
}

func (c *Counters) Add(more Counters) {
	c.Bytes += more.Bytes
	c.Packets += more.Packets
	c.Busy += more.Busy
	c.Stalled += more.Stalled
	c.PeakQueue = max(c.PeakQueue, more.PeakQueue)
}

// A Port is the sending end of a link, and what it did in the measured window.
type Port struct {
	// ID counts node by node. Where each host has one port, that has the host's number.
	ID int
	// The two ends, as numbered by the topology.
	FromNode, FromPort, ToNode, ToPort int
	Counters
	Incidents
	Sleep
	Energy
	// StalledBy is the port of the next switch that this one waited for the
	// longest while stalled, or -1.
	StalledBy int
}

// Totals count what the whole network did in the measured window.
type Totals struct {
	Messages              int64     // finished
	Bytes                 unit.Size // payload delivered, of unfinished messages too
	Packets               int64     // sent by hosts
	PacketHops            int64     // sent over any link
	Incidents                       // at all ports
	Retransmits, Timeouts int64
	Isolations            int64 // by switches
}

// TooManyBytes is where a total stops, so that the run can report the overflow.
const TooManyBytes unit.Size = math.MaxInt64

func (t *Totals) AddBytes(more unit.Size) { t.Bytes += min(more, TooManyBytes-t.Bytes) }

// A Sample is what one port did in one interval.
type Sample struct {
	Port            int
	Start, Duration unit.Time
	Counters
	Incidents
	// StalledBy is as in a [Port], of the stalls that ended in the interval.
	StalledBy int
}
