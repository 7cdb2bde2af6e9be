package model

import "github.com/vefkit/vefkit/netmodel/unit"

// A Hop records a packet's start on one link, or its loss there. A number that does not apply is -1.
type Hop struct {
	// Job and ID name the packet's message. For a control packet, that is the message which it answers.
	Job    int
	ID     int64
	Packet int64 // its number within the message, from 0; -1 for a reply or a handshake
	// Kind is data, handshake, trimmed, ack, nack, pull (a grant), notification (a CNP or BECN) or completion.
	Kind  string
	Port  int       // the ID of the port that sent it, or for which it was dropped
	Lane  int       // its lane on that link
	Bytes unit.Size // its size on the wire
	// Ready is when it could first have left the switch, or -1 at a host. Start is when its first byte left or it was
	// dropped. End is when its last byte had left, or -1 if it was lost.
	Ready, Start, End unit.Time
	// These say whether it is a retransmission, and whether it has been marked (ECN or FECN) or isolated so far.
	Resent, Marked, Isolated bool
	Lost                     string // why it was lost: full, early, evicted, trimmed or error; or "" if it was not
}
