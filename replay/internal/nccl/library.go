package nccl

import (
	"cmp"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/choice"
)

// A Library holds NCCL's settings for one job on one fabric. It does not change, so all threads may share it.
type Library struct {
	settings   config.NCCL
	algorithms []algorithm // among which an allreduce chooses
	protocols  []*protocol
	charges    bool // steps have their costs

	graph      *topology.Graph
	serverGPUs int
	scaleUp    config.ScaleUp
	intraRate  unit.Rate // between two ranks on one host
}

// New returns the library for a fabric and its resolved configuration. It returns an error for a name that is not
// implemented.
func New(c *config.Config, graph *topology.Graph) (*Library, error) {
	l := &Library{
		settings: c.NCCL, graph: graph, serverGPUs: c.Server.GPUs, scaleUp: c.ScaleUp,
		intraRate: cmp.Or(c.Host.IntraRate, config.BareIntraRate),
	}
	var err error
	l.algorithms, err = choice.Lookup(algorithms, "nccl.algorithm", cmp.Or(c.NCCL.Algorithm, "auto"))
	if err != nil {
		return nil, err
	}
	l.protocols, err = choice.Lookup(protocols, "nccl.protocol", cmp.Or(c.NCCL.Protocol, "auto"))
	if err != nil {
		return nil, err
	}
	l.charges, err = c.Host.ChargesLibraries()
	return l, err
}

// A Way says how a message travels, and what NCCL's software adds to its time.
type Way struct {
	connection uint32
	via        int16 // see netmodel.Message.Via
	adapter    uint8 // see netmodel.Message.Adapter
	step       unit.Time
	launch     unit.Time // no message of a kernel starts its step sooner after the kernel's start
}

// Apply gives a message its way. sinceStart is the time since the launch of the kernel that sends it.
func (w *Way) Apply(m *netmodel.Message, sinceStart unit.Time) {
	m.Channel, m.Via, m.Adapter = w.connection, w.via, cmp.Or(m.Adapter, w.adapter)
	m.LatencyPS = int32(min(w.step+max(w.launch-sinceStart, 0), math.MaxInt32))
}

// lowLatencySend is the largest send that takes the LL protocol.
const lowLatencySend = 16 * kib

// SendWay returns the way of an ncclSend between two ranks.
func (c *Communicator) SendWay(src, dst int, bytes int64) Way {
	p := c.protocols[len(c.protocols)-1]
	if bytes <= lowLatencySend {
		p = c.protocols[0]
	}
	return c.way(c.hosts[src], c.hosts[dst], c.relayTowards(src, dst), p.ring)
}

// relayTowards returns the host from whose adapter one rank reaches another under PXN: that of its own server on the
// other's rail, if the communicator has a rank there, and else its own.
func (c *Communicator) relayTowards(src, dst int) int {
	own := c.hosts[src]
	relay := own - own%c.serverGPUs + c.hosts[dst]%c.serverGPUs
	byHost := func(rank, host int) int { return c.hosts[rank] - host }
	if _, isMember := slices.BinarySearchFunc(c.domains[c.domainOf[src]], relay, byHost); isMember {
		return relay
	}
	return own
}

// way returns the way between two hosts, which leaves the domain from the adapter of the host relay if PXN is on.
func (l *Library) way(src, dst, relay int, costs stepCosts) Way {
	w := Way{step: costs.scaleUp, launch: costs.launch}
	if !l.shareDomain(src, dst) {
		w.step = costs.network
		if l.settings.PXN && relay != src {
			w.via = int16(relay%l.scaleUp.GPUs + 1)
		}
	}
	if !l.charges {
		w.step, w.launch = 0, 0
	}
	return w
}

func (l *Library) shareDomain(a, b int) bool { return a/l.scaleUp.GPUs == b/l.scaleUp.GPUs }
