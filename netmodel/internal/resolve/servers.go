package resolve

import (
	"cmp"
	"fmt"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/internal/shape"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// What scale_up.rate and scale_up.latency are by default. The rate is the payload that rings reach on the NVLink of an
// H100, whose wire has 450 GB/s each way. The latency is assumed.
const (
	usualScaleUpRate    unit.Rate = 370e9 * 8
	usualScaleUpLatency           = 500 * unit.Nanosecond
)

// needFor returns what the topology is sized for, if the jobs take so many hosts.
func (c *Config) needFor(hosts int) (shape.Need, error) {
	server := cmp.Or(c.Server.GPUs, c.chosen.kind.ServerGPUs, 1)
	need := shape.Need{Hosts: hosts, Domain: cmp.Or(c.ScaleUp.GPUs, server), Server: server}
	if need.Domain%server != 0 {
		return need, fmt.Errorf("scale_up.gpus is %d, but a domain is made of whole servers: give a multiple of "+
			"server.gpus, which is %d", need.Domain, server)
	}
	return need, nil
}

// deriveServers fills in the keys of the servers and their scale-up network.
func (c *Config) deriveServers(g *topology.Graph) error {
	if err := c.takeServersOfFile(g); err != nil {
		return err
	}
	need, err := c.needFor(g.Hosts())
	if err != nil {
		return err
	}
	c.Server.GPUs, c.ScaleUp.GPUs = need.Server, need.Domain
	if g.Hosts()%need.Server != 0 {
		return fmt.Errorf("the fabric has %d hosts, which are no whole number of servers with server.gpus=%d: "+
			"give the topology a multiple of %[2]d hosts, or set server.gpus to a divisor of %[1]d, such as 1",
			g.Hosts(), need.Server)
	}
	if c.ScaleUp.GPUs > 1 {
		schema.Derive(&c.ScaleUp.Rate, usualScaleUpRate)
		schema.Derive(&c.ScaleUp.Latency, usualScaleUpLatency)
	}
	return nil
}

// takeServersOfFile fills in the keys that are auto from the topology's file, if that describes servers.
func (c *Config) takeServersOfFile(g *topology.Graph) error {
	file := g.Servers()
	if file.GPUs == 0 {
		return nil
	}
	schema.Derive(&c.Server.GPUs, file.GPUs)
	c.warn(c.Server.GPUs != file.GPUs,
		"server.gpus is %d, but the servers in %s have %d GPUs: set it to auto for those",
		c.Server.GPUs, c.Topology.Path, file.GPUs)
	if file.DomainGPUs%c.Server.GPUs == 0 {
		schema.Derive(&c.ScaleUp.GPUs, file.DomainGPUs)
	}
	schema.Derive(&c.ScaleUp.Rate, file.Rate)
	schema.Derive(&c.ScaleUp.Latency, file.Latency)
	if c.ScaleUp.Rate < schema.MinRate || c.ScaleUp.Latency > schema.MaxDelay {
		return fmt.Errorf("%s has NVLinks under %v, or two that take over %v: correct it",
			c.Topology.Path, schema.MinRate, schema.MaxDelay)
	}
	return nil
}

// HasWholeRails reports whether each host reaches all those of its rail, in a fabric that does not join the rails.
func (c *Config) HasWholeRails() bool {
	return c.chosen.kind.HasSeparateRails && c.Routes.Graph().FailedLinks() == 0 && c.Topology.Routes == ""
}
