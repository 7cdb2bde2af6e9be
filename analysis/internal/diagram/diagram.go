// Package diagram draws a fabric as SVG or PNG. A layout places the switches, a picture adds
// their hosts, the links and a legend, and a page paints it. The same input gives the same bytes.
//
// layout.go chooses among the layouts: rows.go for trees, grid.go for meshes, tori and KNS, circle.go for dragonflies
// and dense graphs, and force.go for the rest. hosts.go and links.go add to the picture, load.go colours links by their
// use, events.go marks those that have events, text.go measures and shortens names, and page.go paints.
//
// Lengths are in points, and y counts upwards. Text has a fixed size, so the page grows with the fabric.
package diagram

import (
	"fmt"
	"image/color"
	"io"
	"iter"
	"math/cmplx"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// Beyond these limits a picture shows little and takes long.
const (
	maxSwitches = 1500
	maxLinks    = 20000 // between switches
	maxSide     = 4000  // points
)

// Draw writes a picture of g in the format "svg" or "png". The route lists the node and port of each
// link to highlight.
func Draw(w io.Writer, format string, g Graph, title string, route [][2]int) error {
	if format != "svg" && format != "png" {
		return fmt.Errorf("cannot draw in the format %q: use svg or png", format)
	}
	p, err := compose(g, title, route, nil)
	if err != nil {
		return err
	}
	return chart.Write(w, format, p.panel())
}

// A point is a place, a direction or a size.
type point = complex128

// scaled returns p times k.
func scaled(p point, k float64) point { return p * complex(k, 0) }

// direction returns p at length 1. It must not be 0.
func direction(p point) point { return scaled(p, 1/cmplx.Abs(p)) }

// bounds returns the lower left corner and the size of the rectangle around some points.
func bounds(points []point) (corner, size point) {
	low, high := points[0], points[0]
	for _, p := range points {
		low = complex(min(real(low), real(p)), min(imag(low), imag(p)))
		high = complex(max(real(high), real(p)), max(imag(high), imag(p)))
	}
	return low, high - low
}

// A curve is a cubic Bézier curve: its start, two control points and its end.
type curve [4]point

func straight(a, b point) curve { return curve{a, a, b, b} }

// arch leaves a and b steeply, so that it clears what lies between them. It rises by 3/4 of lift.
func arch(a, b, lift point) curve {
	inset := direction(b-a) * complex(min(cmplx.Abs(lift), cmplx.Abs(b-a)/4), 0)
	return curve{a, a + inset + lift, b - inset + lift, b}
}

// A fabric is a graph with its switches numbered from 0. A host that has a cable to another host needs a place of its
// own in the layout, so it is numbered after the switches, and the layouts take it for one.
type fabric struct {
	Graph
	nodes    []int                        // by switch: its node in the graph
	switchOf []int                        // by node: its number as a switch, or -1
	peers    [][]int                      // by switch: the neighbour on each of its links to other switches
	hosts    [][]int                      // by switch: its hosts; a host on several switches belongs to the first
	use      func(node, port int) float64 // a port's utilization, or nil unless links are coloured by it
}

func newFabric(g Graph) (*fabric, error) {
	f := &fabric{Graph: g, switchOf: slices.Repeat([]int{-1}, g.Hosts()+g.Switches())}
	place := func(node int) { f.switchOf[node], f.nodes = len(f.nodes), append(f.nodes, node) }
	for sw := range g.Switches() {
		place(g.Hosts() + sw)
	}
	for host := range g.Hosts() {
		for port := range g.Ports(host) {
			if peer, _ := g.Peer(host, port); peer < g.Hosts() && f.switchOf[host] < 0 {
				place(host)
			}
		}
	}
	switch n := len(f.nodes); {
	case n > maxSwitches && f.placesHosts():
		return nil, tooLarge("it has %d switches and hosts that are cabled to each other", n, maxSwitches)
	case n > maxSwitches:
		return nil, tooLarge("it has %d switches", n, maxSwitches)
	}
	f.peers, f.hosts = make([][]int, len(f.nodes)), make([][]int, len(f.nodes))
	ends := 0
	for sw, node := range f.nodes {
		f.peers[sw] = slices.Collect(f.switchesAt(node))
		ends += len(f.peers[sw])
	}
	switch {
	case ends/2 > maxLinks && f.placesHosts():
		return nil, tooLarge("it has %d links", ends/2, maxLinks)
	case ends/2 > maxLinks:
		return nil, tooLarge("it has %d links between switches", ends/2, maxLinks)
	}
	for host, own := range f.switchOf[:g.Hosts()] {
		for sw := range f.switchesAt(host) {
			if own < 0 {
				f.hosts[sw] = append(f.hosts[sw], host)
			}
			break
		}
	}
	return f, nil
}

// placesHosts reports whether some hosts are laid out as switches are.
func (f *fabric) placesHosts() bool { return len(f.nodes) > f.Switches() }

func (f *fabric) isHost(sw int) bool { return sw >= f.Switches() }

func tooLarge(what string, n, limit int) error {
	return fmt.Errorf("the fabric is too large to draw: %s, and the limit is %d; "+
		"export it as DOT for Graphviz, or draw a smaller one", fmt.Sprintf(what, n), limit)
}

// switchesAt yields the switch at the far end of each port of a node. It skips hosts and the node itself.
func (f *fabric) switchesAt(node int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for port := range f.Ports(node) {
			if peer, _ := f.Peer(node, port); f.switchOf[peer] >= 0 && peer != node && !yield(f.switchOf[peer]) {
				return
			}
		}
	}
}

