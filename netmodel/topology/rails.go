package topology

import "errors"

// RailSizes are the sizes of a fabric of rails. Host h is GPU h % Rails of server h / Rails.
type RailSizes struct {
	Rails    int // the hosts of a server
	Servers  int // of a segment, and so the hosts of a leaf
	Segments int // each has a leaf for each rail
	Levels   int // of switches, from 1 to 3
	Uplinks  int // of a leaf; the levels above the leaves are not oversubscribed
	Radix    int // the most ports of a switch above the leaves
}

// RailOptimised returns a tree in which host j of every server in a segment is on the segment's leaf j, and spines join
// all leaves. It has as few spines as parallel links allow. With three levels, the spines join the leaves of a pod.
func RailOptimised(s RailSizes) (*Graph, error) { return s.build(s.Rails, 1) }

// RailOnly returns a switch or a tree for each rail, with no link between the rails.
func RailOnly(s RailSizes) (*Graph, error) { return s.build(1, s.Rails) }

// build makes the given number of separate trees, in each of which a segment has leavesPerSegment leaves.
func (s RailSizes) build(leavesPerSegment, trees int) (*Graph, error) {
	hosts := product([]int{s.Rails, s.Servers, s.Segments})
	if err := checkSize(hosts, 1, float64(s.Radix), s.Rails, s.Servers, s.Segments, s.Radix/2); err != nil {
		return nil, err
	}
	tiers, err := s.tiers(leavesPerSegment)
	if err != nil {
		return nil, err
	}
	t, err := newForest(tiers, trees)
	if err != nil {
		return nil, err
	}
	r := &railTree{tree: t, rails: s.Rails, run: s.Servers}
	if trees > 1 {
		r.run *= s.Segments
	}
	return wire(r, t.hosts(), t.switches()), nil
}

// tiers returns the levels of one tree.
func (s RailSizes) tiers(leavesPerSegment int) ([]tier, error) {
	leaves := s.Segments * leavesPerSegment
	tiers := []tier{{children: s.Servers, bundle: 1}}
	// join adds a level. ports bounds each new switch's links down, and uplinks is each lower switch's links up.
	join := func(children, ports, uplinks int) {
		bundle := largestDivisor(uplinks, ports/children)
		tiers[len(tiers)-1].parents = uplinks / bundle
		tiers = append(tiers, tier{children: children, bundle: bundle})
	}
	switch {
	case s.Levels == 1 && leaves == 1:
	case s.Levels == 2 && leaves <= s.Radix:
		join(leaves, s.Radix, s.Uplinks)
	case s.Levels == 3:
		pod := largestDivisor(leaves, s.Radix/2)
		if leavesPerSegment <= s.Radix/2 { // a pod then has whole segments
			pod = leavesPerSegment * largestDivisor(s.Segments, s.Radix/2/leavesPerSegment)
		}
		if leaves/pod > s.Radix {
			return nil, errors.New("its leaves form more equal pods than a switch has ports")
		}
		join(pod, s.Radix/2, s.Uplinks)
		join(leaves/pod, s.Radix, pod*tiers[1].bundle)
	case s.Levels == 1 || s.Levels == 2:
		return nil, errors.New("so few levels cannot join its leaves")
	default:
		return nil, errors.New("rails have from 1 to 3 levels")
	}
	return tiers, nil
}

// largestDivisor returns the largest divisor of n that is at most limit, and at least 1.
func largestDivisor(n, limit int) int {
	d := max(min(n, limit), 1)
	for n%d != 0 {
		d--
	}
	return d
}

// A railTree is a tree, or one for each rail, whose hosts are numbered server by server. The tree itself counts them
// leaf by leaf, and that number is a host's place.
type railTree struct {
	*tree
	rails int
	run   int // how many consecutive servers have their hosts of one rail at consecutive places
}

func (r *railTree) placeOf(host int) int {
	server, rail := host/r.rails, host%r.rails
	return (server/r.run*r.rails+rail)*r.run + server%r.run
}

func (r *railTree) hostAt(place int) int {
	row := place / r.run
	return (row/r.rails*r.run+place%r.run)*r.rails + row%r.rails
}

func (r *railTree) neighbours(node int, add func(peer, level int)) {
	r.tree.neighbours(node, func(peer, level int) {
		if peer < r.hosts() {
			peer = r.hostAt(peer)
		}
		add(peer, level)
	})
}

// areSeparate reports whether no link joins the rails.
func (r *railTree) areSeparate() bool { return r.levels[len(r.levels)-1].span < r.hosts() }

// reaches reports whether a node, which may be a host, is in the tree of host dst.
func (r *railTree) reaches(node, dst int) bool {
	switch {
	case !r.areSeparate():
		return true
	case node < r.hosts():
		return node%r.rails == dst%r.rails
	}
	return int(r.at(node).firstHost)/r.run == dst%r.rails
}

// port also accepts a host.
func (r *railTree) port(node, dst int) int {
	switch {
	case !r.reaches(node, dst):
		return NoPort
	case node < r.hosts():
		return 0
	}
	return r.tree.port(node, r.placeOf(dst))
}

func (r *railTree) equalCostPorts(ports []int, node, dst int) []int {
	if !r.reaches(node, dst) {
		return ports
	}
	return r.tree.equalCostPorts(ports, node, r.placeOf(dst))
}

// TreePlaces returns, by host, its number if the hosts were counted leaf by leaf. It is nil unless the graph has rails,
// and is exported only for netmodel's engine.
func (g *Graph) TreePlaces() (places []int32) {
	if r, ok := g.onePlane().(*railTree); ok {
		for host := range g.hosts {
			places = append(places, int32(r.placeOf(host)))
		}
	}
	return places
}

// hasSeparateRails reports whether the graph is from [RailOnly], and has several rails.
func (g *Graph) hasSeparateRails() bool {
	r, ok := g.onePlane().(*railTree)
	return ok && r.areSeparate()
}
