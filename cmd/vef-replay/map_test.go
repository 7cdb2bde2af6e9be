//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

// A message within a host takes no hop, and one between two hosts of a switch takes two.
func TestAMapIsAnInputOfItsRun(t *testing.T) {
	s := clitest.New(t)
	s.OK("mkdir ./a")
	s.Write("a/t.vef", "VEF3 2 1 0 0 0 0 1000\n0 0 1 8 0 0 -1\n")
	s.Write("a/topology.conf", "SwitchName=s Nodes=c[1-4]\n")
	s.Write("a/ranks", "c4\nc2\n")
	s.Write("a/job.toml", "topology.path = 'topology.conf'\n[[job]]\ntrace = 't.vef'\nmap = 'ranks'\nlibrary = 'none'\n")
	s.OK("vef-replay --config ./a/job.toml -o ./a/run; cp ./a ./b")
	s.Write("a/ranks", "c4:2\n")
	for script, want := range map[string]struct{ hops, warning string }{
		"--config ./b/run/config.toml": {"2", ""},
		"--config ./a/run/config.toml": {"0", "ranks has changed since"},
		"--config ./a/run/config.toml --set job.0.map=none --set job.0.hosts=c[3-4]":   {"2", ""},
		"--config ./a/run/config.toml --set job.0.placement=packed":                    {"2", ""},
		"--config ./b/job.toml --set job.0.map=./a/ranks --set job.0.placement=packed": {"2", ""},
		"--config ./b/job.toml --set job.0.placement=packed --set job.0.map=./a/ranks": {"0", ""},
	} {
		stdout, stderr, status := s.Run("vef-replay --json " + script)
		isWarned := strings.Contains(stderr, want.warning) && (stderr == "") == (want.warning == "")
		if status != 0 || !isWarned || !strings.Contains(stdout, `"packet_hops": `+want.hops+",") {
			t.Errorf("%s: status %d\n%s%s", script, status, stderr, stdout)
		}
	}
}

func TestAFileWithAMapAndAPlacementIsRefused(t *testing.T) {
	s := clitest.New(t)
	s.Write("t.vef", "VEF3 2 1 0 0 0 0 1000\n0 0 1 8 0 0 -1\n")
	s.Write("ranks", "host1\nhost0\n")
	for _, keys := range []string{"map = 'ranks'\nplacement = 'spread'", "placement = 'spread'\nmap = 'ranks'"} {
		s.Write("job.toml", "[[job]]\ntrace = 't.vef'\n"+keys)
		if _, stderr, _ := s.Run("vef-replay --config ./job.toml"); !strings.Contains(stderr, "keep one of them") {
			t.Errorf("%s\ngot %s", keys, stderr)
		}
	}
}
