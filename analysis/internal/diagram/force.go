package diagram

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
)

// force is a force-directed layout: the distance between two switches follows their hop count, as nearly
// as a plane allows.
func force(f *fabric) plan {
	places := spread(relax(distances(f)))
	return func(box point) layout {
		l := newLayout(f, box)
		// Places are 1 apart, so one of their coordinates differs by over 0.7.
		pitch := scaled(box, 1.45) + 26 + 26i
		for sw, at := range places {
			l.at[sw] = complex(real(at)*real(pitch), imag(at)*max(imag(pitch), real(pitch)*0.7))
		}
		for sw, at := range l.at {
			// The hosts go into the widest angle between links.
			var angles []float64
			for _, peer := range f.peers[sw] {
				angles = append(angles, cmplx.Phase(l.at[peer]-at))
			}
			slices.Sort(angles)
			l.out[sw] = -1i
			widest := 0.0
			for i, angle := range angles {
				next := angles[0] + 2*math.Pi
				if i+1 < len(angles) {
					next = angles[i+1]
				}
				if next-angle > widest {
					widest, l.out[sw] = next-angle, cmplx.Rect(1, (angle+next)/2)
				}
			}
		}
		l.room, l.level = 20, betweenSwitches
		l.curve = func(a, b int) curve { return straight(l.at[a], l.at[b]) }
		return l
	}
}

// distances returns the hop count between each two switches. Switches without a path between them count as one hop
// further apart than any others.
func distances(f *fabric) [][]float64 {
	all, longest := make([][]float64, len(f.peers)), 0.0
	for from := range all {
		d := make([]float64, len(all))
		for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
			for _, peer := range f.peers[queue[0]] {
				if peer != from && d[peer] == 0 {
					d[peer], queue = d[queue[0]]+1, append(queue, peer)
				}
			}
		}
		all[from], longest = d, max(longest, slices.Max(d))
	}
	for from, d := range all {
		for to := range d {
			if d[to] == 0 && to != from {
				d[to] = longest + 1
			}
		}
	}
	return all
}

// relax minimizes stress pair by pair, in ever smaller steps. It starts from a
// circle, and takes the pairs in a scrambled but fixed order.
func relax(distance [][]float64) []point {
	n, longest := len(distance), 1.0
	at := make([]point, n)
	var pairs [][2]int32
	for a, d := range distance {
		at[a], longest = cmplx.Rect(1, 2*math.Pi*float64(a)/float64(n)), max(longest, slices.Max(d))
		for b := range a {
			pairs = append(pairs, [2]int32{int32(a), int32(b)})
		}
	}
	const rounds = 30
	random := rand.New(rand.NewPCG(1, 1))
	for round := range rounds {
		step := longest * longest * math.Pow(0.01/longest/longest, float64(round)/(rounds-1))
		random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
		for _, pair := range pairs {
			d := distance[pair[0]][pair[1]]
			pull(&at[pair[0]], &at[pair[1]], d, min(step/d/d, 1))
		}
	}
	return at
}

// pull moves two points a share of the way towards being some distance apart.
func pull(a, b *point, distance, share float64) {
	apart := *a - *b
	if apart == 0 {
		apart = 1e-6
	}
	move := scaled(apart, share*(1-distance/cmplx.Abs(apart))/2)
	*a, *b = *a-move, *b+move
}

// spread pushes crowded points apart, and then scales all so that the nearest are 1 apart.
func spread(at []point) []point {
	const enough = 0.8 // of a link's length
	nearest := 0.0
	for round := 0; round < 200 && nearest < 0.95*enough; round++ {
		for a := range at {
			for b := range a {
				if d := at[a] - at[b]; real(d)*real(d)+imag(d)*imag(d) < enough*enough {
					pull(&at[a], &at[b], enough*1.05, 1)
				}
			}
		}
		squared := 1.0
		for a := range at {
			for b := range a {
				d := at[a] - at[b]
				squared = min(squared, real(d)*real(d)+imag(d)*imag(d))
			}
		}
		nearest = max(math.Sqrt(squared), 1e-3)
	}
	for i := range at {
		at[i] = scaled(at[i], 1/nearest)
	}
	return at
}
