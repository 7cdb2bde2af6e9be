package model

import "github.com/vefkit/vefkit/netmodel/unit"

// A Message is what a [Program] sends.
type Message struct {
	// A flow is one (Job, ID), or for a connection one (Job, SrcTask, DstTask, Class).
	Job              int
	ID               int64
	SrcTask, DstTask int
	Class            int

	DstHost int
	Bytes   unit.Size
	// Slot is the sender's place on its host, counted from 0.
	Slot int
	// Core and DstCore, counted like slots, do the work of sending and of receiving a message that pays costs.
	// Any other is sent by the core of its Slot.
	Core, DstCore int32
	// Library makes it pay the costs of a communication library, unless host.costs is none.
	Library bool
	// Direct marks the data of a rendezvous, which is not copied through the library's buffers.
	Direct bool
	// Blocking asks for a Wake of the slot when the last byte has left.
	Blocking bool
	// MayHold holds the sender while its core sends the message, and under inline throttling until that has a slot.
	MayHold bool
	// Connected sends it after the earlier ones of its connection, and has it delivered after them.
	// Unless transport.flow is auto, that key decides instead.
	Connected bool
	// Handshake marks an empty message of a protocol. It takes its connection's path and lane, but passes
	// the data that waits there, and the host's throttle. Its packet is counted, but it is not.
	Handshake bool
	// Data and Attachment are carried to the receiver untouched.
	Data       [4]int64
	Attachment any
}

// A Delivery is a message and what became of it. What has not happened, or does
// not apply, is -1.
type Delivery struct {
	Message
	SrcHost   int
	Issue     unit.Time // it was handed to the host
	Start     unit.Time // its first byte left
	Finish    unit.Time // its last byte arrived, and its receiver's core had done its work
	Delivered unit.Size // payload that has arrived
	// Ideal is its duration alone in the network. The other three are delays of its
	// last packet to arrive, and with Ideal they add up to Finish - Issue.
	Ideal, SourceWait, NetworkWait, Recovery unit.Time
	// SlotWait is the part of SourceWait for which host.throttle held it back.
	SlotWait unit.Time
	// Cost is the part of Ideal that the hosts' costs take. HostWait is the part of SourceWait by which
	// those took longer, at either end, because a core, a memory or a bus was busy.
	Cost, HostWait unit.Time
	// WorstPort is where the last packet waited longest.
	WorstPort int
	// BlamedPort is the port whose congestion delayed it most, and Blamed the delay that is put down to that, or 0. A Victim
	// did not take that port, but was held up by packets for it.
	BlamedPort int
	Blamed     unit.Time
	Victim     bool
	// Held is for how long it held its sender.
	Held unit.Time
	// Drops and Retransmits count its packets that were lost, and the further copies
	// that arrived or were lost, before it finished.
	Drops, Retransmits int64
	Isolated           bool // some packet of it was set apart as congesting
}
