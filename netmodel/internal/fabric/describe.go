package fabric

import (
	"fmt"
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Description is a fabric in brief.
type Description struct {
	Kind        string `json:"kind"`
	Hosts       int    `json:"hosts"`
	Switches    int    `json:"switches"`
	Links       int    `json:"links"` // with those of the hosts, and those that have failed
	FailedLinks int    `json:"failed_links"`
	// Rate is that of the fastest links.
	Rate        unit.Rate `json:"rate_bps"`
	SlowestRate unit.Rate `json:"slowest_rate_bps"`
	Routing     string    `json:"routing"`
	Scheme      string    `json:"queuing_scheme"`
	Lanes       int       `json:"lanes"` // of a link, for data that is not isolated
	// Under voqsw: the service levels that it uses, and the share of hops whose lane is the one wanted.
	ServiceLevels int      `json:"service_levels,omitempty"`
	MappedShare   *float64 `json:"mapped_share,omitempty"`
	Sleeps        bool     `json:"links_sleep"`
	QoS           *QoS     `json:"qos,omitempty"` // nil if there is one class
}

// Rates gives that of the links, or their range.
func (d *Description) Rates() string {
	if d.SlowestRate == d.Rate {
		return d.Rate.String()
	}
	return fmt.Sprintf("%v to %v", d.SlowestRate, d.Rate)
}

// Mapping says how well voqsw has done. MappedShare must not be nil.
func (d *Description) Mapping() string {
	// It rounds down, so that 100% means all.
	return fmt.Sprintf("%.1f%% of the hops get the lane that they should, with %d of the service levels", math.Floor(*d.MappedShare*1000)/10, d.ServiceLevels)
}

// Describe counts the fabric's parts.
func (f *Fabric) Describe() Description {
	c, g := f.parts.Config, f.Topology()
	d := Description{
		Kind: c.Topology.Kind, Hosts: g.Hosts(), Switches: g.Switches(), Links: g.Links(), FailedLinks: g.FailedLinks(),
		Routing: c.Routing.Algorithm, Scheme: c.Queues.Scheme, Lanes: c.OrdinaryLanes(),
		Sleeps: c.Energy.Idle != config.Off, QoS: f.describeQoS(),
	}
	d.SlowestRate, d.Rate = c.Rates()
	if m := f.parts.Queues.Mapping; m != nil {
		d.ServiceLevels, d.MappedShare = m.ServiceLevels, new(1-float64(m.Hops-m.Mapped)/float64(max(m.Hops, 1)))
	}
	return d
}
