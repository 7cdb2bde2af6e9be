package record

import (
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// asPorts adapts a writer of the ports table to the network's batches of ports.
func asPorts(write func([]folder.Port) error, g *topology.Graph) func([]netmodel.Port) error {
	var rows []folder.Port
	return func(batch []netmodel.Port) error {
		rows = slices.Grow(rows[:0], len(batch))
		for i := range batch {
			rows = append(rows, portRow(&batch[i], g))
		}
		return write(rows)
	}
}

// portRow joins a port's totals with the names, levels, rate and region that the topology gives its link.
func portRow(p *netmodel.Port, g *topology.Graph) folder.Port {
	end := func(node, port int) folder.LinkEnd {
		e := folder.LinkEnd{Name: g.Name(node), Port: g.PortNumber(node, port), Level: g.Level(node), Host: -1}
		if node < g.Hosts() {
			e.Host = node
		}
		return e
	}
	link := g.Link(p.FromNode, p.FromPort)
	return folder.Port{
		ID: p.ID, From: end(p.FromNode, p.FromPort), To: end(p.ToNode, p.ToPort),
		Rate: link.Rate, Region: link.Region - 1, StalledBy: p.StalledBy,
		Joules: p.Joules, Sleep: p.Sleep, Counters: p.Counters, Incidents: p.Incidents,
	}
}
