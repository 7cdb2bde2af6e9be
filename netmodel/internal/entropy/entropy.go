// Package entropy has the rules by which a sender chooses the entropy value of each packet, one in each file.
// Switches hash that value together with the flow, so a value names a repeatable path, and a reply tells the sender how
// the path was. docs/routing.md gives the rules.
package entropy

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Value is the entropy of one packet.
type Value uint16

// Mask has the bits that a Value can have.
const Mask = 1<<16 - 1

// A Chooser picks the values of one flow, or of the successive flows of one connection.
type Chooser interface {
	// Reset forgets everything, so that the Chooser can serve another flow.
	Reset()
	// Next returns the value of a packet that starts now. random is the stream of the sending host.
	Next(now unit.Time, random *sim.Stream) Value
	// Hear tells the Chooser how a packet with the given value has fared.
	Hear(value Value, outcome Outcome, now unit.Time)
}

// A Scheme returns a new Chooser. It may keep c, which is fully derived and does not change.
type Scheme func(c *config.Config) Chooser

// An Outcome is what a sender has learned of one packet's path.
type Outcome uint8

// The outcomes, from the best to the worst.
const (
	Clear    Outcome = iota // it has arrived without a mark
	Marked                  // it has arrived with an ECN mark
	Lost                    // a switch has trimmed it, or later packets show that it has been dropped
	TimedOut                // nothing has been heard of it for a whole RTO
)
