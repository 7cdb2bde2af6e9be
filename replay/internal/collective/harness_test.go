package collective

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
)

// A trial is one collective to play.
type trial struct {
	op       vef.Op
	selector *Selector
	call     vef.Call
	layout   *Layout
	// block gives the sizes of an alltoallv.
	block func(from, to int) int64
	// algorithm, if it has a name, replaces the selector's choice.
	algorithm Algorithm
}

// newTrial has the user force an algorithm, unless its name is empty.
func newTrial(library string, op vef.Op, name string, ranks int, bytes int64) trial {
	selector, err := NewSelector(library, forcing(op, name))
	if err != nil {
		panic(err)
	}
	return trial{
		op: op, selector: selector, call: vef.Call{Tasks: make([]int, ranks), Bytes: bytes},
		block: func(int, int) int64 { return bytes / int64(ranks-1) },
	}
}

func forcing(op vef.Op, text string) (c config.Collectives) {
	fields := [operations]*string{
		&c.Broadcast, &c.Reduce, &c.Allreduce, &c.Gather, &c.Scatter, &c.Allgather, &c.Barrier, &c.Alltoall,
		&c.ReduceScatter, &c.Alltoallv,
	}
	*fields[op] = text
	return c
}

func (tr *trial) setShares(share func(rank int) int64) {
	tr.call.Shares = nil
	for rank := range tr.call.Tasks {
		tr.call.Shares = append(tr.call.Shares, share(rank))
	}
	tr.call.Bytes = slices.Max(tr.call.Shares)
}

func (tr *trial) choice() Algorithm { return tr.selector.Choose(tr.op, &tr.call, tr.layout) }

// start begins one rank's schedule.
func (tr *trial) start(s *Schedule, rank int) {
	call := tr.call
	call.Rank = rank
	for peer := 0; tr.op == vef.Alltoallv && peer < len(call.Tasks); peer++ {
		if peer == rank {
			continue
		}
		if bytes := tr.block(rank, peer); bytes > 0 {
			call.Sends = append(call.Sends, vef.Block{Peer: peer, Bytes: bytes})
		}
		if bytes := tr.block(peer, rank); bytes > 0 {
			call.Receives = append(call.Receives, vef.Block{Peer: peer, Bytes: bytes})
		}
	}
	a := tr.algorithm
	if a.name == "" {
		a = tr.selector.Choose(tr.op, &call, tr.layout)
	}
	s.Start(tr.op, a, call, tr.layout)
}

// A message is a Send on its way.
type message struct {
	Send
	from  int
	eager bool
	heard uint64 // as in the sender's player, when it sent
	// inHand is how many bytes the sender had received by then.
	inHand int64
}

// A player is one rank of a trial.
type player struct {
	schedule Schedule
	done     bool
	lacking  map[int]int        // by posted tag: the messages that have not arrived
	early    map[int][]*message // by tag: eager messages that came before their post
	openSent int                // its sends that have not completed

	messages       []*message // that it sent, in order
	sent, received int64
	heard          uint64 // a bit for each of the first 64 ranks whose data can have reached it
}

// A game is the play of a trial.
type game struct {
	t        *testing.T
	players  []player
	inFlight []*message
	isEager  func() bool
	rounds   int // under lockstep
}

// lockstep plays a trial in which every send is a rendezvous that takes one round.
func (tr *trial) lockstep(t *testing.T) *game {
	t.Helper()
	g := tr.begin(t, func() bool { return false })
	for {
		var moving, waiting []*message
		for _, m := range g.inFlight {
			if g.canMove(m) {
				moving = append(moving, m)
			} else {
				waiting = append(waiting, m)
			}
		}
		if len(moving) == 0 {
			return g.end()
		}
		g.inFlight = waiting
		g.rounds++
		for _, m := range moving {
			g.deliver(m)
		}
		for rank := range g.players {
			g.advance(rank)
		}
	}
}

// shuffled plays a trial in which that share of the sends is eager, and messages arrive in any order.
func (tr *trial) shuffled(t *testing.T, random *rand.Rand, eagerShare float64) *game {
	t.Helper()
	g := tr.begin(t, func() bool { return random.Float64() < eagerShare })
	for len(g.inFlight) > 0 {
		first, count := random.IntN(len(g.inFlight)), len(g.inFlight)
		skipped := 0
		for skipped < count && !g.canMove(g.inFlight[(first+skipped)%count]) {
			skipped++
		}
		if skipped == count {
			break
		}
		i := (first + skipped) % count
		m := g.inFlight[i]
		g.inFlight[i] = g.inFlight[count-1]
		g.inFlight = g.inFlight[:count-1]
		g.deliver(m)
		g.advance(m.from)
		g.advance(m.To)
	}
	return g.end()
}

