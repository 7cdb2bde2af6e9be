package report

import (
	"context"
	"io"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/diagram"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// DrawFabric writes a picture of a fabric in the format "svg" or "png". The route, which may be nil,
// lists the node and port of each link of a path to highlight. If the fabric is too large to draw,
// nothing is written, and the error names the limit.
func DrawFabric(w io.Writer, format string, f *netmodel.Fabric, title string, route [][2]int) error {
	g := diagram.WithEvents(f.Topology(), portsWithEvents(f.LinkHistories(), unit.MaxTime))
	return diagram.Draw(w, format, g, title, route)
}

// portsWithEvents returns the IDs of the ports whose links have had an event by the given time.
func portsWithEvents(histories []netmodel.LinkHistory, by unit.Time) map[int]bool {
	ports := map[int]bool{}
	for _, h := range histories {
		if len(h.Events) > 0 && h.Events[0].Time <= by {
			ports[h.Ports[0]], ports[h.Ports[1]] = true, true
		}
	}
	return ports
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
	g = diagram.WithEvents(g, portsWithEvents(r.Manifest().Fabric.LinkHistories, r.End()))
	panel, err := diagram.Load(g, "", func(node, port int) float64 {
		return folder.Share(float64(ports[first[node]+port].Busy), float64(r.Manifest().Summary.Measured))
	})
	if err != nil {
		return chart.Panel{}, folder.Lackf("%s: %w", r.Name(), err)
	}
	return chart.Titled("Link use: "+r.Name(), panel), nil
}
