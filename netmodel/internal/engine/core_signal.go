package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file carries the frames that a switch sends upstream: PFC's pause and resume, and the isolators' requests.

// A signal is a kind of frame from a switch to the upstream port of one of its inputs. The frame waits for the packet
// that is on the link in its direction, and then takes its own serialization time and the link's delay. Like a credit,
// it takes no bandwidth from packets.
type signal uint8

const (
	// These two belong to PFC.
	pauseSignal  signal = iota
	resumeSignal        // its value is the port for which the lane's packets wait most

	// These two belong to the isolators, which give the value its meaning.
	isolateSignal
	releaseSignal
)

// signalValueBits is how many low bits of a signalEvent's argument hold its value. The kind is above them.
const signalValueBits = 32

// sendSignal sends a signal about a lane to the upstream port of an input.
func (s *shard) sendSignal(u *node, input uint16, kind signal, lane uint8, value uint32, now unit.Time) {
	back := &u.ports[input]
	// freeAt may include control packets that are scheduled ahead, but the frame waits for one full packet at most.
	// Signals leave at least a picosecond apart, so that they keep their order.
	start := min(max(now, back.freeAt), now+back.link.FullTime)
	s.lastSignalAt[back.id] = max(start+back.link.SignalTime, s.lastSignalAt[back.id]+1)
	at := s.lastSignalAt[back.id] + back.link.Delay
	if kind == pauseSignal || kind == resumeSignal {
		at += s.net.config.PFC.Response
	}
	key := sim.NewKey(signalEvent, int(back.peerPort), int(lane), uint64(kind)<<signalValueBits|uint64(value))
	s.sendOver(back, sim.Event{At: at, Key: key, Node: back.peerID})
}

// signalArrived hands a signal to its owner at the upstream port.
func (s *shard) signalArrived(u *node, e *sim.Event) {
	o, kind, value := &u.ports[e.Port()], signal(e.Arg()>>signalValueBits), uint32(e.Arg())
	switch kind {
	case pauseSignal:
		s.pauseArrived(u, o, e.Lane(), e.At)
	case resumeSignal:
		s.resumeArrived(u, o, e.Lane(), uint16(value), e.At)
	case isolateSignal, releaseSignal:
		if u.kind == hostNode {
			u.host.transport.isolator.signal(o, kind, uint8(e.Lane()), value)
		} else {
			u.isolator.signal(o, kind, uint8(e.Lane()), value, e.At)
		}
	default:
		panic("unknown signal")
	}
}
