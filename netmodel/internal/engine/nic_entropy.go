package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/entropy"
)

// This file is the NIC's side of the routings in which the sender chooses each packet's path; package entropy has their
// rules. A packet's flowHash is its flow's hash XOR its entropy value. A reply has the flowHash of the packet that it
// answers, so it takes a path of its own for each value, and tells the sender which value it is about.

// choosePaths gives a new flow its entropy.Chooser. The routing must have an entropy.Scheme. The flows of a pair have
// one hash and so the same paths, and share a Chooser: a handshake then avoids what the pair has found to be dead.
func (t *transport) choosePaths(f *flow, m *message) {
	newChooser := func() entropy.Chooser { return t.rules.entropy(&t.shard.net.config.Config) }
	if !m.Connected {
		if f.paths == nil {
			f.paths = newChooser()
		}
		return
	}
	if t.pathsOfPairs == nil {
		t.pathsOfPairs = map[pairKey]entropy.Chooser{}
	}
	f.paths, f.sharesPaths = t.pathsOfPairs[m.pair()], true
	if f.paths == nil {
		f.paths = newChooser()
		t.pathsOfPairs[m.pair()] = f.paths
	}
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
