package topology

import (
	"errors"
	"fmt"
	"slices"
)

// New returns a graph of any shape, which is routed by search, as a file's is. Switch s, counting from 0, has hosts[s]
// hosts, and the switches that have none come last. Each link joins two switches, and a repeated one is parallel.
// A switch's ports lead to its hosts and then along its links, in their order.
func New(hosts []int, links [][2]int) (*Graph, error) {
	peers := make([][]int, len(hosts))
	for _, link := range links {
		a, b := link[0], link[1]
		if a == b || min(a, b) < 0 || max(a, b) >= len(hosts) {
			return nil, fmt.Errorf("the link %d-%d must join two different switches of 0 to %d", a, b, len(hosts)-1)
		}
		peers[a], peers[b] = append(peers[a], b), append(peers[b], a)
	}
	firstHost := []int{0} // by switch, and last the number of all hosts
	for sw, count := range hosts {
		switch {
		case count < 0:
			return nil, fmt.Errorf("switch %d has a negative number of hosts", sw)
		case count > 0 && sw > 0 && hosts[sw-1] == 0:
			return nil, fmt.Errorf("switch %d has hosts, and so must come before the switches that have none", sw)
		case count > MaxSwitchPorts-len(peers[sw]):
			return nil, fmt.Errorf("a switch has over %d ports", MaxSwitchPorts)
		}
		firstHost = append(firstHost, firstHost[sw]+count)
	}
	allHosts := firstHost[len(hosts)]
	// checkSize multiplies switches by ports, so each port of a switch is passed as a switch of one port.
	if err := checkSize(float64(allHosts), float64(allHosts+2*len(links)), 1); err != nil {
		return nil, err
	}
	g := connect(allHosts, len(hosts), func(node int, add func(peer, level int)) {
		sw := node - allHosts
		for host := firstHost[sw]; host < firstHost[sw+1]; host++ {
			add(host, 0)
		}
		for _, peer := range peers[sw] {
			add(allHosts+peer, 0) // the level is known only when the graph is whole
		}
	})
	for node := allHosts; node < g.nodes(); node++ {
		if g.Level(node) == 0 {
			return nil, fmt.Errorf("switch %d has no path to any host", node-allHosts)
		}
		for port, e := range g.endsOf(node) {
			g.SetLink(node, port, Link{Level: min(g.Level(node), g.Level(int(e.node)))})
		}
	}
	return g, nil
}

// checkSize refuses a graph beyond the limits, given the most ports of a switch and other sizes that must be at least
// 1. It takes floats, so that the caller's products cannot overflow.
func checkSize(hosts, switches, ports float64, others ...int) error {
	switch {
	case hosts < 1 || len(others) > 0 && slices.Min(others) < 1:
		return errors.New("its sizes must be at least 1")
	case hosts > MaxHosts:
		return fmt.Errorf("it has over %d hosts", MaxHosts)
	case ports > MaxSwitchPorts:
		return fmt.Errorf("a switch has over %d ports", MaxSwitchPorts)
	case hosts+switches*ports > maxPorts:
		return fmt.Errorf("it has over %d links", maxPorts/2)
	}
	return nil
}

// wire builds the graph of a regular topology.
func wire(t regularTopology, hosts, switches int) *Graph {
	g := connect(hosts, switches, t.neighbours)
	g.regular = t
	return g
}

// connect builds a graph whose hosts have one port each. neighbours is as in [regularTopology].
func connect(hosts, switches int, neighbours func(node int, add func(peer, level int))) *Graph {
	ports := hosts // counted first, since growing the slice would take three times the memory of the largest graph
	count := func(int, int) { ports++ }
	for node := hosts; node < hosts+switches; node++ {
		neighbours(node, count)
	}
	g := &Graph{hosts: hosts, firstPort: make([]int32, hosts, hosts+switches+1), ends: make([]end, hosts, ports)}
	for host := range hosts {
		g.firstPort[host] = int32(host)
	}
	for node := hosts; node < hosts+switches; node++ {
		g.firstPort = append(g.firstPort, int32(len(g.ends)))
		neighbours(node, func(peer, level int) {
			for len(g.linkKinds) <= level {
				g.linkKinds = append(g.linkKinds, Link{Level: len(g.linkKinds)})
			}
			g.ends = append(g.ends, end{node: int32(peer), kind: int32(level)})
			if peer < hosts {
				g.ends[peer].node = int32(node)
			}
		})
	}
	g.firstPort = append(g.firstPort, int32(len(g.ends)))
	g.pairPorts()
	g.findLevels()
	return g
}

// pairPorts fills in each end's port, by joining it to a free port of its peer that leads back.
func (g *Graph) pairPorts() {
	paired := make([]bool, len(g.ends))
	next := make([]int, g.nodes()) // by node: the port to try first, since links mostly come in order
	for node := range g.nodes() {
		for port := range g.Ports(node) {
			e := g.end(node, port)
			peer := int(e.node)
			if peer < node {
				continue
			}
			back := next[peer]
			for paired[g.portID(peer, back)] || int(g.end(peer, back).node) != node {
				back = (back + 1) % g.Ports(peer)
			}
			paired[g.portID(peer, back)], next[peer] = true, back
			e.port, g.end(peer, back).port = uint16(back), uint16(port)
		}
	}
}

// findLevels searches breadth first from all hosts. A switch that no host reaches keeps level 0.
func (g *Graph) findLevels() {
	g.levels = make([]int32, g.nodes())
	queue := make([]int32, g.hosts, g.nodes())
	for host := range queue {
		queue[host] = int32(host)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, e := range g.endsOf(int(queue[0])) {
			if int(e.node) >= g.hosts && g.levels[e.node] == 0 {
				g.levels[e.node], queue = g.levels[queue[0]]+1, append(queue, e.node)
			}
		}
	}
}
