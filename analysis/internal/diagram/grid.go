package diagram

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
)

// A site is a switch's place in a grid. In a KNS topology, the indirect switches that join a line of routers lie beyond
// that line's end: one step further for each level of their tree, and side by side within a level.
type site struct {
	coordinates []int
	line        int // the dimension of the line that it joins, or -1
	sibling     int // its index among the switches with the same coordinates
}

// findSites returns each switch's site, the extent of each dimension, and for each dimension the most
// switches that share a place.
func findSites(f *fabric) (sites []site, extents, siblings []int) {
	sizes := f.Dimensions()
	extents, siblings = slices.Clone(sizes), make([]int, len(sizes))
	taken := map[string]int{}
	for sw := range f.peers {
		s, base := site{line: -1}, sw
		for f.tier(base) > 0 {
			base = slices.MinFunc(f.peers[base], func(a, b int) int { return f.tier(a) - f.tier(b) })
		}
		for _, size := range sizes {
			s.coordinates, base = append(s.coordinates, base%size), base/size
		}
		if f.tier(sw) > 0 {
			d := f.Link(f.Hosts()+sw, 0).Level - 1
			s.line, s.coordinates[d] = d, sizes[d]+f.tier(sw)-1
			key := fmt.Sprint(s.coordinates)
			s.sibling = taken[key]
			taken[key]++
			extents[d], siblings[d] = max(extents[d], s.coordinates[d]+1), max(siblings[d], taken[key])
		}
		sites = append(sites, s)
	}
	return sites, extents, siblings
}

// grid runs the first dimension to the right, the second down and the third obliquely into the page.
// Each further one repeats all that, to the right and down in turn.
func grid(f *fabric) plan {
	sites, extents, siblings := findSites(f)
	return func(box point) layout {
		l := newLayout(f, box)
		beside := box + 3 + 3i // from one sibling to the next
		cell := scaled(beside, float64(max(slices.Max(siblings), 1)))
		steps := gridSteps(cell, extents)
		for sw, s := range sites {
			for d, x := range s.coordinates {
				l.at[sw] += scaled(steps[d], float64(x))
			}
			if s.line >= 0 {
				aside := complex(real(beside), 0)
				if imag(steps[s.line]) == 0 {
					aside = complex(0, -imag(beside))
				}
				l.at[sw] += scaled(aside, float64(s.sibling)-float64(siblings[s.line]-1)/2)
			}
			l.out[sw] = direction(1 - 1i)
		}
		l.room = 18
		if len(extents) > 2 {
			l.room = min(cmplx.Abs(steps[2])*0.7, l.room)
		}
		l.curve = func(a, b int) curve {
			from, to := sites[a].coordinates, sites[b].coordinates
			d := 0
			for from[d] == to[d] {
				d++
			}
			apart := math.Abs(float64(to[d] - from[d]))
			if apart == 1 && d < 3 || sites[a].line >= 0 {
				return straight(l.at[a], l.at[b])
			}
			// Arcs rise upwards or to the left, away from the hosts, and the longer the higher.
			up := direction(steps[d]) * 1i
			if real(up) > 0 {
				up = -up
			}
			least, most := edge(box, up)*1.4+2, edge(box, up)*1.4+16
			if len(extents) == 1 {
				most += 20
			}
			return arch(l.at[a], l.at[b], scaled(up, least+(most-least)*apart/float64(extents[d]-1)))
		}
		l.level = func(level int) string { return fmt.Sprint("dimension ", level) }
		return l
	}
}

// gridSteps returns the way from one place to the next in each dimension.
func gridSteps(cell point, extents []int) []point {
	steps := make([]point, max(len(extents), 3))
	pitch := cell + 30 + 30i
	if len(extents) > 2 {
		// A whole line of the third dimension fits between two neighbours of the first two.
		rise := imag(cell) * 1.35
		steps[2] = complex(max(rise*1.2, real(cell)*0.6), rise)
		line := scaled(steps[2], float64(extents[2]-1))
		pitch = line + complex(real(cell)+3*rise, 1.5*rise)
		pitch = complex(max(real(pitch), real(cell)+30), max(imag(pitch), imag(cell)+22))
	}
	steps[0], steps[1] = complex(real(pitch), 0), complex(0, -imag(pitch))
	for d := 3; d < len(extents); d++ {
		inner := d - 2 // the last dimension that ran the same way
		if d < 5 {
			inner = d - 3
		}
		steps[d] = scaled(steps[inner], float64(extents[inner])+0.4)
	}
	return steps
}
