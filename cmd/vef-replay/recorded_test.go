//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

func TestARunWithTheRecordedLayoutRepeats(t *testing.T) {
	s := clitest.New(t)
	if got := s.OK(`vef-convert "$ROOT/samples/otf2-nas-is-8" -o ./a.vef`); !strings.Contains(got, "recorded     37.63 ms, a mean of 29.27 ms inside MPI, on 1 node\n") {
		t.Errorf("the conversion prints\n%s", got)
	}
	got := s.OK(`vef-replay ./a.vef --set job.0.placement=recorded -o ./first --json >./first.json
		vef-replay --config ./first/config.toml --json >./again.json; cmp ./first.json ./again.json
		vef-analyze summary ./first`)
	if !strings.Contains(got, "against 37.63 ms recorded") || !strings.Contains(got, " in 0 packets") || strings.Contains(got, "laid out") {
		t.Errorf("the summary is\n%s", got)
	}
	_, stderr, status := s.Run(`vef-convert "$ROOT/samples/otf2-nas-is-8" --plain -o - | vef-replay - --set job.0.placement=recorded`)
	if status != 2 || !strings.Contains(stderr, "without --plain") {
		t.Errorf("status %d: %s", status, stderr)
	}
}
