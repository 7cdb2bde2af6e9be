package fabric

import (
	"fmt"
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// A Description is a summary of a fabric: its size, its rates, and the names of its topology, routing and queuing
// scheme.
type Description struct {
	Kind        string `json:"kind"`
	Hosts       int    `json:"hosts"`
	Switches    int    `json:"switches"`
	Links       int    `json:"links"` // with those of the hosts, and those that have failed
	FailedLinks int    `json:"failed_links"`
	// Ports counts the switches' ports that have a cable, and Cables is Links under the name that a price list has.
	// With Switches they say what the fabric costs, so those of failed links count too.
	Ports  int `json:"ports"`
	Cables int `json:"cables"`
	// Rate is the rate of the fastest link, and SlowestRate of the slowest.
	Rate        unit.Rate `json:"rate_bps"`
	SlowestRate unit.Rate `json:"slowest_rate_bps"`
	Routing     string    `json:"routing"`
	Scheme      string    `json:"queuing_scheme"`
	Lanes       int       `json:"lanes"` // of a link, for data that is not isolated
	// Under voqsw, ServiceLevels is how many service levels it uses, and MappedShare the fraction of hops that get the
	// lane of their next output.
	ServiceLevels int      `json:"service_levels,omitempty"`
	MappedShare   *float64 `json:"mapped_share,omitempty"`
	Sleeps        bool     `json:"links_sleep"`   // idle links enter low-power mode
	QoS           *QoS     `json:"qos,omitempty"` // nil if there is one class
	// Regions describes the parts with links of their own kind, and Gateways names the switches that join them.
	Regions  []Region `json:"regions,omitempty"`
	Gateways []string `json:"gateways,omitempty"`
	Servers  *Servers `json:"servers,omitempty"` // nil if there is no scale-up network
	// LinkHistories has the links that events change during a run.
	LinkHistories []LinkHistory `json:"link_events,omitempty"`
}

// Servers describes the GPU servers of a fabric, and their scale-up network.
type Servers struct {
	Count      int       `json:"count"`
	GPUs       int       `json:"gpus"`        // of a server
	DomainGPUs int       `json:"domain_gpus"` // of a scale-up domain
	Rate       unit.Rate `json:"scale_up_rate_bps"`
}

func (s *Servers) String() string {
	return fmt.Sprintf("%d of %s, in scale-up domains of %d GPUs at %v",
		s.Count, wording.Count(s.GPUs, "GPU", "GPUs"), s.DomainGPUs, s.Rate)
}

// Rates prints the links' rate, or the range of their rates.
func (d *Description) Rates() string { return rangeOfRates(d.SlowestRate, d.Rate) }

func rangeOfRates(slowest, fastest unit.Rate) string {
	if slowest == fastest {
		return fastest.String()
	}
	return fmt.Sprintf("%v to %v", slowest, fastest)
}

// HasPorts reports whether Ports is known. A run of the first release on a topology's file did not record it.
func (d *Description) HasPorts() bool { return d.Ports > 0 || d.Switches == 0 }

// Cabling gives the counts of cables and ports in a phrase.
func (d *Description) Cabling() string {
	cables := wording.Count(d.Cables, "cable", "cables")
	if !d.HasPorts() {
		return cables
	}
	return cables + ", " + wording.Count(d.Ports, "switch port", "switch ports")
}

// Mapping says in a phrase how well voqsw has mapped the routes to lanes. MappedShare must not be nil.
func (d *Description) Mapping() string {
	percent := math.Floor(*d.MappedShare*1000) / 10 // rounded down, so that 100% means all
	return fmt.Sprintf("%.1f%% of the hops get the lane that they should, with %d of the service levels",
		percent, d.ServiceLevels)
}

// Describe returns a summary of the fabric.
func (f *Fabric) Describe() Description {
	c, g := f.parts.Config, f.Topology()
	d := Description{
		Kind: c.Topology.Kind, Hosts: g.Hosts(), Switches: g.Switches(), Links: g.Links(), FailedLinks: g.FailedLinks(),
		Routing: c.Routing.Algorithm, Scheme: c.Queues.Scheme, Lanes: c.OrdinaryLanes(),
		Sleeps: c.Energy.Idle != config.Off, QoS: f.describeQoS(), LinkHistories: f.LinkHistories(),
	}
	d.Cables = d.Links
	for node := g.Hosts(); node < g.Hosts()+g.Switches(); node++ {
		d.Ports += g.Ports(node)
	}
	d.SlowestRate, d.Rate = c.Rates()
	if c.ScaleUp.GPUs > 1 {
		d.Servers = &Servers{d.Hosts / c.Server.GPUs, c.Server.GPUs, c.ScaleUp.GPUs, c.ScaleUp.Rate}
	}
	d.Regions = f.describeRegions()
	for _, node := range c.Gateways() {
		d.Gateways = append(d.Gateways, g.Name(node))
	}
	if m := f.parts.Queues.Mapping; m != nil {
		d.ServiceLevels, d.MappedShare = m.ServiceLevels, new(1-float64(m.Hops-m.Mapped)/float64(max(m.Hops, 1)))
	}
	return d
}
