package resolve

import (
	"fmt"

	"github.com/vefkit/vefkit/netmodel/topology"
)

// applyHostTypes checks the hosts of each host.type against the graph, and gives their links the type's rate.
func (c *Config) applyHostTypes(g *topology.Graph) error {
	typeOf := map[int]int{}
	for i, t := range c.Host.Types {
		c.warn(len(t.Hosts) == 0, "host.type.%d has no effect, since it has no hosts: set host.type.%[1]d.hosts", i)
		for _, host := range t.Hosts {
			if host >= g.Hosts() {
				return fmt.Errorf("host.type.%d.hosts lists host %d, but the fabric has hosts 0 to %d: "+
					"change the list or the topology", i, host, g.Hosts()-1)
			}
			if other, twice := typeOf[host]; twice {
				return fmt.Errorf("host %d is in both host.type.%d.hosts and host.type.%d.hosts: keep it in one",
					host, other, i)
			}
			typeOf[host] = i
			for port := 0; t.Rate != 0 && port < g.Ports(host); port++ {
				g.SetRate(host, port, t.Rate)
			}
		}
	}
	return nil
}

// AdapterContends reports whether the keys under host.adapter make messages contend for the NIC.
func (c *Config) AdapterContends() bool {
	a := &c.Host.Adapter
	return a.Service > 0 || a.MissPenalty+a.CorePenalty > 0
}

// Throttles reports whether hosts keep count of their messages in flight, and so need to hear of each completion.
func (c *Config) Throttles() bool {
	t := &c.Host.Throttle
	return t.Messages+t.Cores+t.Proxies > 0 || c.AdapterContends()
}
