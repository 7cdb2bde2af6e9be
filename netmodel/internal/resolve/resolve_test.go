package resolve

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/vefkit/vefkit/netmodel/config"
)

func resolved(settings string, hosts int) (*Config, error) {
	c, err := config.Preset(config.DefaultPreset)
	for _, s := range strings.Fields(settings) {
		if key, value, _ := strings.Cut(s, "="); err == nil {
			err = c.Set(key, value)
		}
	}
	if err != nil {
		return nil, err
	}
	return New(c, hosts)
}

func mustResolve(t *testing.T, settings string, hosts int) *Config {
	t.Helper()
	r, err := resolved(settings, hosts)
	if err != nil {
		t.Fatalf("%d hosts with %q: %v", hosts, settings, err)
	}
	return r
}

func saved(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOpenFatTreeIsTheSmallest(t *testing.T) {
	for _, c := range []struct {
		settings             string
		hosts, radix, levels int
	}{
		{"", 1, 2, 1}, {"", 7, 8, 1}, {"", 64, 64, 1}, {"", 65, 12, 2}, {"", 2048, 64, 2}, {"", 2049, 22, 3}, {"", 100_000, 74, 3},
		{"topology.radix=16", 1024, 16, 3},
		{"topology.radix=4", 32, 4, 4},
		{"topology.radix=8 topology.kind=leaf-spine topology.kind=auto", 4, 4, 1},
		{"topology.levels=3", 1024, 16, 3},
		{"topology.oversubscription=3:1", 20, 12, 2},
		{"topology.kind=single-switch topology.hosts=4 topology.kind=fat-tree", 4, 4, 1},
	} {
		if got := mustResolve(t, c.settings, c.hosts).Topology; got.Radix != c.radix || got.Levels != c.levels {
			t.Errorf("%d hosts with %q: %+v, want radix %d and %d levels", c.hosts, c.settings, got, c.radix, c.levels)
		}
	}
}

func TestBadSettingsNameTheKeyAndTheRemedy(t *testing.T) {
	for settings, want := range map[string]string{
		"link.rte=1Gbps":                       `unknown key "link.rte": did you mean link.rate?`,
		"mtu=9000":                             "did you mean packet.mtu?",
		"job.1.host=3":                         "did you mean job.1.hosts?",
		"job.hosts=3":                          "did you mean job.0.hosts?",
		"link.rate=100":                        `link.rate is "100", but must be a rate such as 100Gbps`,
		"link.delay=0":                         "must be from 1ns to",
		"replay.compute_scale=NaN":             "must be from 0 to",
		"replay.until=0":                       "or none",
		"topology.radix=1000000":               "must be from 2 to 8192",
		"topology.radix=5":                     "must be even",
		"switch.architecture=crossbar":         "must be one of input-queued, voq",
		"collectives.gather=ring":              "must be one of linear, synchronous-linear, binomial, or auto",
		"output.tables=messages,packet":        `"packet" must be one of messages`,
		"job.0.hosts=3-1":                      "rising ranges",
		"job.0.hosts=0-3,2":                    "must not list 2 twice",
		"job.0.hosts=0-999999999999":           "must list at most",
		"switch.buffer=4KiB":                   "raise it to at least 4122B",
		"queues.count=64 switch.buffer=128KiB": "in each of its 64 lanes (queues.count",
		"topology.leaves=4":                    "set topology.kind=leaf-spine",
		"topology.kind=leaf-spine":             "set topology.leaves, topology.spines and topology.hosts_per_leaf",
		"replay.warmup=1s replay.until=1s":     "leaves nothing to measure",

		"topology.radix=512 topology.levels=3":         "has over 4194304 hosts",
		"topology.radix=8 topology.oversubscription=3": "whole number of up links",
	} {
		if _, err := resolved(settings, 8); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v\nwant %s", settings, err, want)
		}
	}
	c, _ := config.Preset(config.DefaultPreset)
	c.Packet.MTU = 0
	if _, err := New(c, 1); err == nil || !strings.Contains(err.Error(), "packet.mtu") {
		t.Errorf("a field assigned directly: got %v", err)
	}
}

// checkStable checks that a result is not changed by resolving it again, by saving it, or by unresolving it.
func checkStable(t *testing.T, want *Config) {
	t.Helper()
	text, err := want.TOML()
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := config.Fabric(saved(t, "f.toml", string(text)))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	for way, c := range map[string]config.Config{"resolved again": want.Config, "saved": loaded, "unresolved": Undo(loaded)} {
		got, err := New(c, 1)
		if err != nil {
			t.Fatalf("%s: %v", way, err)
		}
		diff := cmp.Diff(want.Config, got.Config, cmpopts.EquateEmpty()) + cmp.Diff(want.Warnings, got.Warnings) + cmp.Diff(edges(t, want), edges(t, got))
		if diff != "" || got.OrdinaryLanes() != want.OrdinaryLanes() {
			t.Errorf("%s: %d lanes, want %d\n%s", way, got.OrdinaryLanes(), want.OrdinaryLanes(), diff)
		}
	}
}

func TestSavedConfigurationLoadsBack(t *testing.T) {
	checkStable(t, mustResolve(t, `seed=-7 topology.oversubscription=1.5 link.rate=53.125Gbps link.delay=1.001ns switch.speedup=2 queues.scheme=dbbm
		replay.eager_limit=0 replay.compute_scale=0.1 collectives.alltoall=bruck output.tables=none series.ports=9,1-3
		job.1.hosts=5,0-2 job.1.start=3ms job.1.trace=/a'b"c\é`, 100))
	checkStable(t, mustResolve(t, `switch.architecture=hierarchical qos.scheduler=vlarb qos.shares=1/3,2/3 qos.mtus=1KiB qos.sl2sc=1,0 vlarb.high=0:7
		job.0.class=1 queues.scheme=dbbm host.throttle.messages=unlimited host.throttle.cores=4 energy.idle=0 energy.power=2.5W`, 100))
}

// A key that is derived, and that the first release lacked, needs its value in config's migration. Otherwise a saved
// file would not count as resolved, and none of its values would follow a change.
func TestFirstReleasesFileIsUndone(t *testing.T) {
	c, err := config.Fabric("../../../analysis/testdata/schema-1/config.toml")
	if got := Undo(c).Transport.Recovery; err != nil || c.Transport.Recovery == "" || got != "" {
		t.Errorf("transport.recovery=%s became %q: %v", c.Transport.Recovery, got, err)
	}
}
