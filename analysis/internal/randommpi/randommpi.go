// Package randommpi makes random MPI programs for tests. Each would run to its end if the library
// buffered every send, and many would not otherwise.
package randommpi

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// sizes lie on both sides of the libraries' eager limits.
var sizes = []int64{0, 8, 3000, 8 << 10, 8<<10 + 8, 40_000, 270_000}

// A program is a trace under construction. Its calls are written in an order in which they could have been made, so no
// receive waits for a send that never comes.
type program struct {
	random *rand.Rand
	marks  *rand.Rand // a stream of its own, so that the regions leave a seed's calls alone
	out    *vef.Writer
	err    error
	ranks  []rank

	messages, collectives int64
	// absent holds the records of the ranks that have yet to enter the latest broadcast, which other
	// ranks have already left.
	absent []vef.Record
}

// A rank is the state of one task of the program.
type rank struct {
	next     vef.Record // the rank's next record, with its dependency and its computation so far
	hasEvent bool       // an event or a mark has been added that belongs to the next record
	sends    []int64    // the ids of the non-blocking sends that are not yet complete
	inbound  []inbound  // the messages sent to the rank that it has not received
	// receives holds the posted receives whose messages have not been sent yet.
	receives []vef.OpenPost
	regions  []int // those that the rank is in, the innermost last
}

type inbound struct {
	id             int64
	posted, probed bool
}

// Write returns a random trace in which the ranks, at least two, make about calls calls in all. The
// caller must close the writer.
func Write(random *rand.Rand, ranks, calls int) (*vef.Writer, error) {
	out, err := vef.NewWriter(ranks)
	if err != nil {
		return nil, err
	}
	out.SetLibrary(vef.MPI)
	p := &program{random: random, out: out, ranks: make([]rank, ranks)}
	p.marks = rand.New(rand.NewPCG(uint64(ranks), uint64(calls)))
	for task := range p.ranks {
		p.ranks[task].next.Task = task
	}
	for range calls {
		p.call(&p.ranks[random.IntN(ranks)])
	}
	p.enterAbsent()
	for task := range p.ranks {
		r := &p.ranks[task]
		for len(r.inbound) > random.IntN(8)/7 { // now and then a message is never received
			p.receive(r)
		}
		for len(r.sends) > 0 {
			p.complete(r)
		}
		p.writeMarker(r)
	}
	return out, p.err
}

func (p *program) call(r *rank) {
	r.next.TimePS += int64(p.random.IntN(2) * p.random.IntN(20_000) * 1000)
	for p.marks.IntN(3) == 0 {
		p.mark(r)
	}
	switch choice := p.random.IntN(100); {
	case choice < 35:
		p.send(r)
	case choice < 45:
		post, err := p.out.AddOpenPost(r.next.Task, r.next.TimePS)
		r.receives, r.hasEvent, p.err = append(r.receives, post), true, cmp.Or(p.err, err)
	case choice < 52 && len(r.inbound) > 0:
		p.postOrProbe(r, choice < 48)
	case choice < 82 && len(r.inbound) > 0:
		p.receive(r)
	case choice < 97 && len(r.sends) > 0:
		p.complete(r)
	case choice >= 99:
		p.collective()
	}
}

// mark has a rank enter or leave a region, and then perhaps compute some more.
func (p *program) mark(r *rank) {
	const maxDepth = 3
	m, depth := vef.Mark{Region: vef.NoRegion, OffsetPS: r.next.TimePS}, len(r.regions)
	if depth > 0 {
		m.Region = r.regions[depth-1]
	}
	m.Enter = depth == 0 || depth < maxDepth && p.marks.IntN(2) == 0
	if m.Enter {
		region, err := p.out.AddRegion(string(rune('a'+p.marks.IntN(2))), m.Region)
		m.Region, r.regions, p.err = region, append(r.regions, region), cmp.Or(p.err, err)
	} else {
		r.regions = r.regions[:depth-1]
	}
	r.hasEvent, p.err = true, cmp.Or(p.err, p.out.AddMark(r.next.Task, m))
	r.next.TimePS += int64(p.marks.IntN(2) * p.marks.IntN(2_000) * 1000)
}

