package topology

import (
	"errors"
	"fmt"
	"slices"
)

// checkSize takes floats, so that products cannot overflow.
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

// wire builds the graph of a shape.
func wire(s regularTopology, hosts, switches int) *Graph {
	ports := hosts // counted first, since growing the largest graph would take thrice its memory
	count := func(int, int) { ports++ }
	for node := hosts; node < hosts+switches; node++ {
		s.neighbours(node, count)
	}
	g := &Graph{hosts: hosts, regular: s, firstPort: make([]int32, hosts, hosts+switches+1), ends: make([]end, hosts, ports)}
	for host := range hosts {
		g.firstPort[host] = int32(host)
	}
	for node := hosts; node < hosts+switches; node++ {
		g.firstPort = append(g.firstPort, int32(len(g.ends)))
		s.neighbours(node, func(peer, level int) {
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

// pairPorts joins each port to one of its peer's that leads back.
func (g *Graph) pairPorts() {
	paired := make([]bool, len(g.ends))
	next := make([]int, g.nodes()) // where to look first: links mostly come in order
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
