package topology

import (
	"errors"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/dump"
)

// A portTable holds the port, or NoPort, for each destination and switch.
type portTable [][]int16

func (t portTable) port(sw, dst int) int { return int(t[dst][sw]) }

// forwardingTables are the [paths] that an InfiniBand fabric's linear forwarding tables (LFTs) give. A route may be
// missing, or loop.
//
// Each port of a host has an address, and so routes of its own. A target is the ID of such a port, which is the host's
// number if all hosts have one.
type forwardingTables struct {
	order
	ports portTable // whose destinations are the targets
	// arrives says, by target and switch, whether the route ends at the target's host. It is nil unless some host has
	// several ports.
	arrives         [][]bool
	mostHops, turns int     // the most links, and turns from down to up, of any route that arrives
	unreachable     *[2]int // a source and a destination whose route does not arrive, or nil
}

// readTables reads the forwarding tables of a graph from a file or a folder, as OpenSM, dump_fts or
// ibroute writes them. The warnings say what was left out.
func (g *Graph) readTables(path string) (t *forwardingTables, warnings []string, err error) {
	s, err := g.asSubnet()
	if err != nil {
		return nil, nil, err
	}
	if s.Hosts*g.Switches() > maxEntries {
		return nil, nil, errors.New("the fabric is too large for forwarding tables")
	}
	numbers, warnings, err := s.ReadRoutes(path)
	if err != nil {
		return nil, nil, err
	}
	sites, _ := g.sites(nil)
	t = &forwardingTables{order: newOrder(g, sites), ports: make(portTable, g.firstPort[g.hosts])}
	var addresses []int // by target: its host in the subnet
	for host := range g.hosts {
		for port := range g.Ports(host) {
			t.ports[len(addresses)], addresses = make([]int16, g.Switches()), append(addresses, s.nodeOf(host, port))
		}
	}
	for sw := range g.Switches() {
		byNumber := slices.Repeat([]int16{NoPort}, dump.NoRoute+1)
		for port, e := range g.endsOf(g.hosts + sw) {
			if number := s.number(g.hosts+sw, port); number < dump.NoRoute && g.works(e) {
				byNumber[number] = int16(port)
			}
		}
		row := numbers[s.nodeOf(g.hosts+sw, 0)-s.Hosts]
		for target, address := range addresses {
			t.ports[target][sw] = byNumber[row[address]]
		}
	}
	t.measureRoutes()
	return t, warnings, nil
}

// measureRoutes follows the routes of every pair of hosts, and sets arrives, mostHops, turns and unreachable.
func (t *forwardingTables) measureRoutes() {
	costs, seen := make([]routeCost, t.nodes()), make([]int, t.nodes()) // by node; seen holds the last target, plus 1
	var follow func(node, dst, target int) routeCost
	follow = func(node, dst, target int) routeCost {
		if seen[node] == target+1 {
			return costs[node] // unreached, if the route has looped
		}
		seen[node], costs[node] = target+1, routeCost{hops: unreached}
		if port := t.portTo(node, target); port != NoPort {
			if e := *t.end(node, port); int(e.node) == dst {
				costs[node] = routeCost{}
			} else if int(e.node) >= t.hosts && follow(int(e.node), dst, target).hops != unreached {
				costs[node] = t.extend(node, e, costs[e.node])
			}
		}
		return costs[node]
	}
	isMultihomed, isReached := t.HasMultihomedHosts(), make([]bool, t.hosts) // by source
	for dst := range t.hosts {
		clear(isReached)
		for target := t.portID(dst, 0); target < t.portID(dst+1, 0); target++ {
			for src := range t.hosts {
				for _, e := range t.endsOf(src) {
					switch {
					case src == dst, int(e.node) == dst && t.works(e):
						isReached[src] = true
					case t.leadsToSwitch(e) && follow(int(e.node), dst, target).hops != unreached:
						cost := costs[e.node]
						t.mostHops, t.turns = max(t.mostHops, int(cost.hops)), max(t.turns, int(cost.turnCode/2))
						isReached[src] = true
					}
				}
			}
			if isMultihomed {
				t.arrives = append(t.arrives, make([]bool, t.Switches()))
				for sw := range t.Switches() {
					t.arrives[target][sw] = follow(t.hosts+sw, dst, target).hops != unreached
				}
			}
		}
		if src := slices.Index(isReached, false); src >= 0 && t.unreachable == nil {
			t.unreachable = &[2]int{src, dst}
		}
	}
}

// reaches follows the route between two hosts. One that is longer than all that arrive has looped.
func (t *forwardingTables) reaches(src, dst int) bool {
	if t.arrives != nil {
		return slices.ContainsFunc(t.endsOf(src), func(e end) bool { return t.leadsTo(e, dst) })
	}
	node := src
	for range t.mostHops + 2 {
		port := t.port(node, dst)
		if port == NoPort {
			return false
		}
		node = int(t.end(node, port).node)
		if node < t.hosts {
			break
		}
	}
	return node == dst
}

func (t *forwardingTables) layers() int  { return t.turns + 1 }
func (t *forwardingTables) longest() int { return t.mostHops }

func (t *forwardingTables) portTo(node, target int) int { return t.ports.port(node-t.hosts, target) }

// targetFrom returns the port of host dst that a switch sends to: the first whose route arrives, counting from the one
// that is preferred, or else that one.
func (t *forwardingTables) targetFrom(node, dst, preferred int) int {
	if t.arrives == nil {
		return dst
	}
	count := t.Ports(dst)
	for i := range count {
		if target := t.portID(dst, (preferred+i)%count); t.arrives[target][node-t.hosts] {
			return target
		}
	}
	return t.portID(dst, preferred%count)
}

// leadsTo reports whether a host's port starts a route that arrives at host dst. It needs t.arrives.
func (t *forwardingTables) leadsTo(e end, dst int) bool {
	if int(e.node) < t.hosts || !t.works(e) {
		return int(e.node) == dst && t.works(e)
	}
	return t.arrives[t.targetFrom(int(e.node), dst, 0)][int(e.node)-t.hosts]
}

// next returns the port of a packet that has entered a switch by port in. The first switch picks the destination's port
// with the number of the source's, which keeps a packet on its rail, and notes it in the course.
func (t *forwardingTables) next(node, in, dst int, c *Course) int {
	if from := t.end(node, in); int(from.node) < t.hosts {
		c.via = int32(t.targetFrom(node, dst, int(from.port))) + 1
	}
	return t.expect(node, dst, *c)
}

// expect returns the port towards the target in a course, or the usual one if it has none.
func (t *forwardingTables) expect(node, dst int, c Course) int {
	if c.via == 0 {
		return t.port(node, dst)
	}
	return t.portTo(node, int(c.via)-1)
}

// port also accepts a host. If none of its ports leads to dst, it gives the first that works, so that the fault can be
// followed.
func (t *forwardingTables) port(node, dst int) int {
	if node >= t.hosts {
		return t.portTo(node, t.targetFrom(node, dst, 0))
	}
	var room [16]int
	if ports := t.equalCostPorts(room[:0], node, dst); len(ports) > 0 {
		return ports[(node+dst)%len(ports)]
	}
	return slices.IndexFunc(t.endsOf(node), t.works)
}

func (t *forwardingTables) equalCostPorts(ports []int, node, dst int) []int {
	if node >= t.hosts {
		return append(ports, t.port(node, dst))
	}
	for port, e := range t.endsOf(node) {
		if t.arrives != nil && t.leadsTo(e, dst) {
			ports = append(ports, port)
		}
	}
	return ports
}
