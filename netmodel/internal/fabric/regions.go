package fabric

import (
	"fmt"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// A Region is a summary of one region.N.
type Region struct {
	FlowControl string    `json:"flow_control"`
	Header      unit.Size `json:"header_bytes"`
	Hosts       int       `json:"hosts"` // that have a link in it
	Links       int       `json:"links"` // with those of the hosts
	// Rate is the rate of its fastest link, and SlowestRate of the slowest.
	Rate        unit.Rate `json:"rate_bps"`
	SlowestRate unit.Rate `json:"slowest_rate_bps"`
}

func (f *Fabric) describeRegions() (regions []Region) {
	for _, r := range f.parts.Config.Regions {
		regions = append(regions, Region{FlowControl: r.FlowControl, Header: r.Header, SlowestRate: unit.Unlimited})
	}
	g := f.Topology()
	for node := 0; len(regions) > 0 && node < g.Hosts()+g.Switches(); node++ {
		isCounted := make([]bool, len(regions))
		for port := range g.Ports(node) {
			link := g.Link(node, port)
			if link.Region == 0 {
				continue
			}
			r := &regions[link.Region-1]
			r.Rate, r.SlowestRate = max(r.Rate, link.Rate), min(r.SlowestRate, link.Rate)
			if peer, _ := g.Peer(node, port); peer > node {
				r.Links++
			}
			if node < g.Hosts() && !isCounted[link.Region-1] {
				r.Hosts, isCounted[link.Region-1] = r.Hosts+1, true
			}
		}
	}
	return regions
}

// RegionLines describes each region in a phrase, and then the gateways. It returns nil for a fabric without regions.
func (d *Description) RegionLines() (lines []string) {
	for i, r := range d.Regions {
		lines = append(lines, fmt.Sprintf("region.%d: %s, %s of %s, flow.control=%s, headers of %v", i,
			wording.Count(r.Hosts, "host", "hosts"), wording.Count(r.Links, "link", "links"),
			rangeOfRates(r.SlowestRate, r.Rate), r.FlowControl, r.Header))
	}
	const mostNamed = 8
	if count := len(d.Gateways); count > 0 {
		names := strings.Join(d.Gateways[:min(count, mostNamed)], ", ")
		if count > mostNamed {
			names += ", ..."
		}
		lines = append(lines, wording.Count(count, "gateway", "gateways")+": "+names)
	}
	return lines
}
