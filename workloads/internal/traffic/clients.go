package traffic

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
)

// clients is the closed loop of rpc and storage. Each client has some slots, and
// each slot makes one request after another.
type clients struct {
	env                            *Env
	servers, outstanding, requests int
	service, think                 delay
	skew                           float64

	count   int       // of clients, who are the first hosts
	serving intRange  // the last hosts
	pace    unit.Time // the estimated time of one round, which orders the records in the file
}

func (c *clients) declare(e *Env, serviceTime string) {
	c.env = e
	e.Count(&c.servers, "servers", "(every host is both)", 1, MaxHosts,
		"the hosts, from the last, that serve; the others are clients")
	e.Count(&c.outstanding, "outstanding", "4", 1, 1<<16, "the most requests that a client has unanswered")
	e.Count(&c.requests, "requests", "100", 1, param.MaxCount, "the requests that each client makes")
	c.service.declare(e, "service-time", serviceTime, "what a server spends on a request; requests do not queue for it")
	c.think.declare(e, "think-time", "0", "from an answer to the request that takes its place")
	declareSkew(e, &c.skew, "servers")
}

// A meanRequest describes the average request, for fitting the loop into a duration.
type meanRequest struct {
	messages float64 // in all
	hops     float64 // messages that follow one another
	service  float64 // picoseconds of service time along those hops
	bytes    float64 // in the larger direction at the client
	served   float64 // bytes in the larger direction at the servers
}

func (c *clients) prepare(m meanRequest) (plan Plan, err error) {
	e := c.env
	if err := e.needTwoHosts(); err != nil {
		return plan, err
	}
	if c.servers >= e.Hosts {
		return plan, e.Errorf("{servers} is %d, which leaves none of the %d hosts a client: "+
			"lower it, or leave it out to make every host both", c.servers, e.Hosts)
	}
	c.count, c.serving = e.Hosts-c.servers, intRange{e.Hosts - cmp.Or(c.servers, e.Hosts), e.Hosts}
	alone := m.hops*float64(e.latency) + e.transferPS(m.served) + m.service + float64(c.think.mean)
	shared := float64(c.outstanding) * e.transferPS(max(m.bytes, m.served*float64(c.count)/float64(c.serving.len())))
	c.pace, err = e.fitRounds(&c.requests, "requests", max(alone, shared), c.outstanding)
	c.outstanding = min(c.outstanding, c.requests)
	if slots := c.count * c.outstanding; slots > maxSlots {
		return plan, e.Errorf("%d requests would be unanswered at once, and the limit is %d: "+
			"lower {outstanding} or {hosts}", slots, maxSlots)
	}
	return Plan{
		About: fmt.Sprintf("closed loop, %s with %s each, %d at a time, to %s",
			wording.Count(c.count, "client", "clients"), wording.Count(c.requests, "request", "requests"),
			c.outstanding, wording.Count(c.serving.len(), "server", "servers")),
		Records: float64(c.count) * float64(c.requests) * m.messages,
	}, err
}

const maxSlots = 1 << 24

// A request is one slot's turn.
type request struct {
	*clients
	script       *script.Script
	client       *script.Strand
	chain        int64 // in which servers work for this slot
	popular      popularity
	sizes, times *rand.Rand
}

// run calls exchange for every request. exchange sends the request, and returns the id of the answer.
func (c *clients) run(s *script.Script, exchange func(*request) int64) {
	r := &request{
		clients: c, script: s, popular: newPopularity(s, c.env.Hosts, c.skew),
		sizes: s.Random("sizes"), times: s.Random("times"),
	}
	slots := make([]script.Strand, c.count*c.outstanding)
	for n := range c.requests {
		for host := range c.count {
			if !s.Advance(c.pace.Times(int64(n / c.outstanding))) {
				return
			}
			slot := host*c.outstanding + n%c.outstanding
			r.client, r.chain = &slots[slot], int64(c.outstanding+slot)
			r.client.Place = (script.Place{Host: host, Chain: int64(n % c.outstanding)})
			if n >= c.outstanding {
				r.client.Compute(c.think.draw(r.times))
			}
			s.Await(r.client, exchange(r))
			if n+c.outstanding >= c.requests {
				s.Flush(r.client)
			}
		}
	}
}

// notSelf returns the servers that the client may not ask.
func (r *request) notSelf() intRange {
	if r.servers > 0 {
		return intRange{r.serving.end, r.serving.end}
	}
	return oneHost(r.client.Host)
}

// server draws a server by popularity.
func (r *request) server() int { return r.popular.draw(r.serving, r.notSelf()) }

// ask sends a message to a server, and returns the strand that has received it there.
func (r *request) ask(from *script.Strand, server int, bytes int64) script.Strand {
	to := script.At(server, r.chain)
	r.script.Await(&to, r.script.Send(from, to.Place, bytes))
	return to
}

// answer has a server spend its service time and reply.
func (r *request) answer(server *script.Strand, to script.Place, bytes int64) int64 {
	server.Compute(r.service.draw(r.times))
	return r.script.Send(server, to, bytes)
}
