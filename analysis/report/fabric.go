package report

import (
	"context"
	"io"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/diagram"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// DrawFabric writes a picture of a fabric in the format "svg" or "png". The route, which may be nil,
// lists the node and port of each link of a path to highlight. If the fabric is too large to draw,
// nothing is written, and the error names the limit.
func DrawFabric(w io.Writer, format string, g *topology.Graph, title string, route [][2]int) error {
	return diagram.Draw(w, format, g, title, route)
}

// linkPanel colours the links of a run's fabric by their use.
func linkPanel(ctx context.Context, r *subject, _ window) (chart.Panel, error) {
	ports, err := r.ReadPorts(ctx)
	if err != nil {
		return chart.Panel{}, err
	}
	g, err := r.topology(ports)
	if err != nil {
		return chart.Panel{}, err
	}
	first := []int{0} // by node: the ID of its first port
	for node := range g.Hosts() + g.Switches() {
		first = append(first, first[node]+g.Ports(node))
	}
	panel, err := diagram.Load(g, "", func(node, port int) float64 {
		return folder.Share(float64(ports[first[node]+port].Busy), float64(r.Manifest().Summary.Measured))
	})
	if err != nil {
		return chart.Panel{}, folder.Lackf("%s: %w", r.Name(), err)
	}
	return chart.Titled("Link use: "+r.Name(), panel), nil
}
