package traffic

import (
	"github.com/vefkit/vefkit/workloads/internal/script"
	"github.com/vefkit/vefkit/workloads/internal/sizes"
)

// rpc has clients send a request and get a reply.
type rpc struct {
	clients
	request, reply *sizes.Distribution
}

func (g *rpc) Declare(e *Env) {
	g.declare(e, "10us")
	e.declareSizes(&g.request, "256", "a request", "request-size")
	e.declareSizes(&g.reply, "4KiB", "a reply", "reply-size", "size", "sizes")
	e.declareLatency()
	e.declareTables()
}

func (g *rpc) Prepare() (Plan, error) {
	larger := max(g.request.Mean, g.reply.Mean)
	m := meanRequest{messages: 2, hops: 2, service: g.service.longest(1), bytes: larger, served: larger}
	plan, err := g.prepare(m)
	plan.Sizes = g.reply
	return plan, err
}

func (g *rpc) Run(s *script.Script) {
	g.run(s, func(r *request) int64 {
		s.NewGroup(1)
		server := r.ask(r.client, r.server(), g.request.Sample(r.sizes))
		return r.answer(&server, r.client.Place, g.reply.Sample(r.sizes))
	})
}
