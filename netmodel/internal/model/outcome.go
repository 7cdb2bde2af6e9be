package model

import "github.com/vefkit/vefkit/netmodel/unit"

// An Ending says why a run stopped.
type Ending int

// The ways in which a run ends.
const (
	Drained     Ending = iota // nothing was left to happen
	Limited                   // it reached replay.until
	Interrupted               // its context was cancelled
	Deadlocked                // packets wait in a cycle for each other's buffer room
	Stopped                   // its supervisor ended it
	Faulted                   // the program that simulates its external switches failed
)

// An Outcome is the result of a run. Its totals, energy and ports cover the measured window, from replay.warmup to End.
type Outcome struct {
	Ending Ending
	// End is the time of the last thing that happened, or the time at which the run was cut off.
	End unit.Time
	// Done is when a program was last woken or a message last arrived. ACKs and
	// handshakes may still be on their way then.
	Done unit.Time
	Totals
	Energy Energy // of all links together
	Ports  []Port // indexed by ID; nil if Options.Ports has received them
	// Unfinished holds the messages that were issued and not delivered, handshakes included, in no particular order.
	// After a Drained run, they are the messages whose flows gave up at transport.retries, that lost a packet in a
	// fabric without recovery, or that wait behind one of those or for a link that never returns.
	Unfinished []*Delivery
	// Cycle is nil unless the run Deadlocked. Each channel in it waits for the next, and the last for the first.
	Cycle []Channel
	// Fault is nil unless the run Faulted. It says what the program did, where and when.
	Fault error
}
