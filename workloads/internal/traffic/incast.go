package traffic

import (
	"cmp"
	"fmt"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
	"github.com/vefkit/vefkit/workloads/internal/sizes"
)

// incast has many hosts send to one at once: as replies to its query in a closed loop, or, given a load, as
// unrequested bursts in an open loop.
type incast struct {
	env            *Env
	fanIn          int
	reply, request *sizes.Distribution

	queries, aggregators int
	service, think       delay
	pace                 unit.Time

	open openLoop
}

func (g *incast) Declare(e *Env) {
	g.env = e
	e.Count(&g.fanIn, "fan-in", "(all other hosts)", 1, MaxHosts, "the hosts, drawn anew each time, that send to one")
	e.declareSizes(&g.reply, "64KiB", "what each of them sends", "size", "sizes", "reply-size")
	e.Count(&g.queries, "queries", "10", 1, param.MaxCount, "the queries that each aggregator makes, one after another")
	e.Count(&g.aggregators, "aggregators", "1", 1, MaxHosts, "the hosts, from the first, that make queries")
	e.declareSizes(&g.request, "64", "a query's request to each worker", "request-size")
	g.service.declare(e, "service-time", "0", "from a request's arrival to the reply")
	g.think.declare(e, "think-time", "0", "from the last reply's arrival to the next query")
	g.open.declare(e, "", "make bursts in open loop instead of queries, with this share of all hosts' links")
	e.declareLatency()
	e.declareTables()
}

func (g *incast) Prepare() (plan Plan, err error) {
	e := g.env
	g.fanIn = cmp.Or(g.fanIn, e.Hosts-1)
	if err := cmp.Or(e.needTwoHosts(), g.open.check(e),
		e.RefuseUnless(g.open.load == 0, "without {load}",
			"queries", "aggregators", "request-size", "service-time", "think-time", "latency"),
	); err != nil {
		return plan, err
	}
	switch {
	case g.fanIn >= e.Hosts:
		return plan, e.Errorf("{fan-in} is %d, but the receiver has only %d other hosts: lower it, or raise {hosts}",
			g.fanIn, e.Hosts-1)
	case g.aggregators > e.Hosts:
		return plan, e.Errorf("{aggregators} is %d, but there are only %d hosts: lower it, or raise {hosts}",
			g.aggregators, e.Hosts)
	case g.open.load > 0:
		plan, err = g.open.plan(e, e.Hosts, g.reply, g.fanIn)
		plan.About = fmt.Sprintf("open loop, %d:1 bursts, %s arrivals", g.fanIn, g.open.arrivals.process)
		return plan, err
	}
	replies := e.transferPS(float64(g.fanIn) * max(g.reply.Mean, g.request.Mean))
	round := replies + g.service.longest(g.fanIn) + float64(2*e.latency+g.think.mean)
	g.pace, err = e.fitRounds(&g.queries, "queries", round, 1)
	return Plan{
		About: fmt.Sprintf("closed loop, %s with %s each, to %s",
			wording.Count(g.aggregators, "aggregator", "aggregators"),
			wording.Count(g.queries, "query", "queries"), wording.Count(g.fanIn, "worker", "workers")),
		Records: 3 * float64(g.queries) * float64(g.aggregators) * float64(g.fanIn), Sizes: g.reply,
	}, err
}

func (g *incast) Run(s *script.Script) {
	if g.open.load > 0 {
		burst(s, &g.open, g.env.Hosts, g.fanIn, 1, g.reply)
		return
	}
	workers, sizes, times := newHostSampler(s.Random("hosts"), g.env.Hosts-1), s.Random("sizes"), s.Random("times")
	aggregators, replies := make([]script.Strand, g.aggregators), make([]int64, g.fanIn)
	for query := range g.queries {
		for host := range aggregators {
			if !s.Advance(g.pace.Times(int64(query))) {
				return
			}
			a := &aggregators[host]
			a.Host = host
			if query > 0 {
				a.Compute(g.think.draw(times))
			}
			s.NewGroup(1)
			for i, other := range workers.sample(g.fanIn) {
				worker := script.At(skipping(host, other), 0)
				if g.aggregators > 1 { // a worker serves each aggregator in its own chain, and may be an aggregator
					worker.Chain = int64(1 + host)
				}
				s.Await(&worker, s.Send(a, worker.Place, g.request.Sample(sizes)))
				worker.Compute(g.service.draw(times))
				replies[i] = s.Send(&worker, a.Place, g.reply.Sample(sizes))
			}
			for _, id := range replies {
				s.Await(a, id)
			}
			s.Flush(a)
		}
	}
}
