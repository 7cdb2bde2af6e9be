package replay_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef"
)

// fabricFile returns the setting for a topology's file, whose lines are separated by |.
func fabricFile(t *testing.T, lines string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fabric")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(lines, "|", "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return "topology.path=" + path + " "
}

// oneFlow returns a trace with a message from src to dst, and with annotations that are separated by |.
func oneFlow(t *testing.T, tasks, src, dst int, notes string) *vef.Trace {
	t.Helper()
	if notes != "" {
		notes = "\n#@ annotations 2\n#@ " + strings.ReplaceAll(notes, "|", "\n#@ ") + "\n#@ end"
	}
	return trace(t, tasks, fmt.Sprintf("0 %d %d 1000 0 0 -1%s", src, dst, notes))
}

const (
	// switchFirst is an ns-3 topology whose node 0 is the switch, so that node n is host n-1.
	switchFirst = "5 1 4|0|0 1 10Gbps 1us 0|0 2 10Gbps 1us 0|0 3 10Gbps 1us 0|0 4 10Gbps 1us 0"
	// named has the hosts in an order that is not that of their names.
	named   = `hosts c "B.example.org HCA-1" "B.example.org HCA-2" a|c s|"B.example.org HCA-1" s|"B.example.org HCA-2" s|a s`
	domains = "web.eu.corp s|web.us.corp s|db s"
)

func TestAFlowListGoesOnTheHostsThatItNames(t *testing.T) {
	for name, c := range map[string]struct {
		fabric, settings string
		trace            *vef.Trace
		src, dst         int
		warning          string
	}{
		"ns-3's ids":              {switchFirst, "", oneFlow(t, 5, 4, 1, "endpoints ns-3"), 3, 0, ""},
		"with several slots":      {switchFirst, "host.slots=4", oneFlow(t, 3, 2, 1, "endpoints ns-3"), 1, 0, ""},
		"a plain trace":           {switchFirst, "", oneFlow(t, 3, 2, 1, ""), 1, 0, "taken for the node ids"},
		"a plain trace elsewhere": {"hosts 2 1 0|2 s|1 s|0 s", "", oneFlow(t, 3, 2, 1, ""), 2, 1, ""},
		"some of the domains":     {domains, "", oneFlow(t, 2, 0, 1, "endpoint 0 web.us|endpoint 1 db.example.org"), 1, 2, ""},
		"numbers that are names":  {"hosts 7 3 1|7 s|3 s|1 s", "", oneFlow(t, 8, 1, 7, "endpoints numbers"), 2, 0, ""},
		"a graph of switches":     {"5 7|7 9|9 5", "", oneFlow(t, 10, 9, 5, "endpoints numbers"), 2, 0, "no node is a host"},
		"numbers from 0":          {switchFirst, "", oneFlow(t, 3, 0, 2, "endpoints numbers"), 0, 2, `"0", which is a switch`},
		"names":                   {named, "", oneFlow(t, 2, 0, 1, "endpoint 0 a|endpoint 1 b"), 3, 1, ""},
		"names of another kind":   {named, "", oneFlow(t, 2, 0, 1, "endpoint 0 10.0.0.1|endpoint 1 10.0.0.2"), 0, 1, ""},
		"a generated workload":    {switchFirst, "", oneFlow(t, 3, 2, 1, "library none"), 2, 1, ""},
		"a chosen placement":      {switchFirst, "job.0.placement=packed", oneFlow(t, 3, 2, 1, "endpoints ns-3"), 2, 1, ""},
		"a list of hosts":         {switchFirst, "job.0.hosts=3,2,0", oneFlow(t, 3, 2, 1, "endpoints ns-3"), 0, 2, ""},
	} {
		settings := fabricFile(t, c.fabric) + c.settings
		if m := run(t, settings, c.trace).Messages[0]; m.SrcHost != c.src || m.DstHost != c.dst {
			t.Errorf("%s: from host %d to %d, want %d to %d", name, m.SrcHost, m.DstHost, c.src, c.dst)
		}
		r, _ := prepare(settings, c.trace)
		if got := strings.Join(r.Warnings(), "\n"); !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
			t.Errorf("%s: warns %q, want %q", name, got, c.warning)
		}
	}
}

func TestOtherJobsLeaveTheNamedHostsFree(t *testing.T) {
	r := run(t, fabricFile(t, switchFirst), oneFlow(t, 2, 0, 1, "library none"), oneFlow(t, 4, 1, 3, "endpoints ns-3"))
	if other, flow := r.message(0, 0), r.message(1, 0); other.SrcHost != 1 || other.DstHost != 3 || flow.SrcHost != 0 || flow.DstHost != 2 {
		t.Errorf("got %+v and %+v", other, flow)
	}
}

func TestAJobThatDoesNotFitItsFabricIsRefused(t *testing.T) {
	flow := oneFlow(t, 3, 2, 1, "endpoints ns-3")
	for _, c := range []struct {
		fabric string
		traces []*vef.Trace
		want   string
	}{
		{switchFirst, []*vef.Trace{oneFlow(t, 2, 0, 1, "endpoints ns-3")}, `has traffic at "0", which is a switch`},
		{switchFirst, []*vef.Trace{oneFlow(t, 9, 8, 1, "endpoints ns-3")}, `has traffic at "8", which is not in the topology's file`},
		{named, []*vef.Trace{oneFlow(t, 2, 0, 1, "endpoint 0 a|endpoint 1 d")}, `has traffic at "d", which is not in`},
		{domains, []*vef.Trace{oneFlow(t, 2, 0, 1, "endpoint 0 web|endpoint 1 db")}, `"web", which is a switch, or several machines`},
		{domains, []*vef.Trace{oneFlow(t, 2, 0, 1, "endpoint 0 web.asia.corp|endpoint 1 db")}, `"web.asia.corp", which is not in`},
		{named, []*vef.Trace{oneFlow(t, 2, 0, 1, `endpoint 0 a|endpoint 1 "B.example.org HCA-3"`)}, `HCA-3", which is not in`},
		{switchFirst, []*vef.Trace{flow, flow}, "job 1 (t.vef) names the host of its task 1, but that has no slot left at host.slots=1"},
		{"hosts a b c d|a s|b s|c t|d t", []*vef.Trace{oneFlow(t, 3, 2, 1, "library none")}, "t.vef:3: task 2 of job 0 sends to task 1, but the fabric has no route from c to b"},
	} {
		if _, err := prepare(fabricFile(t, c.fabric), c.traces...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
