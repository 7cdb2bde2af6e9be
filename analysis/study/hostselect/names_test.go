package hostselect

import (
	"fmt"
	"strings"
	"testing"
)

// The other job's map takes host 3, and host 1 is slow, which leaves two equal hosts for two tasks.
func TestSelectAmongNamedHostsBesideAMap(t *testing.T) {
	b := newBench(t)
	b.Write("t.vef", "VEF3 2 2 0 0 0 0 1000\n0 0 1 8 0 1000000 -1\n1 1 0 8 0 1000000 -1\n")
	b.Write("topology.conf", "SwitchName=s Nodes=c[0-3]\n")
	b.Write("ranks", "c3:2\n")
	const study = `traces = ["t.vef", "t.vef"]
		[[set.host.type]]
		hosts = "1"
		speed = 0.1
		[set]
		"topology.path" = "topology.conf"
		"job.1.map" = "ranks"
		`
	for _, rest := range []string{"", `"job.0.hosts" = "c[0-2]"`, "[select]\nhosts = 'c[0-2]'"} {
		if s := must(b.choose(study+rest, b.Out, Options{Force: true})); s.Hosts != "0,2" {
			t.Errorf("with %q it chose %s", rest, s.Hosts)
		}
	}
	_, err := b.choose(study+`"job.0.map" = "ranks"`, b.Out, Options{Force: true})
	if !strings.Contains(fmt.Sprint(err), "study.toml:8: job.0.map") {
		t.Errorf("a map for job 0 gives %v", err)
	}
}
