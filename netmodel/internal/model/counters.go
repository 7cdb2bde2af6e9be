package model

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// Counters say what one port sent, and how it spent its time, over some period.
type Counters struct {
	Bytes   unit.Size // on the wire, headers included; a packet counts when it starts
	Packets int64     // packets started, control packets included
	Busy    unit.Time // time spent sending
	Stalled unit.Time // time spent idle while packets waited, all of which lacked credits or were paused
	// PeakQueue is the most bytes that waited for the port in its node at once. A packet counts from when it is ready
	// until it starts. A host counts payload only.
	PeakQueue unit.Size
}

// Add adds the counters of another period. PeakQueue becomes the larger of the two.
func (c *Counters) Add(more Counters) {
	c.Bytes += more.Bytes
	c.Packets += more.Packets
	c.Busy += more.Busy
	c.Stalled += more.Stalled
	c.PeakQueue = max(c.PeakQueue, more.PeakQueue)
}

// A Port is the sending end of a link, and what it did in the measured window, which runs from replay.warmup to the end
// of the run.
type Port struct {
	// ID numbers all ports node by node, from the hosts on. Where each host has one port, its ID is the host's number.
	ID int
	// These are the nodes at the link's two ends and the ports within them, as the topology numbers them.
	FromNode, FromPort, ToNode, ToPort int
	Counters
	Incidents
	Sleep
	Energy
	// StalledBy is the ID of the next switch's port that stalled this port for longest, or -1. Following it leads
	// towards the root of the congestion.
	StalledBy int
}

// Totals count what the whole network did in the measured window.
type Totals struct {
	Messages              int64     // messages that finished, without handshakes
	Bytes                 unit.Size // payload delivered, by unfinished messages too
	Packets               int64     // packets sent by hosts, control packets included
	PacketHops            int64     // packets sent over any link
	Incidents                       // summed over all ports
	Retransmits, Timeouts int64     // packets sent again, and retransmission timeouts (RTOs) that expired
	Isolations            int64     // how often a switch isolated a flow or a destination
}

// TooManyBytes is the value at which Totals.Bytes saturates, so that the run can report the overflow.
const TooManyBytes unit.Size = math.MaxInt64

// AddBytes adds to Bytes, which saturates at the largest unit.Size instead of overflowing.
func (t *Totals) AddBytes(more unit.Size) { t.Bytes += min(more, TooManyBytes-t.Bytes) }

// A Sample is what one port did in one interval of the time series. A port that did nothing has no sample.
type Sample struct {
	Port            int       // the port's ID
	Start, Duration unit.Time // the interval; the end of the run cuts the last one short
	Counters
	Incidents
	// StalledBy is as in a [Port], but counts only the stalls that ended in the interval.
	StalledBy int
}
