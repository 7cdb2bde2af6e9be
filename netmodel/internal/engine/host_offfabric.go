package engine

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file carries messages from host to host without a link: the pieces of the scale-up network, and the signals that
// stand for the switches' part in a reduction. It also holds the messages that wait out a latency of their own.

// offFabric is the state of a host that has had any of those.
type offFabric struct {
	scaleUp scaleUpPort
	// latent holds the messages that are waiting out their model.Message.LatencyPS, in the order in which they are due.
	latent []latentMessage
	// arrivals holds what has come at this instant, until all of it is there and can be put in order.
	arrivals []offFabricArrival
	sent     uint32 // numbers what the host sends
}

type latentMessage struct {
	due     unit.Time
	message *message
}

// An offFabricArrival is a signal, or the head of a piece.
type offFabricArrival struct {
	message *message  // nil in a piece that does not carry its message
	length  unit.Time // of a piece
	src     int32
	number  uint32 // the source's count
}

// offFabricLane is the lane, in an arrivalEvent at lostPort, of what has come without a link. A lost packet has lane 0.
const offFabricLane = 1

func isOffFabric(arrival *sim.Event) bool {
	return arrival.Port() == lostPort && arrival.Lane() == offFabricLane
}

func (h *Host) offFabricState() *offFabric {
	if h.offFabric == nil {
		h.offFabric = new(offFabric)
	}
	return h.offFabric
}

// enterLatency starts the delay of a message that has a latency of its own. It may overtake those with a longer one.
func (h *Host) enterLatency(m *message) {
	f, due := h.offFabricState(), h.now.Plus(m.delay)
	i := len(f.latent)
	for i > 0 && f.latent[i-1].due > due {
		i--
	}
	f.latent = slices.Insert(f.latent, i, latentMessage{due, m})
	h.setHostTimer(due, handoverOwner, ownLatencyOver, 0)
}

// endLatency passes on the first message that has been waiting out its own latency.
func (h *Host) endLatency() {
	m := h.offFabric.latent[0].message
	h.offFabric.latent = slices.Delete(h.offFabric.latent, 0, 1)
	if m.DstHost == m.SrcHost {
		h.arriveOffFabric(m)
	} else {
		h.reachNIC(m)
	}
}

// sendSignal sends a message that is a model.Message.Signal.
func (h *Host) sendSignal(m *message) {
	m.Start = h.now
	h.sendOffFabric(m.DstHost, model.SignalTime, m, 0)
}

// sendOffFabric has a signal or a piece reach another host after a delay, which is at least the lookahead. It travels
// as an entry of the packet pool, which is how anything passes between shards.
func (h *Host) sendOffFabric(dst int, delay unit.Time, m *message, length unit.Time) {
	s, f := h.node.shard, h.offFabricState()
	id := s.newPacket()
	s.packets[id] = packet{message: m, ready: length, dst: h.node.id, flowHash: f.sent}
	f.sent++
	key := sim.NewKey(arrivalEvent, lostPort, offFabricLane, uint64(id))
	s.sendToHost(sim.Event{At: h.now.Plus(delay), Key: key, Node: uint32(dst)})
}

// noteOffFabric takes what sendOffFabric has sent. The order of such events within an instant depends on the threads,
// so the work is left to a timer, which comes after them all.
func (h *Host) noteOffFabric(id int32) {
	s, f := h.node.shard, h.offFabricState()
	p := &s.packets[id]
	if len(f.arrivals) == 0 {
		h.setHostTimer(h.now, handoverOwner, offFabricArrived, 0)
	}
	f.arrivals = append(f.arrivals, offFabricArrival{p.message, p.ready, p.dst, p.flowHash})
	s.freePacket(id)
}

// takeOffFabric handles the instant's arrivals by their sources, and those of one source in the order sent.
func (h *Host) takeOffFabric() {
	f := h.offFabric
	if len(f.arrivals) > 1 {
		slices.SortFunc(f.arrivals, func(a, b offFabricArrival) int {
			return int(cmp.Or(a.src-b.src, int32(a.number-b.number)))
		})
	}
	for _, a := range f.arrivals {
		if a.message != nil && a.message.Signal {
			h.arriveOffFabric(a.message)
		} else {
			h.receivePiece(a.message, a.length)
		}
	}
	f.arrivals = f.arrivals[:0]
}
