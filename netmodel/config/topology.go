package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// The kinds of topology.
const (
	singleSwitch = "single-switch"
	fatTree      = "fat-tree"
	leafSpine    = "leaf-spine"
)

const (
	maxLevels = 8
	// A fat tree of open size gets the fewest levels, up to usualLevels, that
	// switches of usualRadix ports allow.
	usualLevels = 3
	usualRadix  = 64
)

func (t *Topology) resolve(hosts int) error {
	switch t.Kind {
	case singleSwitch:
		if t.Hosts == 0 && hosts > maxSwitchPorts {
			return fmt.Errorf("%d hosts are more than a single-switch's %d ports: set topology.kind=fat-tree", hosts, maxSwitchPorts)
		}
		t.Hosts = cmp.Or(t.Hosts, hosts)
		return nil
	case leafSpine:
		return t.checkLeafSpine()
	}
	return t.resolveFatTree(hosts)
}

func (t *Topology) checkLeafSpine() error {
	switch {
	case t.Leaves == 0 || t.Spines == 0 || t.HostsPerLeaf == 0:
		return errors.New("a leaf-spine needs its sizes: set topology.leaves, topology.spines and topology.hosts_per_leaf")
	case t.Spines+t.HostsPerLeaf > maxSwitchPorts:
		return fmt.Errorf("topology.spines and topology.hosts_per_leaf add up to %d, but a switch has at most %d ports: lower them",
			t.Spines+t.HostsPerLeaf, maxSwitchPorts)
	case t.Leaves*t.HostsPerLeaf > maxHosts:
		return fmt.Errorf("topology.leaves times topology.hosts_per_leaf is over %d hosts: lower them", maxHosts)
	}
	return nil
}

func (t *Topology) resolveFatTree(hosts int) error {
	t.Oversubscription = cmp.Or(t.Oversubscription, 1)
	if t.Radix%2 != 0 {
		return fmt.Errorf("topology.radix is %d, but must be even: half of a switch's ports lead up", t.Radix)
	}
	if t.Levels == 0 {
		t.Levels = 1
		if t.Oversubscription > 1 {
			t.Levels = 2
		}
		most := usualLevels
		if t.Radix != 0 {
			most = maxLevels
		}
		for t.Levels < most && fatTreeHosts(cmp.Or(t.Radix, usualRadix), t.Levels) < float64(hosts) {
			t.Levels++
		}
	}
	if t.Radix == 0 {
		for t.Radix = 2; fatTreeHosts(t.Radix, t.Levels) < float64(hosts) || !t.hasWholeUplinks(); t.Radix += 2 {
			if t.Radix == maxSwitchPorts {
				return fmt.Errorf("no fat tree with topology.levels=%d and topology.oversubscription=%v holds %d hosts: "+
					"add a level, or use a simpler ratio", t.Levels, t.Oversubscription, hosts)
			}
		}
	}
	switch {
	case fatTreeHosts(t.Radix, t.Levels) > maxHosts:
		return fmt.Errorf("topology.radix=%d with topology.levels=%d makes over %d hosts: lower one of them", t.Radix, t.Levels, maxHosts)
	case t.Levels == 1 && t.Oversubscription > 1:
		return errors.New("topology.oversubscription needs up links, and a fat tree of one level has none: raise topology.levels")
	case !t.hasWholeUplinks():
		return fmt.Errorf("topology.oversubscription is %v, but must divide a leaf's %d hosts into a whole number of up links: "+
			"change it or topology.radix", t.Oversubscription, t.Radix/2)
	}
	return nil
}

func fatTreeHosts(radix, levels int) float64 { return 2 * math.Pow(float64(radix/2), float64(levels)) }

// LeafUplinks returns how many up links each leaf of a resolved fat tree has.
func (t Topology) LeafUplinks() int { return int(math.Round(float64(t.Radix/2) / t.Oversubscription)) }

func (t *Topology) hasWholeUplinks() bool {
	return math.Abs(float64(t.LeafUplinks())*t.Oversubscription-float64(t.Radix/2)) < 1e-6
}

// levels returns how many levels of switches a resolved topology has.
func (t *Topology) levels() int {
	switch t.Kind {
	case singleSwitch:
		return 1
	case leafSpine:
		return 2
	}
	return t.Levels
}

// ports returns the most that one of its switches has.
func (t *Topology) ports() int { return max(t.Hosts, t.Radix, t.HostsPerLeaf+t.Spines, t.Leaves) }
