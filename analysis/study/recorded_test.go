package study

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// In twoNodes, four ranks compute for 8 us, and rank 0 then sends rank 2, on its own node, 1,000 bytes.
const twoNodes = `VEF3 4 4 0 0 0 0 1000
0 0 2 1000 0 8000 -1
1 1 1 0 0 8000 -1
2 2 2 0 0 8000 -1
3 3 3 0 0 8000 -1
#@ annotations 2
#@ recorded 0 9000000 1000000
#@ recorded 1 8000000 0
#@ recorded 2 8000000 0
#@ recorded 3 8000000 0
#@ nodes 0 1 0 1
#@ end
`

const twoNodesStudy = `traces = ["t.vef"]` + simple + "host.intra_latency = 0\nhost.intra_rate = '80Gbps'\n"

func TestAStudyVariesThePlacementAndListsTheRecordedTime(t *testing.T) {
	b := newBench(t)
	b.write("t.vef", twoNodes)
	b.run(twoNodesStudy + "[vary]\n'job.0.placement' = ['packed', 'recorded']")
	if got := fmt.Sprint(b.column("jobs", "time_ps"), b.column("jobs", "recorded_ps")); got != "[9200000 8100000] [9000000 9000000]" {
		t.Errorf("got %s", got)
	}
}

func TestSelectChoosesAHostForEachRecordedNode(t *testing.T) {
	b := newBench(t)
	b.write("t.vef", twoNodes)
	const study = twoNodesStudy + "job.0.placement = 'recorded'\nhost.type = [{ hosts = '0,2', speed = 1 }, { hosts = '1,3', speed = 4 }]\n"
	s := must(b.choose(study, b.out, Options{}))
	if s.Hosts != "1,3" || s.Tasks != 4 || s.Time != 2100*unit.Nanosecond || *s.AllTime != 8100*unit.Nanosecond {
		t.Errorf("got\n%v", s)
	}
	if _, err := b.choose(study+"[select]\nhosts = '1'", "", Options{}); err == nil || !strings.Contains(err.Error(), "recorded on 2 nodes, but") {
		t.Errorf("one host gives %v", err)
	}
	b.write("t.vef", strings.Replace(twoNodes, "#@ nodes 0 1 0 1\n", "", 1))
	if _, err := b.choose(study, "", Options{}); err == nil || !strings.Contains(err.Error(), "does not say which ranks shared a node") {
		t.Errorf("a trace without nodes gives %v", err)
	}
}
