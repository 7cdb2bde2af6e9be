//go:build unix

package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

// Eight hosts answer one, so eight flows cause the congestion at its port.
func TestExplainFindsTheRootOfAnIncast(t *testing.T) {
	out := clitest.New(t).OK(`vef-gen incast --hosts 9 --size 1MB --queries 1 -o - | vef-replay - -o ./run >/dev/null
		vef-analyze explain ./run --json`)
	var explanation struct{ Roots []map[string]any }
	clitest.Must(0, json.Unmarshal([]byte(out), &explanation))
	root := explanation.Roots[0]
	if root["port"] == nil || root["to_host"] == nil || root["cause_flows"] != 8.0 {
		t.Errorf("got %v", root)
	}
}

// Writers offer the storage servers more than their links carry, and every other link has room to spare. Packets for an
// idle up link of a leaf wait in the same FIFOs as those for a stalled one, which must not make it a root. Nor are the
// servers' links slow, since all in their region are alike.
func TestExplainFollowsCongestionThroughAGateway(t *testing.T) {
	out := clitest.New(t).OK(`vef-gen mix $ROOT/samples/workloads/checkpoint.toml --set duration=8ms -o ./writes.vef >/dev/null
		vef-replay ./writes.vef --fabric $ROOT/samples/fabrics/storage.toml --set replay.warmup=4ms --set replay.until=8ms -o ./run >/dev/null
		vef-analyze explain ./run --json`)
	var explanation struct {
		Roots []struct {
			From  string  `json:"from_node"`
			Delay float64 `json:"delay_ps"`
		}
	}
	clitest.Must(0, json.Unmarshal([]byte(out), &explanation))
	var atServers, all float64
	for _, root := range explanation.Roots {
		all += root.Delay
		if root.From == "eth0" {
			atServers += root.Delay
		}
	}
	if !(atServers > 0.95*all) || strings.Contains(out, "is slow") {
		t.Errorf("%.0f%% of the delay is put down to the servers' links: %.2000s", 100*atServers/all, out)
	}
}
