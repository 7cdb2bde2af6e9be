package cc

import "github.com/vefkit/vefkit/netmodel/unit"

// A Receiver is a control's part at one receiving host, for all the flows that end there. The NIC echoes marks in
// its ACKs by itself, so a control needs a Receiver only for CNPs or grants.
type Receiver interface {
	// OnData is called for every data packet or trimmed header that arrives, duplicates included.
	OnData(*FlowState, *Data) Reply
	// OnTimer is called at the time of each [Reply.Timer]. It returns the flow that its reply is for, or nil.
	OnTimer(now unit.Time) (*FlowState, Reply)
}

// FlowState is a Receiver's state for one flow. It lies in the flow, so a connection starts with a new one whenever
// it has been idle.
type FlowState struct {
	// Owed counts the grants that the Receiver has yet to send, or is negative for those that it has sent in advance.
	Owed int64
	// missing is the latest [Data.Missing], for a Receiver that grants in advance.
	missing int64
	// These say that the flow is in a Receiver's queue of those that are owed grants, and in that of the others.
	isQueued, isIdleListed bool
	// PacketTime is how long the receiving host's first link takes for one of the flow's full packets.
	PacketTime unit.Time
	// Flow is the engine's own, to find the flow that OnTimer returns.
	Flow any
}

// IsHeld reports whether the Receiver may have kept the pointer to the state. Otherwise the NIC may reuse the flow.
func (f *FlowState) IsHeld() bool { return f.Owed > 0 || f.isQueued || f.isIdleListed }

// Data describes a data packet that has arrived.
type Data struct {
	Now        unit.Time
	Marked     bool // a switch set its congestion bit
	Trimmed    bool // a switch cut off its payload
	WantsGrant bool // as its Sender set it
	// Request is how many more grants the Sender has asked for, in this packet or in earlier ones that have not come.
	Request int64
	// Missing is at least the number of packets that have yet to arrive, of those that the flow is known to have. A
	// packet tells of up to 65,535 that follow it.
	Missing int64
}

// A Reply is what a Receiver asks its NIC to do.
type Reply struct {
	// CNP sends a congestion notification packet, unless [Behaviour.CNPInterval] forbids it.
	CNP bool
	// Grants allows the sender more data, in the control's own unit. In answer to data they ride on its ACK or NACK,
	// and from OnTimer they go in a packet of their own. They need ACKs.
	Grants uint32
	// Timer, unless it is 0, is a time after now at which to call OnTimer. A timer cannot be withdrawn, and the run
	// goes on while any is set, so a Receiver that owes nothing must set none.
	Timer unit.Time
}

// notificationPoint answers each marked packet with a CNP. DCQCN and InfiniBand's control share it.
type notificationPoint struct{}

func newNotificationPoint(unit.Rate) Receiver { return notificationPoint{} }

func (notificationPoint) OnData(_ *FlowState, data *Data) Reply { return Reply{CNP: data.Marked} }
func (notificationPoint) OnTimer(unit.Time) (*FlowState, Reply) { return nil, Reply{} }
