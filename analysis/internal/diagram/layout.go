package diagram

import (
	"fmt"
	"image/color"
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
			if f.tier(sw) == f.tier(peer) {
				within++
			} else {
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
	case len(sizes) == 1 || within+across >= dense*len(f.peers):
		return circle(f), false
	}
	return force(f), false
}

// addSwitches lays the switches out. It tries styles from full names down to plain dots, and takes the first whose
// picture is small enough.
func (p *picture) addSwitches(f *fabric) layout {
	names := make([]string, len(f.peers))
	for sw := range names {
		names[sw] = document.Shortened(f.Name(f.Hosts()+sw), maxName)
	}
	prefix, rests := shorten(names)
	shortened := fmt.Sprintf("switch (names start with “%s”)", prefix)
	place, inRows := choosePlan(f)

	const height = nameSize + 4
	full, short := p.widest(names)+5, max(p.widest(rests)+5, height)
	var l layout
	for _, style := range []struct {
		possible, upright bool
		names             []string
		box               point
		legend            string
		side              float64 // the longest side, in points, for which the style is used
	}{
		{true, false, names, complex(full, height), "switch", 560},
		{rests != nil, false, rests, complex(short, height), shortened, 900},
		{true, false, names, complex(full, height), "switch", 900},
		{inRows && rests != nil, true, rests, complex(height, short), shortened, 1000},
		{inRows, true, names, complex(height, full), "switch", 1000},
		{true, false, nil, 6 + 6i, "switch", 800},
		{true, false, nil, 3.5 + 3.5i, "switch", math.Inf(1)},
	} {
		if !style.possible {
			continue
		}
		l = place(style.box)
		if l.side() > style.side {
			continue
		}
		var fill color.Color = paleSwitch
		if style.names == nil {
			fill = darkSwitch
		}
		for sw, at := range l.at {
			m := mark{at: at, size: l.box, radius: min(imag(l.box)/6, 2), fill: fill, upright: style.upright}
			if style.names != nil {
				m.text = style.names[sw]
			}
			p.switches = append(p.switches, m)
		}
		p.legend = append(p.legend, entry{mark: mark{size: 8 + 8i, radius: 1.5, fill: fill}, text: style.legend})
		break
	}
	p.marks = append(p.marks, l.captions...)
	return l
}
