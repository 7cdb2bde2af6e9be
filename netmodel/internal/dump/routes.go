package dump

import (
	"bytes"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// NoRoute is the port of a destination that a switch does not forward to.
const NoRoute = 255

// ReadRoutes reads forwarding tables from a file or from the files of a folder.
// It returns ports by switch (node - Hosts) and destination host, as the files
// number them, whether or not they have a cable. Of a host's LIDs the lowest counts.
func (f *Fabric) ReadRoutes(path string) (ports [][]uint8, warnings []string, err error) {
	set := newLFTSet(path)
	if err := set.EachFile(isRouteHeading, set.read); err != nil {
		return nil, nil, err
	}
	return f.routes(set)
}

func (f *Fabric) routes(set *lftSet) ([][]uint8, []string, error) {
	tables, err := set.distinct()
	if err != nil {
		return nil, nil, err
	}
	if len(tables) == 0 {
		return nil, nil, set.Errorf(0, "there is no forwarding table, "+
			"so this is not a dump of routes or is of another fabric: "+
			"give opensm-lfts.dump, opensm.fdbs, or the output of dump_fts or ibroute")
	}
	d := f.directory()
	if err := d.checkNumbered(set.File); err != nil {
		return nil, nil, err
	}
	d.learn(set.names)
	lids, isByLID := d.hostLIDs(set)
	if slices.Max(lids) == 0 {
		return nil, nil, set.Errorf(0, "the tables have no host of the topology by GUID, LID or name, "+
			"so they lack names (use opensm-lfts.dump) or %s", otherFabric)
	}
	links := f.links()
	ports := make([][]uint8, len(f.Nodes)-f.Hosts)
	byLID := make([]uint8, maxLID+1)
	// A leaf sends to its own hosts directly, which shows whether hosts that were matched by LID are the right ones.
	tested, misses := 0, 0
	for _, t := range tables {
		node, ok := d.byGUID[t.guid]
		if !ok || node < f.Hosts {
			return nil, nil, t.file.Errorf(t.line, "the topology has no switch %s %s, so %s",
				guidText(t.guid), scan.Quote(set.names[t.guid]), otherFabric)
		}
		lid := t.ownLID()
		hasOtherLID := lid != 0 && f.Nodes[node].LID != 0 && lid != f.Nodes[node].LID
		if hasOtherLID && !slices.Contains(isByLID, false) {
			return nil, nil, t.file.Errorf(t.line,
				"%s has LID %d here and %d in the topology, and the entries have no GUIDs to go by: %s",
				scan.Quote(f.Nodes[node].Name), lid, f.Nodes[node].LID, withGUIDs)
		}
		row := bytes.Repeat([]byte{NoRoute}, f.Hosts)
		for _, e := range t.entries {
			byLID[e.lid] = e.port + 1
		}
		for host, lid := range lids {
			if lid != 0 && byLID[lid] != 0 {
				row[host] = byLID[lid] - 1
			}
		}
		clear(byLID)
		for _, l := range links[node] {
			if host := l.far.Node; host < f.Hosts && isByLID[host] && row[host] != NoRoute {
				tested++
				if int(row[host]) != l.port {
					misses++
					set.Warn("some hosts, found by LID, are not on the port that their switch sends them to: "+
						"the LIDs may have changed", scan.Quote(f.Nodes[host].Name))
				}
			}
		}
		ports[node-f.Hosts] = row
	}
	if misses > 1 && 2*misses > tested {
		return nil, nil, set.Errorf(0, "%d of %d hosts are not on the port that their switch sends their LID to, "+
			"so the LIDs are not the topology's: %s", misses, tested, withGUIDs)
	}
	for i := range ports {
		if ports[i] == nil {
			set.Warn("some switches have no table, and so no routes", scan.Quote(f.Nodes[f.Hosts+i].Name))
			ports[i] = bytes.Repeat([]byte{NoRoute}, f.Hosts)
		}
	}
	return ports, set.Warnings(), nil
}

const withGUIDs = "use opensm-lfts.dump or dump_fts without -n, or dump the topology again"

// hostLIDs returns the LID that each host has in the tables, or 0. isByLID is true for a host that the tables
// do not name by GUID, and whose LID is therefore taken from the topology.
func (d directory) hostLIDs(set *lftSet) (lids []int, isByLID []bool) {
	lids, isByLID = make([]int, d.Hosts), make([]bool, d.Hosts)
	for lid := maxLID; lid > 0; lid-- {
		if node, ok := d.byGUID[set.owners[uint16(lid)]]; ok && node < d.Hosts {
			lids[node] = lid
		}
	}
	for host, n := range d.Nodes[:d.Hosts] {
		owner := set.owners[uint16(n.LID)]
		_, isOfAnother := d.byGUID[owner]
		switch {
		case lids[host] != 0:
			if n.LID != 0 && n.LID != lids[host] {
				set.Warn("some hosts have other LIDs than in the topology, and are found by GUID", scan.Quote(n.Name))
			}
		case n.LID == 0 || isOfAnother:
			set.Warn("some hosts are in no table", scan.Quote(n.Name))
		default:
			lids[host], isByLID[host] = n.LID, true
			if owner != 0 && n.GUID != 0 {
				set.Warn("some hosts have other GUIDs than in the topology, and are found by LID", scan.Quote(n.Name))
			}
		}
	}
	return lids, isByLID
}

// ownLID returns the switch's LID according to its table, or 0.
func (t *lft) ownLID() int {
	if i := slices.IndexFunc(t.entries, func(e entry) bool { return e.port == 0 }); t.lid == 0 && i >= 0 {
		return int(t.entries[i].lid)
	}
	return t.lid
}
