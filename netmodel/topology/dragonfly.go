package topology

import "fmt"

// A globalWiring lays out the links between the groups of a dragonfly or a megafly. A group's global links are numbered
// across its switches, and lead to each other group in turn, in as many whole rounds as there are links for.
type globalWiring struct {
	groups, perSwitch int // perSwitch counts a switch's global ports
	parallel          int // links between two groups
}

func newGlobalWiring(groups, switches, perSwitch int) (globalWiring, error) {
	if most := switches*perSwitch + 1; groups > most {
		return globalWiring{}, fmt.Errorf("a group's %d global links reach at most %d groups in all", most-1, most)
	}
	return globalWiring{groups, perSwitch, switches * perSwitch / max(groups-1, 1)}, nil
}

// link returns the number, within group from, of its kth link to group to.
func (l globalWiring) link(from, to, k int) int { return k*(l.groups-1) + indexAmongOthers(from, to) }

// ends calls add with the group and the switch that each global port of a group's switch leads to.
func (l globalWiring) ends(group, sw int, add func(group, sw int)) {
	for link := sw * l.perSwitch; link < min((sw+1)*l.perSwitch, l.parallel*(l.groups-1)); link++ {
		to := link % (l.groups - 1)
		if to >= group {
			to++
		}
		add(to, l.link(to, group, link/(l.groups-1))/l.perSwitch)
	}
}

// exits appends the ports by which switch sw of group from leads to group to. first is its first global port.
func (l globalWiring) exits(ports []int, first, from, sw, to int) []int {
	for link, k := 0, max(sw*l.perSwitch/(l.groups-1)-1, 0); k < l.parallel && link < (sw+1)*l.perSwitch; k++ {
		link = l.link(from, to, k)
		if link/l.perSwitch == sw {
			ports = append(ports, first+link%l.perSwitch)
		}
	}
	return ports
}

// gateways appends portTo(sw) for each switch of group from that has a link to group to.
func (l globalWiring) gateways(ports []int, from, to int, portTo func(sw int) int) []int {
	last := -1
	for k := range l.parallel {
		if sw := l.link(from, to, k) / l.perSwitch; sw != last {
			ports, last = append(ports, portTo(sw)), sw
		}
	}
	return ports
}

// Dragonfly returns fully connected groups of fully connected switches (Kim et al., 2008). There
// are at most switchesPerGroup*globalLinks + 1 groups; fewer have parallel links.
func Dragonfly(groups, switchesPerGroup, globalLinks, hostsPerSwitch int) (*Graph, error) {
	switches := product([]int{groups, switchesPerGroup})
	err := checkSize(switches*float64(hostsPerSwitch), switches, float64(hostsPerSwitch+switchesPerGroup-1+globalLinks),
		groups, switchesPerGroup, globalLinks)
	if err != nil {
		return nil, err
	}
	d := &dragonfly{attached: attached{int(switches) * hostsPerSwitch, hostsPerSwitch}, size: switchesPerGroup}
	d.global, err = newGlobalWiring(groups, switchesPerGroup, globalLinks)
	if err != nil {
		return nil, err
	}
	return wire(d, d.hosts, int(switches)), nil
}

// A dragonfly's switch has its hosts' ports, then the local ones and then the global ones. Its minimal
// path is local, global, local, even where two global links would be shorter.
type dragonfly struct {
	attached
	size   int // switches in a group
	global globalWiring
}

func (d *dragonfly) group(node int) int { return (node - d.hosts) / d.size }
func (d *dragonfly) layers() int        { return min(d.global.groups, d.size, 2) }
func (d *dragonfly) longest() int       { return 3 }

func (d *dragonfly) neighbours(node int, add func(peer, level int)) {
	group, sw := d.group(node), (node-d.hosts)%d.size
	d.addHosts(node-d.hosts, add)
	for other := range d.size {
		if other != sw {
			add(node-sw+other, 1)
		}
	}
	d.global.ends(group, sw, func(group, sw int) { add(d.hosts+group*d.size+sw, 2) })
}

func (d *dragonfly) equalCostPorts(ports []int, node, dst int) []int {
	from, sw := d.group(node), (node-d.hosts)%d.size
	to, last := dst/d.perSwitch/d.size, dst/d.perSwitch%d.size
	local := func(other int) int { return d.perSwitch + indexAmongOthers(sw, other) }
	switch {
	case from == to && sw == last:
		return append(ports, dst%d.perSwitch)
	case from == to:
		return append(ports, local(last))
	}
	if exits := d.global.exits(ports, d.perSwitch+d.size-1, from, sw, to); len(exits) > len(ports) {
		return exits
	}
	return d.global.gateways(ports, from, to, local)
}

func (d *dragonfly) port(node, dst int) int {
	var room [8]int
	ports := d.equalCostPorts(room[:0], node, dst)
	return ports[dst%len(ports)]
}

// layer returns 1 for the local hop that follows the global link, and otherwise 0.
func (d *dragonfly) layer(h hop) int {
	if h.underway && d.group(h.node) == h.dst/d.perSwitch/d.size {
		return 1
	}
	return 0
}
