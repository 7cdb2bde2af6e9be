package engine

import (
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A packet lives in the pool of the shard whose node holds it or is about to. It
// takes 64 bytes, so that none lies in two cache lines.
type packet struct {
	message    *message  // nil while the place is free
	ready      unit.Time // since when it has been waiting in this switch
	worstWait  float32   // picoseconds
	blame      blame
	course     topology.Course
	worstPort  int32
	next, prev int32 // in its queue; only output queues keep prev
	dst        int32 // host
	wire       int32 // bytes
	flowHash   uint32
	in, out    uint16 // its ports in this switch
	inLane     uint8  // by which it came
	lane       uint8  // on the link that it is on, or waits for
	kind       packetKind
	flags      packetFlags
}

// All kinds but data travel in the control lane.
type packetKind uint8

const (
	dataPacket    packetKind = iota
	trimmedPacket            // the header of data whose payload was dropped
	ackPacket
	nackPacket       // an ACK that also says that packet seq is lost
	grantPacket      // NDP's leave to send
	cnpPacket        // a CNP, or a BECN
	completionPacket // its message has arrived
)

type packetFlags uint8

const (
	markedFlag   packetFlags = 1 << iota // ECN or FECN
	isolatedFlag                         // somewhere on its way
	resentFlag                           // not the first copy
	fenceFlag                            // in this switch, isolated packets wait until it has left
	underrunFlag                         // it is routed, and waits so as not to underrun a faster link
)

// A transportHeader is what only a packet's two hosts read. It lies apart from the packet,
// at the same place in a second pool, and exists only with a transport or a log of hops.
type transportHeader struct {
	seq    int64     // in its flow; in a reply, that of the packet answered
	sentAt unit.Time // of data; a reply echoes it
	// recoveryDelay is how much of its message's time so far has gone into recovery.
	recoveryDelay unit.Time

	readyAtPlusOne unit.Time // for the log: 1 more than when it became ready in this switch, or 0 at its host

	// In a reply:
	cumAck        int64  // all earlier packets have arrived
	sackBits      uint64 // which have, of the 64 around seq
	marks, grants uint32 // the receiver's counts for the flow so far
	moreFollows   bool   // a CNP or a grant may follow this ACK

	// In data:
	wantsAck   bool // the receiver must not coalesce this packet's ACK with a later one
	wantsGrant bool // as the flow's cc.Sender set it
}

// newPacket may move the pools: pointers into them do not survive the call.
func (s *shard) newPacket() int32 {
	last := len(s.freePackets) - 1
	if last < 0 {
		s.packets = grown(s.packets)
		if s.headers != nil {
			s.headers = grown(s.headers)
		}
		return int32(len(s.packets) - 1)
	}
	id := s.freePackets[last]
	s.freePackets = s.freePackets[:last]
	return id
}

// grown takes larger steps than append, to copy less and leave less garbage. Spare room is not mapped until it is used.
func grown[T any](pool []T) []T {
	if n := len(pool); n == cap(pool) {
		pool = append(make([]T, 0, max(2*n, min(4*n, 1<<16))), pool...)
	}
	return pool[:len(pool)+1]
}

func (s *shard) freePacket(id int32) {
	s.packets[id].message = nil
	s.freePackets = append(s.freePackets, id)
}
