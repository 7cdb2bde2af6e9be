//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

func TestARouteFromAMachineWithTwoAdaptersAsksForOne(t *testing.T) {
	s := clitest.New(t)
	s.Write("f.edges", "hosts \"a HCA-1\" \"a HCA-2\" b\n\"a HCA-1\" s\n\"a HCA-2\" s\nb s\n")
	if _, stderr, _ := s.Run("vef-fabric route a b --set topology.path=./f.edges"); !strings.Contains(stderr, `as in "a HCA-1"`) {
		t.Errorf("got %s", stderr)
	}
}
