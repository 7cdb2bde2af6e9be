package hostselect

import (
	"testing"

	"github.com/vefkit/vefkit/analysis/study/internal/studytest"
)

func TestAWrongKeyOrValueHasItsLine(t *testing.T) {
	const (
		trace = `traces = ["a.vef"]; `
		hosts = `[select]; hosts = "0-3"; `
	)
	for _, text := range []string{
		trace + `[select]; !hosts = "x"`,
		trace + `[select]; !hosts = "0,0"`,
		trace + `[select]; !hosts = "0"`,
		trace + `[select]; !hosts = "0-9"; [set]; topology.radix = 2; topology.levels = 1`,
		trace + hosts + `!tolerence = 0.1`,
		trace + hosts + `!tolerance = 2`,
		trace + hosts + `!max_replays = 1`,
		trace + hosts + `!divide = ["work"]`,
		trace + hosts + `[set]; !job.0.role = "background"`,
		trace + hosts + `[set]; !job.0.placement = "recorded"`,
		trace + hosts + `[set]; !isolation.scheme = "dvl"`,
		trace + hosts + `[set]; !replay.until = "1ns"`,
		trace + hosts + `![vary]; seed = [1, 2]`,
		trace + hosts + `![[plot]]; y = "drops"`,
		trace + `!alone = true; ` + hosts,
		`seed = 1; !traces = ["none.vef"]; ` + hosts,
		hosts + `[[workload]]; kind = "flows"; !load = 9`,
	} {
		b := newBench(t)
		b.Write("a.vef", "VEF3 2 1 0 0 0 0 1000\n0 0 1 1000 0 0 -1\n")
		studytest.CheckPlace(t, text, func(study string) error {
			_, err := b.choose(study, "", Options{})
			return err
		})
	}
}
