package diagram

import (
	"cmp"
	"math"
	"slices"
)

// rows puts each tier in a row, with the leaves at the bottom.
func rows(f *fabric) plan {
	tiers := orderTiers(f)
	longest := 0
	for _, row := range tiers {
		longest = max(longest, len(row))
	}
	leaves := float64(max(len(tiers[0]), 1))
	if f.placesHosts() {
		leaves = float64(max(len(tiers[1]), 1))
	}
	return func(box point) layout {
		l := newLayout(f, box)
		// The rows widen, within reason, to give each host a name, or else a dot.
		width := max(float64(longest)*(real(box)+min(real(box)/3, 5)), min(90*float64(longest), 420))
		for _, pitch := range []float64{namedPitch, dotPitch} {
			if need := leaves * pitch * float64(f.mostHosts()+1); need <= 560 {
				width = max(width, need)
				break
			}
		}
		gap := max(min(width/2/float64(len(tiers)), width/4), 45)
		for tier, row := range tiers {
			for i, sw := range row {
				l.at[sw] = complex(width*(float64(i)+0.5)/float64(len(row)), float64(tier)*(gap+imag(box)))
				l.out[sw] = -1i
			}
		}
		l.room, l.listed = width/leaves, true
		l.curve = func(a, b int) curve {
			top := complex(0, imag(box)/2)
			from, to := l.at[a], l.at[b]
			switch {
			case imag(from) < imag(to):
				return straight(from+top, to-top)
			case imag(from) > imag(to):
				return straight(from-top, to+top)
			}
			lift := complex(0, gap*(0.15+0.6*math.Abs(real(to-from))/width))
			if f.isHost(a) { // below the hosts there are no other links
				return arch(from-top, to-top, -lift)
			}
			return arch(from+top, to+top, lift)
		}
		return l
	}
}

// orderTiers returns the switches of each tier in an order in which links cross little. It sweeps up and
// down, and sorts each row by the mean place of its peers in the row before. The last sweep is upwards,
// which keeps a pod together above its leaves.
func orderTiers(f *fabric) [][]int {
	var tiers [][]int
	place := make([]float64, len(f.peers))
	for sw := range f.peers {
		for len(tiers) <= f.tier(sw) {
			tiers = append(tiers, nil)
		}
		place[sw] = float64(len(tiers[f.tier(sw)]))
		tiers[f.tier(sw)] = append(tiers[f.tier(sw)], sw)
	}
	mean, first := make([]float64, len(place)), make([]float64, len(place))
	sortRow := func(tier, by int) {
		row := tiers[tier]
		for _, sw := range row {
			var places []float64
			for _, peer := range f.peers[sw] {
				if f.tier(peer) == by {
					places = append(places, place[peer])
				}
			}
			if places == nil { // it stays about where it is
				places = append(places, place[sw]*float64(len(tiers[by]))/float64(len(row)))
			}
			// Parallel links count once, so that a missing one does not move a switch.
			slices.Sort(places)
			places = slices.Compact(places)
			sum := 0.0
			for _, x := range places {
				sum += x
			}
			mean[sw], first[sw] = sum/float64(len(places)), places[0]
		}
		// The first peer separates pods whose means are equal.
		slices.SortStableFunc(row, func(a, b int) int {
			return cmp.Or(cmp.Compare(mean[a], mean[b]), cmp.Compare(first[a], first[b]))
		})
		for i, sw := range row {
			place[sw] = float64(i)
		}
	}
	const sweeps = 4
	for sweep := range sweeps {
		for tier := 1; tier < len(tiers); tier++ {
			sortRow(tier, tier-1)
		}
		for tier := len(tiers) - 2; tier >= 0 && sweep < sweeps-1; tier-- {
			sortRow(tier, tier+1)
		}
	}
	return tiers
}
