package model

import "github.com/vefkit/vefkit/netmodel/unit"

// Incidents count the pauses, marks and drops at one port over some period.
type Incidents struct {
	// Pauses counts the PFC pause frames that the port received. CongestingPauses counts those of them that were for
	// the lane of isolated, congesting traffic.
	Pauses, CongestingPauses int64
	Marks                    int64             // packets that got an ECN or FECN mark on their way to the port
	Drops                    [DropCauses]int64 // packets for the port that were lost, indexed by DropCause
}

// A DropCause says why a packet was lost.
type DropCause int

// The causes of a drop.
const (
	DropFull    DropCause = iota // the buffer, the PFC headroom or the header queue had no room
	DropEarly                    // random early detection (RED) dropped it
	DropEvicted                  // it was isolated, and had to make room for a packet that was not
	DropTrimmed                  // its payload was cut off, and only its header went on
	DropError                    // the link corrupted it, by link.error_rate or a link event's
	DropDown                     // its link was down
	DropCauses                   // how many causes there are
)

// AllDrops returns the drops of all causes together.
func (c *Incidents) AllDrops() (sum int64) {
	for _, n := range c.Drops {
		sum += n
	}
	return sum
}

// Add adds the counts of another period or port.
func (c *Incidents) Add(more *Incidents) {
	c.Pauses += more.Pauses
	c.CongestingPauses += more.CongestingPauses
	c.Marks += more.Marks
	for cause, n := range more.Drops {
		c.Drops[cause] += n
	}
}

// An Isolation records that a switch has set some traffic apart as congesting, or has released it again. Under DVL that
// traffic is what one task sends to another in one class, and under FBICM and CCFIT all packets for one destination.
type Isolation struct {
	Time    unit.Time
	Release bool // the isolation ends, rather than begins
	// Port is the ID of the output that the traffic takes. Under FBICM and CCFIT, Input is the number, within the
	// switch, of the port by which the traffic comes; otherwise it is -1.
	Port, Input int
	// Root means that this switch detected the congestion itself, and was not told of it by the next switch.
	Root bool
	// The rest describe the message whose packet was the first to be set apart.
	Job              int
	ID               int64
	SrcHost, DstHost int
}
