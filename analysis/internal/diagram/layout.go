package diagram

import (
	"cmp"
	"fmt"
	"math"

	"github.com/vefkit/vefkit/analysis/internal/document"
)

// A layout is where the switches stand and how links run between them.
type layout struct {
	box      point   // the size of a switch
	at       []point // by switch
	out      []point // by switch: the direction in which its hosts lie
	room     float64 // the width that the hosts of a switch may take
	listed   bool    // there is space below the hosts for their names
	curve    func(a, b int) curve
	level    func(level int) string // what links of a level above 0 are called
	captions []mark
}

// A plan lays out switches whose boxes have some size, so that none overlap.
type plan func(box point) layout

func newLayout(f *fabric, box point) layout {
	return layout{
		box: box, at: make([]point, len(f.peers)), out: make([]point, len(f.peers)),
		level: func(level int) string { return fmt.Sprint("level ", level) },
	}
}

// side returns the longer side of the rectangle around the switches.
func (l layout) side() float64 {
	_, size := bounds(l.at)
	return max(real(size+l.box), imag(size+l.box))
}

// edge returns how far a box of some size reaches along a direction.
func edge(size, toward point) float64 {
	return (real(size)*math.Abs(real(toward)) + imag(size)*math.Abs(imag(toward))) / 2
}

// choosePlan returns the layout that suits the fabric's shape, and whether that has rows, in which names
// can stand upright.
func choosePlan(f *fabric) (p plan, inRows bool) {
	var within, across int // ends of links, by whether they stay in a tier
	for sw, peers := range f.peers {
		for _, peer := range peers {
			switch {
			case f.Switches() > 0 && (f.isHost(sw) || f.isHost(peer)): // the switches decide
			case f.tier(sw) == f.tier(peer):
				within++
			default:
				across++
			}
		}
	}
	const dense = 5 // the links per switch from which a force-directed layout is only a tangle
	switch sizes := f.Dimensions(); {
	case f.Group(f.Hosts()) >= 0:
		return circle(f), false
	case len(sizes) > 1:
		return grid(f), false
	case within <= across:
		return rows(f), true
	case len(sizes) == 1 && within == 2*(sizes[0]-1) && sizes[0] <= 16: // a short mesh
		return grid(f), false
	case len(sizes) == 1 || within+across >= dense*cmp.Or(f.Switches(), len(f.peers)):
		return circle(f), false
	}
	return force(f), false
}

// addSwitches lays the switches out. It tries styles from full names down to plain dots, and takes the first whose
// picture is small enough.
func (p *picture) addSwitches(f *fabric) layout {
	names := make([]string, len(f.peers))
	for sw := range names {
		names[sw] = document.Shortened(f.Name(f.nodes[sw]), maxName)
	}
	prefix, rests := shorten(names)
	shortened := fmt.Sprintf(" (names start with “%s”)", prefix)
	place, inRows := choosePlan(f)

	const height = nameSize + 4
	full, short := p.widest(names)+5, max(p.widest(rests)+5, height)
	var l layout
	for _, style := range []struct {
		possible, upright bool
		names             []string
		box               point
		note              string  // follows the legend's word
		side              float64 // the longest side, in points, for which the style is used
	}{
		{true, false, names, complex(full, height), "", 560},
		{rests != nil, false, rests, complex(short, height), shortened, 900},
		{true, false, names, complex(full, height), "", 900},
		{inRows && rests != nil, true, rests, complex(height, short), shortened, 1000},
		{inRows, true, names, complex(height, full), "", 1000},
		{true, false, nil, 6 + 6i, "", 800},
		{true, false, nil, 3.5 + 3.5i, "", math.Inf(1)},
	} {
		if !style.possible {
			continue
		}
		l = place(style.box)
		if l.side() > style.side {
			continue
		}
		sw, host := mark{radius: min(imag(l.box)/6, 2), fill: paleSwitch}, mark{fill: paper}
		host.radius = min(real(l.box), imag(l.box)) / 2
		if style.names == nil {
			sw.fill = darkSwitch
		}
		for i, at := range l.at {
			m := sw
			if f.isHost(i) {
				m = host
			}
			m.at, m.size, m.upright = at, l.box, style.upright
			if style.names != nil {
				m.text = style.names[i]
			}
			p.switches = append(p.switches, m)
		}
		if f.Switches() > 0 {
			sample := mark{size: 8 + 8i, radius: 1.5, fill: sw.fill}
			p.legend = append(p.legend, entry{mark: sample, text: "switch" + style.note})
		}
		if f.placesHosts() {
			sample := mark{size: 8 + 8i, radius: 4, fill: paper}
			p.legend = append(p.legend, entry{mark: sample, text: "host" + style.note})
		}
		break
	}
	p.marks = append(p.marks, l.captions...)
	return l
}
