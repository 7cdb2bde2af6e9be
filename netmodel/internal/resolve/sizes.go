package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

const (
	// A tree of open size gets the fewest levels, up to usualLevels, that
	// switches of usualRadix ports allow.
	usualLevels = 3
	usualRadix  = 64
)

// fill gives open sizes the proportions that are usual for the kind.
func (t *shape) fill(hosts int) error {
	// grow tries one scale after another, until there are enough hosts or no size is open.
	grow := func(scale func(t *shape, n int) (size []int)) {
		given, before := *t, 0.0
		for n := 1; n <= topology.MaxSwitchPorts && before < float64(hosts); n++ {
			trial := given
			if size := product(scale(&trial, n)); size > before {
				*t, before = trial, size
			}
		}
	}
	switch t.Kind {
	case schema.SingleSwitch:
		schema.Derive(&t.Hosts, hosts)
	case schema.FatTree:
		return t.fillFatTree(hosts)
	case schema.LeafSpine:
		if t.Leaves == 0 || t.Spines == 0 || t.HostsPerLeaf == 0 {
			return errors.New("a leaf-spine needs its sizes: set topology.leaves, topology.spines and topology.hosts_per_leaf")
		}
	case schema.KAryNTree:
		t.fillLevels(hosts, t.Arity, 1)
		grow(func(t *shape, n int) []int {
			schema.Derive(&t.Arity, n+1)
			return slices.Repeat([]int{t.Arity}, t.Levels)
		})
	case schema.XGFT:
		if len(t.Parents) == len(t.Children)-1 {
			t.Parents = append([]int{1}, t.Parents...)
		}
		if len(t.Children) == 0 || len(t.Parents) != len(t.Children) || t.Parents[0] != 1 {
			return errors.New("an xgft needs the children of each level of switches, and the parents of each level below the top, " +
				"with 1 for the hosts: set, say, topology.children=4,4,8 and topology.parents=1,2,2")
		}
	case schema.Dragonfly:
		grow(func(t *shape, n int) []int {
			for t.Groups > cmp.Or(t.SwitchesPerGroup, 2*n)*n+1 { // a group must reach all the others
				n++
			}
			if t.SwitchesPerGroup != 0 {
				schema.Derive(&t.GlobalLinks, max((t.SwitchesPerGroup+1)/2, (t.Groups+t.SwitchesPerGroup-2)/t.SwitchesPerGroup))
			}
			schema.Derive(&t.GlobalLinks, n)
			schema.Derive(&t.SwitchesPerGroup, 2*t.GlobalLinks)
			schema.Derive(&t.HostsPerSwitch, t.GlobalLinks)
			schema.Derive(&t.Groups, t.SwitchesPerGroup*t.GlobalLinks+1)
			return []int{t.Groups, t.SwitchesPerGroup, t.HostsPerSwitch}
		})
	case schema.Megafly:
		grow(func(t *shape, n int) []int {
			for t.Groups > n*cmp.Or(t.GlobalLinks, n)+1 {
				n++
			}
			for _, size := range []*int{&t.Leaves, &t.Spines, &t.GlobalLinks, &t.HostsPerLeaf} {
				schema.Derive(size, cmp.Or(t.Leaves, t.Spines, n))
			}
			schema.Derive(&t.Groups, t.Spines*t.GlobalLinks+1)
			return []int{t.Groups, t.Leaves, t.HostsPerLeaf}
		})
	case schema.SlimFly:
		grow(func(t *shape, n int) []int {
			for n < 3 || !big.NewInt(int64(n)).ProbablyPrime(0) {
				n++
			}
			schema.Derive(&t.Q, n)
			schema.Derive(&t.HostsPerSwitch, (3*t.Q+3)/4) // half the links to other switches, rounded up
			return []int{2, t.Q, t.Q, t.HostsPerSwitch}
		})
	default:
		schema.Derive(&t.HostsPerSwitch, 1)
		if t.Kind == schema.KNS {
			schema.Derive(&t.LineLevels, 1)
		}
		grow(func(t *shape, n int) []int {
			if size := int(product(slices.Repeat([]int{n + 1}, max(t.LineLevels, 1)))); t.Dimensions == nil && t.Kind == schema.Torus {
				t.Dimensions = []int{size, size, size}
			} else if t.Dimensions == nil {
				t.Dimensions = []int{size, size}
			}
			return append([]int{t.HostsPerSwitch}, t.Dimensions...)
		})
	}
	return nil
}

func product(sizes []int) float64 {
	all := 1.0
	for _, size := range sizes {
		all *= float64(size)
	}
	return all
}

// fillLevels is for a tree of top*arity^levels hosts, whose arity may be open.
func (t *shape) fillLevels(hosts, arity, top int) {
	if t.Levels != 0 {
		return
	}
	most := usualLevels
	t.Levels = 1
	if arity != 0 {
		most = schema.MaxLevels
	}
	if t.Oversubscription > 1 {
		t.Levels = 2
	}
	for t.Levels < most && treeHosts(cmp.Or(arity, usualRadix/2), t.Levels, top) < float64(hosts) {
		t.Levels++
	}
}

func treeHosts(arity, levels, top int) float64 {
	return float64(top) * math.Pow(float64(arity), float64(levels))
}

func (t *shape) fillFatTree(hosts int) error {
	schema.Derive(&t.Oversubscription, 1)
	if t.Radix%2 != 0 {
		return fmt.Errorf("topology.radix is %d, but must be even: half of a switch's ports lead up", t.Radix)
	}
	t.fillLevels(hosts, t.Radix/2, 2)
	if t.Radix == 0 {
		for t.Radix = 2; treeHosts(t.Radix/2, t.Levels, 2) < float64(hosts) || !t.hasWholeUplinks(); t.Radix += 2 {
			if t.Radix == topology.MaxSwitchPorts {
				return fmt.Errorf("no fat tree with topology.levels=%d and topology.oversubscription=%v holds %d hosts: "+
					"add a level, or use a simpler ratio", t.Levels, t.Oversubscription, hosts)
			}
		}
	}
	switch {
	case t.Levels == 1 && t.Oversubscription > 1:
		return errors.New("topology.oversubscription needs up links, and a fat tree of one level has none: raise topology.levels")
	case !t.hasWholeUplinks():
		return fmt.Errorf("topology.oversubscription is %v, but must divide a leaf's %d hosts into a whole number of up links: "+
			"change it or topology.radix", t.Oversubscription, t.Radix/2)
	}
	return nil
}

func (t *shape) leafUplinks() int { return int(math.Round(float64(t.Radix/2) / t.Oversubscription)) }

func (t *shape) hasWholeUplinks() bool {
	return math.Abs(float64(t.leafUplinks())*t.Oversubscription-float64(t.Radix/2)) < 1e-6
}
