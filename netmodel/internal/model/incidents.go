package model

import "github.com/vefkit/vefkit/netmodel/unit"

// Incidents count what congestion made one port do, over some time.
type Incidents struct {
	// Pauses counts the pause frames that it received, and CongestingPauses those
	// of them for the lane of congesting traffic.
	Pauses, CongestingPauses int64
	Marks                    int64
	Drops                    [DropCauses]int64 // of packets bound for it
}

// A DropCause says why a packet was lost.
type DropCause int

// The causes of a drop.
const (
	DropFull    DropCause = iota // there was no room
	DropEarly                    // by RED
	DropEvicted                  // to make room for a packet that is not isolated
	DropTrimmed                  // only its header went on
	DropError                    // on the link
	DropCauses                   // how many there are
)

// AllDrops adds up the causes.
func (c *Incidents) AllDrops() (sum int64) {
	for _, n := range c.Drops {
		sum += n
	}
	return sum
}

func (c *Incidents) Add(more *Incidents) {
	c.Pauses += more.Pauses
	c.CongestingPauses += more.CongestingPauses
	c.Marks += more.Marks
	for cause, n := range more.Drops {
		c.Drops[cause] += n
	}
}

// An Isolation is a switch's setting traffic apart as congesting, or ending that.
type Isolation struct {
	Time    unit.Time
	Release bool
	// Port is the output that the traffic takes. Input is the switch's port by which
	// it comes, under FBICM, and otherwise -1.
	Port, Input int
	// Root means that this switch found the congestion, and was not told of it.
	Root bool
	// The message whose packet was set apart first.
	Job              int
	ID               int64
	SrcHost, DstHost int
}
