package analysis

import (
	"io"

	"github.com/vefkit/vefkit/analysis/internal/diagram"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// DrawFabric writes a picture of a fabric in the format "svg" or "png". The route, which may be nil,
// lists the node and port of each link of a path to highlight. If the fabric is too large to draw,
// nothing is written, and the error names the limit.
func DrawFabric(w io.Writer, format string, g *topology.Graph, title string, route [][2]int) error {
	return diagram.Draw(w, format, g, title, route)
}
