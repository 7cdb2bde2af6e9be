package vef_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/vef"
)

const recordedNotes = `#@ annotations 2
#@ recorded 0 900 101
#@ recorded 1 700 600
#@ nodes 0*2
#@ agent 2 1
#@ end
`

func TestARecordingIsWrittenUnlessTheTraceIsPlain(t *testing.T) {
	w := must(vef.NewWriter(4))
	defer w.Close()
	must(0, w.SetRecording(vef.Recording{Times: []vef.RecordedTime{{5, 1}, {9, 0}, {7, 7}, {0, 0}}, Nodes: []int{7, 7, 3, 7}}))
	const header = "VEF3 4 0 1 0 0 0 1000\nC0 0 1 2 3\n"
	const notes = "#@ annotations 2\n#@ recorded 0 5 1\n#@ recorded 1 9 0\n#@ recorded 2 7 7\n#@ recorded 3 0 0\n#@ nodes 0*2 1 0\n#@ end\n"
	for _, want := range []string{header + notes, header} {
		var text strings.Builder
		must(0, w.Encode(t.Context(), &text))
		if diff := cmp.Diff(want, text.String()); diff != "" {
			t.Error(diff)
		}
		w.OmitAnnotations()
	}
	for _, bad := range []vef.Recording{
		{Nodes: []int{0}}, {Times: make([]vef.RecordedTime, 5)}, {Times: []vef.RecordedTime{3: {1, 2}}}, {Times: []vef.RecordedTime{3: {1 << 62, 0}}},
	} {
		if w.SetRecording(bad) == nil {
			t.Errorf("%v is accepted", bad)
		}
	}
}

func TestARecordingLoads(t *testing.T) {
	r := must(loadText(t, records+strings.Replace(recordedNotes, "#@ agent 2 1\n", "#@ agent 2 1\n#@ chains 2 7 0 7\n", 1))).Recording()
	if r.DurationPS() != 900 || r.InsidePS() != 350 || !cmp.Equal(r.NodeSizes(), []int{2}) {
		t.Errorf("got %+v", r)
	}
	byHand := must(loadText(t, "VEF3 5 0 0 0 0 0 1000\n#@ annotations 2\n#@ NODES 40*2 7 # two nodes\n#@ nodes 40 0\n#@ end")).Recording()
	if diff := cmp.Diff(vef.Recording{Nodes: []int{0, 0, 1, 0, 2}}, byHand); diff != "" {
		t.Error(diff)
	}
	if r := must(loadText(t, records+notes)).Recording(); r.Times != nil || r.Nodes != nil {
		t.Errorf("a trace without one has %+v", r)
	}
}

func TestTheMeanOfLongTimesDoesNotOverflow(t *testing.T) {
	const long = 1<<61 - 1
	if got := (vef.Recording{Times: []vef.RecordedTime{{long, long}, {long, long}, {long, long}, {long, long}, {long, long}}}).InsidePS(); got != long {
		t.Errorf("got %d", got)
	}
}

func TestTheNodesOfManyRanksTakeSeveralLines(t *testing.T) {
	nodes := make([]int, 1000)
	for rank := range nodes {
		nodes[rank] = rank / 2 % 100
	}
	w := must(vef.NewWriter(len(nodes)))
	defer w.Close()
	must(0, w.SetRecording(vef.Recording{Nodes: nodes}))
	var text strings.Builder
	must(0, w.Encode(t.Context(), &text))
	if diff := cmp.Diff(nodes, must(loadText(t, text.String())).Recording().Nodes); diff != "" || strings.Count(text.String(), "#@ nodes") < 2 {
		t.Errorf("%s\n%s", diff, &text)
	}
}

func TestBadRecordingsAreRefusedWithTheirLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"recorded 1 ", "recorded 0 ", "t.vef:13: this is rank 0, but rank 1 is next: give each rank one line"},
		{"recorded 1 ", "recorded 3 ", `t.vef:13: the rank is "3"`},
		{"700 600", "700 701", "t.vef:13: the time inside the library is 701, but must be a part of the rank's 700"},
		{"700 600", "700", "t.vef:13: the line ends before the time inside the library (expected: #@ recorded <rank>"},
		{"700 600", "7us 600", `t.vef:13: the time is "7us"`},
		{"#@ recorded 1 700 600\n", "", "t.vef:12: the trace has 2 ranks, but recorded times for 1: give each rank one line"},
		{"#@ nodes 0*2", "#@ recorded 2 1 1", "t.vef:14: the trace has 2 ranks, but recorded times for 3"},
		{"0*2", "0", "t.vef:14: the trace has 2 ranks, but nodes for 1: list one for each rank"},
		{"0*2", "0*3", "t.vef:14: the trace has 2 ranks, but nodes for 3"},
		{"0*2", "0*4000000000", "t.vef:14: there are more nodes than the trace's 3 tasks"},
		{"0*2", "0 login1", `t.vef:14: the node is "login1", but must be a whole number`},
		{"0*2", "", "t.vef:14: the line ends before the nodes"},
	} {
		if _, err := loadText(t, records+strings.Replace(recordedNotes, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q for %q: got %v, want %s", c.new, c.old, err, c.want)
		}
	}
}
