package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/entropy"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the NIC's side of the routings in which the sender chooses each packet's path; package entropy has their
// rules. A packet's flowHash is its flow's hash XOR its entropy value. A reply has the flowHash of the packet that it
// answers, so it takes a path of its own for each value, and tells the sender which value it is about.

// nextEntropy returns the entropy value of a flow's next packet. The routing must have an entropy.Scheme.
func (t *transport) nextEntropy(f *flow, now unit.Time) entropy.Value {
	if f.paths == nil {
		f.paths = t.rules.entropy(&t.shard.net.config.Config)
	}
	return f.paths.Next(now, &t.node.random)
}

// reportPath tells a flow's entropy.Chooser, which must exist, what an ACK or a NACK says of its packet's path. Being
// trimmed at the last hop is not held against a path, since all paths end there.
func (t *transport) reportPath(f *flow, reply *packet) {
	outcome := entropy.Clear
	switch {
	case reply.kind == nackPacket && reply.flags&lastHopFlag == 0:
		outcome = entropy.Lost
	case reply.flags&echoedMarkFlag != 0:
		outcome = entropy.Marked
	}
	f.paths.Hear(entropy.Value(reply.flowHash^f.hash), outcome, t.now)
}

// flowOfPacket returns what identifies a packet's flow, whatever its entropy value.
func (s *shard) flowOfPacket(p *packet) uint32 { return p.flowHash &^ s.entropyBits }
