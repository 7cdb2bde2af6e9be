//go:build unix

package main

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

func TestReferenceVEFTraces(t *testing.T) {
	paths := clitest.Must(filepath.Glob(clitest.ReferenceData(t) + "/public/vef/*.vef"))
	if len(paths) < 6 {
		t.Errorf("found only %v", paths)
	}
	const replay = `vef-replay "$1" --json --set packet.mtu=1MiB --set switch.buffer=1GiB`
	for _, path := range paths {
		s := clitest.New(t)
		ideal, usual := s.JSON(`vef-analyze check "$1" --json`, path), s.JSON(replay, path)
		fast := s.JSON(replay+" --set link.rate=1000000Tbps --set link.delay=1ns --set switch.latency=0 --set host.costs=none", path)
		if usual.Status != "complete" || usual.Bytes != ideal.Bytes || usual.Makespan < fast.Makespan ||
			fast.Status != "complete" || math.Abs(float64(fast.Makespan)/float64(ideal.Makespan)-1) > 2e-5 {
			t.Errorf("%s:\nideal %+v\nfast  %+v\nusual %+v", path, ideal, fast, usual)
		}
	}
}
