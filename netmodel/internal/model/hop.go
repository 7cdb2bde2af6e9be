package model

import "github.com/vefkit/vefkit/netmodel/unit"

// A Hop is a packet's start on a link, or its loss. What does not apply is -1.
type Hop struct {
	Job    int
	ID     int64 // of its message, or of the one that it answers
	Packet int64 // its number within that
	Kind   string
	Port   int
	Lane   int
	Bytes  unit.Size // on the wire
	// Start is when its first byte left or it was dropped, and End when its last byte had left.
	Ready, Start, End        unit.Time
	Resent, Marked, Isolated bool
	Lost                     string // the cause, or ""
}
