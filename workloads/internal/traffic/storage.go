package traffic

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/workloads/internal/script"
	"github.com/vefkit/vefkit/workloads/internal/sizes"
)

// storage has clients read a block from one server, or write it to several.
type storage struct {
	clients
	block       *sizes.Distribution
	control     unit.Size
	writeShare  float64
	replicas    int
	replication string
}

// The series of groups.
const (
	reads  = 1
	writes = 2
)

func (g *storage) Declare(e *Env) {
	g.declare(e, "50us")
	e.declareSizes(&g.block, "storage", "the blocks' sizes", "sizes", "size")
	e.Share(&g.writeShare, "write-share", "0.3", "the requests that are writes")
	e.Count(&g.replicas, "replicas", "3", 1, 64, "the servers that a write goes to")
	e.Choice(&g.replication, "replication", "primary",
		"whether the first server sends a write to all the others, or each to the next", "primary", "chain")
	e.Size(&g.control, "control-size", "64", "a read's request, or an acknowledgement")
	e.declareLatency()
	e.declareTables()
}

func (g *storage) Prepare() (Plan, error) {
	w, n := g.writeShare, float64(g.replicas)
	m := meanRequest{
		messages: 2 + w*2*(n-1), hops: 2 + w*2*min(n-1, 1),
		service: (1-w)*g.service.longest(1) + w*g.service.longest(g.replicas),
		bytes:   g.block.Mean * max(w, 1-w), served: g.block.Mean * max(w*n, 1-w+w*(n-1)),
	}
	if g.replication == "chain" {
		m.messages, m.hops, m.service = 2+w*(n-1), 2+w*(n-1), (1+w*(n-1))*g.service.longest(1)
	}
	plan, err := g.prepare(m)
	if others := min(g.serving.len(), g.env.Hosts-1); err == nil && w > 0 && g.replicas > others {
		err = g.env.Errorf("{replicas} is %d, but a client has only %d servers: "+
			"lower it, or raise {servers} or {hosts}", g.replicas, others)
	}
	plan.Sizes = g.block
	return plan, err
}

func (g *storage) Run(s *script.Script) {
	kinds, others := s.Random("kinds"), popularity{random: s.Random("replicas")}
	var replicas []int
	g.run(s, func(r *request) int64 {
		replicas = append(replicas[:0], r.server())
		bytes := g.block.Sample(r.sizes)
		if kinds.Float64() >= g.writeShare {
			s.NewGroup(reads)
			server := r.ask(r.client, replicas[0], int64(g.control))
			return r.answer(&server, r.client.Place, bytes)
		}
		for len(replicas) < g.replicas {
			if host := others.draw(r.serving, r.notSelf()); !slices.Contains(replicas, host) {
				replicas = append(replicas, host)
			}
		}
		s.NewGroup(writes)
		if g.replication == "chain" {
			return g.writeAlongChain(r, replicas, bytes)
		}
		return g.writeThroughPrimary(r, replicas, bytes)
	})
}

// writeThroughPrimary has the first replica pass the block on at once, and answer
// when it has stored it and the others have acknowledged.
func (g *storage) writeThroughPrimary(r *request, replicas []int, bytes int64) int64 {
	primary := r.ask(r.client, replicas[0], bytes)
	var acks []int64
	for _, host := range replicas[1:] {
		backup := r.ask(&primary, host, bytes)
		acks = append(acks, r.answer(&backup, primary.Place, int64(g.control)))
	}
	primary.Compute(r.service.draw(r.times))
	for _, id := range acks {
		r.script.Await(&primary, id)
	}
	return r.script.Send(&primary, r.client.Place, int64(g.control))
}

// writeAlongChain has each replica store the block and then pass it on. The last answers.
func (g *storage) writeAlongChain(r *request, replicas []int, bytes int64) int64 {
	server := r.ask(r.client, replicas[0], bytes)
	for _, host := range replicas[1:] {
		server.Compute(r.service.draw(r.times))
		server = r.ask(&server, host, bytes)
	}
	return r.answer(&server, r.client.Place, int64(g.control))
}
