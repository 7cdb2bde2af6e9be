package analysis

import (
	"context"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

const ms = unit.Millisecond

// A program writes an MPI trace from its ranks' calls.
type program struct {
	out                   *vef.Writer
	ranks                 []programRank
	world                 int
	messages, collectives int64
}

type programRank struct {
	next   vef.Record // with its dependency and its computation so far
	region int
	around []int
}

func newProgram(t *testing.T, ranks int) *program {
	p := &program{out: must(vef.NewWriter(ranks)), ranks: make([]programRank, ranks)}
	t.Cleanup(func() { p.out.Close() })
	p.out.SetLibrary(vef.MPI)
	var all []int
	for rank := range p.ranks {
		p.ranks[rank], all = programRank{next: vef.Record{Task: rank}, region: vef.NoRegion}, append(all, rank)
	}
	p.world = must(p.out.AddCommunicator(all))
	return p
}

func (p *program) compute(rank int, time unit.Time) { p.ranks[rank].next.TimePS += int64(time) }

// computeAll has each rank compute for the usual time, and the slow one for its own.
func (p *program) computeAll(usual unit.Time, slowRank int, slow unit.Time) {
	for rank := range p.ranks {
		p.compute(rank, usual)
	}
	p.compute(slowRank, slow-usual)
}

func (p *program) send(rank, to int, bytes int64) (id int64) {
	r := &p.ranks[rank].next
	id, r.ID, r.Dst, r.Bytes = p.messages, p.messages, to, bytes
	must(0, p.out.Write(*r))
	p.messages, *r = id+1, vef.Record{Task: rank, Dep: vef.AfterSend, DepID: id}
	return id
}

func (p *program) receive(rank int, id int64) {
	p.send(rank, rank, 0)
	p.ranks[rank].next.Dep, p.ranks[rank].next.DepID = vef.AfterReceive, id
}

func (p *program) barrier() {
	for rank := range p.ranks {
		r := &p.ranks[rank].next
		r.Collective, r.Op, r.Comm, r.ID = true, vef.Barrier, p.world, p.collectives
		must(0, p.out.Write(*r))
		*r = vef.Record{Task: rank, Dep: vef.AfterCollective, DepID: p.collectives}
	}
	p.collectives++
}

// ring has each rank send to the next, and receive from the one before.
func (p *program) ring(bytes int64) {
	var ids []int64
	for rank := range p.ranks {
		ids = append(ids, p.send(rank, (rank+1)%len(p.ranks), bytes))
	}
	for rank, id := range ids {
		p.receive((rank+1)%len(p.ranks), id)
	}
}

// in has all ranks do the body in a region.
func (p *program) in(name string, body func()) {
	for rank := range p.ranks {
		r := &p.ranks[rank]
		r.around, r.region = append(r.around, r.region), must(p.out.AddRegion(name, r.region))
		must(0, p.out.AddMark(rank, vef.Mark{Region: r.region, Enter: true, OffsetPS: r.next.TimePS}))
	}
	body()
	for rank := range p.ranks {
		r := &p.ranks[rank]
		must(0, p.out.AddMark(rank, vef.Mark{Region: r.region, OffsetPS: r.next.TimePS}))
		r.around, r.region = r.around[:len(r.around)-1], r.around[len(r.around)-1]
	}
}

func (p *program) text() string {
	for rank := range p.ranks {
		p.send(rank, rank, 0)
	}
	var text strings.Builder
	must(0, p.out.Encode(context.Background(), &text))
	return text.String()
}
