package dump

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// A draft is a fabric whose nodes are in any order. Level is 0 for a host and
// 1 for a switch. No cable joins a node to itself.
type draft struct {
	*scan.File
	Fabric
}

func (d *draft) add(name string, level int) int {
	d.Nodes = append(d.Nodes, Node{Name: name, Level: level, Latency: -1})
	return len(d.Nodes) - 1
}

func (d *draft) isHost(node int) bool { return d.Nodes[node].Level == 0 }

// numberPorts numbers each node's ports from 0, with a switch's hosts first, for formats without port numbers.
func (d *draft) numberPorts() {
	next := make([]int, len(d.Nodes))
	for _, ofHosts := range []bool{true, false} {
		for i := range d.Cables {
			ends := &d.Cables[i].Ends
			if (d.isHost(ends[0].Node) || d.isHost(ends[1].Node)) == ofHosts {
				for j, end := range ends {
					ends[j].Port = next[end.Node]
					next[end.Node]++
				}
			}
		}
	}
}

// finish checks the draft, finds the levels and numbers the nodes. Within a
// level they follow compare, which may be nil, and then the draft's order.
func (d *draft) finish(compare func(a, b int) int) (*Fabric, error) {
	links := d.links()
	var order []int
	for node, n := range d.Nodes {
		switch {
		case len(links[node]) > MaxPorts:
			return nil, d.Errorf(0, "%s has %d cables, and the limit is %d: split it",
				scan.Quote(n.Name), len(links[node]), MaxPorts)
		case n.Level == 0 && len(links[node]) == 0:
			return nil, d.Errorf(0, "the host %s has no cable: connect it or remove it", scan.Quote(n.Name))
		case n.Level == 0:
			order = append(order, node)
		}
	}
	d.Hosts = len(order)
	if d.Hosts == 0 {
		return nil, d.Errorf(0, "no host has a cable in this file, read as %s: give a whole fabric", d.Format)
	}
	if d.Hosts > MaxHosts || len(d.Cables) > MaxCables {
		return nil, d.Errorf(0, "there are %d hosts and %d cables, and the limits are %d and %d: use fewer",
			d.Hosts, len(d.Cables), MaxHosts, MaxCables)
	}
	isReached := make([]bool, len(d.Nodes))
	for i := 0; i < len(order); i++ {
		for _, l := range links[order[i]] {
			if far := l.far.Node; !d.isHost(far) && !isReached[far] {
				isReached[far], d.Nodes[far].Level = true, d.Nodes[order[i]].Level+1
				order = append(order, far)
			}
		}
	}
	reached := len(order)
	for node, n := range d.Nodes {
		if n.Level > 0 && !isReached[node] {
			d.Warn("no host can reach some switches", scan.Quote(n.Name))
			order = append(order, node)
		}
	}
	for _, part := range [][]int{order[:reached], order[reached:]} {
		slices.SortFunc(part, func(a, b int) int {
			c := cmp.Compare(d.Nodes[a].Level, d.Nodes[b].Level)
			if c == 0 && compare != nil {
				c = compare(a, b)
			}
			return cmp.Or(c, a-b)
		})
	}
	f := &Fabric{Format: d.Format, Hosts: d.Hosts, Cables: d.Cables, Warnings: d.File.Warnings()}
	f.Servers, f.adapters = d.Servers, d.adapters
	f.Nodes = make([]Node, len(order))
	number := make([]int, len(order))
	for i, node := range order {
		number[node], f.Nodes[i] = i, d.Nodes[node]
	}
	for i := range f.Cables {
		for j, end := range f.Cables[i].Ends {
			f.Cables[i].Ends[j].Node = number[end.Node]
		}
	}
	return f, nil
}
