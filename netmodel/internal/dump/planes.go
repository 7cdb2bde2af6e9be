package dump

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// planes numbers the connected parts of a draft, and returns each node's. The parts that have switches come first,
// those with more hosts before those with fewer, and otherwise they follow the order of their first hosts.
func (d *draft) planes(compareHosts func(a, b int) int) []int {
	type plane struct {
		nodes            []int
		hosts, firstHost int
	}
	var planes []plane
	links, isSeen := d.links(), make([]bool, len(d.Nodes))
	for start := range d.Nodes {
		if isSeen[start] {
			continue
		}
		p := plane{nodes: []int{start}}
		isSeen[start] = true
		for i := 0; i < len(p.nodes); i++ {
			node := p.nodes[i]
			if d.isHost(node) {
				if p.hosts == 0 || compareHosts(node, p.firstHost) < 0 {
					p.firstHost = node
				}
				p.hosts++
			}
			for _, l := range links[node] {
				if !isSeen[l.far.Node] {
					isSeen[l.far.Node], p.nodes = true, append(p.nodes, l.far.Node)
				}
			}
		}
		planes = append(planes, p)
	}
	slices.SortStableFunc(planes, func(a, b plane) int {
		c := cmp.Or(min(len(b.nodes)-b.hosts, 1)-min(len(a.nodes)-a.hosts, 1), b.hosts-a.hosts)
		if c == 0 && a.hosts > 0 {
			return compareHosts(a.firstHost, b.firstHost)
		}
		return c
	})
	planeOf := make([]int, len(d.Nodes))
	for i, p := range planes {
		for _, node := range p.nodes {
			planeOf[node] = i
		}
	}
	return planeOf
}

// checkAddresses refuses a GUID that two nodes have, or a LID that two nodes of one plane have. Each plane is a subnet
// that hands out its own LIDs, so a LID that an earlier plane has too is forgotten. seen describes the draft's nodes.
func (d *draft) checkAddresses(seen []sighting, planeOf []int) error {
	lids, guids, firstPlane := map[[2]int]sighting{}, map[uint64]sighting{}, map[int]int{}
	for node, s := range seen {
		lid := [2]int{planeOf[node], s.lid}
		if old, ok := lids[lid]; ok && s.lid != 0 {
			return d.Errorf(s.line, "%s has LID %d, as has %s at line %d: dump the fabric again while it is stable",
				scan.Quote(s.label()), s.lid, scan.Quote(old.label()), old.line)
		}
		if old, ok := guids[s.guid]; ok && s.guid != 0 {
			return d.Errorf(s.line, "%s has GUID %#x, as has %s at line %d: give each port its own",
				scan.Quote(s.label()), s.guid, scan.Quote(old.label()), old.line)
		}
		if plane, ok := firstPlane[s.lid]; !ok || planeOf[node] < plane {
			firstPlane[s.lid] = planeOf[node]
		}
		lids[lid], guids[s.guid] = s, s
	}
	for node, s := range seen {
		if planeOf[node] != firstPlane[s.lid] {
			d.Nodes[node].LID = 0
		}
	}
	return nil
}
