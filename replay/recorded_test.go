package replay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// onNodes returns a trace of so many ranks that ran on the given nodes. Its rank 0 has an agent, which sends a message.
func onNodes(t *testing.T, ranks int, nodes string) *vef.Trace {
	return trace(t, ranks+1, fmt.Sprintf("0 %d 1 8 0 0 -1\n#@ annotations 2\n#@ nodes %s\n#@ agent %[1]d 0\n#@ end", ranks, nodes))
}

// layout lists the hosts of the ranks, with a bar between jobs, and then the size of the fabric.
func layout(t *testing.T, r *replay.Replay) string {
	result, err := r.Run(t.Context(), replay.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for i, task := range result.Tasks {
		if i > 0 && task.Task == 0 {
			text.WriteString("| ")
		}
		fmt.Fprint(&text, task.Host, " ")
	}
	return fmt.Sprint(&text, "of ", r.Fabric().Topology().Hosts())
}

func TestRecordedPlacement(t *testing.T) {
	// The nodes have 3, 2 and 1 ranks.
	mixed, plain := onNodes(t, 6, "5 2 5*2 2 9"), trace(t, 3, "0 0 1 8 0 0 -1")
	const first, second = "job.0.placement=recorded ", "job.1.placement=recorded "
	for _, c := range []struct {
		settings string
		traces   []*vef.Trace
		want     string
	}{
		{first, []*vef.Trace{mixed}, "0 1 0 0 1 2 of 3"},
		{first + "host.slots=64", []*vef.Trace{mixed}, "0 1 0 0 1 2 of 3"},
		{first + "job.0.hosts=7,3,4,0", []*vef.Trace{mixed}, "7 3 7 7 3 4 of 8"},
		{first + "host.type.0.hosts=0-2 host.type.0.speed=2", []*vef.Trace{mixed}, "0 1 0 0 1 2 of 3"},
		{first + "host.type.0.hosts=0,2 host.type.0.slots=2", []*vef.Trace{mixed}, "1 2 1 1 2 3 of 4"},
		{first, []*vef.Trace{mixed, plain}, "0 1 0 0 1 2 | 3 4 5 of 6"},
		{second, []*vef.Trace{plain, mixed}, "0 1 2 | 3 4 3 3 4 5 of 6"},
		{first + second, []*vef.Trace{mixed, mixed}, "0 1 0 0 1 2 | 3 4 3 3 4 5 of 6"},
		{first + "job.0.role=idle", []*vef.Trace{mixed, plain}, "0 1 0 0 1 2 | 3 4 5 of 6"},
		{first + "job.1.hosts=1-3", []*vef.Trace{mixed, plain}, "0 4 0 0 4 5 | 1 2 3 of 6"},
		{first + "host.slots=2", []*vef.Trace{mixed, plain}, "0 1 0 0 1 2 | 2 3 3 of 4"},
		{first + second + "host.slots=4", []*vef.Trace{mixed, mixed}, "0 1 0 0 1 2 | 2 3 2 2 3 4 of 5"},
		{second + "host.slots=2 job.0.placement=spread", []*vef.Trace{plain, mixed}, "2 3 3 | 0 1 0 0 1 2 of 4"},
		{first + "host.type.0.hosts=0 host.type.0.slots=3", []*vef.Trace{mixed, plain}, "0 1 0 0 1 2 | 3 4 5 of 6"},
	} {
		r, err := prepare(simple+c.settings, c.traces...)
		if err != nil {
			t.Errorf("%s: %v", c.settings, err)
			continue
		}
		again, err := replay.New(r.Config(), c.traces...)
		if err != nil {
			t.Fatal(err)
		}
		if got, repeated := layout(t, r), layout(t, again); got != c.want || repeated != c.want {
			t.Errorf("%s: got %s, and from its own configuration %s, want %s", c.settings, got, repeated, c.want)
		}
	}
}

func TestRecordedPlacementIsRefusedWithARemedy(t *testing.T) {
	pairs := onNodes(t, 4, "0*2 1*2")
	for settings, want := range map[string]string{
		"job.0.hosts=3":    "job 0 (t.vef) needs a host for each of its 2 recorded nodes, but none is left for node 1, of size 2: give it more",
		"topology.hosts=1": "none is left for node 1",
		"job.0.hosts=0-1 host.type.0.hosts=0-1 host.type.0.slots=1": "none is left for node 0",
		"job.0.hosts=0,9 topology.hosts=4":                          "job.0.hosts lists host 9, but the fabric has hosts 0 to 3",
		"job.0.hosts=0,4000000000000":                               "hosts",
		"job.1.placement=recorded":                                  "job.1.placement is recorded, but t.vef does not say which ranks shared a node: convert",
	} {
		_, err := prepare(simple+"job.0.placement=recorded "+settings, pairs, trace(t, 1, "0 0 0 0 0 0 -1"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
	}
}

func TestALayoutDiffersOnlyIfOtherRanksShareHosts(t *testing.T) {
	pairs := onNodes(t, 4, "0*2 1*2")
	for settings, want := range map[string]bool{
		"":                             true,
		"host.slots=4":                 true,
		"host.slots=2":                 false,
		"job.0.placement=recorded":     false,
		"host.slots=2 job.0.hosts=5,1": false,
		"host.slots=2 job.0.placement=spread topology.hosts=2": true,
	} {
		if got := run(t, simple+settings, pairs).Recorded[0]; got.LayoutDiffers != want || *got.RecordedNodes != 2 || got.RecordedTime != nil {
			t.Errorf("%s: got %+v", settings, got)
		}
	}
}
