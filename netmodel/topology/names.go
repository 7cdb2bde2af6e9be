package topology

import (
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
	hosts int
	// nodes holds, for each of nameForms, the first node whose name has that form.
	nodes [len(nameForms)]map[string]int
}

// nameForms reduce a name to what must be equal, from the strictest form to the loosest.
var nameForms = [...]func(string) string{func(name string) string { return name }, strings.ToLower, machineName}

// machineName returns the first word of a name in lower case, without its domain: node7 for "Node7.example.org HCA-1".
// A name that starts with a digit, as an address does, keeps its dots.
func machineName(name string) string {
	name, _, _ = strings.Cut(strings.ToLower(name), " ")
	if name != "" && !unicode.IsDigit(rune(name[0])) {
		name, _, _ = strings.Cut(name, ".")
	}
	return name
}

// Names indexes the names in the graph's file. It returns nil for a graph that is not from a file.
func (g *Graph) Names() *Names {
	if g.file == nil {
		return nil
	}
	names := &Names{hosts: g.hosts}
	for i, form := range nameForms {
		names.nodes[i] = make(map[string]int, g.nodes())
		for node := g.nodes() - 1; node >= 0; node-- {
			names.nodes[i][form(g.Name(node))] = node
		}
	}
	return names
}

// Host returns the host that has a name, or -1 and whether a switch has it. A number, such as 3, also stands for host3
// or switch3, as the nodes of ns-3 are called here. A machine with several adapters is the first of its hosts, and so
// is a node of a graph of switches, which were given hosts when it was read.
func (n *Names) Host(name string) (host int, isSwitch bool) {
	spellings := []string{name + "/h0", name}
	if _, err := strconv.ParseUint(name, 10, 64); err == nil {
		spellings = append(spellings, "host"+name, "switch"+name)
	}
	for i, form := range nameForms {
		for _, spelling := range spellings {
			if node, ok := n.nodes[i][form(spelling)]; ok && node < n.hosts {
				return node, false
			} else if ok {
				return -1, true
			}
		}
	}
	return -1, false
}
