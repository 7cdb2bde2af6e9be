package engine

import (
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the packet and each shard's pool of packets. Packets are named by their index in the pool.

// A packet lives in the pool of the shard whose node holds it or is about to. It takes exactly 64 bytes, so that it
// fills one cache line. A switch that it only passes through does not update it.
type packet struct {
	message   *message  // nil while this entry of the pool is free
	ready     unit.Time // since when it has been waiting in this switch; noteWait moves it on
	worstWait float32   // its longest wait for one port so far, in picoseconds
	blame     blame
	course    topology.Course // its service level, and what the routing remembers from hop to hop
	worstPort int32           // the ID of the port for which it waited worstWait
	next      int32           // the packet behind it in a queue
	route     route           // what is left of it after this node
	dst       int32           // the destination host
	wire      int32           // its bytes on the wire
	flowHash  uint32          // identifies its flow, to ECMP
	in, out   uint16          // its input and output in this switch
	inLane    uint8           // the lane by which it came to this switch
	lane      uint8           // its lane on the link that it is on, or waits for
	kind      packetKind
	flags     packetFlags
}

// A packetKind says what a packet carries. All kinds but data travel in the control lane. The two kinds that go towards
// a message's receiver come first, and handlers rely on that order.
type packetKind uint8

const (
	dataPacket    packetKind = iota
	trimmedPacket            // the header of data whose payload was dropped
	ackPacket
	nackPacket       // an ACK that also says that packet seq is lost
	grantPacket      // allows the sender more packets, like NDP's PULL
	cnpPacket        // a congestion notification packet, which InfiniBand calls a BECN
	completionPacket // tells a throttle that a message has arrived, where there are no ACKs
)

type packetFlags uint8

const (
	markedFlag   packetFlags = 1 << iota // a switch has set its ECN or FECN bit
	isolatedFlag                         // it was isolated somewhere, as congesting or by adaptive.isolate
	resentFlag                           // it is a retransmission
	fenceFlag                            // under DVL, this output's isolated packets wait until it has left
	notECTFlag                           // its flow is outside transport.scope, so it takes no ECN mark
)

// A transportHeader holds the fields of a packet that forwarding rarely needs. It lies at the packet's index in a
// second pool, so that forwarding touches one cache line. That pool exists only with a transport or a log of hops.
type transportHeader struct {
	seq    int64     // the sequence number in its flow; in a reply, that of the packet answered
	sentAt unit.Time // when the data left its host; a reply echoes it
	// recoveryDelay is how much of its message's time so far has gone into recovery.
	recoveryDelay unit.Time

	// readyAtPlusOne is for the log of hops: 1 more than the time at which the packet became ready in this switch, so
	// that 0 can mean that it is still at its host.
	readyAtPlusOne unit.Time

	// In a reply:
	cumAck        int64  // the cumulative ACK: all earlier packets have arrived
	sackBits      uint64 // SACK: which of the 64 packets from seq&^63 on have arrived
	marks, grants uint32 // the receiver's running counts of marks seen and grants given
	moreFollows   bool   // a CNP or a grant may follow this ACK

	// In data:
	wantsAck     bool   // the receiver must not coalesce this packet's ACK with a later one
	wantsGrant   bool   // as the flow's cc.Sender set it
	ordinaryLane uint8  // where it goes from DVL's congesting queue if its pair is released
	following    uint32 // how many packets its flow had after this one when it left; only with a cc.Sender
}

// newPacket returns the index of a free packet, whose fields and header hold old values. It may move both pools, so
// pointers into them do not survive the call.
func (s *shard) newPacket() int32 {
	last := len(s.freePackets) - 1
	if last < 0 {
		return s.addPacket()
	}
	id := s.freePackets[last]
	s.freePackets = s.freePackets[:last]
	return id
}

// addPacket lengthens the pools by one packet, and returns its index.
func (s *shard) addPacket() int32 {
	s.packets = grown(s.packets)
	if s.headers != nil {
		s.headers = grown(s.headers)
	}
	if s.previous != nil {
		s.previous = grown(s.previous)
	}
	return int32(len(s.packets) - 1)
}

// grown lengthens a pool by one. It grows in larger steps than append, to copy less and leave less garbage.
func grown[T any](pool []T) []T {
	if n := len(pool); n == cap(pool) {
		pool = append(make([]T, 0, 2*n), pool...)
	}
	return pool[:len(pool)+1]
}

func (s *shard) freePacket(id int32) {
	s.packets[id].message = nil
	s.freePackets = append(s.freePackets, id)
}
