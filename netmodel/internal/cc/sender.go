package cc

import "github.com/vefkit/vefkit/netmodel/unit"

// Unlimited is a window that never closes.
const Unlimited unit.Size = 1 << 62

// Limits say what a flow may send. They lie in the flow, so asking "may it send?" makes no call. A flow starts with
// the window of transport.window, no pacing and one grant, and only its Sender changes them.
type Limits struct {
	// Window is the most payload that may be in flight. The flow may always have one packet in flight.
	Window unit.Size
	// NextSend is the earliest time at which the next packet may start.
	NextSend unit.Time
	// Grants is how much the receiver has allowed, in the control's own unit. The flow sends while it is positive. The
	// NIC does not count it down, so a control without grants leaves it alone.
	Grants int64
	// AwaitsGrant runs the RTO even with nothing in flight, as long as the flow has packets to send. It is for
	// a grant that may be lost. A fabric that loses nothing has no RTO, unless the user sets one.
	AwaitsGrant bool
}

// A Sender controls one flow, or the successive flows of one connection. Embed [Passive] to leave out methods.
type Sender interface {
	// Start begins a flow. It must reset all state, since the Sender of a finished flow is used again.
	Start(*Limits, *Flow)
	// OnBacklog is called when a message joins the flow, and on a connection also after every ACK, NACK and grant.
	OnBacklog(*Limits, *Backlog)
	// OnSend is called for every data packet, retransmissions included, as it starts.
	OnSend(*Limits, *Sent)
	// OnGrant is called with the number of new grants that a reply brings, before OnAck for that reply.
	OnGrant(limits *Limits, grants int64)
	// OnAck is called for every ACK and NACK, before any loss that it reveals. Replies that come once the whole flow
	// has been acknowledged are discarded, with any grants that they bring.
	OnAck(*Limits, *Ack)
	// OnCNP is called for every congestion notification packet, which InfiniBand calls a BECN.
	OnCNP(limits *Limits, now unit.Time)
	// OnLoss is called for every packet that is found lost, and once more after those of an RTO.
	OnLoss(*Limits, *Loss)
}

// A Rester is a Sender that can come to rest. It stays at rest until the next CNP, mark or loss.
type Rester interface {
	// IsAtRest reports that the limits after each packet follow from that packet alone, and that it makes no difference
	// to the Sender how many packets and ACKs it is not told of.
	IsAtRest() bool
}

// Flow describes a flow as it starts.
type Flow struct {
	LineRate     unit.Rate // of the link by which it leaves its host
	MTU          unit.Size // the payload of its full packets
	LinksLose    bool      // some link of the fabric has an error rate or goes down, and so may lose any reply
	MostSwitches int       // on the longest path of the fabric
	Switches     int       // on its shortest path; only with [Behaviour.CountsSwitches]
}

// Backlog counts a flow's packets.
type Backlog struct {
	Unsent int64 // never sent
	// Outstanding counts the packets from the cumulative ACK up to the last one sent, less those known to be lost.
	Outstanding int64
	// IsNewFlow means that the flow has sent nothing yet. On a connection that has been idle, the Receiver then has a
	// new [FlowState] too, and no grant for the earlier flow will come.
	IsNewFlow bool
}

// Sent describes a data packet that is starting.
type Sent struct {
	// Now is the host's time. The packet's first bit leaves at Start, which is later if the link must wake first.
	Now, Start unit.Time
	Wire       unit.Size // its size with the header
	Duration   unit.Time // for which it holds the link
	Waiting    int64     // the packets, new or lost, that the flow has yet to send after this one
	Flows      int64     // how many flows of its host have packets to send or in flight, this one included
	// WantsGrant is the Sender's to set. The Receiver sees it in [Data], and the Sender again in a [Loss].
	WantsGrant bool
	// Request is the Sender's to set too: how many more grants it asks for. Packets carry the running total, so if this
	// one is lost, the Receiver hears of it with the next.
	Request uint32
}

// Ack describes an ACK or a NACK.
type Ack struct {
	Now unit.Time
	// RTT is the time since the start of the packet that set the reply off.
	RTT unit.Time
	// Seq is the packet that the reply names, and NextSeq the first packet that has never been sent.
	Seq, NextSeq int64
	// Packets and Bytes are what it acknowledges for the first time.
	Packets int64
	Bytes   unit.Size
	// Marks is how many more marked packets the receiver has seen since the last reply (the ECN echo).
	Marks int64
	// Marked means that the packet which set the reply off had a mark.
	Marked bool
	// IsNACK means that this packet has come as a trimmed header, or that go-back-N has discarded it.
	IsNACK bool
	// InFlight is the payload that is still neither acknowledged nor known to be lost.
	InFlight unit.Size
	// Hops has the record of each switch that the packet has passed, in order. It is empty without
	// [Control.Telemetry], and in a NACK.
	Hops []Hop
}

// A Hop is a switch's record of the output by which a data packet leaves it, as the packet starts.
type Hop struct {
	Time  unit.Time
	Sent  unit.Size // all that the output has sent before, on the wire
	Queue unit.Size // what waits for the output behind the packet
	Rate  unit.Rate // of its link
	Port  int32     // identifies the output
}

// Loss describes a lost packet, or an RTO.
type Loss struct {
	Now   unit.Time
	Cause LossCause
	// Seq is the lost packet, and NextSeq the first packet that has never been sent. Seq has no meaning for an RTO.
	Seq, NextSeq int64
	// WantedGrant is what [Sent.WantsGrant] was for the lost copy.
	WantedGrant bool
	// AtLastHop means that it was trimmed at the port that leads to its receiver.
	AtLastHop bool
	// Bytes is its payload, and InFlight that of the flow's other packets which are neither acknowledged nor lost.
	Bytes, InFlight unit.Size
}

// A LossCause says how a sender learned of a loss.
type LossCause uint8

// The ways of learning of a loss.
const (
	// Nacked means that the receiver got the packet's trimmed header and said so.
	Nacked LossCause = iota
	// Inferred means that the receiver has not seen the packet, as far as the sender can tell from a later packet's
	// ACK, from go-back-N's NACK or from an RTO.
	Inferred
	// TimedOut is the RTO itself. Each packet that it gives up for lost has been reported as Inferred just before.
	TimedOut
	// GrantTimedOut is the RTO of a flow that waits for a grant, and not for an ACK; see [Limits.AwaitsGrant].
	GrantTimedOut
)

// Passive ignores every event. A Sender embeds it and overrides the methods that it needs.
type Passive struct{}

// OnBacklog does nothing.
func (Passive) OnBacklog(*Limits, *Backlog) {}

// OnSend does nothing.
func (Passive) OnSend(*Limits, *Sent) {}

// OnGrant does nothing.
func (Passive) OnGrant(*Limits, int64) {}

// OnAck does nothing.
func (Passive) OnAck(*Limits, *Ack) {}

// OnCNP does nothing.
func (Passive) OnCNP(*Limits, unit.Time) {}

// OnLoss does nothing.
func (Passive) OnLoss(*Limits, *Loss) {}
