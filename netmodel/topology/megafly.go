package topology

// Megafly returns groups that are each a leaf-spine, with global links at the spines (Flajslik et al.,
// 2018; also called Dragonfly+). There are at most spines*globalLinks + 1 groups.
func Megafly(groups, leaves, spines, globalLinks, hostsPerLeaf int) (*Graph, error) {
	err := checkSize(product([]int{groups, leaves, hostsPerLeaf}), product([]int{groups, leaves + spines}),
		float64(max(hostsPerLeaf+spines, leaves+globalLinks)), groups, leaves, spines, globalLinks)
	if err != nil {
		return nil, err
	}
	m := &megafly{attached: attached{groups * leaves * hostsPerLeaf, hostsPerLeaf}, leaves: leaves, spines: spines}
	m.global, err = newGlobalWiring(groups, spines, globalLinks)
	if err != nil {
		return nil, err
	}
	m.firstSpine = m.hosts + groups*leaves
	return wire(m, m.hosts, groups*(leaves+spines)), nil
}

// A megafly numbers all leaves before the spines. A minimal path goes up, across and down.
type megafly struct {
	attached
	oneLayer
	leaves, spines int // in a group
	firstSpine     int
	global         globalWiring
}

func (m *megafly) longest() int { return 3 }

func (m *megafly) group(node int) int {
	if node < m.firstSpine {
		return (node - m.hosts) / m.leaves
	}
	return (node - m.firstSpine) / m.spines
}

func (m *megafly) neighbours(node int, add func(peer, level int)) {
	group := m.group(node)
	if node < m.firstSpine {
		m.addHosts(node-m.hosts, add)
		for spine := range m.spines {
			add(m.firstSpine+group*m.spines+spine, 1)
		}
		return
	}
	for leaf := range m.leaves {
		add(m.hosts+group*m.leaves+leaf, 1)
	}
	addSpine := func(group, spine int) { add(m.firstSpine+group*m.spines+spine, 2) }
	m.global.ends(group, (node-m.firstSpine)%m.spines, addSpine)
}

func (m *megafly) equalCostPorts(ports []int, node, dst int) []int {
	leaf := dst / m.perSwitch
	from, to := m.group(node), leaf/m.leaves
	switch {
	case node == m.hosts+leaf:
		return append(ports, dst%m.perSwitch)
	case node < m.firstSpine && from == to:
		for spine := range m.spines {
			ports = append(ports, m.perSwitch+spine)
		}
		return ports
	case node < m.firstSpine:
		return m.global.gateways(ports, from, to, func(spine int) int { return m.perSwitch + spine })
	case from != to:
		if exits := m.global.exits(ports, m.leaves, from, (node-m.firstSpine)%m.spines, to); len(exits) > len(ports) {
			return exits
		}
	}
	// Go down. A spine without a link to the destination's group does so too, though no route comes to such a spine.
	return append(ports, leaf%m.leaves)
}

func (m *megafly) port(node, dst int) int {
	var room [64]int
	ports := m.equalCostPorts(room[:0], node, dst)
	return ports[dst%len(ports)]
}
