package veffabric

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A host is an item of what vef-fabric hosts prints.
type host struct {
	Number int     `json:"host"`
	Name   string  `json:"name"`
	Cables []cable `json:"cables"`
}

// A cable leads from a host to a port of a switch. In a topology's file it may lead to another host instead.
type cable struct {
	Switch string    `json:"switch"`
	Port   int       `json:"port"`
	Rate   unit.Rate `json:"rate_bps"`
	ToHost bool      `json:"to_host,omitempty"`
	Failed bool      `json:"failed,omitempty"`
}

func (c *cable) String() string {
	text := fmt.Sprintf("%s\t%d\t%v", c.Switch, c.Port, c.Rate)
	if c.ToHost {
		text += ", straight to that host"
	}
	if c.Failed {
		text += ", failed"
	}
	return text
}

func listHosts(c *cli.Context) error {
	f, err := loadFabricWithoutArguments(c)
	if err != nil {
		return err
	}
	g := f.Topology()
	hosts := make([]host, g.Hosts())
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "host\tname\tswitch\tport\trate")
	for i := range hosts {
		h := &hosts[i]
		h.Number, h.Name = i, g.Name(i)
		for port := range g.Ports(i) {
			peer, peerPort := g.Peer(i, port)
			link := g.Link(i, port)
			h.Cables = append(h.Cables, cable{
				Switch: g.Name(peer), Port: g.PortNumber(peer, peerPort), Rate: link.Rate,
				ToHost: peer < g.Hosts(), Failed: link.Failed,
			})
			fmt.Fprintf(table, "%d\t%s\t%v\n", i, h.Name, &h.Cables[port])
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	return command.Print(c, map[string]any{"hosts": hosts}, text.String())
}
