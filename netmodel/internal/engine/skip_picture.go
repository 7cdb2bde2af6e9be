package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the picture of a set's state, compares two, and repeats what lies between them. skip_state.go says
// what goes into a picture.

// A picture holds all that can change in a frozen set, with times counted from now, and sequence numbers from their
// flow's next one. If a later picture is the same, then so is all that follows, until a message nears its end.
type picture struct {
	now     unit.Time
	handled int // skipper.handled

	same []int64 // must repeat
	// moving are the times of packets, whose offsets from now are in same.
	moving []*unit.Time
	// clocks are times that either move on by the period, or stay and are too old to decide anything.
	clocks []reading
	// sums grow by the same in each period, and decide nothing but when a message ends.
	sums []reading
	// flows has the next sequence number of each member's flow. The numbers that are counted from it are in sequences
	// and sets, and the SACK bits of acks follow from them.
	flows     []flowReading
	sequences []inFlow[int64]
	acks      []*transportHeader
	sets      []inFlow[ring.Set]
	members   []memberReading

	firstFixedEvent unit.Time // see isFixedEvent
	// longestWait bounds how long its packets have waited for one port, and longestPacket their time on a link.
	longestWait, longestPacket unit.Time
	isIrregular                bool // it has something that cannot repeat, such as a lost packet
	events                     []sim.Event
}

// A reading is where a number lies in the state, and its value when the picture was taken.
type reading struct {
	at    *int64
	value int64
}

type flowReading struct {
	flow    *flow
	nextSeq int64
}

type memberReading struct {
	shard *shard // the receiver's
	// beforeLast is its unsent payload less a full packet, and arrived its payload at the receiver.
	beforeLast, arrived unit.Size
}

// An inFlow points to something that moves on with the sequence numbers of picture.flows[flow].
type inFlow[T any] struct {
	at   *T
	flow int
}

func (p *picture) reset(now unit.Time, handled int) {
	p.now, p.handled, p.firstFixedEvent = now, handled, sim.Never
	p.longestWait, p.longestPacket, p.isIrregular = 0, 0, false
	p.same, p.moving, p.clocks, p.sums = p.same[:0], p.moving[:0], p.clocks[:0], p.sums[:0]
	p.flows, p.sequences, p.acks = p.flows[:0], p.sequences[:0], p.acks[:0]
	p.sets, p.members, p.events = p.sets[:0], p.members[:0], p.events[:0]
}

func (p *picture) addSame(value int64) { p.same = append(p.same, value) }

func (p *picture) addMoving(t *unit.Time) {
	p.same, p.moving = append(p.same, int64(*t-p.now)), append(p.moving, t)
}

func (p *picture) addClock(t *unit.Time) {
	p.clocks = append(p.clocks, reading{(*int64)(t), int64(*t)})
}

func (p *picture) addSum(count *int64) { p.sums = append(p.sums, reading{count, *count}) }

func (p *picture) addSequence(seq *int64, flow int) {
	p.addSame(*seq - p.flows[flow].nextSeq)
	p.sequences = append(p.sequences, inFlow[int64]{seq, flow})
}

// addSet adds a set of sequence numbers, which can repeat only if it has no gap.
func (p *picture) addSet(set *ring.Set, flow int) {
	p.addSame(set.FirstMissing() - p.flows[flow].nextSeq)
	p.sets, p.isIrregular = append(p.sets, inFlow[ring.Set]{set, flow}), p.isIrregular || set.HasGap()
}

// take takes the picture of the set whose events are in the calendars. Given an earlier picture, it reports whether the
// state has repeated, and gives up as soon as the ports show that it has not.
func (p *picture) take(k *skipper, set *flowSet, earlier *picture) (repeats bool) {
	p.reset(set.now, k.handled)
	for _, at := range set.outputs {
		p.addOutline(at.node, at.port)
	}
	if earlier != nil && !slices.Equal(p.same, earlier.same[:len(p.same)]) {
		k.spend(len(p.same) / wordsPerEvent)
		return false
	}
	p.addSetState(k, set)
	k.spend(set.size)
	return earlier != nil && !p.isIrregular && slices.Equal(p.same, earlier.same) && p.clocksRepeat(earlier, k.net)
}

// wordsPerEvent is about how many words of an outline take as long as handling an event.
const wordsPerEvent = 16

// clocksRepeat reports whether each clock has moved on by the period, or will never be looked at again.
func (p *picture) clocksRepeat(earlier *picture, n *Network) bool {
	period := p.now - earlier.now
	// Blame looks back by twice a packet's wait, which is a rounded float. Marking looks back by eight packets.
	memory := min(earlier.longestWait+period, unit.MaxTime/8) * 3
	if n.mark != nil || n.marksECN {
		memory += min(earlier.longestPacket, unit.MaxTime/32) * 9
	}
	forgotten := int64(max(earlier.now-memory, 0))
	for i, clock := range p.clocks {
		moved := clock.value - earlier.clocks[i].value
		if moved != int64(period) && (moved != 0 || clock.value > forgotten) {
			return false
		}
	}
	return true
}

// steadyUntil returns a time up to which the period since an earlier picture is sure to repeat. No member is down to
// its last packet by then, which may be shorter and so have credits sooner than the others.
func (p *picture) steadyUntil(earlier *picture) unit.Time {
	until, period := p.firstFixedEvent, p.now-earlier.now
	for i, m := range p.members {
		if sent := earlier.members[i].beforeLast - m.beforeLast; sent > 0 {
			until = min(until, p.now.Plus(period.Times(int64(max(m.beforeLast-1, 0)/sent))))
		}
	}
	return min(until, unit.MaxTime)
}

// repeat changes the state of which p is the picture, as if the time since an earlier picture had passed so many times
// more. It returns that time, by which the caller must move the events.
func (p *picture) repeat(earlier *picture, periods int64) unit.Time {
	by := (p.now - earlier.now) * unit.Time(periods)
	for _, t := range p.moving {
		*t += by
	}
	for i, clock := range p.clocks {
		*clock.at += periods * (clock.value - earlier.clocks[i].value)
	}
	for i, sum := range p.sums {
		*sum.at += periods * (sum.value - earlier.sums[i].value)
	}
	for i, r := range p.members {
		r.shard.totals.AddBytes(unit.Size(periods) * (r.arrived - earlier.members[i].arrived))
	}
	packets := func(flow int) int64 { return periods * (p.flows[flow].nextSeq - earlier.flows[flow].nextSeq) }
	for _, seq := range p.sequences {
		*seq.at += packets(seq.flow)
	}
	for _, set := range p.sets {
		*set.at = ring.SetBelow(set.at.FirstMissing() + packets(set.flow))
	}
	for _, h := range p.acks {
		h.sackBits = sackBitsWithoutGap(h)
	}
	return by
}

// sackBitsWithoutGap returns the SACK bits of a reply whose receiver has nothing beyond the cumulative ACK.
func sackBitsWithoutGap(h *transportHeader) uint64 {
	received := ring.SetBelow(h.cumAck)
	return received.Word(h.seq)
}
