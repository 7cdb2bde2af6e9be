package nccl

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// none stands for a rank, a domain or a lane that does not exist.
const none = -1

// loneDomainChannels is how many channels a communicator has within one domain. Their thread blocks together just fill
// a GPU's scale-up port, so each copies at that share of its rate.
const loneDomainChannels = 16

// A Communicator knows where its ranks are. It does not change once built.
type Communicator struct {
	*Library
	number int   // the n of C<n> in the trace
	hosts  []int // by rank

	// domains lists the ranks of each domain in the order of their hosts. The domains are in the order of their lowest
	// ranks, which is that of the rings.
	domains         [][]int
	domainOf, local []int // by rank: its domain, and its index there
	// heads lists, for each domain, the index there of the first rank on each of its hosts.
	heads  [][]int
	isEven bool // all domains have equally many ranks

	// rails is how many hosts' adapters every domain can use. Channel c leaves by the c % rails-th of them.
	rails, channels int
	ports           int // of each host
	// busRate is the payload that a ring can carry through each rank, over all channels.
	busRate unit.Rate
	// tourPlace is, by domain, its place in tour. That lists the domains leaf by leaf, for reductions in the switches.
	tour, tourPlace []int
}

// NewCommunicator returns the communicator with a number, whose ranks are on the given hosts. It keeps the slice.
func (l *Library) NewCommunicator(number int, hosts []int) *Communicator {
	c := &Communicator{
		Library: l, number: number, hosts: hosts, domainOf: make([]int, len(hosts)), local: make([]int, len(hosts)),
	}
	if len(hosts) > 0 {
		c.findDomains()
		c.sizeChannels()
		c.findTour()
	}
	return c
}

func (c *Communicator) findDomains() {
	numbers := map[int]int{}
	for rank, host := range c.hosts {
		d, seen := numbers[host/c.scaleUp.GPUs]
		if !seen {
			d = len(c.domains)
			numbers[host/c.scaleUp.GPUs], c.domains = d, append(c.domains, nil)
		}
		c.domainOf[rank], c.domains[d] = d, append(c.domains[d], rank)
	}
	c.isEven, c.rails = true, config.MaxNCCLChannels
	for _, ranks := range c.domains {
		slices.SortStableFunc(ranks, func(a, b int) int { return c.hosts[a] - c.hosts[b] })
		var heads []int
		for i, rank := range ranks {
			c.local[rank] = i
			if i == 0 || c.hosts[rank] != c.hosts[ranks[i-1]] {
				heads = append(heads, i)
			}
		}
		c.isEven, c.rails = c.isEven && len(ranks) == len(c.domains[0]), min(c.rails, len(heads))
		c.heads = append(c.heads, heads)
	}
}

// sizeChannels gives each port of each adapter two channels, as NCCL's doubling of the rings that it finds does.
func (c *Communicator) sizeChannels() {
	within := c.scaleUp.Rate
	if slices.Min(c.hosts) == slices.Max(c.hosts) {
		within = c.intraRate
	}
	c.ports = c.graph.Ports(c.hosts[0])
	if len(c.domains) == 1 {
		c.channels, c.busRate = cmp.Or(c.settings.Channels, loneDomainChannels), within
		return
	}
	c.channels = cmp.Or(c.settings.Channels, min(2*c.rails*c.ports, config.MaxNCCLChannels))
	c.rails = min(c.rails, c.channels)
	adapters := float64(min(c.rails*c.ports, c.channels))
	c.busRate = unit.Rate(min(float64(c.graph.Link(c.hosts[0], 0).Rate)*adapters, float64(unit.Unlimited/2)))
	if c.rails > 1 {
		c.busRate = min(c.busRate, within)
	}
}

func (c *Communicator) findTour() {
	c.tour, c.tourPlace = make([]int, len(c.domains)), make([]int, len(c.domains))
	for d := range c.tour {
		c.tour[d] = d
	}
	leafOf := func(d int) int {
		leaf, _ := c.graph.Peer(c.hosts[c.domains[d][0]], 0)
		return leaf
	}
	slices.SortStableFunc(c.tour, func(a, b int) int { return leafOf(a) - leafOf(b) })
	for place, d := range c.tour {
		c.tourPlace[d] = place
	}
}

