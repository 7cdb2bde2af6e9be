package traffic

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
	"github.com/vefkit/vefkit/workloads/internal/sizes"
)

// shuffle makes coflows, in which each mapper sends to each reducer. In a closed loop, each driver starts one coflow
// after another. Given a load, coflows start in an open loop.
type shuffle struct {
	env               *Env
	mappers, reducers int
	sizes             *sizes.Distribution

	coflows, drivers    int
	mapTime, reduceTime delay
	pace                unit.Time

	open openLoop
}

func (g *shuffle) Declare(e *Env) {
	g.env = e
	e.Count(&g.mappers, "mappers", "(half the hosts)", 1, MaxHosts, "the senders of a coflow, drawn anew each time")
	e.Count(&g.reducers, "reducers", "(half the hosts)", 1, MaxHosts,
		"its receivers; they are mappers too only if there are too few hosts")
	e.declareSizes(&g.sizes, "1MB", "what each mapper sends to each reducer", "size", "sizes")
	e.Count(&g.coflows, "coflows", "4", 1, param.MaxCount, "the coflows that each driver runs, one after another")
	e.Count(&g.drivers, "drivers", "1", 1, MaxHosts, "the hosts, from the first, that run coflows at the same time")
	g.mapTime.declare(e, "map-time", "0", "a mapper's computation before it sends")
	g.reduceTime.declare(e, "reduce-time", "0", "a reducer's computation after it has received")
	g.open.declare(e, "", "start coflows in open loop instead, with this share of all hosts' links")
	e.declareLatency()
	e.declareTables()
}

func (g *shuffle) Prepare() (plan Plan, err error) {
	e := g.env
	g.mappers, g.reducers = cmp.Or(g.mappers, e.Hosts/2), cmp.Or(g.reducers, e.Hosts/2)
	if err := cmp.Or(e.needTwoHosts(), g.open.check(e),
		e.RefuseUnless(g.open.load == 0, "without {load}", "coflows", "drivers", "map-time", "reduce-time", "latency"),
	); err != nil {
		return plan, err
	}
	if most := max(g.mappers, g.reducers, g.drivers); most > e.Hosts {
		return plan, e.Errorf("{mappers}, {reducers} and {drivers} need up to %d hosts, but there are %d: "+
			"lower them, or raise {hosts}", most, e.Hosts)
	}
	flows := g.mappers*g.reducers - max(g.mappers+g.reducers-e.Hosts, 0) // a host keeps its own part
	shape := wording.Count(g.mappers, "mapper", "mappers") + " and " + wording.Count(g.reducers, "reducer", "reducers")
	if g.open.load > 0 {
		plan, err = g.open.plan(e, e.Hosts, g.sizes, flows)
		plan.About = fmt.Sprintf("open loop, coflows of %s, %s arrivals", shape, g.open.arrivals.process)
		return plan, err
	}
	perLink := max(float64(max(g.mappers, g.reducers)), float64(g.drivers)*float64(flows)/float64(e.Hosts))
	network := e.transferPS(perLink*g.sizes.Mean) + float64(3*e.latency)
	round := network + g.mapTime.longest(g.mappers) + g.reduceTime.longest(g.reducers)
	g.pace, err = e.fitRounds(&g.coflows, "coflows", round, 1)
	return Plan{
		About: fmt.Sprintf("closed loop, %s with %s each, of %s",
			wording.Count(g.drivers, "driver", "drivers"), wording.Count(g.coflows, "coflow", "coflows"), shape),
		Records: 2 * float64(g.coflows) * float64(g.drivers) * float64(flows), Sizes: g.sizes,
	}, err
}

// sampleSides draws senders and receivers that overlap as little as they can.
func sampleSides(hosts hostSampler, senders, receivers int) (from, to []int) {
	dealt := hosts.sample(min(senders+receivers, len(hosts.hosts)))
	return dealt[:senders], dealt[len(dealt)-receivers:]
}

