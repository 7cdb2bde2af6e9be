package tester

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis/internal/randommpi"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// checkWaits works out each wait's late part anew from the messages and the collectives.
func (t *trial) checkWaits(r *run) {
	type key struct {
		job int
		id  int64
	}
	messages, lastEntry, members := map[key]replay.Message{}, map[key]unit.Time{}, map[key]replay.Collective{}
	for _, m := range r.Messages {
		messages[key{m.Job, m.ID}] = m
	}
	for _, c := range r.Collectives {
		k := key{c.Job, c.ID}
		lastEntry[k], members[k] = max(lastEntry[k], c.Entry), c
	}
	for _, w := range r.Waits {
		if w.End < 0 {
			continue
		}
		late, k := w.LateSender+w.LateReceiver, key{w.Job, w.ID}
		if min(w.LateSender, w.LateReceiver) != 0 || late > w.End-w.Start || (late > 0) != (w.WaitedFor >= 0) {
			t.Fatalf("inconsistent: %+v", w)
		}
		if trace := t.traces[w.Job]; trace.Header().Tasks > trace.Ranks() { // An agent passes on an earlier call.
			continue
		}
		m, isMessage := messages[k]
		var ok bool
		switch c := members[k]; w.Kind {
		case "progress":
			ok = late == 0
		case "receive":
			ok = !isMessage || w.LateSender == max(m.Issue-w.Start, 0) && (late == 0 || w.WaitedFor == m.SrcTask)
		case "send":
			ok = w.LateReceiver == max(m.Posted-w.Start, 0) && (late == 0 || w.WaitedFor == m.DstTask)
		default:
			needsAll := c.Op == "barrier" || c.Op == "allreduce" && c.Bytes > 0
			ok = w.LateSender == lastEntry[k]-w.Start || !needsAll && w.LateSender < lastEntry[k]-w.Start
		}
		if !ok {
			t.Fatalf("%+v does not fit %+v, or a last entry at %v", w, m, lastEntry[k])
		}
	}
}

// checkRegions holds that each wait, message and collective lies within the visit that it names, and that a visit's
// computation and the waits within it fill its time.
func (t *trial) checkRegions(r *run) {
	type key struct {
		job, task  int
		region     string
		occurrence int64
	}
	visits, waits := map[key]replay.Visit{}, map[[2]int][]replay.Wait{}
	for _, v := range r.Visits {
		visits[key{v.Job, v.Task, v.Region, v.Occurrence}] = v
	}
	wantWithin := func(k key, at unit.Time, row any) {
		v, found := visits[k]
		if k.region != "" && !r.repeats(k.job) && (!found || at < v.Start || uint64(at) > uint64(v.End)) {
			t.Fatalf("%+v lies outside %+v", row, v)
		}
	}
	for _, w := range r.Waits {
		wantWithin(key{w.Job, w.Task, w.Region, w.Occurrence}, w.Start, w)
		waits[[2]int{w.Job, w.Task}] = append(waits[[2]int{w.Job, w.Task}], w)
	}
	for _, m := range r.Messages {
		wantWithin(key{m.Job, m.SrcTask, m.Region, m.Occurrence}, m.Issue, m)
	}
	for _, c := range r.Collectives {
		wantWithin(key{c.Job, c.Task, c.Region, c.Occurrence}, c.Entry, c)
	}
	for _, v := range r.Visits {
		filled := v.Compute
		for _, w := range waits[[2]int{v.Job, v.Task}] {
			if w.Start >= v.Start && uint64(w.End) <= uint64(v.End) && w.End >= 0 {
				filled += w.End - w.Start
				if !strings.HasPrefix(w.Region, v.Region) {
					t.Fatalf("%+v lies within %+v", w, v)
				}
			}
		}
		if v.Compute < 0 || v.End >= 0 && filled != v.End-v.Start {
			t.Fatalf("%+v has %v of computation and waits", v, filled)
		}
	}
}

// The ideal time, which takes shortcuts, is that of a full replay whose messages take no time.
func TestIdealTimeAgreesWithAFullReplay(t *testing.T) {
	traces := []*vef.Trace{must(vef.LoadFile(t.Context(), "../../../samples/upc-nas-is-16.vef.zst"))}
	for seed := range uint64(*cases) {
		random := rand.New(rand.NewPCG(seed, 0))
		var text bytes.Buffer
		out := must(randommpi.Write(random, 2+random.IntN(8), 500))
		must(0, cmp.Or(out.Encode(t.Context(), &text), out.Close()))
		traces = append(traces, must(vef.Load(t.Context(), &text, fmt.Sprint("seed ", seed))))
	}
	for _, trace := range traces {
		c := must(config.Preset(config.DefaultPreset))
		c.Host.Slots = trace.Ranks() // The collectives then take the same algorithms.
		r := must(replay.New(c, trace))
		must(r.Run(t.Context(), replay.Options{}))
		want := must(replay.Ideal(t.Context(), trace, replay.Options{})).Summary.Makespan
		if got := must(r.IdealTime(t.Context(), 0, replay.Options{})); got != want {
			t.Errorf("%s: got %d ps, want %d", trace.Name(), got, want)
		}
		must(0, trace.Close())
	}
}

// checkIdeal holds that no fabric beats the ideal network, and that the ideal network leaves every task its computation.
func (t *trial) checkIdeal(r *run) {
	for job, finish := range r.Finishes {
		if finish < 0 || !r.replay.IsApplication(job) {
			continue
		}
		ideal, err := r.replay.IdealTime(t.Context(), job, replay.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, task := range r.Tasks {
			if task.Job == job && (ideal > finish-task.Start || ideal < task.Compute) {
				t.Fatalf("job %d ends at %v and ideally takes %v, with %+v", job, finish, ideal, task)
			}
		}
	}
}
