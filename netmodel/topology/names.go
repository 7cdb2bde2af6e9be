package topology

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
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

// Names finds the hosts of a topology's file by what a list of flows calls them. Unlike [Graph.Find], it is made for
// many questions, and knows only the names that the file gives.
type Names struct {
	// IsNS3 is true if the file is a topology of ns-3, whose names are its node ids.
	IsNS3 bool
	hosts int
	// These give a node by its name, by that in lower case, by the first word of that, and by that word less some of
	// its domains. Several adapters of one machine give its first, and different machines give -1.
	exact, folded, machines, shortened map[string]int
}

// withoutDomains yields a machine's name less its last domain, less its last two, and so on. An address has none.
func withoutDomains(machine string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := len(machine) - 1; i > 0 && !unicode.IsDigit(rune(machine[0])); i-- {
			if machine[i] == '.' && !yield(machine[:i]) {
				return
			}
		}
	}
}

// Names indexes the names in the graph's file. It returns nil for a graph that is not from a file.
func (g *Graph) Names() *Names {
	if g.file == nil {
		return nil
	}
	n := &Names{IsNS3: g.file.Format == "ns-3", hosts: g.hosts}
	n.exact, n.folded, n.machines, n.shortened = map[string]int{}, map[string]int{}, map[string]int{}, map[string]int{}
	add := func(index map[string]int, name string, node int) {
		if _, taken := index[name]; taken {
			node = -1
		}
		index[name] = node
	}
	for node := range g.nodes() {
		folded := strings.ToLower(g.Name(node))
		n.exact[g.Name(node)] = node
		add(n.folded, folded, node)
		machine, _, _ := strings.Cut(folded, " ")
		if _, known := n.machines[machine]; !known {
			n.machines[machine] = node
			for short := range withoutDomains(machine) {
				add(n.shortened, short, node)
			}
		}
	}
	return n
}

// Host returns the host that has a name, or else -1 and whether the name is known at all, as that of a switch or of
// several machines. A number, such as 3, also stands for host3 or switch3, as the nodes of ns-3 are called here. In a
// graph of switches, which were given hosts when it was read, a switch's name stands for its first host.
//
// Letter case does not matter, and either name may have domains that the other lacks. The name of a machine stands for
// its first adapter, as node7 does for "node7.example.org HCA-1".
func (n *Names) Host(name string) (host int, isKnown bool) {
	folded := strings.ToLower(name)
	type lookup struct {
		index map[string]int
		name  string
	}
	lookups := []lookup{{n.exact, name + "/h0"}, {n.exact, name}, {n.folded, folded + "/h0"}, {n.folded, folded}}
	if _, err := strconv.ParseUint(name, 10, 64); err == nil {
		lookups = append(lookups, lookup{n.folded, "host" + name}, lookup{n.folded, "switch" + name})
	}
	lookups = append(lookups, lookup{n.machines, folded}, lookup{n.shortened, folded})
	for short := range withoutDomains(folded) {
		lookups = append(lookups, lookup{n.machines, short})
	}
	for _, l := range lookups {
		if node, ok := l.index[l.name]; ok && node < n.hosts {
			return node, true
		} else if ok {
			return -1, true
		}
	}
	return -1, false
}
