package topology

import (
	"strconv"
	"strings"
)

// Name returns a node's name in its file, or else one such as host3 or switch0.
func (g *Graph) Name(node int) string {
	switch {
	case g.file != nil:
		return g.file.Nodes[node].Name
	case node < g.hosts:
		return "host" + strconv.Itoa(node)
	}
	return "switch" + strconv.Itoa(node-g.hosts)
}

// PortNumber returns the number that a port has in its file, or else port.
func (g *Graph) PortNumber(node, port int) int {
	if g.file == nil {
		return port
	}
	return int(g.filePorts[g.portID(node, port)])
}

// Find returns the node that has a name, or -1. In any graph, host3 and switch0 also stand for the
// nodes of those numbers, unless others have those names. Letter case does not matter, and the first word
// of a name will do if no other starts with it, as node7 for "node7 HCA-1".
func (g *Graph) Find(name string) int {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for node := 0; g.file != nil && node < g.nodes(); node++ {
			if same(g.Name(node), name) {
				return node
			}
		}
	}
	var starting []int
	for node := 0; g.file != nil && node < g.nodes(); node++ {
		if word, _, _ := strings.Cut(g.Name(node), " "); strings.EqualFold(word, name) {
			starting = append(starting, node)
		}
	}
	if len(starting) == 1 {
		return starting[0]
	}
	numbered := func(prefix string, first, count int) int {
		digits, ok := strings.CutPrefix(strings.ToLower(name), prefix)
		if n, err := strconv.ParseUint(digits, 10, 31); ok && err == nil && int(n) < count {
			return first + int(n)
		}
		return -1
	}
	return max(numbered("host", 0, g.hosts), numbered("switch", g.hosts, g.Switches()))
}
