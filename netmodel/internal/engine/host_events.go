package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file hands a host's events to the parts that own them.

// handleEvent takes any event of a host. Packets start in Host.serve, once all events of the instant are in. It reports
// false if the event cannot have let one start. The host's ports may then be frozen, or ahead of the event's time.
func (h *Host) handleEvent(e *sim.Event) (mayHaveWork bool) {
	h.now = e.At
	switch e.Kind() {
	case arrivalEvent:
		h.lastArrival = max(h.lastArrival, e.At)
		if h.transport == nil || e.Port() == lostPort {
			if isOffFabric(e) {
				h.noteOffFabric(packetOf(e))
				return false
			}
			return h.receivePacket(packetOf(e), e.Port() == lostPort)
		}
		h.transport.receive(packetOf(e))
	case creditEvent:
		h.node.shard.creditsArrived(h.node, e)
	case sentEvent:
		h.node.ports[e.Port()].sentEventQueued = false
	case signalEvent:
		h.node.shard.signalArrived(h.node, e)
	case hostTimerEvent:
		h.timerDue(hostTimerOwner(e.Port()), e.Lane(), int32(e.Arg()))
	default:
		panic("a host got an event that is for a switch")
	}
	return true
}

// setHostTimer queues an event for one part of the host. The meanings of timer and arg are that owner's.
func (h *Host) setHostTimer(at unit.Time, owner hostTimerOwner, timer int, arg int32) {
	h.node.queueEvent(at, hostTimerEvent, int(owner), timer, uint64(arg))
}

func (h *Host) timerDue(owner hostTimerOwner, timer int, arg int32) {
	switch owner {
	case coreOwner:
		h.coreTimerDue(timer, arg)
	case handoverOwner:
		h.handoverTimerDue(timer)
	case transportOwner:
		h.transport.timerDue(timer, arg)
	case programOwner:
		h.programTimerDue(timer, arg)
	case linkOwner: // the host serves its ports after any timer
	default:
		panic("unknown owner of a host's timer")
	}
}
