package resolve

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/shape"
)

// The switches are counted from their ports: 64 servers have 512 up links, which fill 8 spines of 64 ports.
func TestRailsSizeThemselves(t *testing.T) {
	const optimised, only = "topology.kind=rail-optimised ", "topology.kind=rail-only "
	for _, c := range []struct {
		settings             string
		job, hosts, switches int
	}{
		{optimised, 9, 16, 8 + 1},
		{optimised, 256, 256, 8 + 4},
		{optimised, 257, 512, 16 + 8},
		{optimised, 2048, 2048, 64 + 32},
		{optimised, 4096, 4096, 128 + 128 + 64},
		{optimised, 1 << 17, 1 << 17, 2048 + 2048 + 1024}, // with 128 ports
		{optimised + "topology.oversubscription=4", 512, 512, 16 + 2},
		{optimised + "topology.oversubscription=1", 16, 32, 8 + 1},
		{optimised + "topology.oversubscription=3", 256, 264, 8 + 11},
		{optimised + "topology.radix=16", 512, 512, 64 + 64 + 32},
		{optimised + "server.gpus=4 scale_up.gpus=72", 100, 144, 8 + 3},
		{only, 512, 512, 8},
		{only, 1024, 1024, 8 * (4 + 2)},
		{only + "topology.oversubscription=2", 512, 512, 8 * (2 + 1)},
	} {
		r := mustResolve(t, c.settings, c.job)
		if g := r.Routes.Graph(); g.Hosts() != c.hosts || g.Switches() != c.switches || r.MostSwitchPorts() > r.Topology.Radix {
			t.Errorf("%s for %d: %d hosts and %d switches of up to %d ports, want %d and %d",
				c.settings, c.job, g.Hosts(), g.Switches(), r.MostSwitchPorts(), c.hosts, c.switches)
		}
		if c.job < 1000 {
			checkStable(t, r)
		}
	}
}

func TestSelfSizedTopologiesHoldWholeServers(t *testing.T) {
	for _, kind := range shape.Kinds.Names() {
		if kind == "file" || kind == "leaf-spine" || kind == "xgft" {
			continue
		}
		for servers, domain := range map[string]int{"server.gpus=8": 8, "server.gpus=3": 3, "server.gpus=4 scale_up.gpus=72": 72} {
			for _, job := range []int{1, 70, 300} {
				r := mustResolve(t, "topology.kind="+kind+" "+servers, job)
				g := r.Routes.Graph()
				if g.Hosts() < (job+domain-1)/domain*domain || g.Hosts()%domain != 0 && kind != "slim-fly" {
					t.Errorf("%s with %s has %d hosts for %d", kind, servers, g.Hosts(), job)
				}
				for host := 0; host < g.Hosts() && (kind == "fat-tree" || kind == "k-ary-n-tree"); host++ {
					leaf, _ := g.Peer(host, 0)
					if first, _ := g.Peer(host-host%r.Server.GPUs, 0); leaf != first {
						t.Fatalf("%s with %s for %d: host %d is not on its server's leaf", kind, servers, job, host)
					}
				}
			}
		}
	}
}

func TestServersThatCannotBeAreRefused(t *testing.T) {
	const rails = "topology.kind=rail-optimised "
	for settings, want := range map[string]string{
		"server.gpus=8 topology.radix=6 topology.levels=2":     "18 hosts, which are no whole number of servers",
		rails + "scale_up.gpus=12":                             "a multiple of server.gpus, which is 8",
		rails + "topology.levels=1":                            "no spines to join the 8 leaves",
		rails + "topology.levels=4":                            "rails have at most 3",
		rails + "topology.radix=7":                             "must be even",
		rails + "topology.radix=4 topology.levels=2":           "so few levels cannot join its leaves",
		rails + "topology.radix=16 topology.hosts_per_leaf=12": "a leaf needs 24 ports",
		rails + "topology.radix=2":                             "more equal pods than a switch has ports",
		rails + "topology.segments=4000000":                    "over 4194304 hosts",
		rails + "routing.algorithm=ugal":                       "gain nothing in a tree",

		rails + "topology.hosts_per_leaf=4 topology.oversubscription=3": "whole number of up links",
	} {
		if _, err := resolved(settings, 16); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v\nwant %s", settings, err, want)
		}
	}
}

func TestTheRailsPresetTakesEveryTransport(t *testing.T) {
	for _, setting := range []string{
		"flow.control=credit", "flow.control=none", "rate.control=ndp", "rate.control=dctcp", "rate.control=ib-cc",
		"routing.algorithm=spray", "routing.algorithm=adaptive", "routing.algorithm=dmodk", "topology.kind=fat-tree",
	} {
		c, _ := config.Preset("h100-rails")
		key, value, _ := strings.Cut(setting, "=")
		if err := c.Set(key, value); err != nil {
			t.Fatal(err)
		}
		r, err := New(c, 128)
		if err != nil {
			t.Fatal(setting, ": ", err)
		}
		if r.Server.GPUs != 8 || len(r.Warnings) > 0 || r.Reorders() && r.Transport.Recovery != "selective" {
			t.Errorf("%s: servers of %d, recovery %s, warnings %q", setting, r.Server.GPUs, r.Transport.Recovery, r.Warnings)
		}
	}
}

// A saved run keeps its servers under another topology, and one that had none gets those of the new kind.
func TestServersOfASavedRun(t *testing.T) {
	for from, to := range map[string]string{"rail-optimised": "fat-tree", "fat-tree": "rail-optimised"} {
		c := Undo(mustResolve(t, "topology.kind="+from, 16).Config)
		if err := c.Set("topology.kind", to); err != nil {
			t.Fatal(err)
		}
		if r, err := New(c, 16); err != nil || r.Server.GPUs != 8 || r.ScaleUp.GPUs != 8 {
			t.Errorf("from %s to %s: %+v, %v", from, to, c.Server, err)
		}
	}
}

func TestServersOfAFile(t *testing.T) {
	const file = "topology.path=../../../cmd/vef-fabric/testdata/topologies/ns3-header-simai.txt "
	for settings, want := range map[string]string{
		"":                                    "{2} {2 1.6Tbps 40ns} []",
		"scale_up.gpus=4 scale_up.rate=1Tbps": "{2} {4 1Tbps 40ns} []",
		"server.gpus=4 scale_up.latency=1us":  "{4} {4 1.6Tbps 1us} [server.gpus is 4, but the servers in",
	} {
		r := mustResolve(t, file+settings, 1)
		if got := fmt.Sprint(r.Server, r.ScaleUp, r.Warnings); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
	checkStable(t, mustResolve(t, "topology.path="+saved(t, "f", "4 2 1 1 4 A\n2 3\n0 2 1Tbps 1ns 0\n1 2 1Tbps 1ns 0\n0 3 1Gbps 1us 0\n1 3 1Gbps 1us 0"), 1))
}
