package resolve

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/hostlist"
)

// This file finds the hosts or the switches that a list names.

// FindSwitches returns the nodes of a list of switches' numbers and names. key is what an error calls the list.
func FindSwitches(g *topology.Graph, key, list string) ([]int, error) {
	return nodeList{key, "switch", g.Hosts(), g.Switches(), nil, list}.find(g)
}

// A nodeList is the value of a key that lists hosts or switches, by number or as text with names.
type nodeList struct {
	key, kind    string
	first, count int // the nodes of that kind
	numbers      []int
	text         string
}

// find returns the listed nodes. Commas separate names, and so do blanks, unless a node has a name with those blanks.
func (l nodeList) find(g *topology.Graph) (nodes []int, _ error) {
	var items []string
	for _, item := range hostlist.Split(l.text, ",\n") {
		item = strings.TrimSpace(item)
		if g.Find(item) >= 0 {
			items = append(items, item)
		} else {
			items = append(items, hostlist.Split(item, " \t")...)
		}
	}
	names, err := hostlist.ExpandItems(items, topology.MaxHosts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.key, err)
	}
	numbers := slices.Clone(l.numbers)
	for _, name := range names {
		if listed, err := unit.ParseList(name); err == nil {
			numbers = append(numbers, listed...)
		} else if node := g.Find(name); node >= l.first && node < l.first+l.count {
			numbers = append(numbers, node-l.first)
		} else {
			return nil, l.unknown(strconv.Quote(name))
		}
	}
	for _, number := range numbers {
		if number >= l.count {
			return nil, l.unknown(strconv.Itoa(number))
		}
		nodes = append(nodes, l.first+number)
	}
	return nodes, nil
}

func (l nodeList) unknown(item string) error {
	return fmt.Errorf("%s has %.80s, but the fabric has no such %s: give numbers under %d, or whole names as "+
		"vef-fabric hosts and vef-fabric route print them", l.key, item, l.kind, l.count)
}
