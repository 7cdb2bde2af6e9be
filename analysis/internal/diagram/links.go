package diagram

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A pen is how a link is drawn.
type pen struct {
	colour color.NRGBA
	width  float64
	dashed bool
}

// A stroke is the line of a link. Those of a higher layer are painted later.
type stroke struct {
	curve
	pen
	layer int
}

// A linkStyle holds what decides the look of a link, and so tells parallel links apart.
type linkStyle struct {
	class                    int64 // the load, the rate or the level
	failed, route, hasEvents bool
}

// routeLinks returns both ends of each link of a route.
func (f *fabric) routeLinks(route [][2]int) (map[[2]int]bool, error) {
	ends := map[[2]int]bool{}
	for _, end := range route {
		node, port := end[0], end[1]
		if node < 0 || node >= f.Hosts()+f.Switches() || port < 0 || port >= f.Ports(node) {
			return nil, fmt.Errorf("the route leaves node %d by port %d, which the fabric does not have", node, port)
		}
		peer, back := f.Peer(node, port)
		ends[end], ends[[2]int{peer, back}] = true, true
	}
	return ends, nil
}

// eachLink visits each link once, from its lower node.
func (f *fabric) eachLink(visit func(node, port, peer int, link topology.Link)) {
	for node := range f.Hosts() + f.Switches() {
		for port := range f.Ports(node) {
			if peer, back := f.Peer(node, port); peer > node || peer == node && back > port {
				visit(node, port, peer, f.Link(node, port))
			}
		}
	}
}

// addLinks draws the links, given the mark of each host.
func (p *picture) addLinks(f *fabric, l layout, hostMarks []int, onRoute map[[2]int]bool) {
	rates := map[unit.Rate]bool{}
	f.eachLink(func(_, _, _ int, link topology.Link) { rates[link.Rate] = true })
	byRate, withEvents := len(rates) > 1, f.linksWithEvents()

	// A bundle is the links to switch b from switch a, or from the hosts of mark a.
	type bundle struct {
		hosts bool
		a, b  int
	}
	var order []bundle
	bundles, classes, trunks := map[bundle][]linkStyle{}, map[int64]bool{}, 0
	f.eachLink(func(node, port, peer int, link topology.Link) {
		s := linkStyle{int64(link.Level), link.Failed, onRoute[[2]int{node, port}], withEvents[[2]int{node, port}]}
		if f.use != nil {
			s.class = f.loadClass(node, port)
		} else if byRate {
			s.class = int64(link.Rate)
		}
		b := bundle{false, f.switchOf[node], f.switchOf[peer]}
		if node == peer {
			return
		}
		if b.a >= 0 {
			trunks++
		} else {
			b.hosts, b.a = true, hostMarks[node]
			if slices.Contains(bundles[b], s) {
				return // hosts that share a mark share its lines
			}
		}
		if bundles[b] == nil {
			order = append(order, b)
		}
		bundles[b], classes[s.class] = append(bundles[b], s), true
	})

	if f.use != nil {
		clear(classes)
		for class, name := range loadNames {
			p.legend = append(p.legend, entry{pen: loadPen(int64(class)), lines: 1, text: name})
		}
	}
	colours := p.addClasses(slices.Sorted(maps.Keys(classes)), func(class int64) string {
		switch {
		case byRate && class == 0:
			return "rate not given"
		case byRate:
			return unit.Rate(class).String()
		case class > 0:
			return l.level(int(class))
		}
		return "host link"
	})
	for rate := range rates {
		if !byRate && rate != 0 {
			p.legend = append(p.legend, entry{text: "all at " + rate.String()})
		}
	}

	// The more links there are, the finer and fainter they are, so that their density shows. Where
	// each switch has few, they are short and cross little, however many there are.
	degree := 2 * float64(trunks) / float64(len(f.peers))
	crowd := 1 + min(float64(trunks), 25*degree*degree)
	fine := min(max(math.Cbrt(150/crowd), 0.3), 1)
	opacity := uint8(255 * min(max(math.Sqrt(700/crowd), 0.25), 1))
	parallel := 1
	for _, b := range order {
		strands := bundles[b]
		var c curve
		if b.hosts {
			c = straight(p.marks[b.a].at, l.at[b.b])
			if l.listed {
				c = straight(c[0], l.at[b.b]-complex(0, imag(l.box)/2))
			}
		} else {
			c, parallel = l.curve(b.a, b.b), max(parallel, len(strands))
		}
		aside := scaled(direction(c[3]-c[0])*1i, min(2*fine, 9/float64(len(strands))))
		for i, s := range strands {
			line := stroke{c, pen{colours[s.class], 0.8 * fine, false}, 0}
			for j := range c {
				line.curve[j] += scaled(aside, float64(i)-float64(len(strands)-1)/2)
			}
			if b.hosts {
				line.width = 0.7
			} else {
				line.colour.A = opacity
			}
			if f.use != nil { // the busiest lie on top
				line.pen, line.layer = loadPen(s.class), int(s.class)
				line.width *= fine
			}
			if s.hasEvents {
				p.strokes = append(p.strokes, stroke{line.curve, eventPen, -1})
			}
			if s.route {
				p.strokes = append(p.strokes, stroke{line.curve, pen{paper, routePen.width + 1.5, false}, 2})
				line.pen, line.layer = routePen, 3
			}
			if s.failed {
				line.pen, line.layer = failedPen, line.layer+1
			}
			p.strokes = append(p.strokes, line)
		}
	}
	slices.SortStableFunc(p.strokes, func(a, b stroke) int { return cmp.Compare(a.layer, b.layer) })

	if parallel > 1 {
		text := fmt.Sprintf("parallel links (up to %d)", parallel)
		p.legend = append(p.legend, entry{pen: pen{grey, 0.8, false}, lines: 2, text: text})
	}
	if f.FailedLinks() > 0 {
		p.legend = append(p.legend, entry{pen: failedPen, lines: 1, text: "failed"})
	}
	if len(withEvents) > 0 {
		p.legend = append(p.legend, entry{pen: eventPen, lines: 1, text: "has link events"})
	}
	if len(onRoute) > 0 {
		p.legend = append(p.legend, entry{pen: routePen, lines: 1, text: "route"})
	}
}

// addClasses gives colours to ascending rates or levels, and enters them in the legend. If there
// are more classes than colours, the highest share the last.
func (p *picture) addClasses(classes []int64, name func(int64) string) map[int64]color.NRGBA {
	// After Okabe and Ito, for colour-blind readers, and without red, which means failure.
	palette := []color.NRGBA{
		{0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
		{86, 180, 233, 255}, {110, 70, 160, 255}, {140, 110, 50, 255},
	}
	if len(classes) > 0 && classes[0] == 0 {
		palette = slices.Insert(palette, 0, grey)
	}
	colours, used := map[int64]color.NRGBA{}, 0
	for i, class := range classes {
		text := name(class)
		if used < len(palette) && (i == 0 || text != name(classes[i-1])) {
			used++
			if used == len(palette) && i+1 < len(classes) {
				text += " and above"
			}
			p.legend = append(p.legend, entry{pen: pen{palette[used-1], 1.5, false}, lines: 1, text: text})
		}
		colours[class] = palette[used-1]
	}
	return colours
}
