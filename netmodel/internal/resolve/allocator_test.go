package resolve

import (
	"fmt"
	"strings"
	"testing"
)

const withISLIP = " switch.architecture=voq switch.allocator=islip "

func TestISLIPIterationsFollowTheLargestSwitch(t *testing.T) {
	for settings, want := range map[string]int{
		"topology.kind=single-switch topology.hosts=2":                                           1,
		"topology.kind=single-switch topology.hosts=16":                                          4,
		"topology.kind=single-switch topology.hosts=17":                                          5,
		"topology.kind=leaf-spine topology.leaves=9 topology.spines=1 topology.hosts_per_leaf=2": 4,
		"topology.kind=single-switch topology.hosts=16 islip.iterations=2":                       2,
	} {
		if c := mustResolve(t, settings+withISLIP, 2); c.ISLIP.Iterations != want || len(c.Warnings) > 0 {
			t.Errorf("%s: %d iterations, want %d; warnings %q", settings, c.ISLIP.Iterations, want, c.Warnings)
		}
	}
}

func TestISLIPNeedsVOQs(t *testing.T) {
	for _, architecture := range []string{"input-queued", "output-queued", "hierarchical"} {
		_, err := resolved("switch.allocator=islip switch.architecture="+architecture, 4)
		if err == nil || !strings.Contains(err.Error(), "set switch.architecture=voq") {
			t.Errorf("%s: got %v", architecture, err)
		}
	}
}

func TestIterationsWithoutEffectAreWarnedOf(t *testing.T) {
	for settings, want := range map[string]string{
		"islip.iterations=2":             "islip.iterations has no effect with switch.allocator=round-robin",
		withISLIP + "islip.iterations=5": "those after the first 4 have no effect",
	} {
		if got := fmt.Sprint(mustResolve(t, settings, 4).Warnings); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", settings, got, want)
		}
	}
}
