//go:build unix

package e2e

import (
	"math"
	"os"
	"path/filepath"
	"testing"
)

// referenceData returns the folder of other people's traces, which lies beside
// the repository.
func referenceData(t *testing.T) string {
	dir := filepath.Join(root, "../shared/data")
	if _, err := os.Stat(dir); err != nil {
		missing(t, "the reference traces", err)
	}
	return dir
}

func TestReferenceVEFTraces(t *testing.T) {
	paths := must(filepath.Glob(referenceData(t) + "/public/vef/*.vef"))
	if len(paths) < 6 {
		t.Errorf("found only %v", paths)
	}
	const replay = `vef-replay "$1" --json --set packet.mtu=1MiB --set switch.buffer=1GiB`
	for _, path := range paths {
		s := newShell(t)
		ideal, usual := s.json(`vef-analyze check "$1" --json`, path), s.json(replay, path)
		fast := s.json(replay+" --set link.rate=1000000Tbps --set link.delay=1ns --set switch.latency=0 --set host.costs=none", path)
		if usual.Status != "complete" || usual.Bytes != ideal.Bytes || usual.Makespan < fast.Makespan ||
			fast.Status != "complete" || math.Abs(float64(fast.Makespan)/float64(ideal.Makespan)-1) > 0.01 {
			t.Errorf("%s:\nideal %+v\nfast  %+v\nusual %+v", path, ideal, fast, usual)
		}
	}
}