// tier returns a switch's level, counted from 0 for a leaf, or for the hosts that are laid out if there are any. A
// switch that no host reaches is in tier 0.
func (f *fabric) tier(sw int) int {
	if f.placesHosts() {
		return f.Level(f.nodes[sw])
	}
	return max(f.Level(f.nodes[sw])-1, 0)
}

// A mark is a rounded box with a line of text in it. It may lack either.
type mark struct {
	at, size point // size is as it appears on the page
	radius   float64
	fill     color.Color // nil for no box
	text     string
	upright  bool // the text reads upwards
	onRoute  bool // the route visits this switch; a heavy outline tells it from those that the route passes behind
}

// A picture is all that is painted.
type picture struct {
	typeface
	title    string
	notes    []string // the lines under the title
	switches []mark
	marks    []mark // hosts and captions
	strokes  []stroke
	legend   []entry
}

// An entry is one item of the legend. The sample before its text is a mark, some parallel lines of a pen, or nothing.
type entry struct {
	mark  mark
	pen   pen
	lines int
	text  string
}

// compose lays out the picture of g. route and use may be nil.
func compose(g Graph, title string, route [][2]int, use func(node, port int) float64) (*picture, error) {
	f, err := newFabric(g)
	if err != nil {
		return nil, err
	}
	f.use = use
	onRoute, err := f.routeLinks(route)
	if err != nil {
		return nil, err
	}
	p := &picture{title: document.Shortened(title, maxTitle)}
	p.typeface, err = newTypeface()
	if err != nil {
		return nil, err
	}
	l := p.addSwitches(f)
	if side := l.side(); side > maxSide {
		return nil, tooLarge("its picture would be %d points long", int(side), maxSide)
	}
	p.tintRegions(f)
	for end := range onRoute {
		if sw := f.switchOf[end[0]]; sw >= 0 {
			p.switches[sw].onRoute = true
		}
	}
	p.addLinks(f, l, p.addHosts(f, l), onRoute)

	counts := fmt.Sprintf("%s, %s, %s", wording.Count(int64(g.Hosts()), "host", "hosts"),
		wording.Count(int64(g.Switches()), "switch", "switches"), wording.Count(int64(g.Links()), "link", "links"))
	if failed := g.FailedLinks(); failed > 0 {
		counts += fmt.Sprintf(" (%d failed)", failed)
	}
	p.notes = []string{counts}
	if len(route) > 0 {
		last := route[len(route)-1]
		end, _ := g.Peer(last[0], last[1])
		from, to := document.Shortened(g.Name(route[0][0]), maxName), document.Shortened(g.Name(end), maxName)
		links := wording.Count(len(route), "link", "links")
		p.notes = append(p.notes, fmt.Sprintf("Route from %s to %s: %s", from, to, links))
	}
	return p, nil
}
