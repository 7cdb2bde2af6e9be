package vef_test

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/vef"
)

// Task 2 is task 1's agent. It answers two requests, each in a chain of its own.
const (
	records = `VEF3 3 5 2 1 2 0 1000
C0 0 1 2
C1 0 1
0 0 2 8 4 0 -1
1 0 2 8 5 0 0
2 2 0 100 2 5 0
3 2 0 200 2 5 1
4 2 0 300 1 0 2
G0 C1 6 0 0 0 1 0 1
G0 C1 6 1 0 0 0 0 -1
`
	notes = `#@ annotations 2
#@ label 1-4 component="caf\u00e9 \"#1\"" class=2 adapter=3 group=10 per=2
#@ label G0-G0 component="sync"
#@ agent 2 1
#@ chains 2 7 0 7
#@ end
`
)

func loadText(t *testing.T, text string) (*vef.Trace, error) {
	trace, err := vef.Load(t.Context(), strings.NewReader(text), "t.vef")
	if err == nil {
		t.Cleanup(func() { trace.Close() })
	}
	return trace, err
}

func chainIDs(trace *vef.Trace, agent int) (all [][]int64) {
	chains, starts := trace.Chains(agent)
	for _, at := range starts {
		var ids []int64
		for s := new(vef.Step); at != 0; ids = append(ids, s.ID) {
			at = must(chains.Read(at, s))
		}
		all = append(all, ids)
	}
	return all
}

func TestAnnotationsAreWrittenAfterPureVEF3(t *testing.T) {
	w := must(vef.NewWriter(2))
	defer w.Close()
	agent := must(w.AddAgent(1))
	must(0, w.Write(vef.Record{ID: 0, Dst: agent, Bytes: 8}))
	must(0, w.Write(vef.Record{ID: 1, Dst: agent, Bytes: 8, Dep: vef.AfterSend}))
	must(0, w.WriteInChain(vef.Record{ID: 2, Task: agent, Bytes: 100, Dep: vef.AfterReceive, TimePS: 5000}, 7))
	must(0, w.Write(vef.Record{ID: 3, Task: agent, Bytes: 200, Dep: vef.AfterReceive, DepID: 1, TimePS: 5000}))
	must(0, w.WriteInChain(vef.Record{ID: 4, Task: agent, Bytes: 300, Dep: vef.AfterSend, DepID: 2}, 7))
	must(0, w.Write(vef.Record{Collective: true, Op: vef.Barrier, Dep: vef.AfterSend, DepID: 1}))
	must(0, w.Write(vef.Record{Collective: true, Op: vef.Barrier, Task: 1}))
	must(0, w.AddLabels(vef.LabelRange{First: 1, Last: 4, Label: vef.Label{Component: `café "#1"`, Class: 2, Adapter: 3, Group: 10}, Per: 2}))
	must(0, w.AddLabels(vef.LabelRange{Collective: true, Label: vef.Label{Component: "sync", Class: -1, Adapter: -1, Group: -1}}))
	for _, want := range []string{records + notes, records} {
		var text strings.Builder
		must(0, w.Encode(t.Context(), &text))
		if diff := cmp.Diff(want, text.String()); diff != "" {
			t.Error(diff)
		}
		w.OmitAnnotations()
	}
	_, agentOfAgent := w.AddAgent(agent)
	for i, err := range []error{agentOfAgent, w.WriteInChain(vef.Record{ID: 5}, 1), w.AddLabels(vef.LabelRange{Label: vef.Label{Class: 256}})} {
		if err == nil {
			t.Errorf("misuse %d is accepted", i)
		}
	}
}

