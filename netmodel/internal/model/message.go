package model

import "github.com/vefkit/vefkit/netmodel/unit"

// A Message is what a program sends from its host.
type Message struct {
	// Job and ID name the message. A message that is not Connected is a flow of its own, which ECMP hashes by them.
	Job int
	ID  int64
	// SrcTask and DstTask are the sender and the receiver within the job. With Job, Class and Channel, they name a
	// connection.
	SrcTask, DstTask int

	DstHost int       // may be the sender's own host, and the message then uses no link
	Bytes   unit.Size // the payload
	Class   int16     // the traffic class, which the qos keys map to a virtual lane and an MTU
	// Via, unless it is 0, asks that the message leave its scale-up domain from the NIC of the domain's Via-th host. It
	// is ignored if that NIC has no route. In a Delivery it names the host that relayed the message, or is 0.
	Via int16
	// Channel tells apart several connections between two tasks. Only its low 24 bits count.
	Channel uint32
	// LatencyPS is a cost of the library, in picoseconds, which delays the message and occupies nothing.
	LatencyPS int32
	// Slot numbers the sending task within its host, from 0. A sender that the message holds is woken by this number.
	Slot int32
	// Core and DstCore number the cores, within their hosts, that do the work of sending and of receiving a message
	// that pays costs. A message that pays none is sent by the core with the number of its Slot.
	Core, DstCore int32
	// Library makes the message pay the costs of a communication library, unless host.costs is none.
	Library bool
	// Direct marks the data of a rendezvous, which is not copied through the library's buffers.
	Direct bool
	// Blocking holds the sender until the message's last byte has left the host.
	Blocking bool
	// MayHold holds the sender while its core pays the cost of sending, and under throttling without proxies until the
	// throttle lets the message pass.
	MayHold bool
	// Connected sends the message after the earlier ones of its connection, and delivers it after them. It counts only
	// if transport.flow is auto; otherwise that key decides.
	Connected bool
	// Handshake marks an empty message of a protocol, such as a rendezvous's request to send. It takes its connection's
	// path and lane, but does not wait for that connection's data or for the host's throttle. Its packet is counted in
	// the totals, but it does not count as a message.
	Handshake bool
	// Signal marks a Handshake that stands for what the switches of a reduction tell each other. Between two hosts it
	// takes [SignalTime], crosses no link and costs the hosts nothing.
	Signal bool
	// Adapter, unless it is 0, picks the host's port number Adapter-1, modulo its ports.
	Adapter uint8
	// Data and Attachment are carried to the receiver untouched.
	Data       [5]int64
	Attachment any
}

// SignalTime is how long a [Message.Signal] takes.
const SignalTime = 100 * unit.Nanosecond

// A Delivery is a message and what became of it. A time or a port that is not known yet, or does not apply, is -1.
type Delivery struct {
	Message
	SrcHost   int       // the sender's host
	Issue     unit.Time // when the program handed it to the host
	Start     unit.Time // when its first byte left
	Finish    unit.Time // when its last byte had arrived, and its receiver's core had done its work
	Delivered unit.Size // the payload that has arrived
	// Ideal is its flow completion time (FCT) alone in the network, or a lower bound if its packets may take several
	// paths. The other three divide the delay of its last packet to arrive: SourceWait is spent in the hosts,
	// NetworkWait in the switches, and Recovery on account of lost packets. For a finished message, the four add up to
	// Finish - Issue.
	Ideal, SourceWait, NetworkWait, Recovery unit.Time
	// SlotWait is the part of SourceWait for which host.throttle held it back, or -1 if it has not got through yet.
	SlotWait unit.Time
	// Cost is the part of Ideal that the hosts' costs take. HostWait is the part of SourceWait by which
	// those took longer, at either end, because a core, a memory or a bus was busy.
	Cost, HostWait unit.Time
	// WorstPort is the ID of the port, its host's included, for which its last packet waited longest.
	WorstPort int
	// BlamedPort is the ID of the port whose congestion delayed it most, over all its packets. Blamed is the delay that
	// is put down to that port, or 0.
	BlamedPort int
	Blamed     unit.Time
	// Held is how long after Issue it let its sender go on, or -1 if it did not hold its sender.
	Held unit.Time
	// Drops counts its packets that were lost or trimmed before it finished. Retransmits counts the further copies of
	// its packets that had arrived or been lost by then.
	Drops, Retransmits int64
	Victim             bool // it was held up by packets for BlamedPort, and did not pass that port as a root
	Isolated           bool // some packet of it was isolated as congesting, or by adaptive.isolate
}
