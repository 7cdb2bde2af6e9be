package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A signal is a frame from a switch to the port that feeds one of its inputs. It
// waits for the packet that is on the link back, and takes a small frame's time
// and the link's delay. Like a credit, it takes no bandwidth from packets.
type signal uint8

const (
	pauseSignal   signal = iota
	resumeSignal         // its value is the port for which the lane's packets wait most
	isolateSignal        // its value is a flow's hash, or under FBICM a destination
	releaseSignal        // under DVL, its value is the flow's hash
)

const signalValueBits = 32

// sendSignal tells the port that feeds an input something about a lane.
func (s *shard) sendSignal(u *node, input uint16, kind signal, lane uint8, value uint32, now unit.Time) {
	back := &u.ports[input]
	// Control packets that are booked cannot hold it up for longer than one of data.
	// A picosecond apart, signals keep their order.
	back.extra.lastSignalAt = max(min(max(now, back.freeAt), now+back.link.FullTime)+back.link.SignalTime, back.extra.lastSignalAt+1)
	at := back.extra.lastSignalAt + back.link.Delay
	if kind <= resumeSignal {
		at += s.net.config.PFC.Response
	}
	e := sim.NewEvent(at, signalEvent, int(back.peerPort), int(lane), uint64(kind)<<signalValueBits|uint64(value))
	if back.peer.shard == s {
		s.post(back.peer, e)
	} else {
		s.sendToShard(&remoteEvent{to: back.peer, event: e})
	}
}

func (s *shard) signalArrived(u *node, e sim.Event) {
	o, l, value := &u.ports[e.Port()], &u.lanes[e.Port()*s.lanes+e.Lane()], uint32(e.Arg())
	switch kind := signal(e.Arg() >> signalValueBits); {
	case kind == pauseSignal:
		l.credits = 0
		incidents := s.incidents(o, e.At)
		incidents.Pauses++
		if e.Lane() >= s.plan.ordinary {
			incidents.CongestingPauses++
		}
	case kind == resumeSignal:
		l.credits = unlimitedCredits
		s.laneReopened(o, l, e.Lane(), uint16(value), true, e.At)
	case u.host != nil:
		u.host.transport.isolate(o, kind, uint8(e.Lane()), value)
	case u.lines != nil:
		u.lines.outputs[e.Port()].lanes.take(kind, uint8(e.Lane()), int32(value))
	default:
		s.notified(u, o, kind, value, e.At)
	}
}
