package topology

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/dump"
)

// A portTable holds the port, or NoPort, for each destination and switch.
type portTable [][]int16

func (t portTable) port(sw, dst int) int { return int(t[dst][sw]) }

// forwardingTables are the [paths] that an InfiniBand fabric's linear forwarding tables (LFTs) give. A route may be
// missing, or loop.
type forwardingTables struct {
	order
	ports           portTable
	mostHops, turns int     // the most links, and turns from down to up, of any route that arrives
	unreachable     *[2]int // a source and a destination whose route does not arrive, or nil
}

// readTables reads the forwarding tables of a graph from a file or a folder, as OpenSM, dump_fts or
// ibroute writes them. The warnings say what was left out.
func (g *Graph) readTables(path string) (t *forwardingTables, warnings []string, err error) {
	for host := range g.hosts {
		if g.Ports(host) > 1 {
			return nil, nil, fmt.Errorf("the host %s has %d cables, and forwarding tables take each port for a host "+
				"of its own: give it one, or have the routes computed", g.Name(host), g.Ports(host))
		}
	}
	file, numberOf, err := g.forTables()
	if err != nil {
		return nil, nil, err
	}
	if g.hosts*g.Switches() > maxEntries {
		return nil, nil, errors.New("the fabric is too large for forwarding tables")
	}
	numbers, warnings, err := file.ReadRoutes(path)
	if err != nil {
		return nil, nil, err
	}
	sites, _ := g.sites(nil)
	t = &forwardingTables{order: newOrder(g, sites), ports: make(portTable, g.hosts)}
	for dst := range t.ports {
		t.ports[dst] = make([]int16, g.Switches())
	}
	for sw, row := range numbers {
		byNumber := slices.Repeat([]int16{NoPort}, dump.NoRoute+1)
		for port, e := range g.endsOf(g.hosts + sw) {
			if number := numberOf(g.hosts+sw, port); number < dump.NoRoute && g.works(e) {
				byNumber[number] = int16(port)
			}
		}
		for dst, number := range row {
			t.ports[dst][sw] = byNumber[number]
		}
	}
	t.measureRoutes()
	return t, warnings, nil
}

// measureRoutes follows the route of every pair of hosts, and sets mostHops, turns and unreachable.
func (t *forwardingTables) measureRoutes() {
	costs, seen := make([]routeCost, t.nodes()), make([]int, t.nodes()) // by node; seen holds the last dst, plus 1
	var follow func(node, dst int) routeCost
	follow = func(node, dst int) routeCost {
		if seen[node] == dst+1 {
			return costs[node] // unreached, if the route has looped
		}
		seen[node], costs[node] = dst+1, routeCost{hops: unreached}
		if port := t.port(node, dst); port != NoPort {
			if e := *t.end(node, port); int(e.node) == dst {
				costs[node] = routeCost{}
			} else if int(e.node) >= t.hosts && follow(int(e.node), dst).hops != unreached {
				costs[node] = t.extend(node, e, costs[e.node])
			}
		}
		return costs[node]
	}
	for dst := range t.hosts {
		for src := range t.hosts {
			if src == dst {
				continue
			}
			switch e := *t.end(src, 0); {
			case int(e.node) == dst && t.works(e):
			case t.leadsToSwitch(e) && follow(int(e.node), dst).hops != unreached:
				cost := costs[e.node]
				t.mostHops, t.turns = max(t.mostHops, int(cost.hops)), max(t.turns, int(cost.turnCode/2))
			case t.unreachable == nil:
				t.unreachable = &[2]int{src, dst}
			}
		}
	}
}

// reaches follows the route between two hosts. One that is longer than all that arrive has looped.
func (t *forwardingTables) reaches(src, dst int) bool {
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

// port also accepts a host, which sends by its first port, or by [NoPort] if that has failed.
func (t *forwardingTables) port(node, dst int) int {
	if node >= t.hosts {
		return t.ports.port(node-t.hosts, dst)
	}
	return slices.IndexFunc(t.endsOf(node)[:1], t.works)
}

func (t *forwardingTables) equalCostPorts(ports []int, node, dst int) []int {
	return append(ports, t.port(node, dst))
}