// ringEnds returns the indexes in a domain of the ranks at which a channel's ring enters and leaves it.
//
// With PXN a ring enters every domain on one rail, and its last rank leaves by that rail's adapter. Without PXN a rank
// must use its own adapter, so the ring enters each domain on the rail by which it left the one before. It alternates
// between two rails, and takes a third to close a ring of an odd number of domains.
func (c *Communicator) ringEnds(channel, d int) (entry, exit int) {
	k, g := len(c.domains), len(c.domains[d])
	heads := c.heads[d]
	// onRailInto returns this domain's rank on the rail by which the ring enters a domain.
	onRailInto := func(entered int) int {
		back := entered % 2
		if entered == k-1 && k%2 == 1 {
			back = 2
		}
		return heads[(channel%c.rails+2*len(heads)-back)%len(heads)]
	}
	if c.settings.PXN || k == 1 {
		entry = heads[channel%c.rails]
		exit = entry
	} else {
		entry, exit = onRailInto(d), onRailInto((d+1)%k)
	}
	if exit == entry {
		exit = (entry + g - 1) % g
	}
	return entry, exit
}

// ringNeighbour returns the rank after the given one in a channel's ring if direction is 1, and the one before if it is
// -1. From a domain's entry, the ring passes the other ranks in rising order, and the exit last.
func (c *Communicator) ringNeighbour(channel, rank, direction int) int {
	d, k := c.domainOf[rank], len(c.domains)
	ranks, i := c.domains[d], c.local[rank]
	g := len(ranks)
	entry, exit := c.ringEnds(channel, d)
	switch {
	case direction > 0 && i == exit:
		entry, _ = c.ringEnds(channel, (d+1)%k)
		return c.domains[(d+1)%k][entry]
	case direction < 0 && i == entry:
		_, exit = c.ringEnds(channel, (d+k-1)%k)
		return c.domains[(d+k-1)%k][exit]
	case i == exit:
		i = entry
	}
	i = (i + g + direction) % g
	if i == exit {
		i = (i + g + direction) % g
	}
	if direction > 0 && i == entry {
		i = exit
	}
	return ranks[i]
}

// ringRelay returns the host from whose adapter a channel's ring leaves a rank's domain under PXN.
func (c *Communicator) ringRelay(channel, rank int) int {
	entry, _ := c.ringEnds(channel, c.domainOf[rank])
	return c.hosts[c.domains[c.domainOf[rank]][entry]]
}

// treeNeighbours returns a rank's parent and children in a channel's tree; any may be none. In each domain the tree is
// a chain, whose head has the channel's adapter. The heads form one of two binary trees.
func (c *Communicator) treeNeighbours(channel, rank int) (parent int, children [3]int) {
	inChain := func(d, place int) int {
		if d == none || place >= len(c.domains[d]) {
			return none
		}
		return c.domains[d][(c.heads[d][channel%c.rails]+place)%len(c.domains[d])]
	}
	d := c.domainOf[rank]
	g := len(c.domains[d])
	place := (c.local[rank] - c.heads[d][channel%c.rails] + g) % g
	if place > 0 {
		return inChain(d, place-1), [3]int{inChain(d, place+1), none, none}
	}
	up, left, right := doubleTree(len(c.domains), d, channel >= (c.channels+1)/2)
	return inChain(up, 0), [3]int{inChain(d, 1), inChain(left, 0), inChain(right, 0)}
}

// doubleTree returns the neighbours of node r in the first or the second of two binary trees over k nodes. The second
// is the first's mirror image if k is even, and else shifted by one, so that few nodes are inner ones in both.
func doubleTree(k, r int, second bool) (parent, left, right int) {
	if !second {
		return binaryTree(k, r)
	}
	renumber := func(r, shift int) int {
		switch {
		case r == none:
			return none
		case k%2 == 0:
			return k - 1 - r
		}
		return (r + k + shift) % k
	}
	parent, left, right = binaryTree(k, renumber(r, -1))
	return renumber(parent, 1), renumber(left, 1), renumber(right, 1)
}

// binaryTree returns the neighbours of node r in a tree over k nodes whose leaves are the odd numbers. A node's height
// is given by its lowest set bit, and node 0 is the root, with one child.
func binaryTree(k, r int) (parent, left, right int) {
	bit := r & -r
	parent, left, right = none, none, none
	if r == 0 {
		bit = 1 << bits.Len(uint(k-1))
	} else {
		parent = (r - bit) | 2*bit
	}
	if parent >= k {
		parent = r - bit
	}
	if r > 0 && bit > 1 {
		left = r - bit/2
	}
	for distance := bit / 2; distance > 0 && right == none; distance /= 2 {
		if r+distance < k {
			right = r + distance
		}
	}
	return parent, left, right
}
