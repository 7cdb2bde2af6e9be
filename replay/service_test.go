package replay_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

func TestClassesOfJobsAndLabelsGetLanes(t *testing.T) {
	plain, labelled := trace(t, 2, "0 1 0 10000 0 0 -1"), trace(t, 2, "0 1 0 10000 0 0 -1\n#@ annotations 1\n#@ label 0-0 class=3\n#@ end")
	const settings = simple + "host.slots=2 job.0.placement=spread job.1.placement=spread topology.hosts=2 job.0.class=7 "
	for more, want := range map[string][2]unit.Time{
		"":                                 {20_200, 19_200},
		"qos.scheduler=strict":             {20_200, 10_200},
		"qos.scheduler=strict qos.sl2sc=0": {19_200, 20_200}, // one lane, in which job 0 came first
		"qos.scheduler=strict qos.sl2sc=1,1,1,1,0": {10_200, 20_200},
	} {
		r := run(t, settings+more, plain, labelled)
		if got := [2]unit.Time{r.message(0, 0).Finish / ns, r.message(1, 0).Finish / ns}; got != want {
			t.Errorf("%q: they finish at %d ns, want %d", more, got, want)
		}
	}
	if _, err := prepare("qos.scheduler=dtable qos.shares=0.5,0.5", labelled); err == nil || !strings.Contains(err.Error(), "class 3 is in use") {
		t.Errorf("got %v", err)
	}
	if r, err := prepare("job.0.classes=1,2", labelled); err != nil || !slices.Equal(r.Config().QoS.Classes, []int{3}) {
		t.Errorf("only the label's class is in use: %v", err)
	}
	r, err := prepare("isolation.scheme=fbicm", plain, labelled)
	if err != nil || !strings.Contains(fmt.Sprint(r.Warnings()), "cannot keep the 2 traffic classes apart") {
		t.Errorf("got %v", err)
	}
}

// A message takes 1,200 ns, and its completion 264.
func TestInlineThrottlingHoldsTheTaskAndAProxyDoesNot(t *testing.T) {
	tr := trace(t, 2, `
		0 0 1 1000 0 0 -1
		1 0 1 1000 1 0 0
		2 0 1 1000 1 5000 1`)
	for settings, want := range map[string][3]unit.Time{
		"":                        {1464, 1464 + 5000, 1464},
		"replay.eager_limit=0":    {464, 1464 + 1000 + 5000, 1464 + 2*1000},
		"job.0.role=background":   {1464, 5000, 0},
		"host.throttle.proxies=1": {1464, 5000, 0},
	} {
		r := run(t, simple+"host.throttle.messages=1 "+settings, tr)
		if got := [3]unit.Time{r.message(0, 1).SlotWait / ns, r.message(0, 2).Issue / ns, r.Tasks[0].Wait / ns}; got != want {
			t.Errorf("%q: the slot wait, the next issue and the task's wait are %d ns, want %d", settings, got, want)
		}
	}
}

func TestContendedAllToAllHasABestCapBetweenTheExtremes(t *testing.T) {
	var lines strings.Builder
	for task := range 128 {
		fmt.Fprintf(&lines, "G0 C0 %d %d 256 0 0 0 -1\n", vef.Alltoall, task)
	}
	tr := trace(t, 128, lines.String())
	const settings = "collectives.alltoall=linear host.slots=32 host.latency=1us "
	const contention = "host.adapter.service=20ns host.adapter.cache=128 host.adapter.miss_penalty=80ns host.adapter.free_cores=8 host.adapter.core_penalty=500ps "
	makespans := func(prefix string) (times []unit.Time) {
		for _, limit := range []string{"1", "2", "4", "8", "16", "none"} {
			times = append(times, run(t, prefix+limit, tr).Summary.Makespan)
		}
		return times
	}
	for _, key := range []string{"host.throttle.messages=", "host.throttle.messages=16 host.throttle.cores=", "host.throttle.proxies=2 host.throttle.messages="} {
		if times := makespans(settings + contention + key); min(times[0], times[5]) < slices.Min(times)*3/2 {
			t.Errorf("%s: %v", key, times)
		}
	}
	if times := makespans(settings + "host.throttle.messages="); slices.Min(times) < times[5] {
		t.Errorf("without contention a cap should not help: %v", times)
	}
}

func TestSleepTradesTimeForEnergyInARealTrace(t *testing.T) {
	text, err := os.ReadFile("../samples/lulesh-8.vef")
	if err != nil {
		t.Fatal(err)
	}
	tr := load(t, string(text))
	before := run(t, "", tr).Summary
	for _, idle := range []string{"1ms", "100us", "10us"} {
		r := run(t, "energy.idle="+idle, tr).Summary
		if r.Makespan <= before.Makespan || r.Energy >= before.Energy {
			t.Errorf("sleeping after %s gives %+v, and later %+v", idle, r, before)
		}
		before = r
	}
}
