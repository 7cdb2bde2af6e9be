package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/analysis"
)

// This file imports a timeline by the rules of Perfetto's trace processor, and fails where that would drop or misplace
// an event.

type event struct {
	Ph, Name, BP string
	Pid, Tid     int
	ID           int64
	TS, Dur      float64
	Args         map[string]any

	start, end int64 // in nanoseconds, as Perfetto has them
	parent     *event
	track      string // its thread's name
}

type imported struct {
	slices, counters []*event
	arrows           [][2]*event // the slices at the tail and at the head
}

// importTimeline imports a run's timeline as present versions of Perfetto do, and checks that older ones agree. Those
// truncate times instead of rounding them, and keep the file's order within a nanosecond instead of putting longer
// slices first.
func importTimeline(t *testing.T, r *analysis.Run, opts TimelineOptions) imported {
	t.Helper()
	var out bytes.Buffer
	written, _, err := WriteTimeline(t.Context(), &out, r, opts)
	must(0, err)
	present, old := importEvents(t, out.Bytes(), false), importEvents(t, out.Bytes(), true)
	if int(written) != len(present.slices) || len(old.arrows) != len(present.arrows) {
		t.Fatalf("%d of %d slices were imported, and %d or %d arrows", len(present.slices), written, len(old.arrows), len(present.arrows))
	}
	return present
}

func importEvents(t *testing.T, text []byte, isOld bool) (got imported) {
	t.Helper()
	var file struct{ TraceEvents []*event }
	must(0, json.Unmarshal(text, &file))
	names := map[int]string{}
	for _, e := range file.TraceEvents {
		e.start = int64(math.Round(1000 * e.TS))
		e.end = e.start + int64(math.Round(1000*e.Dur))
		if int64(1000*e.TS) != e.start || int64(1000*e.Dur) != e.end-e.start {
			t.Fatalf("rounding and truncation differ for %+v", e)
		}
		if e.Name == "thread_name" && e.Ph == "M" {
			names[e.Tid] = e.Args["name"].(string)
		}
	}
	slices.SortStableFunc(file.TraceEvents, func(a, b *event) int {
		if a.start != b.start || isOld {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Compare(b.end, a.end)
	})
	top, tails := map[int]*event{}, map[int64]*event{} // the innermost open slice by thread, and the tails by arrow
	for _, e := range file.TraceEvents {
		e.track = names[e.Tid]
		switch open := top[e.Tid]; e.Ph {
		case "X":
			// Slices are closed on the left and open on the right, but marks of one time stack.
			for open != nil && (open.end < e.start || open.end == e.start && (open.start < open.end || e.start < e.end)) {
				open = open.parent
			}
			if open != nil && e.end > open.end || e.track == "" {
				t.Fatalf("%+v has no named track, or sticks out of %+v", e, open)
			}
			e.parent, top[e.Tid], got.slices = open, e, append(got.slices, e)
		case "s":
			if open == nil || open.Name != "sent" || open.start != e.start || tails[e.ID] != nil {
				t.Fatalf("the tail %+v is not new, or binds to %+v", e, open)
			}
			tails[e.ID] = open
		case "f":
			if open == nil || open.Name != "arrived" || open.start != e.start || tails[e.ID] == nil || e.BP != "e" {
				t.Fatalf("the head %+v has no tail, or binds to %+v", e, open)
			}
			got.arrows = append(got.arrows, [2]*event{tails[e.ID], open})
			delete(tails, e.ID)
		case "C":
			got.counters = append(got.counters, e)
		}
	}
	if len(tails) > 0 {
		t.Fatalf("%d arrows have no head", len(tails))
	}
	return got
}
