package diagram

import (
	"fmt"
	"math"
	"math/cmplx"
)

// circle puts the groups clockwise round a circle from the top, with a megafly's spines on a smaller one.
// A fabric without groups is one group.
func circle(f *fabric) plan {
	group := func(sw int) int { return max(f.Group(f.nodes[sw]), 0) }
	var groups [][2][]int // leaves and spines
	var most [2]float64
	for sw := range f.peers {
		for len(groups) <= group(sw) {
			groups = append(groups, [2][]int{})
		}
		ring := min(f.tier(sw), 1)
		members := &groups[group(sw)][ring]
		*members = append(*members, sw)
		most[ring] = max(most[ring], float64(len(*members)))
	}
	sector := 2 * math.Pi / float64(len(groups))
	span := sector // the angle of a group without the gap to the next
	if len(groups) > 1 {
		span *= min(most[0]/(most[0]+0.8), 0.9)
	}
	return func(box point) layout {
		l := newLayout(f, box)
		pitch := cmplx.Abs(box) * 1.15
		inner := max(most[1]*pitch/span, 2*pitch)
		radius := max(most[0]*pitch/span, min(60+6*float64(len(f.peers)), 180), inner)
		if most[1] > 0 {
			depth := max(2.2*pitch, radius/5)
			radius = max(radius, inner+depth)
			inner = radius - depth
		}
		for g, rings := range groups {
			middle := math.Pi/2 - float64(g)*sector
			for ring, members := range rings {
				for i, sw := range members {
					l.out[sw] = cmplx.Rect(1, middle-span*((float64(i)+0.5)/float64(len(members))-0.5))
					l.at[sw] = scaled(l.out[sw], [...]float64{radius, inner}[ring])
				}
			}
			const caption = 36 + 8i // holds "group 999"
			if len(groups) > 1 && radius*sector > real(caption) {
				out := cmplx.Rect(1, middle)
				at := scaled(out, radius+edge(box, out)+hostDepth+edge(caption, out))
				l.captions = append(l.captions, mark{at: at, size: caption, text: fmt.Sprint("group ", g)})
			}
		}
		l.room = min(radius*span/most[0], 40)
		l.curve = func(a, b int) curve {
			from, to := l.at[a], l.at[b]
			length := cmplx.Abs(to - from)
			switch {
			case f.tier(a) != f.tier(b), f.Switches() == 0, group(a) == group(b) && b-a == 1,
				len(groups) == 1 && b-a == len(f.peers)-1:
				return straight(from, to)
			case group(a) == group(b):
				depth := min(pitch/2+length/3, radius/2)
				return curve{from, from - scaled(l.out[a], depth), to - scaled(l.out[b], depth), to}
			}
			// Links between groups set out towards the centre, clear of those within one.
			keep := 1 - min(0.15+length/cmplx.Abs(from)/3, 0.6)
			return curve{from, scaled(from, keep), scaled(to, keep), to}
		}
		if f.Group(f.Hosts()) >= 0 {
			l.level = func(level int) string { return [...]string{"within a group", "between groups"}[min(level, 2)-1] }
		} else {
			l.level = betweenSwitches
		}
		return l
	}
}

func betweenSwitches(int) string { return "between switches" }
