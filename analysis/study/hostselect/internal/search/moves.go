package search

import "slices"

// breadth is how many kinds of hosts are tried for one place.
const breadth = 8

// neighbours returns the sets that one move leads to from the best set.
func (s *search) neighbours() (sets []Set) {
	current := s.best.Set
	var members, outsiders []int // members has the worst host first, and outsiders the best
	for _, h := range s.rankedHosts {
		if _, isMember := slices.BinarySearch(current, h); isMember {
			members = append(members, h)
		} else {
			outsiders = append(outsiders, h)
		}
	}
	slices.Reverse(members)
	change := func(in, out []int) {
		gone := map[int]bool{}
		for _, h := range out {
			gone[h] = true
		}
		kept := slices.DeleteFunc(slices.Concat(current, in), func(h int) bool { return gone[h] })
		sets = append(sets, s.fill(kept, outsiders))
	}
	ins, outs := s.distinctKinds(outsiders), s.distinctKinds(members)
	for _, in := range ins {
		change([]int{in}, nil)
	}
	for _, out := range outs {
		change(nil, []int{out})
		for _, in := range ins {
			change([]int{in}, []int{out})
		}
	}
	// A job waits for its slowest host, so several that are alike may have to go together.
	for n := 2; n <= max(len(members), len(outsiders)); n *= 2 {
		in, out := outsiders[:min(n, len(outsiders))], members[:min(n, len(members))]
		change(in, nil)
		change(nil, out)
		change(in, out)
	}
	change(nil, slices.DeleteFunc(slices.Clone(members), func(h int) bool {
		worst := s.Hosts[members[0]]
		return s.Hosts[h].Speed != worst.Speed || s.Hosts[h].Rate != worst.Rate
	}))
	return sets
}

// distinctKinds returns the first host of each kind in hosts, for up to breadth kinds.
func (s *search) distinctKinds(hosts []int) (some []int) {
	for _, h := range hosts {
		isSameKind := func(other int) bool { return s.Hosts[other] == s.Hosts[h] }
		if len(some) < breadth && !slices.ContainsFunc(some, isSameKind) {
			some = append(some, h)
		}
	}
	return some
}

// fill returns hosts as a Set. If they have too few slots for the job, it adds hosts from the front of further.
func (s *search) fill(hosts, further []int) Set {
	set := Set(slices.Sorted(slices.Values(hosts)))
	given := len(set)
	for lacking := s.Tasks - s.slots(set); lacking > 0 && len(further) > 0; further = further[1:] {
		if _, has := slices.BinarySearch(set[:given], further[0]); !has {
			set, lacking = append(set, further[0]), lacking-s.Hosts[further[0]].Slots
		}
	}
	slices.Sort(set)
	return set
}