func (tr *trial) begin(t *testing.T, isEager func() bool) *game {
	g := &game{t: t, players: make([]player, len(tr.call.Tasks)), isEager: isEager}
	for rank := range g.players {
		p := &g.players[rank]
		p.lacking, p.early, p.heard = map[int]int{}, map[int][]*message{}, 1<<rank
		tr.start(&p.schedule, rank)
		g.advance(rank)
	}
	return g
}

func (g *game) canMove(m *message) bool { return m.eager || g.players[m.To].lacking[m.Tag] > 0 }

func (g *game) advance(rank int) {
	p := &g.players[rank]
	for !p.done {
		state := p.schedule.Next()
		if state == Blocked {
			return
		}
		p.done = state == Done
		for _, post := range p.schedule.Posts {
			if _, again := p.lacking[post.Tag]; again || post.Tag < 0 || post.Messages < 1 {
				g.t.Fatalf("rank %d posts %+v; again: %v", rank, post, again)
			}
			p.lacking[post.Tag] = post.Messages
			for _, m := range p.early[post.Tag] {
				g.match(m)
			}
			delete(p.early, post.Tag)
		}
		for _, send := range p.schedule.Sends {
			if send.To == rank || send.Bytes < 0 {
				g.t.Fatalf("rank %d sends %+v", rank, send)
			}
			m := &message{Send: send, from: rank, eager: g.isEager(), heard: p.heard, inHand: p.received}
			g.inFlight, p.messages, p.sent = append(g.inFlight, m), append(p.messages, m), p.sent+m.Bytes
			if m.eager {
				p.schedule.Sent(m.Tag)
			} else {
				p.openSent++
			}
		}
	}
	if p.openSent > 0 {
		g.t.Fatalf("rank %d is done before its sends are", rank)
	}
}

func (g *game) deliver(m *message) {
	to, from := &g.players[m.To], &g.players[m.from]
	if _, posted := to.lacking[m.Tag]; posted {
		g.match(m)
	} else {
		to.early[m.Tag] = append(to.early[m.Tag], m)
	}
	if !m.eager {
		from.openSent--
		from.schedule.Sent(m.Tag)
	}
}

// match gives a message to the post for it.
func (g *game) match(m *message) {
	p := &g.players[m.To]
	if p.done || p.lacking[m.Tag] == 0 {
		g.t.Fatalf("rank %d is not waiting for %+v", m.To, m)
	}
	p.heard |= m.heard
	p.received += m.Bytes
	p.lacking[m.Tag]--
	if p.lacking[m.Tag] == 0 {
		p.schedule.Received(m.Tag)
	}
}

func (g *game) end() *game {
	g.t.Helper()
	for rank := range g.players {
		p := &g.players[rank]
		if !p.done || len(p.early) > 0 || slices.Max(append(slices.Collect(maps.Values(p.lacking)), 0)) > 0 {
			g.t.Fatalf("rank %d: done %v, posts lack %v, unmatched %v", rank, p.done, p.lacking, p.early)
		}
	}
	return g
}

// bytes sums the messages between the ranks for which counts is true.
func (g *game) bytes(counts func(from, to int) bool) (sum int64) {
	for rank := range g.players {
		for _, m := range g.players[rank].messages {
			if counts(m.from, m.To) {
				sum += m.Bytes
			}
		}
	}
	return sum
}

func anyPair(int, int) bool { return true }

// eachVariant calls check for every algorithm of the libraries that have forms of their own.
func eachVariant(t *testing.T, check func(t *testing.T, library string, op vef.Op, name string)) {
	for _, library := range []string{"none", "openmpi", "mpich"} {
		for op := range operations {
			for _, name := range slices.Sorted(maps.Keys(libraries[library].variants[op])) {
				t.Run(library+"/"+op.String()+"/"+name, func(t *testing.T) { check(t, library, op, name) })
			}
		}
	}
}

// sendsOf prints a rank's messages as testdata/traffic.c does.
func (tr *trial) sendsOf(rank int) string {
	var s Schedule
	var text []byte
	n := len(tr.call.Tasks)
	tr.start(&s, rank)
	runAlone(&s, func(send Send) {
		text = strconv.AppendInt(append(text, ' '), int64((send.To-rank+n)%n), 10)
		text = strconv.AppendInt(append(text, ':'), send.Bytes, 10)
	})
	return string(text)
}

// runAlone goes through a schedule as if every post and send completed at once.
func runAlone(s *Schedule, onSend func(Send)) {
	for s.Next() == Ready {
		for _, post := range s.Posts {
			s.Received(post.Tag)
		}
		for _, send := range s.Sends {
			onSend(send)
			s.Sent(send.Tag)
		}
	}
}
