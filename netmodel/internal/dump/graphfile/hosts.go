package graphfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// findHosts gives hostRole to the hosts. They are those that the file calls so. If it calls none so, they are the nodes
// without a role that have one cable or a host's name, in the order of their switches. There may be none.
func (b *builder) findHosts() error {
	namesHosts := slices.ContainsFunc(b.nodes, func(n node) bool { return n.role == hostRole })
	namesSwitches := slices.ContainsFunc(b.nodes, func(n node) bool { return n.role.isSwitch() })
	if b.HostsPerSwitch > 0 {
		if namesHosts {
			return b.Errorf(0, "%w", ErrHasHosts)
		}
		return nil
	}
	for i, n := range b.nodes {
		switch {
		case n.role != noRole || n.degree == 0:
		case namesHosts && n.degree == 1:
			b.Warn("nodes with one cable are taken as switches, for the file names its hosts and not these", b.quote(i))
		case namesSwitches && n.degree > 1 && (namesHosts || !hostName().MatchString(n.id)):
			b.Warn("nodes without a known role that have several cables are taken as switches: "+
				"give hosts the attribute type=host", b.quote(i))
		}
	}
	if namesHosts {
		return nil
	}
	isHost := b.guessHosts()
	for _, e := range b.edges {
		for side, end := range e.ends {
			if n := &b.nodes[end]; n.role == noRole && isHost[end] {
				n.role, n.place = hostRole, e.ends[1-side]
				if b.nodes[n.place].degree == 1 { // two hosts without a switch
					n.place = e.ends[0]
				}
			}
		}
	}
	if b.isBareList {
		return b.checkFit()
	}
	return nil
}

var (
	hostName   = scan.Pattern(`(?i)^(h|host|server|srv|gpu|compute|cn)[-_ ]?\d[\d_.-]*$`)
	switchName = scan.Pattern(`(?i)^(sw|switch|router|leaf|tor|agg|spine|core)[-_ ]?[\d_.-]*$`)
)

// guessHosts returns, by node, whether it has one cable. Where some nodes are named as hosts and others are not, a name
// such as server1 or spine1 overrules that. An edge list that has nodes with one cable is the exception, since such
// lists are stored with the hosts that the first release found in them.
func (b *builder) guessHosts() []bool {
	names := b.names()
	byCables, hasEnd := make([]bool, len(b.nodes)), make([]bool, len(b.nodes))
	for i, n := range b.nodes {
		byCables[i] = n.role == noRole && n.degree == 1
	}
	for _, e := range b.edges {
		for side, end := range e.ends {
			hasEnd[end] = hasEnd[end] || byCables[e.ends[1-side]]
		}
	}
	byNames, named, cabled := slices.Clone(byCables), 0, 0
	for i, n := range b.nodes {
		cabled += min(n.degree, 1)
		if n.role == noRole && n.degree > 0 && !hasEnd[i] && hostName().MatchString(names[i]) {
			byNames[i] = true
			named++
		} else if byCables[i] && switchName().MatchString(names[i]) {
			byNames[i] = false
		}
	}
	if named == 0 || named == cabled {
		return byCables
	}
	hosts, warning := byNames, "some nodes are taken as hosts or as switches by their names, and not by their cables"
	if b.format == "edge list" && slices.Contains(byCables, true) {
		hosts = byCables
		warning = "the nodes with one cable are taken as the hosts, though some names suggest otherwise"
	}
	for i := range byNames {
		if byNames[i] != byCables[i] {
			b.Warn(warning+": to be sure, name the hosts, in a line that starts with hosts or with type=host",
				scan.Quote(names[i]))
		}
	}
	return hosts
}

// checkFit refuses a bare list in which two nodes have only each other. Most text with two words to a line does.
func (b *builder) checkFit() error {
	isAlone := func(e edge) bool { return b.nodes[e.ends[0]].degree == 1 && b.nodes[e.ends[1]].degree == 1 }
	alone := 0
	for _, e := range b.edges {
		if isAlone(e) {
			alone++
		}
	}
	if alone == 0 {
		return nil
	}
	e := b.edges[slices.IndexFunc(b.edges, isAlone)]
	err := fmt.Errorf("%s and %s have no other cable: if they are hosts, name all hosts in a line: hosts NAME NAME",
		b.quote(e.ends[0]), b.quote(e.ends[1]))
	if 2*alone > len(b.edges) {
		return b.unknownFormat(e.line, err)
	}
	return b.Errorf(e.line, "%w", err)
}

func (b *builder) unknownFormat(line int, asEdgeList error) error {
	return b.Errorf(line, "the format is not known: %s. As an edge list, %w", b.Formats, asEdgeList)
}

// addHosts gives hosts to a graph of switches, whose roles are given: to its leaves if it names any, and else to all.
func (b *builder) addHosts(g *Graph, roles []role) error {
	var leaves []int
	hasLeaves, which := slices.Contains(roles, leafRole), "switch"
	for sw, r := range roles {
		if r == leafRole || !hasLeaves {
			leaves = append(leaves, sw)
		}
	}
	// A list's order is an accident. With numbers or coordinates for names, host i belongs on switch i.
	if !slices.ContainsFunc(g.Nodes, func(n Node) bool { return strings.ContainsFunc(n.Name, unicode.IsLetter) }) {
		slices.SortFunc(leaves, func(x, y int) int { return scan.Natural(g.Nodes[x].Name, g.Nodes[y].Name) })
	}
	each := cmp.Or(b.HostsPerSwitch, 1)
	if len(leaves)*each > b.MaxHosts {
		return b.Errorf(0, "%d switches with %d hosts each are over the limit of %d hosts: use fewer",
			len(leaves), each, b.MaxHosts)
	}
	isTaken := make(map[string]bool, len(g.Nodes))
	for _, n := range g.Nodes {
		isTaken[n.Name] = true
	}
	for rank, sw := range leaves {
		g.Nodes[sw].Rank = rank
		for i := range each {
			name := fmt.Sprintf("%s/h%d", g.Nodes[sw].Name, i)
			for isTaken[name] {
				name += "'"
			}
			g.Cables = append(g.Cables, Cable{Ends: [2]int{len(g.Nodes), sw}, Delay: -1})
			g.Nodes = append(g.Nodes, Node{name, true, rank})
		}
	}
	if hasLeaves {
		which = "leaf"
	}
	if b.HostsPerSwitch == 0 {
		b.Warn("no node is a host, so each "+which+" is given one: set topology.hosts_per_switch, "+
			"or name the hosts in the file", wording.Count(len(leaves), "host", "hosts"))
	}
	return nil
}
