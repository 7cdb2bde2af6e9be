//go:build unix

package main

import (
	"encoding/json"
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
