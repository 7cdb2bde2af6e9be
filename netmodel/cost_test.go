package netmodel_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
)

// fabricFor builds the default preset with some settings, for at least so many hosts.
func fabricFor(t *testing.T, settings string, hosts int) *netmodel.Fabric {
	t.Helper()
	c, err := config.Preset(config.DefaultPreset)
	for _, s := range strings.Fields(settings) {
		if key, value, _ := strings.Cut(s, "="); err == nil {
			err = c.Set("topology."+key, value)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	f, err := netmodel.NewFabric(c, hosts)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestCountsOfSwitchesPortsAndCables(t *testing.T) {
	// Host a has two cables to the switch and one straight to host b.
	edges := filepath.Join(t.TempDir(), "a.edges")
	if err := os.WriteFile(edges, []byte("hosts a b\na s\na s\nb s\na b\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	const k = 8
	for settings, want := range map[string][3]int{
		"kind=single-switch hosts=5": {1, 5, 5},
		// Al-Fares et al. (2008): 5k²/4 switches with all k ports in use, and three layers of k³/4 cables.
		"radix=8 levels=3":                                   {5 * k * k / 4, 5 * k * k * k / 4, 3 * k * k * k / 4},
		"radix=8 levels=3 random_failures=3":                 {5 * k * k / 4, 5 * k * k * k / 4, 3 * k * k * k / 4},
		"radix=8 levels=2 oversubscription=2":                {8 + 2, 8*(4+2) + 2*8, 8*4 + 8*2},
		"kind=leaf-spine leaves=6 spines=3 hosts_per_leaf=5": {6 + 3, 6*(5+3) + 3*6, 6*5 + 6*3},
		// A k-ary n-tree has n levels of k^(n-1) switches, whose top uses only k ports, and n layers of k^n cables.
		"kind=k-ary-n-tree arity=4 levels=3": {3 * 16, 2*16*8 + 16*4, 3 * 64},
		"kind=torus dimensions=4x4x4":        {64, 64 * (6 + 1), 64 + 3*64},
		"kind=hyperx dimensions=5x5":         {25, 25 * (4 + 4 + 1), 25 + 25*8/2},
		// Kim et al. (2008): ah+1 groups of a switches, each with p+(a-1)+h ports.
		"kind=dragonfly switches_per_group=4 global_links=2 hosts_per_switch=2": {9 * 4, 36 * (2 + 3 + 2), 72 + 9*6 + 36},
		// Besta and Hoefler (2014): 2q² switches, each with (3q-1)/2 links to others.
		"kind=slim-fly q=5 hosts_per_switch=4": {50, 50 * (7 + 4), 200 + 50*7/2},
		"path=" + edges:                        {1, 3, 4},
	} {
		d := fabricFor(t, settings, 1).Describe()
		if got := [3]int{d.Switches, d.Ports, d.Cables}; got != want {
			t.Errorf("%s has %v switches, ports and cables, want %v", settings, got, want)
		}
	}
}

func TestATaperChangesOnlyWhatIsAboveTheLeaves(t *testing.T) {
	for step, ratios := range map[string][]int{"auto": {1, 2, 4}, "24": {1, 2, 3, 4, 6}} {
		for _, needed := range []int{1, 8, 33, 64, 65, 100, 500, 1024, 2048, 2049} {
			var full netmodel.Description
			for _, ratio := range ratios {
				f := fabricFor(t, fmt.Sprintf("radix_step=%s oversubscription=%d", step, ratio), needed)
				d, leafHosts := f.Describe(), f.Config().Topology.Radix/2
				if ratio == 1 {
					full = d
				}
				leaves := d.Hosts / leafHosts
				if d.Hosts < needed || d.Hosts != full.Hosts || (d.Switches-leaves)*ratio != full.Switches-leaves ||
					(d.Cables-d.Hosts)*ratio != full.Cables-d.Hosts {
					t.Errorf("for %d hosts, the ratio %d gives %+v, and 1 gives %+v", needed, ratio, d, full)
				}
			}
		}
	}
}

// The first release gave a job of 64 hosts these trees, and saved their sizes.
func TestTheFirstReleasesTapersCanStillBeHad(t *testing.T) {
	for settings, want := range map[string]int{
		"radix=64 levels=1 oversubscription=1.0": 64, "radix=12 levels=2 oversubscription=2.0": 72,
		"radix_step=2 oversubscription=2": 72, "": 64,
	} {
		if got := fabricFor(t, settings, 64).Describe().Hosts; got != want {
			t.Errorf("%q gives %d hosts, want %d", settings, got, want)
		}
	}
}

func TestASavedTreeThatIsSizedAnewIsNoTaper(t *testing.T) {
	c := netmodel.Unresolve(fabricFor(t, "", 8).Config())
	c.Topology.Radix, c.Topology.Levels = 0, 0
	f, err := netmodel.NewFabric(c, 64)
	if err != nil {
		t.Fatal(err)
	}
	if d := f.Describe(); d.Hosts != 64 || d.Switches != 1 {
		t.Errorf("got %+v, want the one switch of a new run", d)
	}
}
