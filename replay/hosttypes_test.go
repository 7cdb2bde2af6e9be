package replay_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

func TestAHostsSpeedDividesItsTimes(t *testing.T) {
	work := trace(t, 3, "0 0 0 0 0 1200 -1\n1 1 1 0 0 1200 -1\n2 2 2 0 0 1200 -1")
	const types = simple + "host.type.0.hosts=1 host.type.0.speed=4 host.type.1.hosts=2 host.type.1.speed=0.5 "
	for settings, want := range map[string][]unit.Time{
		"":                       {1200 * ns, 300 * ns, 2400 * ns},
		"replay.compute_scale=2": {2400 * ns, 600 * ns, 4800 * ns},
		"job.0.hosts=2,0,1":      {2400 * ns, 1200 * ns, 300 * ns},
		"job.0.role=background":  {1200 * ns, 1200 * ns, 1200 * ns},
	} {
		var got []unit.Time
		for _, task := range run(t, types+settings, work).Tasks {
			got = append(got, task.Finish)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", settings, got, want)
		}
	}
}

// Each of four lone messages of ten packets crosses one slow link, or none.
func TestAHostsRateHoldsBothWays(t *testing.T) {
	lone := trace(t, 4, "0 0 1 10000 0 0 -1\n1 1 0 10000 0 100000 -1\n2 2 3 10000 0 200000 -1\n3 3 1 10000 0 300000 -1")
	r := run(t, simple+"switch.forwarding=store-and-forward host.type.0.hosts=1 host.type.0.rate=2Gbps", lone)
	for id, want := range []unit.Time{41200 * ns, 41200 * ns, 11200 * ns, 41200 * ns} {
		if m := r.message(0, int64(id)); m.Finish-m.Issue != want || m.Ideal != want {
			t.Errorf("message %d takes %v, ideally %v, want %v", id, m.Finish-m.Issue, m.Ideal, want)
		}
	}
}

func TestAHostsSlots(t *testing.T) {
	six := trace(t, 6, "0 0 0 0 0 1 -1")
	const types = simple + "host.type.0.hosts=1 host.type.0.slots=3 "
	for settings, want := range map[string][]int{"": {0, 1, 1, 1, 2, 3}, "job.0.placement=spread": {0, 1, 2, 3, 1, 1}} {
		var got []int
		for _, task := range run(t, types+settings, six).Tasks {
			got = append(got, task.Host)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", settings, got, want)
		}
	}
	for settings, want := range map[string]string{
		"topology.hosts=3":      "only 5 free slots",
		"topology.hosts=1":      "host.type.0.hosts lists host 1, but the fabric has hosts 0 to 0",
		"host.type.1.hosts=1-2": "host 1 is in both host.type.0.hosts and host.type.1.hosts",
		"host.type.0.sped=2":    "did you mean host.type.0.speed",
	} {
		if _, err := prepare(types+settings, six); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
	}
}

func TestAnIdleJobOnlyTakesItsSlots(t *testing.T) {
	send := trace(t, 2, "0 0 1 5000 0 0 -1")
	r := run(t, simple+"host.slots=2 job.0.placement=spread job.0.role=idle job.0.start=1ms", send, send)
	if r.Summary.Status != replay.Complete || r.Summary.Makespan != 5200*ns || len(r.Messages) != 1 {
		t.Errorf("got %+v", r.Summary)
	}
	want := []replay.Task{{Host: 0}, {Task: 1, Host: 1}, {Job: 1, Host: 0}, {Job: 1, Task: 1, Host: 1}}
	if diff := cmp.Diff(want, r.Tasks); diff != "" {
		t.Error(diff)
	}
}