func TestAnnotationsLoad(t *testing.T) {
	const byHand = "\n# a comment\n#@ ANNOTATIONS 1\r\n#@agent\t2 1 # why not\n#@ Chains 2 7\n#@ chains 2 0 7\n#@ label g0 Component=sync\n" +
		`#@ label 1-4 per=2 GROUP = 10 Adapter=3 class=2 component="café \"#1\""` + "\n#@ end"
	for _, text := range []string{notes, byHand} {
		trace := must(loadText(t, records+text))
		if trace.Ranks() != 2 || trace.Owner(2) != 1 || trace.Owner(0) != 0 {
			t.Errorf("%d ranks, and task 2 lives with %d", trace.Ranks(), trace.Owner(2))
		}
		if diff := cmp.Diff([][]int64{{2, 4}, {3}}, chainIDs(trace, 2)); diff != "" {
			t.Error(diff)
		}
		var labels []vef.Label
		for id := range int64(6) {
			labels = append(labels, trace.Label(false, id))
		}
		bare := vef.Label{Class: -1, Adapter: -1, Group: -1}
		first, second := vef.Label{Component: `café "#1"`, Class: 2, Adapter: 3, Group: 10}, vef.Label{Component: `café "#1"`, Class: 2, Adapter: 3, Group: 11}
		want := []vef.Label{bare, first, first, second, second, bare, {Component: "sync", Class: -1, Adapter: -1, Group: -1}, bare}
		if diff := cmp.Diff(want, append(labels, trace.Label(true, 0), trace.Label(true, 1))); diff != "" {
			t.Error(diff)
		}
	}
	if plain := must(loadText(t, records)); plain.Ranks() != 3 || plain.Label(false, 1).Component != "" {
		t.Error("a plain trace has agents or labels")
	}
	if got := must(readAll(strings.NewReader(records + notes))); len(got) != 7 {
		t.Errorf("a Reader finds %d records", len(got))
	}
}

func TestBadAnnotationsAreRefusedWithTheirLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"#@ end\n", "", ":15: the annotations lack their last line"},
		{"#@ end\n", "#@ end\n#@ agent 1 0\n", ":17: an annotation follows #@ end"},
		{"#@ annotations 2\n", "", ":11: the annotations must start with"},
		{"annotations 2", "annotations 3", ":11: the annotations have version 3"},
		{"#@ agent", "#@ agnet", `:14: "agnet" is not an annotation`},
		{"C1 0 1\n", "#@ agent 2 1\nC1 0 1\n", ":3: annotations (#@) must follow the last record"},
		{"G0 C1 6 1 0 0 0 0 -1\n", "", ":10: the annotations begin after 5 of 5 messages and 1 of 2"},
		{"agent 2 1", "agent 2 2", ":14: agent 2 lives with task 2, which is an agent too"},
		{"agent 2 1", "agent 3 1", `:14: the agent is "3"`},
		{"agent 2 1\n#@ chains 2 7 0 7", "agent 1 0", ":14: task 1 is an agent, but a later task is not"},
		{"chains 2 7 0 7", "agent 2 0", ":15: line 14 already makes task 2 an agent"},
		{"chains 2", "chains 1", ":15: no earlier line makes task 1 an agent"},
		{"7 0 7", "7 0", ":14: agent 2 has 3 records, but chains are listed for 2"},
		{"7 0 7", "7 0 0", ":8: agent 2 counts from a record that is not the one before in chain 0"},
		{"G0-G0", "4-9", ":13: id 4 also has the label of line 12"},
		{"G0-G0", "G0-0", `:13: the ids are "G0-0"`},
		{"1-4", "4-1", ":12: the label's ids run from 4 to 1"},
		{"class=2", "class=256", `:12: the class is "256"`},
		{"class=2", "colour=2", `:12: a label has no "colour"`},
		{"class=2", "per=2", ":12: the label has per twice"},
		{"group=10 ", "", ":12: the label has ids per group, but no first group"},
		{`"sync"`, " class=3", `:13: the component's name is "class=3"`},
		{`"sync"`, `"sync`, ":13: the component's name lacks its closing quote"},
	} {
		if _, err := loadText(t, strings.Replace(records+notes, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q for %q: got %v, want %s", c.new, c.old, err, c.want)
		}
	}
}

// The chains are linked across what is in memory and what is in the temporary file.
func TestLongChainsKeepTheirOrder(t *testing.T) {
	const messages, chains = 400_000, 7
	w := must(vef.NewWriter(1))
	defer w.Close()
	agent := must(w.AddAgent(0))
	want := make([][]int64, chains+1)
	for id := range int64(messages) {
		chain := id % chains
		if id == chains || id == messages-1 {
			chain = chains
		}
		want[chain] = append(want[chain], id)
		must(0, w.WriteInChain(vef.Record{ID: id, Task: agent, Bytes: id}, chain))
	}
	in, out := io.Pipe()
	go func() { out.CloseWithError(w.Encode(t.Context(), out)) }()
	trace := must(vef.Load(t.Context(), in, "t.vef"))
	defer trace.Close()
	for chain, got := range chainIDs(trace, agent) {
		if !slices.Equal(got, want[chain]) {
			t.Errorf("chain %d has %d steps, or their order is wrong", chain, len(got))
		}
		want[chain] = nil
	}
	if len(slices.Concat(want...)) > 0 {
		t.Error("chains are missing")
	}
}
