package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/cc"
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
	flowHash  uint32          // identifies its flow and any entropy value, to ECMP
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
	markedFlag     packetFlags = 1 << iota // a switch has set its ECN or FECN bit
	isolatedFlag                           // it was isolated somewhere, as congesting or by adaptive.isolate
	resentFlag                             // it is a retransmission
	fenceFlag                              // under DVL, this output's isolated packets wait until it has left
	notECTFlag                             // its flow is outside transport.scope, so it takes no ECN mark
	lastHopFlag                            // it was trimmed at the port that leads to its receiver; a NACK repeats that
	echoedMarkFlag                         // it is a reply to a packet with the markedFlag
)

// A transportHeader holds the fields of a packet that forwarding rarely needs. It lies at the packet's index in a
// second pool, so that forwarding touches one cache line.
type transportHeader struct {
	seq    int64     // the sequence number in its flow; in a reply, that of the packet answered
	sentAt unit.Time // when the data left its host; a reply echoes it
	// recoveryDelay is how much of its message's time so far has gone into recovery.
	recoveryDelay unit.Time

	// readyAtPlusOne is for the log of hops: 1 more than the time at which the packet became ready in this switch, so
	// that 0 can mean that it is still at its host.
	readyAtPlusOne unit.Time

	// routing is the index of its routes in resolve.Reroutes.Routings; only in a fabric with link events.
	routing uint16

	// In data:
	following    uint16 // how many packets its flow had after this one when it left, at most; only with a cc.Sender
	wantsAck     bool   // the receiver must not coalesce this packet's ACK with a later one
	wantsGrant   bool   // as the flow's cc.Sender set it
	ordinaryLane uint8  // where it goes from DVL's congesting queue if its pair is released

	// In a reply:
	moreFollows bool   // a CNP, a grant or another ACK may follow this ACK
	cumAck      int64  // the cumulative ACK: all earlier packets have arrived
	sackBits    uint64 // SACK: which of the 64 packets from seq&^63, or from firstSACKed, on have arrived
	// These are the receiver's running counts of marks seen and grants given. In data, grants is the sender's running
	// count of those that it has asked for.
	marks, grants uint32
}

// pools holds the packets of a shard or of a mailbag, with what lies beside them at the same indices.
type pools struct {
	packets []packet
	headers []transportHeader // nil without a transport, a log of hops or link events
	// telemetry has room for packetRules.telemetryHops records for each packet; see switch_telemetry.go.
	telemetry []cc.Hop
}

// newPacket returns the index of a free packet, whose fields and header hold old values. It may move the pools, so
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
	s.telemetry = append(s.telemetry, make([]cc.Hop, s.telemetryHops)...)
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
