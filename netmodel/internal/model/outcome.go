package model

import "github.com/vefkit/vefkit/netmodel/unit"

// An Ending says why a run stopped.
type Ending int

// The ways in which a run ends.
const (
	Drained     Ending = iota // nothing was left to happen
	Limited                   // it reached replay.until
	Interrupted               // its context was cancelled
	Deadlocked                // packets wait for each other's room
)

// An Outcome is the state of a network after its run.
type Outcome struct {
	Ending Ending
	// End is the time of the last thing that happened, or where the run was cut.
	End unit.Time
	// Done is when a program was last woken or a message last arrived. ACKs and
	// handshakes may still be on their way then.
	Done unit.Time
	Totals
	Energy Energy
	Ports  []Port // by ID
	// Unfinished is in no particular order, and includes handshakes. In a drained network, it holds the messages
	// whose flows gave up at transport.retries.
	Unfinished []Delivery
	// Cycle is that of a deadlock: each channel waits for the next, and the last for the first.
	Cycle []Channel
}
