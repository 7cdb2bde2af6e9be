package dump

import (
	"maps"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

const otherFabric = "the dump is of another fabric: dump the topology and the tables together"

// A directory finds the nodes that a table speaks of.
type directory struct {
	*Fabric
	byGUID map[uint64]int
	byLID  map[int]int
}

func (f *Fabric) directory() directory {
	d := directory{f, map[uint64]int{}, map[int]int{}}
	for node, n := range f.Nodes {
		d.byGUID[n.GUID], d.byLID[n.LID] = node, node
	}
	delete(d.byGUID, 0)
	delete(d.byLID, 0)
	return d
}

// learn gives a fabric without GUIDs those of a dump, by name. The ports of an
// adapter share a name, and in ibsim their GUIDs rise with their numbers.
// In an exported fabric each port has a name of its own.
func (d directory) learn(names map[uint64]string) {
	if len(d.byGUID) > 0 {
		return
	}
	guids := map[string][]uint64{}
	for _, guid := range slices.Sorted(maps.Keys(names)) {
		guids[names[guid]] = append(guids[names[guid]], guid)
	}
	ends := map[string][]End{}
	for node, links := range d.links() {
		name, port := d.description(node), 0
		if node < d.Hosts && len(links) > 0 && guids[name] == nil {
			port = links[0].port
			name = strings.TrimSuffix(name, portSuffix(port))
		}
		ends[name] = append(ends[name], End{node, port})
	}
	for name, named := range ends {
		if len(named) == len(guids[name]) {
			slices.SortFunc(named, func(a, b End) int { return a.Port - b.Port })
			for i, end := range named {
				d.byGUID[guids[name][i]] = end.Node
			}
		}
	}
}

// checkNumbered refuses tables of ports for a fabric whose file numbers none.
func (d directory) checkNumbered(s *scan.File) error {
	if d.countsFromZero() {
		return s.Errorf(0, "these tables name InfiniBand ports, and the topology numbers none: "+
			"give the output of ibnetdiscover, or the file that ibsim loaded, as the topology")
	}
	return nil
}