func (p *program) send(r *rank) {
	dst, bytes := p.random.IntN(len(p.ranks)), sizes[p.random.IntN(len(sizes))]
	if dst == r.next.Task && bytes == 0 {
		return
	}
	modes := [...]vef.SendMode{vef.Standard, vef.Standard, vef.Standard, vef.Synchronous, vef.Buffered, vef.Ready}
	mode := modes[p.random.IntN(len(modes))]
	if p.random.IntN(2) == 0 {
		mode |= vef.Nonblocking
		r.sends = append(r.sends, p.messages)
	}
	to := &p.ranks[dst]
	to.inbound = append(to.inbound, inbound{id: p.messages, posted: len(to.receives) > 0})
	if len(to.receives) > 0 {
		p.out.MatchPost(to.receives[0], p.messages)
		to.receives = to.receives[1:]
	}
	r.next.Mode = mode
	p.writeMessage(r, dst, bytes)
}

func (p *program) postOrProbe(r *rank, posts bool) {
	m := &r.inbound[p.random.IntN(len(r.inbound))]
	switch {
	case m.posted:
	case posts:
		m.posted = true
		p.addEvent(r, vef.Post, m.id)
	case !m.probed:
		m.probed = true
		p.await(r, m.id)
		r.next.Probe = true
	}
}

func (p *program) receive(r *rank) {
	i := p.random.IntN(min(len(r.inbound), 3))
	if m := r.inbound[i]; m.probed {
		p.addEvent(r, vef.ReceiveProbed, m.id)
	} else {
		p.await(r, m.id)
	}
	r.inbound = slices.Delete(r.inbound, i, i+1)
}

func (p *program) complete(r *rank) {
	i := p.random.IntN(len(r.sends))
	p.addEvent(r, vef.Complete, r.sends[i])
	r.sends = slices.Delete(r.sends, i, i+1)
}

// collective has all ranks enter a random collective. Some ranks may enter a broadcast later.
func (p *program) collective() {
	p.enterAbsent()
	op, root := vef.Op(p.random.IntN(int(vef.Alltoall)+1)), p.random.IntN(len(p.ranks))
	bytes := sizes[1+p.random.IntN(len(sizes)-2)]
	all := bytes * int64(len(p.ranks))
	for task := range p.ranks {
		line := vef.Record{Collective: true, ID: p.collectives, Op: op, Task: task}
		switch isRoot := task == root; {
		case op == vef.Barrier:
		case op == vef.Allreduce:
			line.Bytes, line.RecvBytes = bytes, bytes
		case op == vef.Allgather, op == vef.Gather && isRoot:
			line.Bytes, line.RecvBytes = bytes, all
		case op == vef.Scatter && isRoot:
			line.Bytes, line.RecvBytes = all, bytes
		case op == vef.Scatter, op == vef.Broadcast && !isRoot, op == vef.Reduce && isRoot:
			line.RecvBytes = bytes
		default:
			line.Bytes = bytes
		}
		if op == vef.Broadcast && task != root && p.random.IntN(3) == 0 {
			p.absent = append(p.absent, line)
		} else {
			p.write(&p.ranks[task], line)
		}
	}
	p.collectives++
}

func (p *program) enterAbsent() {
	for _, line := range p.absent {
		p.write(&p.ranks[line.Task], line)
	}
	p.absent = nil
}

func (p *program) addEvent(r *rank, kind vef.EventKind, id int64) {
	r.hasEvent = true
	p.err = cmp.Or(p.err, p.out.AddEvent(r.next.Task, vef.Event{Kind: kind, ID: id, OffsetPS: r.next.TimePS}))
}

// await makes a message the dependency of a rank's next record. What precedes the wait goes into a marker.
func (p *program) await(r *rank, id int64) {
	if r.next.Dep == vef.AfterReceive || r.next.TimePS > 0 || r.hasEvent {
		p.writeMarker(r)
	}
	r.next.Dep, r.next.DepID = vef.AfterReceive, id
}

func (p *program) writeMarker(r *rank) { p.writeMessage(r, r.next.Task, 0) }

func (p *program) writeMessage(r *rank, dst int, bytes int64) {
	p.write(r, vef.Record{ID: p.messages, Dst: dst, Bytes: bytes, Mode: r.next.Mode})
	p.messages++
}

func (p *program) write(r *rank, record vef.Record) {
	record.Task, record.TimePS, record.Probe = r.next.Task, r.next.TimePS, r.next.Probe
	record.Dep, record.DepID = r.next.Dep, r.next.DepID
	p.err = cmp.Or(p.err, p.out.Write(record))
	r.next, r.hasEvent = vef.Record{Task: record.Task, Dep: vef.AfterSend, DepID: record.ID}, false
	if record.Collective {
		r.next.Dep = vef.AfterCollective
	}
}