// burst has, at each arrival, every one of some senders send to every one of some receivers.
func burst(s *script.Script, open *openLoop, hostCount, senders, receivers int, d *sizes.Distribution) {
	hosts, sizes := newHostSampler(s.Random("hosts"), hostCount), s.Random("sizes")
	for _, at := range open.events(s, 1) {
		s.NewGroup(1)
		from, to := sampleSides(hosts, senders, receivers)
		for i := 0; i < len(from) && s.Advance(at); i++ {
			for k := range to {
				if dst := to[(i+k)%len(to)]; dst != from[i] {
					s.Inject(from[i], dst, d.Sample(sizes))
				}
			}
		}
	}
}

func (g *shuffle) Run(s *script.Script) {
	if g.open.load > 0 {
		burst(s, &g.open, g.env.Hosts, g.mappers, g.reducers, g.sizes)
		return
	}
	c := coflow{
		shuffle: g, script: s, hosts: newHostSampler(s.Random("hosts"), g.env.Hosts),
		sizeStream: s.Random("sizes"), times: s.Random("times"),
		workers: make([]script.Strand, g.env.Hosts), sent: make([]sentFlows, g.mappers),
	}
	drivers := make([]script.Strand, g.drivers)
	for round := range g.coflows {
		for host := range drivers {
			drivers[host].Place = script.Place{Host: host, Chain: int64(host)}
			if !c.run(&drivers[host], g.pace.Times(int64(round))) {
				return
			}
		}
	}
}

// A coflow is the closed loop's state, which it reuses for each coflow.
type coflow struct {
	*shuffle
	script            *script.Script
	hosts             hostSampler
	sizeStream, times *rand.Rand
	workers           []script.Strand // by host
	sent              []sentFlows     // by mapper
}

// sentFlows finds a mapper's flows again, without a list that would grow with the
// square of the hosts: it takes the reducers in turn, and its ids are consecutive.
type sentFlows struct {
	first   int64 // id
	ownTurn int   // the turn that it skips as its own; the number of reducers if it is not a reducer
}

// run has a driver start the mappers and wait for the reducers, by empty messages
// that are not in the coflow's group. It reports whether to go on.
func (c *coflow) run(driver *script.Strand, at unit.Time) bool {
	s := c.script
	mappers, reducers := sampleSides(c.hosts, c.mappers, c.reducers)
	worker := func(host int) *script.Strand {
		if host == driver.Host {
			return driver
		}
		c.workers[host].Place = script.Place{Host: host, Chain: driver.Chain}
		return &c.workers[host]
	}
	if !s.Advance(at) {
		return false
	}
	for _, host := range mappers {
		if w := worker(host); w != driver {
			s.Await(w, s.Send(driver, w.Place, 0))
		}
	}
	s.NewGroup(1)
	for i, host := range mappers {
		if !s.Advance(at) {
			return false
		}
		worker(host).Compute(c.mapTime.draw(c.times))
		c.sent[i] = sentFlows{s.NextID(), len(reducers)}
		for turn := range reducers {
			if to := reducers[(i+turn)%len(reducers)]; to == host {
				c.sent[i].ownTurn = turn
			} else {
				s.Send(worker(host), script.Place{Host: to, Chain: driver.Chain}, c.sizes.Sample(c.sizeStream))
			}
		}
	}
	s.InGroup(0)
	var done []int64
	for i, host := range reducers {
		w := worker(host)
		if s.Failed() {
			return false
		}
		for mapper, flows := range c.sent {
			if turn := (i + len(reducers) - mapper%len(reducers)) % len(reducers); turn < flows.ownTurn {
				s.Await(w, flows.first+int64(turn))
			} else if turn > flows.ownTurn {
				s.Await(w, flows.first+int64(turn-1))
			}
		}
		w.Compute(c.reduceTime.draw(c.times))
		if w != driver {
			done = append(done, s.Send(w, driver.Place, 0))
		}
	}
	for _, id := range done {
		s.Await(driver, id)
	}
	s.Flush(driver)
	return true
}
