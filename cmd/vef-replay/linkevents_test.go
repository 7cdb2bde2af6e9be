//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

const failingFabric = `
[topology]
kind = "leaf-spine"
leaves = 2
spines = 1
hosts_per_leaf = 2

[[link.event]]
at = "10us"
link = "switch0-switch2"
state = "down"

[[link.event]]
at = "20us"
link = "switch0-switch2"
state = "up"
`

func TestLinkEventsFromTheCommandLine(t *testing.T) {
	s := clitest.New(t)
	s.Write("fabric.toml", failingFabric)
	s.Write("a.vef", "VEF3 4 1 0 0 0 0 1000\n0 0 2 1000000 0 0 -1\n")
	const outage = "switch0-switch2 was down from 10 us to 20 us"
	stdout, stderr, status := s.Run("vef-replay ./a.vef --fabric ./fabric.toml")
	if status != 1 || !strings.Contains(stdout, outage) ||
		!strings.Contains(stderr, "set transport.recovery=selective") {
		t.Errorf("status %d\n%s%s", status, stdout, stderr)
	}
	s.OK(`vef-replay ./a.vef --fabric ./fabric.toml --set transport.recovery=selective -o ./run --threads 1
		vef-replay --config ./run/config.toml -o ./again --threads 2
		cmp ./run ./again`)
	s.Write("study.toml",
		"fabric = 'run/config.toml'\ntraces = ['a.vef']\n[vary]\n'link.event.1.at' = ['20us', '30us']\n")
	const planned = "switch0-switch2 is down from 10 us to 20 us"
	for command, want := range map[string]string{
		"vef-replay --config ./run/config.toml --set link.event.0.at=15us": "was down from 15 us to 20 us",
		"vef-analyze explain ./run --json":                                 `"condition": "down from 10 us to 20 us"`,
		"vef-fabric show --fabric ./fabric.toml":                           planned,
		"vef-fabric route 0 2 --fabric ./fabric.toml":                      planned,
		"vef-fabric draw --fabric ./fabric.toml -o -":                      "has link events",
		// Each of a leaf's 2 hosts loses the routes to and from the other's 2, the default of 10 ms after the event,
		// if the outage is long enough to be noticed.
		"vef-fabric check --fabric ./fabric.toml --set link.event.1.at=20ms": "from 10.01 ms, with 1 link down: 8 routes do not arrive",
		"vef-sweep run ./study.toml --dry-run":                               "at-30us",
		"vef-fabric export edges --fabric ./fabric.toml":                     "no place for link events",
	} {
		if stdout, stderr, status := s.Run(command); status != 0 || !strings.Contains(stdout+stderr, want) {
			t.Errorf("%s: status %d, and no %q in\n%s%s", command, status, want, stdout, stderr)
		}
	}
}
