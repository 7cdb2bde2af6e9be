package workloads_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef"
)

func TestOnlyTracesOfGPUProgramsUseNCCL(t *testing.T) {
	const a, b, flows = `kind="training" name="a" steps=1`, `kind="training" name="b" steps=1`, `kind="flows" size="1MB"`
	for _, c := range []struct {
		text, only string
		library    vef.Library
		regions    int
	}{
		{"training hosts=2", "", vef.NCCL, 1},
		{"incast hosts=2", "", vef.BareFlows, 0},
		{mixOf(a), "", vef.NCCL, 1},
		{mixOf(a, b), "", vef.NCCL, 0},
		{mixOf(a, flows), "", vef.BareFlows, 0},
		{mixOf(a, flows), "a", vef.BareFlows, 1},
	} {
		s := spec(t, c.text)
		if c.only != "" {
			must(0, s.Only(c.only))
		}
		out, _, err := s.Generate(t.Context(), nil)
		trace := must(must(out, err).Load(t.Context(), "t.vef"))
		equal(t, c.text+c.only, fmt.Sprint(trace.Library(), len(trace.Regions())), fmt.Sprint(c.library, c.regions))
		must(0, trace.Close())
		must(0, out.Close())
	}
	if report := generate(t, mixOf(a, flows)).String(); !strings.Contains(report, "as bare flows") {
		t.Errorf("the report does not say that the training has lost NCCL:\n%s", report)
	}
}

// Two stages take 100 us forward and 200 us backward each, and a message 1 us. The second stage ends its step as it
// sends the errors back, and waits for its next input within the next step.
func TestEachStepIsARegionOnEachRank(t *testing.T) {
	r := generate(t, "training hosts=2 pipeline=2 microbatches=1 steps=2 forward=200us start=5us").replay(instant + bare)
	visits := map[int][]string{}
	for _, v := range r.Visits {
		visits[v.Task] = append(visits[v.Task], fmt.Sprintf("%s %d: %d-%d", v.Region, v.Occurrence, v.Start/us, v.End/us))
	}
	equal(t, "the visits", visits, "map[0:[step 1: 5-607 step 2: 607-1209] 1:[step 1: 5-406 step 2: 406-1008]]")
	for _, m := range r.Messages {
		equal(t, "a message's group", m.Group, m.Occurrence-1)
	}
}
