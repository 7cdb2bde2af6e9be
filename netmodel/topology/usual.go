package topology

import (
	"slices"
	"sync"
	"sync/atomic"
)

// usualPorts holds the ports that a [balancer] chooses, by destination and switch. Its choice for one destination
// depends on all before it but, in a large graph, on none after it. So there it goes only as far as it is asked to.
type usualPorts struct {
	rows []atomic.Pointer[[]int16] // by destination

	mu       sync.Mutex // guards the rest
	balancer *balancer
	next     int    // the first destination that the balancer has not routed
	wanted   []bool // by destination: its row is kept when the balancer passes it; nil if all are
}

func newUsualPorts(s *searched) *usualPorts {
	return &usualPorts{rows: make([]atomic.Pointer[[]int16], s.hosts), balancer: newBalancer(s)}
}

// to returns the ports towards a host, by switch.
func (u *usualPorts) to(dst int) []int16 {
	if row := u.rows[dst].Load(); row != nil {
		return *row
	}
	return u.compute(dst)
}

func (u *usualPorts) compute(dst int) []int16 {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case u.rows[dst].Load() != nil: // another thread was first
	case u.balancer.passes() > 0:
		for dst, row := range u.balancer.routeAll() {
			u.rows[dst].Store(&row)
		}
	default:
		if dst < u.next { // it was not expected, so start again, but only once
			u.balancer, u.next, u.wanted = newBalancer(u.balancer.searched), 0, nil
		}
		for ; u.next <= dst; u.next++ {
			u.balancer.choose(u.next)
			if u.next == dst || u.wanted == nil || u.wanted[u.next] {
				u.rows[u.next].Store(new(u.balancer.chosenPorts()))
			}
		}
	}
	return *u.rows[dst].Load()
}

// ExpectOnly says that routes will be needed only to some hosts, so that those to the others need not be kept. It
// changes no route, and asking for another host then only takes longer. It is exported only for netmodel's engine.
func (r *Routing) ExpectOnly(hosts []int32) {
	s, ok := r.paths.(*searched)
	if !ok || s.usual == nil {
		return
	}
	wanted := make([]bool, s.hosts)
	for _, host := range slices.Concat(hosts, r.intermediates.hosts) {
		wanted[host] = true
	}
	s.usual.mu.Lock()
	defer s.usual.mu.Unlock()
	s.usual.wanted = wanted
}
