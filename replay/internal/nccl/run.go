package nccl

import (
	"math"
	"slices"
	"sort"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Kind says what a [Send] is for.
type Kind uint8

// The kinds of Send.
const (
	Chunk  Kind = iota // data
	Credit             // an empty handshake, which frees slots of a connection's buffer
	Signal             // what the switches of a reduction tell each other; see netmodel.Message.Signal
)

// A Send is one message that the rank must send.
type Send struct {
	Kind    Kind
	To, Tag int   // To is a rank in the communicator, whose Run must be told of the Tag
	Bytes   int64 // with the protocol's flags
	Way     Way
}

// A Run is one rank's part in one collective. Its driver calls Start and then Advance, and Arrived for each message
// that comes. After each of the last two it sends the Sends and empties that list, until IsDone. A Run can then be
// started again, and reuses its memory.
type Run struct {
	Sends []Send

	comm     *Communicator
	rank     int
	protocol *protocol
	costs    stepCosts

	lanes []lane
	links []link // of all lanes
	// The lanes of one phase lie together, and start when those of the phase before have finished. The present phase
	// is lanes[phaseStart:phaseEnd], and unfinished counts those of its lanes that have more to do.
	phaseStart, phaseEnd, unfinished int
}

// A lane does one operation after another. Each takes a message from every input, and sends one to every output.
type lane struct {
	cut
	phase           int
	inputs, outputs []link // the inputs are in the order of their peers
	hasArrived      int    // how many of the first inputs are known to have the next operation's message
	done            int64  // operations

	// leader is another lane of the rank, or none. This one may be at most lead operations ahead of that. follower is
	// the lane whose leader this one is, or none.
	leader, follower int
	lead             int64
}

// A cut divides a lane's data into messages. The data goes in loops of one chunk, each chunk in one or more slices.
type cut struct {
	left         int64 // the bytes of this loop and those after it; the lane is finished at 0
	chunk, slice int64
	width        int64 // how many channels the lane stands for
	// steps is how often a ring passes a chunk on in each loop: it first only sends, and last only receives. It is 0 in
	// a chain or a tree, where each operation does both.
	steps  int
	step   int
	offset int64 // of the next slice in its chunk
}

// messages returns how many messages a cut that has not begun puts on each link.
func (c *cut) messages() int64 {
	slices := c.left/c.chunk*divideUp(c.chunk, c.slice) + divideUp(c.left%c.chunk, c.slice)
	return slices * int64(max(c.steps, 1))
}

// next returns the size of the next slice, and moves past it.
func (c *cut) next() int64 {
	chunk := min(c.chunk, c.left)
	bytes := min(c.slice, chunk-c.offset)
	c.offset += bytes
	if c.offset == chunk {
		c.offset, c.step = 0, c.step+1
	}
	if c.step > c.steps {
		c.step, c.left = 0, c.left-chunk
	}
	return bytes
}

// A link is one end of a connection between the lanes of two ranks.
type link struct {
	peer, peerLane int
	kind           Kind // of what this end sends: an input sends credits
	way            Way
	// copyTime is, in picoseconds for each byte, how much longer the channel's thread block takes to copy a chunk than
	// the scale-up port alone would.
	copyTime float64
	// ready counts, in an input, the messages that have arrived and are not yet taken. In an output it counts those for
	// which the receiver's buffer has room.
	ready int64
	// A credit frees batch slots. In an input, freed counts the slots emptied since its last credit, and owed the
	// credits still to send. It sends none that its sender could finish without.
	batch, freed, owed int64
	sent               int64
	ports              int64 // if above 1, the number of the host's ports by which its chunks leave in turn
}

// unbounded is link.ready in an output that needs no credits.
const unbounded = math.MaxInt64

// tagOf names a message to its receiver: by the lane that it is for, whether it is a credit, and its sender.
func tagOf(lane int, kind Kind, sender int) int {
	isCredit := 0
	if kind == Credit {
		isCredit = 1
	}
	return (sender*maxLanes+lane)*2 + isCredit
}

// maxLanes bounds the lanes of a Run: a tree has two in each channel.
const maxLanes = 2 * config.MaxNCCLChannels

// TakeEarly tells a Run that has just been started of the messages that came before. early is asked for each tag that
// the rank expects, and returns how many messages have arrived with it.
func (r *Run) TakeEarly(early func(tag int) int) {
	for i := range r.lanes {
		for k := range r.lanes[i].inputs {
			in := &r.lanes[i].inputs[k]
			in.ready = int64(early(tagOf(i, Chunk, in.peer)))
		}
	}
}

// Advance does all that the lanes of a Run that has just been started can do.
func (r *Run) Advance() {
	for r.unfinished == 0 && r.phaseEnd < len(r.lanes) {
		r.phaseStart = r.phaseEnd
		for r.phaseEnd < len(r.lanes) && r.lanes[r.phaseEnd].phase == r.lanes[r.phaseStart].phase {
			r.phaseEnd++
		}
		r.unfinished = r.phaseEnd - r.phaseStart
		for i := r.phaseStart; i < r.phaseEnd; i++ {
			r.advanceFrom(i)
		}
	}
}

// Arrived takes a message, and does all that it allows.
func (r *Run) Arrived(tag int) {
	isCredit, index, peer := tag%2 == 1, tag/2%maxLanes, tag/2/maxLanes
	l := &r.lanes[index]
	if isCredit {
		out := &l.outputs[slices.IndexFunc(l.outputs, func(out link) bool { return out.peer == peer })]
		out.ready += out.batch
	} else {
		l.input(peer).ready++
	}
	if index < r.phaseEnd {
		r.advanceFrom(index)
		r.Advance()
	}
}

// input returns the lane's input from a peer. There is one, so the search need not test the last.
func (l *lane) input(peer int) *link {
	return &l.inputs[sort.Search(len(l.inputs)-1, func(i int) bool { return l.inputs[i].peer >= peer })]
}

// IsDone reports whether the rank has sent and received all.
func (r *Run) IsDone() bool { return r.unfinished == 0 }

// advanceFrom advances a lane, then its follower, and so on for as long as each gets further.
func (r *Run) advanceFrom(index int) {
	for index != none {
		l := &r.lanes[index]
		before := l.done
		for l.left > 0 && r.isReady(l) {
			r.operate(l)
		}
		if l.done == before {
			return
		}
		index = l.follower
	}
}

func (l *lane) receives() bool { return l.steps == 0 || l.step > 0 }
func (l *lane) sends() bool    { return l.steps == 0 || l.step < l.steps }

// isReady reports whether a lane has the messages and the room for its next operation.
func (r *Run) isReady(l *lane) bool {
	if l.leader != none && l.done >= r.lanes[l.leader].done+l.lead {
		return false
	}
	for ; l.receives() && l.hasArrived < len(l.inputs); l.hasArrived++ {
		if l.inputs[l.hasArrived].ready == 0 {
			return false
		}
	}
	for i := 0; l.sends() && i < len(l.outputs); i++ {
		if l.outputs[i].ready == 0 {
			return false
		}
	}
	return true
}

// operate does a lane's next operation.
func (r *Run) operate(l *lane) {
	receives, sends := l.receives(), l.sends()
	bytes := r.protocol.withFlags(l.next())
	for i := 0; sends && i < len(l.outputs); i++ {
		l.outputs[i].ready--
		r.send(&l.outputs[i], bytes)
	}
	for i := 0; receives && i < len(l.inputs); i++ {
		in := &l.inputs[i]
		in.ready, in.freed = in.ready-1, in.freed+1
		if in.owed > 0 && in.freed == in.batch {
			in.owed, in.freed = in.owed-1, 0
			r.send(in, 0)
		}
	}
	l.done, l.hasArrived = l.done+1, 0
	if l.left == 0 {
		r.unfinished--
	}
}

// send adds a message for a link's peer. Its chunks use the connection's queue pairs in turn.
func (r *Run) send(l *link, bytes int64) {
	way := l.way
	if l.kind == Chunk {
		way.connection += uint32(l.sent % int64(r.comm.settings.QueuePairs))
		way.step += unit.Time(float64(bytes) * l.copyTime)
		if l.ports > 1 {
			way.adapter = uint8(l.sent%l.ports + 1)
		}
		l.sent++
	} else {
		bytes = 0
	}
	r.Sends = append(r.Sends, Send{l.kind, l.peer, tagOf(l.peerLane, l.kind, r.rank), bytes, way})
}
